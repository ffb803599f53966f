//! Lower bounds on the value of an assignment whose sum is too wide, by mean field.

use gm_core::{Budget, LN_ZERO, Problem, State, Stop};

use crate::{Decoding, Engine, FactorGraph, IterationSettings, MeanField, Rule};

/// A proven lower bound on the log value of `assignment`, by mean field on the conditioned problem.
///
/// Mean field starts from decoded sum-product beliefs and, if there are zeros, from max-product's
/// too. Each runs for at most `sweeps` sweeps. The bound is finite if either start avoids all
/// zeros.
pub fn lower_bound(
    problem: &Problem,
    assignment: &[State],
    sweeps: usize,
    budget: &Budget,
) -> Result<f64, Stop> {
    let graph = conditioned_graph(problem, assignment, budget)?;
    if graph.is_infeasible() {
        return Ok(LN_ZERO);
    }
    let bound = |rule| climb(&graph, &decode(&graph, rule, sweeps, budget)?, sweeps, budget);
    let first = bound(Rule::Sum)?;
    let second = graph.has_zero.contains(&true).then(|| bound(Rule::Max).ok()).flatten();
    Ok(second.map_or(first, |second| second.max(first)))
}

/// Like [`lower_bound`] but quicker, from a state for every variable, sum variables included.
///
/// The bound is at least the log weight of `states`.
pub fn lower_bound_from(
    problem: &Problem,
    states: &[State],
    sweeps: usize,
    budget: &Budget,
) -> Result<f64, Stop> {
    let graph = conditioned_graph(problem, states, budget)?;
    let start = states.iter().zip(problem.is_map()).map(|(&x, &is_map)| if is_map { 0 } else { x });
    climb(&graph, &start.collect::<Vec<_>>(), sweeps, budget)
}

fn conditioned_graph(
    problem: &Problem,
    assignment: &[State],
    budget: &Budget,
) -> Result<FactorGraph, Stop> {
    let _copy = budget.reserve(problem.model().bytes() as f64)?;
    FactorGraph::new(&problem.conditioned_on(assignment), budget)
}

fn decode(
    graph: &FactorGraph,
    rule: Rule,
    sweeps: usize,
    budget: &Budget,
) -> Result<Vec<State>, Stop> {
    let mut engine = Engine::new(graph, rule, budget)?;
    engine.converge(&IterationSettings::at_most(sweeps), budget)?;
    engine.decode(Decoding::Conditional, budget)
}

fn climb(
    graph: &FactorGraph,
    start: &[State],
    sweeps: usize,
    budget: &Budget,
) -> Result<f64, Stop> {
    let mut field = MeanField::new(graph, start, budget)?;
    IterationSettings::at_most(sweeps).run(budget, |_, budget| field.sweep(budget))?;
    Ok(field.lower_bound())
}

#[cfg(test)]
mod tests {
    use gm_core::seeded;
    use gm_core::testing::{at_most, random_problem, value_of};
    use rand::RngExt;

    use super::*;

    #[test]
    fn lower_bounds_are_valid_and_finite_despite_zeros() {
        let budget = Budget::unlimited();
        for seed in 0..600 {
            let rng = &mut seeded(seed);
            let problem = random_problem(rng);
            let states: Vec<State> =
                problem.domains().iter().map(|&size| rng.random_range(0..size)).collect();
            let value = value_of(&problem, &states);
            let bound = lower_bound(&problem, &states, 10, &budget).unwrap();
            assert!(at_most(bound, value), "{seed}: {bound} is above {value}");
            assert_eq!(bound == LN_ZERO, value == LN_ZERO, "{seed}");
            let quick = lower_bound_from(&problem, &states, 10, &budget).unwrap();
            assert!(
                at_most(quick, value) && problem.model().ln_weight(&states) - 1e-6 <= quick,
                "{seed}"
            );
        }
    }
}
