//! The value of one assignment: attempts of growing effort at the sum over all other variables.

use gm_core::{Budget, Incumbent, Interval, Problem, State, Stop};

use super::attempt::Attempt;

/// Bounds the log value of `assignment` to within `tolerance`, or as tightly as `budget` allows.
///
/// It fails only if it could prove nothing at all.
pub(crate) fn evaluate(
    problem: &Problem,
    assignment: &[State],
    tolerance: f64,
    budget: &Budget,
) -> Result<Interval, Stop> {
    let _copy = budget.reserve(problem.model().bytes() as f64)?;
    let (sum, total) = (problem.conditioned_on(assignment), Incumbent::default());
    let mut attempt = Attempt::first(0, tolerance);
    loop {
        match attempt.run(&sum, budget, &total) {
            Ok(Some(_)) => attempt.escalate(),
            Err(stop) if total.optimum() == Interval::UNKNOWN => return Err(stop),
            Ok(None) | Err(_) => return Ok(total.optimum()),
        }
    }
}
