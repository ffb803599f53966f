//! What a run of the search is asked for, and what it knows about a subproblem.

use gm_core::{Interval, LN_ZERO};

use super::solutions::Solution;

/// When a run is done.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// Values up to this are of no interest.
    pub threshold: f64,
    /// An assignment is of no interest unless it is this much better than the best so far.
    pub margin: f64,
    /// Above the threshold, values are wanted to within this, which is at least the margin.
    pub gap: f64,
}

/// What is known about a subproblem. `solution` attains the lower bound, if that is finite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    pub value: Interval,
    pub solution: Solution,
    /// The gap of that solution's own value, rounded up.
    pub solution_gap: f32,
}

impl Outcome {
    #[inline]
    pub fn at_most(upper: f64) -> Self {
        Self {
            value: Interval { lower: LN_ZERO, upper },
            solution: Solution::default(),
            solution_gap: 0.0,
        }
    }

    /// Bounds on the value of the solution.
    #[inline]
    pub fn attained(&self) -> Interval {
        Interval { upper: self.value.lower + f64::from(self.solution_gap), ..self.value }
    }
}

#[inline]
pub(crate) fn round_up(gap: f64) -> f32 {
    if gap > 0.0 { (gap as f32).next_up() } else { 0.0 }
}
