//! Generalised arc consistency on the zeros of a model, with a trail to take removals back.
//!
//! A state stays *live* while each factor has a non-zero entry with it and other live states.

mod supports;

use std::collections::VecDeque;

use gm_core::{Incidence, Meter, Model, State, Stop, Var};
pub(crate) use supports::Supports;

/// The work of starting a revision, and of each entry that it looks at.
const REVISION_WORK: u64 = 50;
const VISIT_WORK: u64 = 3;

/// The live states of a model's variables.
pub struct ArcConsistency<'a> {
    model: &'a Model,
    incidence: &'a Incidence,
    floor: &'a dyn Fn(usize) -> f64,
    /// Where each variable's states start in `is_live`.
    starts: Vec<usize>,
    is_live: Vec<bool>,
    counts: Vec<usize>,
    /// The state of each variable that has only one left.
    states: Vec<State>,
    /// The states that were removed, in order.
    trail: Vec<(Var, State)>,
    /// The factors to revise. Those without a zero count as queued for good.
    queue: VecDeque<usize>,
    is_queued: Vec<bool>,
    supports: Supports,
}

impl<'a> ArcConsistency<'a> {
    /// All states live, and nothing queued. `incidence` has to be the model's.
    ///
    /// Entries of factor `i` that are at most `floor(i)` count as zeros. A factor is only ever
    /// revised if `has_zero(i)`.
    pub fn new(
        model: &'a Model,
        incidence: &'a Incidence,
        floor: &'a dyn Fn(usize) -> f64,
        has_zero: impl Fn(usize) -> bool,
    ) -> Self {
        let (domains, mut total) = (model.domains(), 0);
        let starts = domains.iter().map(|size| (total, total += size).0).collect();
        Self {
            model,
            incidence,
            floor,
            starts,
            is_live: vec![true; total],
            counts: domains.to_vec(),
            states: vec![0; domains.len()],
            trail: Vec::new(),
            queue: VecDeque::new(),
            is_queued: (0..model.factor_count()).map(|index| !has_zero(index)).collect(),
            supports: Supports::default(),
        }
    }

    /// Whether `state` of `var` is not removed.
    #[inline]
    pub fn is_live(&self, var: Var, state: State) -> bool {
        self.is_live[self.starts[var] + state]
    }

    /// The number of live states of each variable.
    #[inline]
    pub fn counts(&self) -> &[usize] {
        &self.counts
    }

    /// For each variable with one live state, that state.
    #[inline]
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// The removals that can be taken back, in order. Its length is a mark for
    /// [`undo`](Self::undo).
    #[inline]
    pub fn trail(&self) -> &[(Var, State)] {
        &self.trail
    }

    /// Restores the states that were removed since the trail had this length.
    pub fn undo(&mut self, mark: usize) {
        for (var, state) in self.trail.drain(mark..) {
            self.is_live[self.starts[var] + state] = true;
            self.counts[var] += 1;
        }
    }

    /// Makes the removals so far final, and hands them over.
    pub fn commit(&mut self) -> impl Iterator<Item = (Var, State)> {
        self.trail.drain(..)
    }

    /// Queues every factor with a zero.
    pub fn queue_all(&mut self) {
        (0..self.is_queued.len()).for_each(|index| self.enqueue(index));
    }

    /// Removes some states of `var`, and queues the factors that this concerns.
    #[inline]
    pub fn remove_where(&mut self, var: Var, is_doomed: impl Fn(State) -> bool) {
        let mark = self.trail.len();
        for state in 0..self.model.domains()[var] {
            if self.is_live(var, state) && is_doomed(state) {
                self.trail.push((var, state));
            }
        }
        self.remove_trail_from(mark);
    }

    /// Revises queued factors until none is left, or until one has only zeros among its live
    /// entries. That factor is the result, and the queue is then dropped.
    pub fn propagate(&mut self, meter: &mut Meter<'_>) -> Result<Option<usize>, Stop> {
        while let Some(index) = self.queue.pop_front() {
            let (factor, floor) = (self.model.factor(index), (self.floor)(index));
            let is_live = |var: Var, state| self.is_live[self.starts[var] + state];
            let is_possible = self.supports.revise(factor, self.model.domains(), floor, is_live);
            meter.spend(REVISION_WORK + VISIT_WORK * self.supports.visits)?;
            if !is_possible {
                self.queue.drain(..).chain([index]).for_each(|index| self.is_queued[index] = false);
                return Ok(Some(index));
            }
            let mark = self.trail.len();
            self.trail.extend(self.supports.unsupported(factor.scope));
            self.remove_trail_from(mark);
            self.is_queued[index] = false;
        }
        Ok(None)
    }

