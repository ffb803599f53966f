//! Every variational method on one model, against the exact search.

use anyhow::{Result, ensure};
use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme};
use gm_core::{Budget, Incumbent, Problem};
use gm_graph::{Constraint, min_fill};
use gm_variational::{Method, Options, Report};

/// Values this close, in nats, are equal.
const TOLERANCE: f64 = 1e-7;

/// The i-bound of the exact search, at which it is quickest on these models.
const IBOUND: usize = 14;

/// How one method did. Errors are shares of the optimal log value.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub is_solved: bool,
    /// How far its assignment's value is below the optimum.
    pub error: f64,
    /// How far its upper bound is above the optimum, or infinity if it has none.
    pub excess: f64,
}

/// The outcome of each of [`Method::ALL`]. It fails if one of them claims something false.
pub fn run(problem: &Problem, seed: u64) -> Result<Vec<Outcome>> {
    let budget = Budget::unlimited();
    let optimum = optimum(problem, &budget)?;
    let outcome = |&(name, method): &(&str, Method)| {
        let (mut options, incumbent) = (Options::new(method), Incumbent::default());
        options.seed = seed;
        gm_variational::solve(problem, &options, &budget, &incumbent, &mut Report::default())?;
        let best = incumbent.best();
        let (loss, excess) = (optimum - best.value.lower, best.upper_bound - optimum);
        ensure!(loss.min(excess) > -TOLERANCE, "{name} has {best:?}, but the optimum is {optimum}");
        let share = |nats: f64| nats.max(0.0) / optimum.abs();
        Ok(Outcome { is_solved: loss < TOLERANCE, error: share(loss), excess: share(excess) })
    };
    Method::ALL.iter().map(outcome).collect()
}

fn optimum(problem: &Problem, budget: &Budget) -> Result<f64> {
    let (order, _) = min_fill(problem, Constraint::MapLast, 1, 0, budget)?;
    let plan = MiniBucketPlan::new(problem, &order, Limit::Variables(IBOUND), budget)?;
    let heuristic = MiniBuckets::new(problem, plan, Scheme::MomentMatching, budget)?;
    let incumbent = Incumbent::default();
    gm_search::aobb(&heuristic, TOLERANCE / 10.0, budget, &incumbent)?;
    Ok(incumbent.best().value.lower)
}
