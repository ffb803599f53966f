//! An order from causes to effects, along which few joint states are reachable at a time.
//!
//! A child comes as soon as its parents are placed. So the only choice is when to place a root, such
//! as an action of a plan, and each one multiplies the states until its children are placed. A root
//! therefore *waits* for the other parents of its children, unless they are roots too. Among roots
//! that do not wait, one that completes a constraint goes first, which keeps the alternatives of one
//! decision together. Failing that, the root that has been wanted for longest gets its turn, or
//! whichever root it waits for in the end.

use std::cmp::Reverse;
use std::collections::VecDeque;

use gm_core::{Incidence, Meter, Model, Stop, Var};

use super::orientation::{Orientation, possible_entries};
use super::placement::Placement;
use super::rows::Rows;
use crate::constants::LINK_WORK;

/// All variables of `model`, each after its parents as far as the tables show a direction.
pub fn sweep_order(model: &Model, meter: &mut Meter) -> Result<Vec<Var>, Stop> {
    let _memory = meter.budget().reserve(4.0 * Placement::bytes(model) + Rows::bytes(model))?;
    let incidence = Incidence::new(model);
    let orientation = Orientation::new(model, &incidence, meter)?;
    let count = model.variable_count();
    let mut children = vec![None; model.factor_count()];
    orientation.tables.iter().flatten().for_each(|own| children[own.factor] = Some(own.child));
    let mut sweep = Sweep {
        placement: Placement::new(model, &incidence),
        orientation,
        children,
        order: Vec::with_capacity(count),
        ready: Default::default(),
        wanted: VecDeque::new(),
        constrained: Vec::new(),
        visits: vec![usize::MAX; count],
    };
    for factor in model.factors().filter(|own| own.scope.len() == 1 && possible_entries(*own) < 2) {
        if sweep.is_root(factor.scope[0]) {
            sweep.place(factor.scope[0]);
        }
    }
    // Only a walk from the far end is sure to reach the start.
    let mut deepest_first: Vec<Var> = (0..count).collect();
    deepest_first.sort_by_key(|&var| Reverse(sweep.orientation.depths[var]));
    for var in deepest_first {
        while !sweep.placement.is_placed[var] {
            meter.spend(LINK_WORK)?;
            let next = sweep.next(var, meter)?;
            sweep.place(next);
        }
    }
    Ok(sweep.order)
}

/// The share of the factors over several variables that are zero in at least half of their entries,
/// as every deterministic table is.
pub fn determinism(model: &Model) -> f64 {
    let tables = model.factors().filter(|factor| factor.scope.len() > 1);
    let sparse = tables.clone().filter(|&own| 2 * possible_entries(own) <= own.table.len());
    sparse.count() as f64 / tables.count().max(1) as f64
}

struct Sweep<'a> {
    placement: Placement<'a>,
    orientation: Orientation,
    /// For each factor, the variable whose table it is.
    children: Vec<Option<Var>>,
    order: Vec<Var>,
    /// The variables whose parents are placed: the deterministic ones, and the others.
    ready: [Vec<Var>; 2],
    /// The roots that a factor lacks as its last parent, oldest first, and those that a constraint
    /// lacks. Both may hold some that have been placed since.
    wanted: VecDeque<Var>,
    constrained: Vec<Var>,
    /// For each variable, the length of the order when a walk last came by.
    visits: Vec<usize>,
}

impl Sweep<'_> {
    fn is_root(&self, var: Var) -> bool {
        self.orientation.tables[var].is_none()
    }

    fn missing_parents(&self, factor: usize) -> impl Iterator<Item = Var> {
        self.placement.unplaced(factor).filter(move |&var| Some(var) != self.children[factor])
    }

    /// What should be placed before `var`.
    fn awaited(&self, var: Var) -> impl Iterator<Item = Var> {
        let table = self.orientation.tables[var].as_ref();
        let factors =
            table.map_or(self.placement.incidence.of(var), |own| std::slice::from_ref(&own.factor));
        let parents = factors.iter().flat_map(|&factor| self.missing_parents(factor));
        parents.filter(move |&parent| table.is_some() || !self.is_root(parent))
    }

    fn place(&mut self, var: Var) {
        if self.placement.is_placed[var] {
            return;
        }
        self.order.push(var);
        self.placement.place(var, |_| {});
        for &factor in self.placement.incidence.of(var) {
            let table = self.children[factor].and_then(|child| self.orientation.tables[child]);
            match (table, self.placement.missing[factor]) {
                (Some(table), 1) => {
                    self.ready[usize::from(!table.is_deterministic)].push(table.child)
                }
                (Some(_), 2) | (None, 1) => {
                    let root = self.missing_parents(factor).find(|&last| self.is_root(last));
                    let own = self.placement.model.factor(factor);
                    let has_zeros = || possible_entries(own) < own.table.len();
                    self.wanted.extend(root);
                    if root.is_some() && table.map_or_else(has_zeros, |own| own.has_empty_rows) {
                        self.constrained.extend(root);
                    }
                }
                _ => {}
            }
        }
    }

    /// The variable to place next. `fallback` is any that is not placed.
    fn next(&mut self, fallback: Var, meter: &mut Meter) -> Result<Var, Stop> {
        if let Some(child) = self.ready.iter_mut().find_map(Vec::pop) {
            return Ok(child);
        }
        let is_placed = &self.placement.is_placed;
        self.constrained.retain(|&root| !is_placed[root]);
        for &root in &self.constrained {
            meter.spend(LINK_WORK * self.placement.incidence.of(root).len() as u64)?;
            if self.awaited(root).next().is_none() {
                return Ok(root);
            }
        }
        while self.wanted.pop_front_if(|root| is_placed[*root]).is_some() {}
        self.first_cause(self.wanted.front().copied().unwrap_or(fallback), meter)
    }

    /// Follows what `var` waits for to a root that waits for nothing, or for its own descendants.
    fn first_cause(&mut self, mut var: Var, meter: &mut Meter) -> Result<Var, Stop> {
        let mut has_looped = false;
        loop {
            meter.spend(LINK_WORK * (1 + self.placement.incidence.of(var).len() as u64))?;
            has_looped |=
                std::mem::replace(&mut self.visits[var], self.order.len()) == self.order.len();
            // A root that waits may lead further back in time than its siblings do.
            let urgency = |&other: &Var| {
                let is_waiting_root = self.is_root(other) && self.awaited(other).next().is_some();
                (is_waiting_root, self.orientation.depths[other])
            };
            match self.awaited(var).max_by_key(urgency) {
                Some(earlier) if !(has_looped && self.is_root(var)) => var = earlier,
                _ => return Ok(var),
            }
        }
    }
}