    /// Carries out the removals that were just put on the trail, each variable's in a row.
    fn remove_trail_from(&mut self, mark: usize) {
        for at in mark..self.trail.len() {
            let (var, state) = self.trail[at];
            self.is_live[self.starts[var] + state] = false;
            self.counts[var] -= 1;
            if self.trail.get(at + 1).is_none_or(|next| next.0 != var) {
                let mut states = 0..self.model.domains()[var];
                self.states[var] = states.find(|&state| self.is_live(var, state)).unwrap_or(0);
                self.incidence.of(var).iter().for_each(|&index| self.enqueue(index));
            }
        }
    }

    #[inline]
    fn enqueue(&mut self, index: usize) {
        if !std::mem::replace(&mut self.is_queued[index], true) {
            self.queue.push_back(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use gm_core::testing::random_model;
    use gm_core::{Budget, LN_ZERO, Odometer, seeded};
    use rand::RngExt;

    use super::*;

    /// The plain twin: drops unsupported states entry by entry. False if a factor has none left.
    fn close(model: &Model, floor: f64, is_live: &mut Vec<Vec<bool>>) -> bool {
        let (before, domains) = (is_live.clone(), model.domains());
        for factor in model.factors() {
            let mut is_supported: Vec<_> = domains.iter().map(|&size| vec![false; size]).collect();
            let (mut states, mut is_possible) = (vec![0; domains.len()], false);
            for &entry in factor.table {
                if entry > floor && factor.scope.iter().all(|&var| is_live[var][states[var]]) {
                    factor.scope.iter().for_each(|&var| is_supported[var][states[var]] = true);
                    is_possible = true;
                }
                Odometer { domains, scope: factor.scope }.advance(&mut states);
            }
            if !is_possible {
                return false;
            }
            factor.scope.iter().for_each(|&var| is_live[var].clone_from(&is_supported[var]));
        }
        *is_live == before || close(model, floor, is_live)
    }

    fn live_states(live: &ArcConsistency<'_>) -> Vec<Vec<bool>> {
        let of = |(var, &size)| (0..size).map(|state| live.is_live(var, state)).collect();
        live.model.domains().iter().enumerate().map(of).collect()
    }

    #[test]
    fn propagation_reaches_the_fixed_point_and_can_be_undone() {
        let budget = Budget::unlimited();
        for seed in 0..2000 {
            let rng = &mut seeded(seed);
            let (model, meter) = (random_model(rng), &mut Meter::new(&budget));
            let floor = [LN_ZERO, LN_ZERO, -0.25][rng.random_range(0..3)];
            let (incidence, floors) = (Incidence::new(&model), |_| floor);
            let has_zero = |index| model.factor(index).table.iter().any(|&entry| entry <= floor);
            let mut live = ArcConsistency::new(&model, &incidence, &floors, has_zero);
            live.queue_all();
            let mut expected = live_states(&live);
            let is_possible = close(&model, floor, &mut expected);
            assert_eq!(live.propagate(meter).unwrap().is_none(), is_possible, "{seed}");
            for var in (0..model.variable_count()).filter(|_| is_possible) {
                assert_eq!(live_states(&live), expected, "{seed}");
                let (mark, state) = (live.trail().len(), rng.random_range(0..expected[var].len()));
                if !expected[var][state] {
                    continue;
                }
                live.remove_where(var, |other| other != state);
                let mut next = live_states(&live);
                let is_possible = close(&model, floor, &mut next);
                assert_eq!(live.propagate(meter).unwrap().is_none(), is_possible, "{seed}");
                assert_eq!((live.counts()[var], live.states()[var]), (1, state), "{seed}");
                if is_possible { expected = next } else { live.undo(mark) }
            }
        }
    }
}
