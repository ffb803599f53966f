//! Estimates of all marginals, by loopy belief propagation.

use gm_core::{Budget, Problem, Stop};

use crate::{Convergence, Engine, FactorGraph, IterationSettings, Report, Rule};

/// Loopy sum-product estimates of all marginals. They are exact only on trees.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Marginals {
    /// For each variable, a probability for each of the states that it has in the problem.
    pub probabilities: Vec<Vec<f64>>,
    /// Whether the messages settled.
    pub convergence: Convergence,
}

impl Marginals {
    /// The convergence, as the report of a method with one start.
    pub fn report(&self) -> Report {
        let (converged, best) = (self.convergence.converged.into(), Some(self.convergence));
        Report { starts: 1, converged, best, is_ab_tree: false }
    }
}

/// Estimates the marginals of all variables, MAP or not, or proves that every weight is zero.
///
/// If time runs short, the sweeps end early and the estimates are those reached by then.
pub fn marginals(
    problem: &Problem,
    settings: &IterationSettings,
    budget: &Budget,
) -> Result<Option<Marginals>, Stop> {
    let graph = FactorGraph::new(problem, budget)?;
    if graph.is_infeasible() {
        return Ok(None);
    }
    let mut engine = Engine::new(&graph, Rule::Sum, budget)?;
    let convergence = engine.converge(settings, budget)?;
    let probabilities = (0..problem.variable_count()).map(|var| engine.marginal(var).collect());
    Ok(Some(Marginals { probabilities: probabilities.collect(), convergence }))
}
