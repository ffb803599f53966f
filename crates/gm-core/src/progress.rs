//! How a solver hands over what it has proved so far.
//!
//! Solvers return only *why* they ended. Assignments and bounds go to a [`Progress`] as soon as
//! they exist, so a stopped solver has lost nothing, and several solvers can share one incumbent.

use crate::{LN_ZERO, State, Stop};

/// The relative difference between two computations of one logarithm that is put down to rounding:
/// that of ten million additions at their worst, and a thousandth of the default tolerance.
const ROUNDING: f64 = 1e-9;

/// Proven bounds on a logarithm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The value is at least this.
    pub lower: f64,
    /// The value is at most this.
    pub upper: f64,
}

impl Interval {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self { lower: LN_ZERO, upper: f64::INFINITY };

    /// The value is known exactly.
    pub const fn exact(value: f64) -> Self {
        Self { lower: value, upper: value }
    }

    /// The distance between the bounds, which is 0 for a proven zero weight and if they cross.
    #[inline]
    pub fn gap(self) -> f64 {
        if self.upper <= self.lower { 0.0 } else { self.upper - self.lower }
    }

    /// What both intervals prove together. If they contradict each other, its bounds cross.
    #[must_use]
    pub fn intersect(self, other: Self) -> Self {
        Self { lower: self.lower.max(other.lower), upper: self.upper.min(other.upper) }
    }

    /// Whether the lower bound is above the upper by more than their own rounding, or one is NaN.
    #[inline]
    pub fn is_crossed(self) -> bool {
        let is_rounded = || {
            self.lower.is_finite() && self.lower - self.upper <= ROUNDING * (1.0 + self.lower.abs())
        };
        !(self.lower <= self.upper || is_rounded())
    }
}

/// Bounds on the logarithm of a product.
impl std::ops::Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { lower: self.lower + other.lower, upper: self.upper + other.upper }
    }
}

/// Refuses a gap between bounds that no proof could be held to.
pub fn check_tolerance(tolerance: f64) -> Result<(), Stop> {
    Stop::unless(
        (0.0..f64::INFINITY).contains(&tolerance),
        "the tolerance must be finite and not negative",
    )
}

/// Receives a solver's results while it runs.
pub trait Progress: Sync {
    /// `assignment`, which is indexed by variable, has a log value within `value`.
    fn solution(&self, assignment: &[State], value: Interval);

    /// No assignment has a log value above `bound`. `-inf` means that the problem is infeasible.
    fn upper_bound(&self, bound: f64);

    /// This many more search nodes were expanded.
    fn nodes(&self, count: u64);

    /// The best proven lower bound so far, from any solver. It is cheap to call.
    fn lower_bound(&self) -> f64;

    /// The bounds on some subproblem [are crossed](Interval::is_crossed). Unless the model's
    /// rounding explains that, one of them is false. Whatever wraps a `Progress` passes this on.
    fn crossed(&self, _bounds: Interval) {}
}
