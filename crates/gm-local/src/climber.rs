//! A configuration that only ever changes as the exact sum approves.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use gm_core::{State, Stop};

use super::Change;
use super::cached_sum::{CachedSum, swap};
use super::effort::Effort;
use super::fusion::differences;
use super::sum_plan::SumPlan;
use super::terrain::Terrain;

/// A gain below this may be rounding.
pub const LEAST_GAIN: f64 = 1e-9;
/// The most refused changes that are remembered.
pub const MOST_REFUSED: usize = 1 << 14;
/// Redrawing the summed variables takes at most about this share of the work.
const REDRAW_SHARE: f64 = 0.05;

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
        terrain: &Terrain,
        plan: &Arc<SumPlan>,
        states: Vec<State>,
        effort: &mut Effort,
    ) -> Result<Self, Stop> {
        let mut sum = CachedSum::new(Arc::clone(plan), effort)?;
        let value = sum.evaluate(terrain.problem.model(), &states, effort)?;
        let current = Candidate { states, value };
        Ok(Self { current, pending: Vec::new(), sum, refused: HashSet::new(), next_redraw: 0.0 })
    }

    pub fn plan(&self) -> &SumPlan {
        &self.sum.plan
    }

    /// Adds the value up afresh, which drops the rounding of its running total.
    pub fn resum(&mut self, terrain: &Terrain) {
        self.current.value = self.sum.value(terrain.problem.model(), &self.current.states);
    }

    /// Makes the part of `change` that concerns fixed variables, if it gains.
    pub fn try_change(
        &mut self,
        terrain: &Terrain,
        mut change: Change,
        effort: &mut Effort,
    ) -> Result<(), Stop> {
        effort.spend(100.0 + 5.0 * change.len() as f64)?;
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
        let model = terrain.problem.model();
        let gain = self.sum.try_change(model, &terrain.incidence, states, &mut change, effort)?;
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
        terrain: &Terrain,
        mut states: Vec<State>,
        floor: f64,
        effort: &mut Effort,
    ) -> Result<(f64, Candidate), Stop> {
        self.complete(terrain, 0.0, effort)?;
        let model = terrain.problem.model();
        let value = self.sum.evaluate(model, &states, effort)?;
        let completion = self.sum.complete(model, &mut states, 0.0, effort);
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
        terrain: &Terrain,
        rival: &[State],
        effort: &mut Effort,
    ) -> Result<(), Stop> {
        let (model, own) = (terrain.problem.model(), &self.current.states);
        let mut groups = differences(model, &terrain.incidence, own, rival, effort)?;
        groups.retain(|(group, gain)| {
            let matters = group.iter().any(|&(var, _)| self.sum.plan.is_fixed[var]);
            matters && *gain > -3.0 - (group.len() as f64).sqrt()
        });
        groups.sort_by(|a, b| a.1.total_cmp(&b.1));
        self.pending.extend(groups.into_iter().map(|(group, _)| group));
        Ok(())
    }

    /// Brings the summed variables up to date: see [`CachedSum::complete`].
    pub fn complete(
        &mut self,
        terrain: &Terrain,
        temperature: f64,
        effort: &mut Effort,
    ) -> Result<(), Stop> {
        let before = effort.spent();
        self.sum.complete(
            terrain.problem.model(),
            &mut self.current.states,
            temperature,
            effort,
        )?;
        self.next_redraw = before + (effort.spent() - before) / REDRAW_SHARE;
        Ok(())
    }

    /// Whether enough work has passed to repay another [`complete`](Self::complete).
    pub fn may_redraw(&self, effort: &Effort) -> bool {
        effort.spent() >= self.next_redraw
    }
}
