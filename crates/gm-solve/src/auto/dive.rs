//! Finds a good assignment by excluding the least promising states, without proof, until the rest
//! is small enough to solve. Each step tightens the bound that ranks the states for the next.

use gm_core::{Budget, LN_ZERO, Progress, State, Stop, Var};

use super::attempt::Attempt;
use super::part::Part;

/// The gap to which the rest is solved. The proof makes the value precise if it has to.
const TOLERANCE: f64 = 0.03;
/// Each step gets this share of the effort of the attempt that failed.
const EFFORT_SHARE: f64 = 0.3;
/// A difference between bounds, in nats, that is more than the noise of tuning.
const CLEAR_LOSS: f64 = 0.3;

/// `bounds` has an upper bound for each state of each MAP variable of `part`, grouped by variable.
pub(super) fn dive(
    part: &Part,
    bounds: &[(Var, State, f64)],
    mut attempt: Attempt,
    budget: &Budget,
) -> Result<(), Stop> {
    if bounds.is_empty() {
        return Ok(());
    }
    attempt.tolerance = attempt.tolerance.max(TOLERANCE);
    let effort = EFFORT_SHARE * attempt.effort;
    let mut rest = part.without(&least_promising(bounds), budget)?;
    loop {
        (attempt.effort, attempt.uncertainties) = (effort, rest.inherit(&attempt.uncertainties));
        let Some(heuristic) = attempt.run(&rest.problem, budget, &rest)? else { return Ok(()) };
        let excluded = least_promising(&heuristic.state_bounds(budget)?);
        if excluded.is_empty() || heuristic.upper_bound() < rest.lower_bound() + CLEAR_LOSS {
            return Ok(());
        }
        drop(heuristic);
        rest = rest.without(&excluded, budget)?;
    }
}

/// The worse half of the states that are not the best of their variable.
fn least_promising(bounds: &[(Var, State, f64)]) -> Vec<(Var, State, f64)> {
    let by_bound = |a: &(Var, State, f64), b: &(Var, State, f64)| a.2.total_cmp(&b.2);
    let mut states = Vec::new();
    for of_variable in bounds.chunk_by(|a, b| a.0 == b.0) {
        let start = states.len();
        states.extend_from_slice(of_variable);
        states[start..].sort_by(by_bound);
        states.pop();
    }
    states.sort_by(by_bound);
    // With many states to a variable, a half would leave its tables nearly as hard.
    let variables = bounds.len() - states.len();
    let half = states.len() - (states.len() / 2).min(2 * variables);
    // The bound cannot rank the states that it blends, so only a few of those go at a time.
    let top = bounds.iter().map(|state| state.2).fold(LN_ZERO, f64::max);
    let clear = states.partition_point(|state| state.2 < top - CLEAR_LOSS);
    states.truncate(half.min(clear.max(states.len().div_ceil(10))));
    states
}
