//! A configuration that only ever changes as the exact sum approves.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use gm_core::{State, Stop};

use crate::cached_sum::{CachedSum, swap};
use crate::configuration::Change;
use crate::constants::{LEAST_GAIN, MOST_REFUSED, RECOVERABLE_LOSS, REDRAW_SHARE};
use crate::context::Context;
use crate::fusion::differences;
use crate::indexed::IndexedProblem;
use crate::sum_plan::SumPlan;

/// A configuration with the value of its fixed variables.
#[derive(Clone)]
pub struct Candidate {
    pub states: Vec<State>,
    pub value: f64,
}

/// The current configuration, whose value is never zero, with the messages of its sum.
pub struct Climber {
    /// Its summed variables may lag behind its fixed ones.
    pub current: Candidate,
    /// Changes that wait for a trial, the most promising last.
    pub pending: Vec<Change>,
    sum: CachedSum,
    /// The hashes of the changes that failed since the last one that was made.
    refused: HashSet<u64>,
    next_redraw: f64,
}

impl Climber {
    pub fn new(
        indexed: &IndexedProblem,
        plan: &Arc<SumPlan>,
        states: Vec<State>,
        context: &mut Context,
    ) -> Result<Self, Stop> {
        let mut sum = CachedSum::new(Arc::clone(plan), context)?;
        let value = sum.evaluate(indexed.problem.model(), &states, context)?;
        let current = Candidate { states, value };
        Ok(Self { current, pending: Vec::new(), sum, refused: HashSet::new(), next_redraw: 0.0 })
    }

    pub fn plan(&self) -> &SumPlan {
        &self.sum.plan
    }

    /// Adds the value up afresh, which drops the rounding of its running total.
    pub fn resum(&mut self, indexed: &IndexedProblem) {
        self.current.value = self.sum.value(indexed.problem.model(), &self.current.states);
    }

    /// Makes the part of `change` that concerns fixed variables, if it gains.
    pub fn try_change(
        &mut self,
        indexed: &IndexedProblem,
        mut change: Change,
        context: &mut Context,
    ) -> Result<(), Stop> {
        context.spend(100.0 + 5.0 * change.len() as f64)?;
        let states = &mut self.current.states;
        change.retain(|&(var, state)| self.sum.plan.is_fixed[var] && states[var] != state);
        change.sort_unstable();
        if self.refused.len() >= MOST_REFUSED {
            self.refused.clear();
        }
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&change);
        if change.is_empty() || !self.refused.insert(hash) {
            return Ok(());
        }
        let model = indexed.problem.model();
        let gain = self.sum.try_change(model, &indexed.incidence, states, &mut change, context)?;
        if gain > LEAST_GAIN {
            self.current.value += gain;
            self.refused = HashSet::new();
        } else {
            self.sum.undo();
            swap(states, &mut change);
        }
        Ok(())
    }

    /// Moves to `states` if their value exceeds `floor`. Returns that value, and whichever of the
    /// two configurations is not current, completed.
    pub fn jump(
        &mut self,
        indexed: &IndexedProblem,
        mut states: Vec<State>,
        floor: f64,
        context: &mut Context,
    ) -> Result<(f64, Candidate), Stop> {
        self.complete(indexed, 0.0, context)?;
        let model = indexed.problem.model();
        let value = self.sum.evaluate(model, &states, context)?;
        let completion = self.sum.complete(model, &mut states, 0.0, context);
        let mut other = Candidate { states, value };
        if value > floor && completion.is_ok() {
            std::mem::swap(&mut self.current, &mut other);
            self.refused.clear();
        } else {
            self.sum.undo();
        }
        completion.map(|()| (value, other))
    }

    /// Queues the groups in which `rival` differs from the current configuration as last completed,
    /// except those that lose far more weight than summing could make up for.
    pub fn borrow_from(
        &mut self,
        indexed: &IndexedProblem,
        rival: &[State],
        context: &mut Context,
    ) -> Result<(), Stop> {
        let (model, own) = (indexed.problem.model(), &self.current.states);
        let mut groups = differences(model, &indexed.incidence, own, rival, context)?;
        groups.retain(|(group, gain)| {
            let matters = group.iter().any(|&(var, _)| self.sum.plan.is_fixed[var]);
            matters && *gain > -RECOVERABLE_LOSS - (group.len() as f64).sqrt()
        });
        groups.sort_by(|a, b| a.1.total_cmp(&b.1));
        self.pending.extend(groups.into_iter().map(|(group, _)| group));
        Ok(())
    }

    /// Brings the summed variables up to date: see [`CachedSum::complete`].
    pub fn complete(
        &mut self,
        indexed: &IndexedProblem,
        temperature: f64,
        context: &mut Context,
    ) -> Result<(), Stop> {
        let before = context.spent();
        self.sum.complete(
            indexed.problem.model(),
            &mut self.current.states,
            temperature,
            context,
        )?;
        self.next_redraw = before + (context.spent() - before) / REDRAW_SHARE;
        Ok(())
    }

    /// Whether enough work has passed to repay another [`complete`](Self::complete).
    pub fn may_redraw(&self, context: &Context) -> bool {
        context.spent() >= self.next_redraw
    }
}
