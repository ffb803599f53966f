//! The first assignment: one greedy pass, a few rounds of single changes, and a bound from them.
//!
//! Sum variables that share no factor can each be summed alone while all others stay put. That
//! adds up some of the terms of the assignment's value, so it is a lower bound.

use gm_core::math::ln_sum;
use gm_core::{Budget, Incidence, Interval, LN_ZERO, Problem, Progress, State, Stop};

use crate::configuration::assignment_of;
use crate::context::Context;
use crate::feasible::Feasibility;
use crate::greedy::{configuration_bytes, configure};
use crate::lines::sum_lines;
use crate::work::FACTOR_WORK;

/// Reports an assignment of non-zero value with a proven lower bound, in about linear time.
///
/// Where zeros rule everything out it may report the upper bound `-inf` instead. Where they pose a
/// hard puzzle it reports nothing, and leaves that to an [`Improver`](crate::Improver).
pub fn first_assignment(
    problem: &Problem,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<(), Stop> {
    let model = problem.model();
    let _reservation = budget.reserve(configuration_bytes(model))?;
    let (incidence, mut context) = (Incidence::new(model), Context::new(budget, 0));
    match configure(model, &incidence, 1.0, &mut context)? {
        Feasibility::Found(states) => {
            let value = bound_value(problem, &incidence, &states, &mut context)?;
            progress.solution(&assignment_of(problem, &states), value);
        }
        Feasibility::Impossible => progress.upper_bound(LN_ZERO),
        Feasibility::OutOfWork => {}
    }
    Ok(())
}

/// The weight of a non-zero configuration, summed over a greedy independent set of sum variables.
fn bound_value(
    problem: &Problem,
    incidence: &Incidence,
    states: &[State],
    context: &mut Context,
) -> Result<Interval, Stop> {
    let (model, mut scores) = (problem.model(), Vec::new());
    let mut value = Interval::exact(model.ln_weight(states));
    let mut is_taken = vec![false; model.factor_count()];
    for var in (0..states.len()).filter(|&var| !problem.is_map()[var]) {
        let factors = incidence.of(var);
        if factors.iter().any(|&index| is_taken[index]) {
            value.upper = f64::INFINITY;
            continue;
        }
        factors.iter().for_each(|&index| is_taken[index] = true);
        let tables = factors.iter().map(|&index| model.factor(index));
        sum_lines(tables, model.domains(), states, var, &mut scores);
        value = value + Interval::exact(ln_sum(&scores) - scores[states[var]]);
        context.spend((FACTOR_WORK + scores.len() as f64) * factors.len() as f64)?;
    }
    Ok(value)
}
