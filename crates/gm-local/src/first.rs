//! The first assignment: one greedy pass, a few rounds of single changes, and a bound from them.
//!
//! Sum variables that share no factor can each be summed alone while all others stay put. That
//! adds up some of the terms of the assignment's value, so it is a lower bound.

use gm_core::math::{argmax, ln_sum};
use gm_core::{
    Budget, Factor, Incidence, Interval, LN_ZERO, Model, Problem, Progress, State, Stop, Var,
};

use super::assignment_of;
use super::effort::{Effort, FACTOR_WORK};
use super::feasible::{self, Feasibility};
use super::lines::{line, sum_lines};

/// The most rounds of single changes.
const SWEEPS: usize = 4;
/// Backtracking may spend this much for each table entry, on top of `BACKTRACKING_WORK`.
const BACKTRACKING_ENTRY_WORK: f64 = 200.0;
const BACKTRACKING_WORK: f64 = 2e6;
/// What a zero costs in a single change, so that a variable between several has as few as it can.
const ZERO_PENALTY: f64 = -1e12;

/// Reports an assignment of non-zero value with a proven lower bound, in about linear time.
///
/// Where zeros rule everything out it may report the upper bound `-inf` instead. Where they pose a
/// hard puzzle it reports nothing, and leaves that to an [`Improver`](super::Improver).
pub fn first_assignment(
    problem: &Problem,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<(), Stop> {
    let model = problem.model();
    let _reservation = budget.reserve(configuration_bytes(model))?;
    let (incidence, mut effort) = (Incidence::new(model), Effort::new(budget, 0));
    match configure(model, &incidence, 1.0, &mut effort)? {
        Feasibility::Found(states) => {
            let value = bound_value(problem, &incidence, &states, &mut effort)?;
            progress.solution(&assignment_of(problem, &states), value);
        }
        Feasibility::Impossible => progress.upper_bound(LN_ZERO),
        Feasibility::OutOfWork => {}
    }
    Ok(())
}

/// The memory of an [`Incidence`] and of [`configure`].
pub fn configuration_bytes(model: &Model) -> f64 {
    let arities: usize = model.factors().map(|factor| 1 + factor.scope.len()).sum();
    let states: usize = model.domains().iter().sum();
    (8 * arities + 18 * states + 64 * model.variable_count()) as f64
}

/// A good non-zero configuration. `patience` multiplies the work that backtracking may take.
pub fn configure(
    model: &Model,
    incidence: &Incidence,
    patience: f64,
    effort: &mut Effort,
) -> Result<Feasibility, Stop> {
    let mut states = vec![0; model.variable_count()];
    let is_behind = |factor: &Factor, var| factor.scope.iter().all(|&other| other <= var);
    sweep(model, incidence, &mut states, is_behind, effort)?;
    climb(model, incidence, &mut states, effort)?;
    if model.ln_weight(&states) > LN_ZERO {
        return Ok(Feasibility::Found(states));
    }
    let work = BACKTRACKING_WORK + BACKTRACKING_ENTRY_WORK * model.entry_count() as f64;
    let limit = effort.spent() + patience * work;
    let mut outcome = feasible::search(model, incidence, &|_| LN_ZERO, None, limit, effort)?;
    if let Feasibility::Found(states) = &mut outcome {
        climb(model, incidence, states, effort)?;
    }
    Ok(outcome)
}

fn climb(
    model: &Model,
    incidence: &Incidence,
    states: &mut [State],
    effort: &mut Effort,
) -> Result<(), Stop> {
    for _ in 0..SWEEPS {
        if !sweep(model, incidence, states, |_, _| true, effort)? {
            break;
        }
    }
    Ok(())
}

/// Moves each variable to its best state under the factors that count. True if one moved.
fn sweep(
    model: &Model,
    incidence: &Incidence,
    states: &mut [State],
    counts: impl Fn(&Factor, Var) -> bool,
    effort: &mut Effort,
) -> Result<bool, Stop> {
    let (domains, mut scores, mut moved) = (model.domains(), Vec::new(), false);
    for var in 0..states.len() {
        scores.clear();
        scores.resize(domains[var], 0.0);
        let factors = incidence.of(var).iter().map(|&index| model.factor(index));
        for factor in factors.filter(|factor| counts(factor, var)) {
            for (score, entry) in scores.iter_mut().zip(line(factor, domains, states, var)) {
                *score += entry.max(ZERO_PENALTY);
            }
        }
        let best = argmax(&scores);
        if scores[best] > scores[states[var]] {
            (states[var], moved) = (best, true);
        }
        effort.spend((FACTOR_WORK + scores.len() as f64) * incidence.of(var).len() as f64)?;
    }
    Ok(moved)
}

/// The weight of a non-zero configuration, summed over a greedy independent set of sum variables.
fn bound_value(
    problem: &Problem,
    incidence: &Incidence,
    states: &[State],
    effort: &mut Effort,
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
        effort.spend((FACTOR_WORK + scores.len() as f64) * factors.len() as f64)?;
    }
    Ok(value)
}
