//! The value of one assignment: attempts of growing size at the sum over all other variables.

use gm_bounds::evaluate_with;
use gm_core::{Budget, Interval, Problem, State, Stop};

use super::attempt::Attempt;
use super::settings::Settings;

/// Bounds the log value of `assignment` to within `tolerance`, or as tightly as `budget` allows.
///
/// It fails only if it could prove nothing at all.
pub(crate) fn evaluate(
    problem: &Problem,
    assignment: &[State],
    tolerance: f64,
    budget: &Budget,
) -> Result<Interval, Stop> {
    evaluate_with(problem, assignment, tolerance, budget, |sum, tolerance, total| {
        let mut attempt = Attempt::first(Settings::new(0, tolerance, &[]));
        while attempt.run(sum, budget, total)?.is_some() {
            attempt.escalate();
        }
        Ok(())
    })
}
