//! How a solver hands over what it has proved so far.
//!
//! Solvers return only *why* they ended. Assignments and bounds go to a [`Progress`] as soon as
//! they exist, so a stopped solver has lost nothing, and several solvers can share one incumbent.

use crate::{Interval, State, Stop};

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

    /// These bounds on some other quantity may [have crossed](Interval::is_crossed). If they have, by more
    /// than the model's rounding, one of them is false. Whatever wraps a `Progress` passes this on.
    fn crossed(&self, _bounds: Interval) {}
}
