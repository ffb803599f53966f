//! How a solver hands over what it has proved so far.
//!
//! Solvers return only *why* they ended. Assignments and bounds go to a [`Progress`] as soon as
//! they exist, so a stopped solver has lost nothing, and several solvers can share one incumbent.

use crate::{Interval, LN_ZERO, State, Stop};

/// Refuses a gap between bounds that no proof could be held to.
pub fn check_tolerance(tolerance: f64) -> Result<(), Stop> {
    Stop::unless(
        (0.0..f64::INFINITY).contains(&tolerance),
        "the tolerance must be finite and not negative",
    )
}

/// What is proved of an assignment's rivals: each is worth at most `bound`, or at most `lead` more
/// than the assignment itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rivals {
    /// A log value.
    pub bound: f64,
    /// A difference of log values, which holds however loosely the values are known.
    pub lead: f64,
}

impl Rivals {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self { bound: f64::INFINITY, lead: 0.0 };

    /// There is no other assignment.
    pub const NONE: Self = Self { bound: LN_ZERO, lead: 0.0 };
}

/// Receives a solver's results while it runs.
pub trait Progress: Sync {
    /// `assignment`, which is indexed by variable, has a log value within `value`.
    fn solution(&self, assignment: &[State], value: Interval);

    /// No assignment has a log value above `bound`. `-inf` means that the problem is infeasible.
    fn upper_bound(&self, bound: f64);

    /// What limits all assignments but this one. It can prove an assignment best before its own
    /// value is known. Whatever wraps a `Progress` passes this on.
    fn rivals(&self, _assignment: &[State], _rivals: Rivals) {}

    /// This many more search nodes were expanded.
    fn nodes(&self, count: u64);

    /// The best proven lower bound so far, from any solver. It is cheap to call.
    fn lower_bound(&self) -> f64;

    /// These bounds on some other quantity may [have crossed](Interval::is_crossed). If they have, by more
    /// than the model's rounding, one of them is false. Whatever wraps a `Progress` passes this on.
    fn crossed(&self, _bounds: Interval) {}
}
