//! The weight of the evidence, which turns an answer's weight into a probability.
//!
//! It is a sum of its own, and can be far harder than the question. So it is priced first, and
//! only computed within an allowance of *work*, whose unit is one table entry or a nanosecond.

use std::time::Duration;

use gm_bounds::Summation;
use gm_core::{Budget, Problem};

use crate::Effort;

impl Effort {
    /// The work that nobody notices, even before the solver has started.
    pub(crate) fn work_before(self) -> f64 {
        match self {
            Self::Skip => 0.0,
            Self::Cheap => 4e5,
            Self::Generous => 3e7,
        }
    }

    /// The work that an answer is worth which took `elapsed`.
    pub(crate) fn work_after(self, elapsed: Duration) -> f64 {
        let solve_work = elapsed.as_nanos() as f64;
        match self {
            Self::Skip => 0.0,
            Self::Cheap => 0.03 * solve_work,
            Self::Generous => solve_work.max(3e9),
        }
    }
}

/// The exact log weight of `problem` summed over all variables, if `work` pays for it.
pub(crate) fn ln_evidence(problem: &Problem, work: f64, budget: &Budget) -> Option<f64> {
    Some(Summation::within(work).ln_total(problem, budget).ok()??.upper)
}
