//! One-call answers for solvers that want an estimate, a start or a bound from message passing.

use gm_core::{Budget, LN_ZERO, Problem, State, Stop};

use crate::{Convergence, Decoding, Engine, FactorGraph, MeanField, Rule, Schedule};

/// Loopy sum-product estimates of all marginals. They are exact only on trees.
#[derive(Clone, Debug, PartialEq)]
pub struct Marginals {
    /// For each variable, a probability for each of the states that it has in the problem.
    pub probabilities: Vec<Vec<f64>>,
    /// Whether the messages settled.
    pub convergence: Convergence,
}

/// Estimates the marginals of all variables, MAP or not, or proves that every weight is zero.
///
/// If time runs short, the sweeps end early and the estimates are those reached by then.
pub fn marginals(
    problem: &Problem,
    schedule: &Schedule,
    budget: &Budget,
) -> Result<Option<Marginals>, Stop> {
    let graph = FactorGraph::new(problem, budget)?;
    if graph.is_infeasible() {
        return Ok(None);
    }
    let mut engine = Engine::new(&graph, Rule::Sum, budget)?;
    let convergence = engine.converge(schedule, budget)?;
    let probabilities = (0..problem.variable_count()).map(|var| engine.marginal(var).collect());
    Ok(Some(Marginals { probabilities: probabilities.collect(), convergence }))
}

/// A good state for every variable, sum variables included, after at most `sweeps` sweeps.
///
/// `None` proves that every weight is zero. To decode more than once, keep an [`Engine`].
pub fn guess(
    problem: &Problem,
    rule: Rule,
    sweeps: usize,
    budget: &Budget,
) -> Result<Option<Vec<State>>, Stop> {
    let graph = FactorGraph::new(problem, budget)?;
    (!graph.is_infeasible()).then(|| guess_on(&graph, rule, sweeps, budget)).transpose()
}

/// A proven lower bound on the log value of `assignment`, by mean field on the conditioned problem.
///
/// Mean field starts from decoded sum-product beliefs and, if there are zeros, from max-product's
/// too. Each runs for at most `sweeps` sweeps. The bound is finite if either start avoids all zeros.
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
    let bound = |rule| climb(&graph, &guess_on(&graph, rule, sweeps, budget)?, sweeps, budget);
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

fn guess_on(
    graph: &FactorGraph,
    rule: Rule,
    sweeps: usize,
    budget: &Budget,
) -> Result<Vec<State>, Stop> {
    let mut engine = Engine::new(graph, rule, budget)?;
    engine.converge(&Schedule::of(sweeps), budget)?;
    engine.decode(Decoding::Conditional, budget)
}

fn climb(
    graph: &FactorGraph,
    start: &[State],
    sweeps: usize,
    budget: &Budget,
) -> Result<f64, Stop> {
    let mut field = MeanField::new(graph, start, budget)?;
    Schedule::of(sweeps).run(budget, |_, budget| field.sweep(budget))?;
    Ok(field.lower_bound())
}
