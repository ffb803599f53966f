//! Exact simplification: a smaller problem with the same optimum, and the way back from it.
//!
//! The rules run to a fixed point. None enlarges the model, so the work is about linear.
//!
//! - A state that some factor rules out is removed, and a variable with one state with it.
//! - An axis along which a table only varies by a function of that axis is split off. This drops
//!   barren nodes, and takes a noisy-OR apart once its effect is known to be absent. Files
//!   round their probabilities, so a split may also be nearly exact: its error is then counted.
//! - A factor within the scope of another joins it.
//! - A variable is eliminated if that grows no table. A MAP variable needs MAP neighbours for it.
//! - A variable that copies another is replaced by it.
//! - A state of a MAP variable is removed if another is at least as good in every context.

mod dominance;
mod eliminate;
mod factors;
mod rewriter;

use gm_core::{Arena, Budget, Problem, State, Stop, Var, check_tolerance};
use rewriter::{Goal, Rewriter};

use crate::Lift;
use crate::constants::{ARENA_GROWTH, ARENA_SLACK_BYTES};

/// Removes the `excluded` states from `problem`, and applies the rules if `rewrites` is set.
///
/// Its value is the most by which they may raise the log value of an assignment.
pub fn simplify(
    problem: &Problem,
    excluded: &[(Var, State)],
    rewrites: Option<f64>,
    budget: &Budget,
) -> Result<(Problem, Lift), Stop> {
    rewrite(problem, Goal::Optimum, excluded, rewrites, budget)
}

/// Simplifies the sum over *all* variables of `problem`, whose log may rise by `allowance`.
///
/// The kept variables are not summed out. They take the place of the MAP variables in the result,
/// and [`Lift::marginals`] carries their distributions back.
pub fn simplify_sum(
    problem: &Problem,
    is_kept: &[bool],
    allowance: f64,
    budget: &Budget,
) -> Result<(Problem, Lift), Stop> {
    Stop::unless(is_kept.len() == problem.variable_count(), "each variable needs a flag")?;
    rewrite(problem, Goal::Marginals(is_kept), &[], Some(allowance), budget)
}

fn rewrite(
    problem: &Problem,
    goal: Goal<'_>,
    excluded: &[(Var, State)],
    rewrites: Option<f64>,
    budget: &Budget,
) -> Result<(Problem, Lift), Stop> {
    check_tolerance(rewrites.unwrap_or(0.0))?;
    let exists = |&(var, state): &(Var, State)| problem.domains().get(var) > Some(&state);
    Stop::unless(excluded.iter().all(exists), "an excluded state is out of range")?;
    let arena_bytes = ARENA_GROWTH * problem.model().bytes() as f64 + ARENA_SLACK_BYTES;
    // The arena doubles as it grows, but touches only what it hands out.
    let _reservation = budget.reserve(arena_bytes + Rewriter::bytes(problem))?;
    let arena = Arena::new();
    let mut rewriter = Rewriter::new(problem, goal, rewrites.unwrap_or(0.0), &arena);
    excluded.iter().for_each(|&(var, state)| rewriter.exclude(var, state));
    for step in 0usize.. {
        if step % 64 == 63 {
            budget.check()?;
        }
        let used = arena.allocated_bytes() - arena.chunk_capacity();
        if used as f64 > arena_bytes || !rewriter.apply_a_rule(rewrites.is_some()) {
            break;
        }
    }
    Ok(rewriter.finish())
}

impl Rewriter<'_> {
    /// Takes the cheapest pending step, or returns false if there is none.
    fn apply_a_rule(&mut self, rewrites: bool) -> bool {
        if self.is_infeasible() {
            return false;
        } else if let Some(var) = self.to_restrict.pop() {
            self.restrict(var);
        } else if !rewrites {
            return false;
        } else if let Some(factor) = self.to_inspect.pop() {
            self.inspect(factor);
        } else if let Some(var) = self.to_eliminate.pop() {
            self.try_to_eliminate(var);
        } else if let Some(var) = self.to_dominate.pop() {
            self.remove_dominated_states(var);
        } else {
            return false;
        }
        true
    }
}
