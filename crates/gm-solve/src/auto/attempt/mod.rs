//! One attempt at a proof, in which ordering, bounding and search share a given amount of work.
//!
//! Nobody knows in advance how strong a bound a problem needs. So attempts start small and grow
//! geometrically, and all but the last cost a fraction of that one.

mod ordering;
mod sizing;
mod state;
#[cfg(test)]
mod tests;

use gm_bounds::{MiniBuckets, eliminate_exactly};
use gm_core::{Budget, Problem, Progress, Stop};
use gm_search::Descent;
pub(super) use state::Attempt;

use super::constants::{CLOSE_GAP, CLOSE_VARIABLES, SEARCH_SHARE};
use super::technique::Technique;

impl Attempt<'_> {
    /// Tries to prove the optimum. If the work was not enough, returns the bound that it built.
    pub fn run(
        &mut self,
        problem: &Problem,
        budget: &Budget,
        progress: &dyn Progress,
    ) -> Result<Option<MiniBuckets>, Stop> {
        self.settings.seed = self.settings.seed.wrapping_add(1);
        self.work = self.work.max(self.least_work(problem));
        let (order, exact_entries) = self.order(problem, budget)?;
        if exact_entries < self.work {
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
            tolerance: self.settings.tolerance,
            max_work: SEARCH_SHARE * self.work,
            falls: self.settings.uses(Technique::FallingThreshold),
            sums_exactly: !self.settings.uses(Technique::SparseSums),
        };
        let is_proved = descent.run(&heuristic, budget, progress)?;
        let (work, lower) = (self.work as u64, progress.lower_bound());
        self.is_close = heuristic.upper_bound() - lower < CLOSE_GAP
            && problem.map_variables().count() >= CLOSE_VARIABLES;
        tracing::debug!(work, variables, entries, lower, is_proved, "searched");
        Ok((!is_proved).then_some(heuristic))
    }
}
