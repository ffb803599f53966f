//! Bounds on the assignments that give a MAP variable a certain state.
//!
//! With the MAP variables last, their mini-buckets are a tree over *copies* of them, and the bound
//! is that tree's maximum. Fixing one copy is a relaxation of fixing the variable, and one backward
//! pass prices that for every copy and state. Fixing all copies costs up to the sum of those
//! prices, but to prove how much takes a *probe*: the messages from the copies to where they meet.

use std::collections::BTreeMap;

use gm_core::kernel::{Elimination, MAX};
use gm_core::math::{larger, largest};
use gm_core::{Budget, Factor, LN_ZERO, State, Stop, Var};
use rayon::prelude::*;

use super::backward::Backward;
use super::constants::{INPUT_WORK, PROBE_BATCH};
use super::{MiniBucket, MiniBuckets};

/// What fixing a state takes off the bound.
#[derive(Clone, Copy)]
struct Loss {
    var: Var,
    state: State,
    /// The largest loss of one copy, which is proven.
    least: f64,
    /// The sum over the copies, which is what a probe finds if they are far apart.
    hoped: f64,
}

/// An upper bound on the assignments that give a MAP variable one of its states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StateBound {
    /// The variable.
    pub var: Var,
    /// Its state.
    pub state: State,
    /// No assignment with that state has a higher log value.
    pub bound: f64,
}

/// The result of one backward pass over some [`MiniBuckets`].
pub struct StateBounds<'a> {
    buckets: &'a MiniBuckets,
    backward: Backward,
    losses: Vec<Loss>,
}

impl StateBounds<'_> {
    /// A bound for each state of each MAP variable, in increasing order of both.
    pub fn all(&self) -> Vec<StateBound> {
        self.losses.iter().map(|loss| self.bound_after(loss, loss.least)).collect()
    }

    /// States whose assignments are all at most `floor`.
    ///
    /// About `max_work` goes into probes, which find more of them than [`all`](Self::all) does.
    pub fn below(
        &self,
        floor: f64,
        max_work: f64,
        budget: &Budget,
    ) -> Result<Vec<StateBound>, Stop> {
        let is_enough = |loss: f64| self.buckets.upper_bound - loss <= floor;
        let hopeful = self.losses.iter().filter(|loss| is_enough(loss.hoped));
        let (proven, mut open): (Vec<&Loss>, Vec<&Loss>) =
            hopeful.partition(|loss| is_enough(loss.least));
        let mut found: Vec<_> =
            proven.iter().map(|loss| self.bound_after(loss, loss.least)).collect();
        open.sort_by(|a, b| b.hoped.total_cmp(&a.hoped));
        let mut work = 0.0;
        for batch in open.chunks(PROBE_BATCH) {
            if work >= max_work {
                break;
            }
            let probe =
                |loss: &&Loss| self.buckets.probe(loss.var, loss.state, &self.backward, budget);
            let probes: Vec<(f64, f64)> = batch.par_iter().map(probe).collect::<Result<_, _>>()?;
            for (loss, (least, spent)) in batch.iter().zip(probes) {
                found.extend(is_enough(least).then(|| self.bound_after(loss, least)));
                work += spent;
            }
        }
        Ok(found)
    }

    fn bound_after(&self, of: &Loss, loss: f64) -> StateBound {
        StateBound { var: of.var, state: of.state, bound: self.buckets.upper_bound - loss }
    }
}

impl MiniBuckets {
    /// Runs the backward pass that bounds every state of every MAP variable.
    pub fn state_bounds(&self, budget: &Budget) -> Result<StateBounds<'_>, Stop> {
        let mut backward = Backward::new(&self.plan, |mini| self.plan.is_map[mini.var], budget)?;
        self.backward(&mut backward, 0.0, budget)?;
        let (mut losses, mut marginals) = (Vec::new(), Vec::new());
        for var in (0..self.plan.is_map.len()).filter(|&var| self.plan.is_map[var]) {
            budget.check()?;
            let (states, first) = (self.factors.domains()[var], losses.len());
            losses.extend((0..states).map(|state| Loss { var, state, least: 0.0, hoped: 0.0 }));
            self.compute_marginals(var, Some(&backward), &mut marginals, budget)?;
            for marginal in marginals.chunks_exact(states) {
                let peak = largest(marginal);
                for (loss, &value) in losses[first..].iter_mut().zip(marginal) {
                    let of_copy = fall(peak, value);
                    (loss.least, loss.hoped) = (larger(loss.least, of_copy), loss.hoped + of_copy);
                }
            }
        }
        Ok(StateBounds { buckets: self, backward, losses })
    }

    /// The loss of fixing all copies of `var`, and the work that it took to find.
    fn probe(
        &self,
        var: Var,
        state: State,
        backward: &Backward,
        budget: &Budget,
    ) -> Result<(f64, f64), Stop> {
        budget.check()?;
        let (plan, domains) = (&self.plan, self.factors.domains());
        let mut indicator = vec![LN_ZERO; domains[var]];
        indicator[state] = 0.0;
        let indicator = Factor { scope: &[var], table: &indicator };
        // The mini-buckets that are out of date, each with the new messages that it has been sent.
        let mut stale: BTreeMap<usize, Vec<(usize, Vec<f64>)>> =
            plan.bucket(var).map(|mini| (mini, Vec::new())).collect();
        let (mut loss, mut work) = (0.0, 0.0);
        while let Some((mini, news)) = stale.pop_first() {
            let message = |&sender: &usize| match news.iter().find(|new| new.0 == sender) {
                Some((_, table)) => Factor { scope: plan.separator(sender), table },
                None => self.message(sender),
            };
            let factors = plan.factors(mini).iter().map(|&factor| self.factors.factor(factor));
            let inputs = factors.chain(plan.senders(mini).iter().map(message));
            let inputs = inputs.chain(plan.shifts_of(mini, &self.shifts));
            let inputs: Vec<Factor> = inputs.chain(news.is_empty().then_some(indicator)).collect();
            let old = self.message(mini);
            let _new = budget.reserve(8.0 * (stale.len() + 2) as f64 * old.table.len() as f64)?;
            let mut new = vec![0.0; old.table.len()];
            let step = Elimination { axes: plan.scope(mini), keep: old.scope, weight: MAX };
            step.run(domains, &inputs, &mut new, budget)?;
            let MiniBucket { var: own, receiver, .. } = plan.mini_buckets()[mini];
            work += INPUT_WORK * inputs.len() as f64 + (new.len() * domains[own]) as f64;
            if let Some(receiver) = receiver.filter(|_| !stale.is_empty()) {
                stale.entry(receiver).or_default().push((mini, new));
                continue;
            }
            // No other change lies above this one, so the backward message stands for the rest.
            let rest = backward.message(plan, mini).table;
            let peak =
                |table: &[f64]| table.iter().zip(rest).map(|(a, b)| a + b).fold(LN_ZERO, larger);
            loss += fall(peak(old.table), peak(&new));
        }
        Ok((loss, work))
    }
}

/// How far `value` lies below `peak`. A zero lies infinitely far below anything.
fn fall(peak: f64, value: f64) -> f64 {
    if value == LN_ZERO { f64::INFINITY } else { peak - value }
}
