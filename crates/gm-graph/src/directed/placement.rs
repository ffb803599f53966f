//! Which variables are placed, and which factors have only one left.

use gm_core::{Incidence, Model, Var};

pub(super) struct Placement<'a> {
    pub model: &'a Model,
    pub incidence: &'a Incidence,
    pub is_placed: Vec<bool>,
    /// For each factor, the number of its variables that are not placed.
    pub missing: Vec<usize>,
}

impl<'a> Placement<'a> {
    pub fn new(model: &'a Model, incidence: &'a Incidence) -> Self {
        let missing = model.factors().map(|factor| factor.scope.len()).collect();
        Self { model, incidence, is_placed: vec![false; model.variable_count()], missing }
    }

    /// What a placement, its incidence and a few more numbers for each variable and factor take.
    pub fn bytes(model: &Model) -> f64 {
        let links: usize = model.factors().map(|factor| factor.scope.len()).sum();
        (16 * links + 96 * (model.variable_count() + model.factor_count())) as f64
    }

    /// Places `var`, and names each factor that this leaves with one variable to place.
    pub fn place(&mut self, var: Var, mut on_ready: impl FnMut(usize)) {
        if std::mem::replace(&mut self.is_placed[var], true) {
            return;
        }
        for &factor in self.incidence.of(var) {
            self.missing[factor] -= 1;
            if self.missing[factor] == 1 {
                on_ready(factor);
            }
        }
    }

    /// The variables of a factor that are not placed.
    pub fn unplaced(&self, factor: usize) -> impl Iterator<Item = Var> {
        self.model.factor(factor).scope.iter().copied().filter(|&var| !self.is_placed[var])
    }
}
