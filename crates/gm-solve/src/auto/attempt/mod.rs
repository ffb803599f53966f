//! One attempt at a proof, in which ordering, bounding and search share a given effort.
//!
//! Nobody knows in advance how strong a bound a problem needs. So attempts start small and grow
//! geometrically, and all but the last cost a fraction of that one. Effort is counted in *work*:
//! about nanoseconds, but derived from table sizes and node counts, so that runs repeat exactly.

mod ordering;
mod sizing;
#[cfg(test)]
mod tests;

use gm_bounds::{MiniBuckets, eliminate_exactly};
use gm_core::{Budget, Problem, Progress, Stop};
use gm_search::Descent;

/// The least effort: in all, for each variable and for each table entry. Less would be spent on
/// overheads, and give a useless bound.
const LEAST_EFFORT: (f64, f64, f64) = (1e6, 5000.0, 60.0);
/// How much more effort an attempt gets than the one before.
const ESCALATION: f64 = 3.0;
const CLOSE_ESCALATION: f64 = 1.4;
/// The gap, in nats, and the number of MAP variables that make a run close.
const CLOSE: (f64, usize) = (0.5, 40);
/// The work of search, as a share of the effort.
const SEARCH_SHARE: f64 = 0.4;

/// The parts of an [`Attempt`] that can be switched off, to measure what they are worth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Omissions {
    /// Take the first min-fill order.
    pub order_search: bool,
    /// Match moments once, with equal weights.
    pub tuning: bool,
    /// Prune against the incumbent only.
    pub falling_threshold: bool,
    /// Sum exactly, by depth-first search.
    pub sparse_sums: bool,
}

/// The settings of one attempt.
#[derive(Clone, Debug)]
pub(super) struct Attempt {
    /// The work to put into the bound. [`run`](Self::run) raises it to the least that a bound needs.
    pub effort: f64,
    /// Seeds the order search.
    pub seed: u64,
    /// The gap between the bounds, in nats, that counts as a proof.
    pub tolerance: f64,
    /// Scales the least effort. Real problems want 1. With far less, a small problem takes the
    /// paths of a large one, which lets enumeration check those.
    pub scale: f64,
    /// The last run's [`MiniBuckets::uncertainties`], or none.
    /// Whoever renumbers the problem's variables between two runs
    /// must renumber or clear these too.
    pub uncertainties: Vec<f64>,
    /// What to do without.
    pub omissions: Omissions,
    /// The entries of elimination along a free order, in the problem that the last run had.
    pub free_entries: f64,
    /// The last run left a small gap over many MAP variables. Then the bound needs convergence
    /// rather than size, and how close it gets is luck of the order, so more tries beat longer ones.
    pub is_close: bool,
}

impl Attempt {
    /// The attempt to start with, which takes about a millisecond on a small problem.
    pub fn first(seed: u64, tolerance: f64) -> Self {
        Self {
            effort: 0.0,
            seed,
            tolerance,
            scale: 1.0,
            uncertainties: Vec::new(),
            omissions: Omissions::default(),
            free_entries: f64::INFINITY,
            is_close: false,
        }
    }

    /// Turns this into the attempt to follow one that failed.
    pub fn escalate(&mut self) {
        self.effort *= if self.is_close { CLOSE_ESCALATION } else { ESCALATION };
    }

    fn least_effort(&self, problem: &Problem) -> f64 {
        let (base, per_variable, per_entry) = LEAST_EFFORT;
        let (variables, entries) = (problem.variable_count(), problem.model().entry_count());
        self.scale * base.max(per_variable * variables as f64 + per_entry * entries as f64)
    }

    /// Tries to prove the optimum. If the effort was not enough, returns the bound that it built.
    pub fn run(
        &mut self,
        problem: &Problem,
        budget: &Budget,
        progress: &dyn Progress,
    ) -> Result<Option<MiniBuckets>, Stop> {
        self.seed = self.seed.wrapping_add(1);
        self.effort = self.effort.max(self.least_effort(problem));
        let (order, exact_entries) = self.order(problem, budget)?;
        if exact_entries < self.effort {
            match eliminate_exactly(problem, &order, budget, progress) {
                Err(Stop::Memory { .. }) => {}
                outcome => return outcome.map(|()| None),
            }
        }
        let (plan, scheme) = self.plan(problem, &order, budget)?;
        let (variables, entries) = (problem.variable_count(), plan.joint_entries());
        let heuristic = MiniBuckets::new(problem, plan, scheme, budget)?;
        progress.upper_bound(heuristic.upper_bound());
        heuristic.uncertainties().clone_into(&mut self.uncertainties);
        let descent = Descent {
            tolerance: self.tolerance,
            max_work: SEARCH_SHARE * self.effort,
            falls: !self.omissions.falling_threshold,
            sums_exactly: self.omissions.sparse_sums,
        };
        let is_proved = descent.run(&heuristic, budget, progress)?;
        let (effort, lower) = (self.effort as u64, progress.lower_bound());
        self.is_close =
            heuristic.upper_bound() - lower < CLOSE.0 && problem.map_variables().count() >= CLOSE.1;
        tracing::debug!(effort, variables, entries, lower, is_proved, "searched");
        Ok((!is_proved).then_some(heuristic))
    }
}
