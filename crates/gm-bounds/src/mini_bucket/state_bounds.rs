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
use super::{MiniBucket, MiniBuckets};

/// Probes run side by side in batches, between which their work is counted.
const BATCH: usize = 16;
/// The work of one input of an elimination, apart from its entries.
const INPUT_WORK: f64 = 200.0;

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

impl MiniBuckets {
    /// For each state of each MAP variable, an upper bound on the assignments that have it.
    pub fn state_bounds(&self, budget: &Budget) -> Result<Vec<(Var, State, f64)>, Stop> {
        let losses = self.losses(budget)?.1;
        Ok(losses
            .iter()
            .map(|loss| (loss.var, loss.state, self.upper_bound - loss.least))
            .collect())
    }

    /// States whose assignments are all at most `floor`, each with its bound.
    ///
    /// About `max_work` nanoseconds go into finding more than [`state_bounds`](Self::state_bounds).
    pub fn states_below(
        &self,
        floor: f64,
        max_work: f64,
        budget: &Budget,
    ) -> Result<Vec<(Var, State, f64)>, Stop> {
        let (backward, mut losses) = self.losses(budget)?;
        losses.retain(|loss| self.upper_bound - loss.hoped <= floor);
        let (mut proven, mut open): (Vec<Loss>, Vec<Loss>) =
            losses.iter().partition(|loss| self.upper_bound - loss.least <= floor);
        open.sort_by(|a, b| b.hoped.total_cmp(&a.hoped));
        let mut work = 0.0;
        for batch in open.chunks(BATCH) {
            if work >= max_work {
                break;
            }
            let probe = |loss: &Loss| self.probe(loss.var, loss.state, &backward, budget);
            let probes: Vec<(f64, f64)> = batch.par_iter().map(probe).collect::<Result<_, _>>()?;
            for (loss, (least, spent)) in batch.iter().zip(probes) {
                proven.push(Loss { least, ..*loss });
                work += spent;
            }
        }
        let bounds =
            proven.iter().map(|loss| (loss.var, loss.state, self.upper_bound - loss.least));
        Ok(bounds.filter(|&(_, _, bound)| bound <= floor).collect())
    }

    fn losses(&self, budget: &Budget) -> Result<(Backward, Vec<Loss>), Stop> {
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
        Ok((backward, losses))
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
            let inputs =
                factors.chain(plan.senders(mini).iter().map(message)).chain(self.shift(mini));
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
