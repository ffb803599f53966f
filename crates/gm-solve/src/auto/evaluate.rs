//! The value of one assignment: attempts of growing size at the sum over all other variables.

use gm_bounds::evaluate_with;
use gm_core::{Budget, Interval, Problem, State, Stop, if_it_fits};

use super::attempt::Attempt;
use super::reachable::ReachableTurns;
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
    if let Some(Some(value)) = if_it_fits(gm_search::strategy_value(problem, assignment, budget))?
        && value.gap() <= tolerance
    {
        return Ok(value);
    }
    evaluate_with(problem, assignment, tolerance, budget, |sum, tolerance, total| {
        let settings = Settings::new(0, tolerance, &[]);
        let mut reachable = ReachableTurns::new(sum, settings, total)?;
        let mut attempt = Attempt::first(settings);
        let mut is_summed = reachable.take_first(budget)?;
        while !is_summed && attempt.run(sum, budget, total)?.is_some() {
            is_summed = reachable.take(attempt.work, f64::INFINITY, budget)?;
            attempt.escalate();
        }
        Ok(())
    })
}
