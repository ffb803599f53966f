//! Turns the work of an attempt into the size of the mini-buckets and a number of sweeps.

use gm_bounds::{Limit, MiniBucketPlan, Scheme, Windows};
use gm_core::{Budget, Problem, Stop};
use gm_graph::{Order, widest_boundary};

use super::super::constants::{
    CLOSE_SWEEP_EXPONENT, FIRST_ENTRY_BYTES, LOAD, MEMORY_SHARE, MOST_PLAN_GROWTH,
    PASS_BUCKET_WORK, PASS_ENTRY_WORK, PASS_LINK_WORK, SETUP_PASSES, SWEEP_EXPONENT, SWEEPS,
    USUAL_ENTRY_WORK, USUAL_SWEEPS, USUAL_VARIABLE_WORK, WINDOW_BOUNDARY, WINDOW_COST,
    WINDOW_SWEEP_EXPONENT, WINDOW_VARIABLE_WORK,
};
use super::super::technique::Technique;
use super::state::Attempt;

impl Attempt<'_> {
    /// The largest mini-buckets that the work and the memory allow, and how to tighten them.
    pub(super) fn plan(
        &self,
        problem: &Problem,
        order: &Order,
        budget: &Budget,
    ) -> Result<(MiniBucketPlan, Scheme), Stop> {
        let per_variable = self.work / problem.variable_count() as f64;
        let per_entry = self.work / problem.model().entry_count() as f64;
        let mut windows = self.windows(problem);
        let exponent = match (self.is_close, &windows) {
            (true, None) => CLOSE_SWEEP_EXPONENT,
            (true, Some(_)) => SWEEP_EXPONENT,
            (false, None) => SWEEP_EXPONENT,
            (false, Some(_)) => WINDOW_SWEEP_EXPONENT,
        };
        let plenty = (per_variable / USUAL_VARIABLE_WORK).min(per_entry / USUAL_ENTRY_WORK);
        let sweeps = (USUAL_SWEEPS * plenty.powf(exponent)).clamp(*SWEEPS.start(), *SWEEPS.end());
        let (scheme, passes) = match self.settings.uses(Technique::Tuning) {
            true => (Scheme::Tuned { sweeps: sweeps as usize }, SETUP_PASSES + sweeps),
            false => (Scheme::MomentMatching, SETUP_PASSES),
        };
        // The work may be overrun, and the memory may not.
        let load = |plan: &MiniBucketPlan| {
            let pass = PASS_ENTRY_WORK * plan.joint_entries()
                + PASS_LINK_WORK * plan.linked_entries()
                + PASS_BUCKET_WORK * plan.mini_buckets().len() as f64;
            let memory = plan.bytes(scheme) / (MEMORY_SHARE * budget.free_bytes());
            (passes * pass / self.work).max(LOAD.end() * memory)
        };
        // Most buckets stay below the limit, so this first guess is on the small side.
        let mut size = (per_variable / passes / if windows.is_some() { WINDOW_COST } else { 1.0 })
            .min(budget.free_bytes() / FIRST_ENTRY_BYTES / problem.variable_count() as f64)
            .max(2.0);
        let mut plan_of = |size: f64| match &mut windows {
            Some(windows) => MiniBucketPlan::with_windows(windows, order, size, budget),
            None => MiniBucketPlan::new(problem, order, Limit::Entries(size), budget),
        };
        let mut plan = plan_of(size)?;
        let mut most_growth = MOST_PLAN_GROWTH;
        while !plan.is_exact() && load(&plan) < *LOAD.start() {
            let growth = (1.0 / load(&plan)).log2().floor().exp2().clamp(2.0, most_growth);
            let larger = plan_of(size * growth)?;
            match load(&larger) > *LOAD.end() {
                true if growth == 2.0 => break,
                true => most_growth = growth / 2.0,
                false => (plan, size) = (larger, size * growth),
            }
        }
        let fits = plan.bytes(scheme) < budget.free_bytes();
        Ok((plan, if fits { scheme } else { Scheme::MomentMatching }))
    }

    /// Windows, once an earlier bound has told what is uncertain, if they are worth their planning.
    fn windows<'p>(&self, problem: &'p Problem) -> Option<Windows<'p>> {
        let (settings, variables) = (self.settings, problem.variable_count());
        let pays = settings.uses(Technique::Windows)
            && settings.uses(Technique::Tuning)
            && !self.avoids_windows
            && self.uncertainties.len() == variables
            && self.work >= settings.scale * WINDOW_VARIABLE_WORK * variables as f64
            && widest_boundary(problem) as f64 >= settings.scale * WINDOW_BOUNDARY;
        pays.then(|| Windows::new(problem, &self.uncertainties))
    }
}
