//! Which tables each variable of an order has to satisfy, and how long it is needed.

use std::borrow::Cow;

use gm_core::math::largest;
use gm_core::{Factor, LN_ZERO, Model, Var};

/// A table whose last axis is the variable that is being placed.
pub(super) struct Turned<'a> {
    scope: Cow<'a, [Var]>,
    table: Cow<'a, [f64]>,
}

impl Turned<'_> {
    pub fn factor(&self) -> Factor<'_> {
        Factor { scope: &self.scope, table: &self.table }
    }
}

pub(super) struct Schedule<'a> {
    model: &'a Model,
    pub order: Vec<Var>,
    positions: Vec<usize>,
    /// The factors, sorted by the position of their last variable, and of the one before.
    by_last: Vec<(usize, usize)>,
    by_second_last: Vec<(usize, usize)>,
    /// For each variable, the position of the last one that shares a factor with it.
    pub needed_until: Vec<usize>,
}

impl<'a> Schedule<'a> {
    /// What a schedule takes, with a column for each variable and a turned copy of the tables.
    pub fn bytes(model: &Model) -> f64 {
        (64 * (model.variable_count() + model.factor_count()) + 12 * model.entry_count()) as f64
    }

    pub fn new(model: &'a Model, order: Vec<Var>) -> Self {
        let mut positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &var)| positions[var] = position);
        let mut needed_until = positions.clone();
        let (mut by_last, mut by_second_last) = (Vec::new(), Vec::new());
        for (index, factor) in model.factors().enumerate() {
            let own = factor.scope.iter().map(|&var| positions[var]);
            let Some(last) = own.clone().max() else { continue };
            factor.scope.iter().for_each(|&var| needed_until[var] = needed_until[var].max(last));
            by_last.push((last, index));
            by_second_last.extend(own.filter(|&at| at < last).max().map(|at| (at, index)));
        }
        by_last.sort_unstable();
        by_second_last.sort_unstable();
        Self { model, order, positions, by_last, by_second_last, needed_until }
    }

    /// The factors whose last variable is at `position`.
    pub fn completed(&self, position: usize) -> Vec<Turned<'a>> {
        self.at(&self.by_last, position).map(|factor| self.turned(factor, position)).collect()
    }

    /// For a root, the zeros that the factors with one variable after it will force in any case.
    /// Checking those ahead keeps an action from doubling lanes that have taken another.
    pub fn foreseen(&self, position: usize) -> Vec<Turned<'a>> {
        if self.at(&self.by_last, position).any(|factor| factor.scope.len() > 1) {
            return Vec::new();
        }
        let without_last = |factor: Factor<'a>| {
            let Turned { scope, table } = self.turned(factor, position);
            let (&last, scope) = scope.split_last()?;
            let table: Vec<f64> = table.chunks(self.model.domains()[last]).map(largest).collect();
            table
                .contains(&LN_ZERO)
                .then(|| Turned { scope: scope.to_vec().into(), table: table.into() })
        };
        self.at(&self.by_second_last, position).filter_map(without_last).collect()
    }

    fn at(&self, sorted: &[(usize, usize)], position: usize) -> impl Iterator<Item = Factor<'a>> {
        let rest = &sorted[sorted.partition_point(|own| own.0 < position)..];
        rest.iter().take_while(move |own| own.0 == position).map(|own| self.model.factor(own.1))
    }

    /// The factor with the variables from `position` on as its last axes, in their order.
    fn turned(&self, factor: Factor<'a>, position: usize) -> Turned<'a> {
        let rank = |&var: &Var| (self.positions[var] + 1).saturating_sub(position);
        if factor.scope.iter().is_sorted_by_key(rank) {
            return Turned { scope: factor.scope.into(), table: factor.table.into() };
        }
        let (mut scope, mut table) =
            (factor.scope.to_vec(), Vec::with_capacity(factor.table.len()));
        scope.sort_by_key(rank);
        factor.copy_onto(self.model.domains(), &scope, |_| 0, &mut table);
        Turned { scope: scope.into(), table: table.into() }
    }
}
