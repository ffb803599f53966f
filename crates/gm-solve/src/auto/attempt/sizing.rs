//! Turns an effort into the size of the mini-buckets and a number of sweeps.

use gm_bounds::{Limit, MiniBucketPlan, Scheme};
use gm_core::{Budget, Problem, Stop};
use gm_graph::Order;

use super::Attempt;

/// The share of the free memory that a bound may take. Search gets the rest.
const MEMORY_SHARE: f64 = 0.7;
/// The work of one pass over a table entry and over a mini-bucket.
const PASS_WORK: (f64, f64) = (1.5, 100.0);
/// Laying the tables out and computing the final messages take as long as this many sweeps.
const SETUP_PASSES: f64 = 6.0;

impl Attempt {
    /// The largest mini-buckets that the effort and the memory allow, and how to tighten them.
    pub(super) fn plan(
        &self,
        problem: &Problem,
        order: &Order,
        budget: &Budget,
    ) -> Result<(MiniBucketPlan, Scheme), Stop> {
        let per_variable = self.effort / problem.variable_count() as f64;
        let per_entry = self.effort / problem.model().entry_count() as f64;
        let exponent = if self.is_close { 0.75 } else { 0.45 };
        // Tables and sweeps grow together: larger tables are wasted until the sweeps converge.
        let sweeps =
            (20.0 * (per_variable / 1e4).min(per_entry / 600.0).powf(exponent)).clamp(4.0, 1500.0);
        let (scheme, passes) = match self.omissions.tuning {
            true => (Scheme::MomentMatching, SETUP_PASSES),
            false => (Scheme::Tuned { sweeps: sweeps as usize }, SETUP_PASSES + sweeps),
        };
        // A plan is taken up to a load of 1.4, and is too small to stop at below 0.7.
        let load = |plan: &MiniBucketPlan| {
            let pass =
                PASS_WORK.0 * plan.joint_entries() + PASS_WORK.1 * plan.mini_buckets().len() as f64;
            let memory = plan.bytes(scheme) / (MEMORY_SHARE * budget.free_bytes());
            (passes * pass / self.effort).max(1.4 * memory)
        };
        // Most buckets stay below the limit, so this first guess is on the small side.
        let mut size = (per_variable / passes)
            .min(budget.free_bytes() / 64.0 / problem.variable_count() as f64)
            .max(2.0);
        let mut plan = MiniBucketPlan::new(problem, order, Limit::Entries(size), budget)?;
        let mut most_growth: f64 = 16.0;
        while !plan.is_exact() && load(&plan) < 0.7 {
            let growth = (1.0 / load(&plan)).log2().floor().exp2().clamp(2.0, most_growth);
            let larger =
                MiniBucketPlan::new(problem, order, Limit::Entries(size * growth), budget)?;
            match load(&larger) > 1.4 {
                true if growth == 2.0 => break,
                true => most_growth = growth / 2.0,
                false => (plan, size) = (larger, size * growth),
            }
        }
        let fits = plan.bytes(scheme) < budget.free_bytes();
        Ok((plan, if fits { scheme } else { Scheme::MomentMatching }))
    }
}
