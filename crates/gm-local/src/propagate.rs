//! Starts from message passing, which finds planted and tightly constrained optima that are out of
//! reach of single changes. Each run draws its own rule, weights and messages, for variety.

use gm_core::{State, Stop};
use gm_variational::{Decoding, Engine, Rule};
use rand::RngExt;

use crate::constants::{
    PROPAGATION_DAMPINGS, PROPAGATION_SHARE, PROPAGATION_SWEEPS, PROPAGATION_WEIGHTS,
    SETTLED_RESIDUAL,
};
use crate::context::Context;
use crate::indexed::IndexedProblem;

/// Setting an engine up and decoding it cost about this many sweeps.
const OVERHEAD_SWEEPS: f64 = 6.0;

/// The work of one sweep.
pub fn sweep_work(indexed: &IndexedProblem) -> f64 {
    let model = indexed.problem.model();
    0.7 * model.entry_count() as f64 + 40.0 * model.factor_count() as f64
}

/// The configuration that the `run`-th run decodes. The first two are plain mixed- and max-product.
pub fn propagate(
    indexed: &IndexedProblem,
    run: usize,
    context: &mut Context,
) -> Result<Option<Vec<State>>, Stop> {
    let Some(graph) = &indexed.factor_graph else {
        return Ok(None);
    };
    let (work, budget) = (sweep_work(indexed), context.budget().clone());
    let sweeps = (PROPAGATION_SHARE * context.spent() / work)
        .clamp(PROPAGATION_SWEEPS.0, PROPAGATION_SWEEPS.1) as usize;
    context.spend(OVERHEAD_SWEEPS * work)?;
    let rule = [Rule::Mixed, Rule::Max, Rule::Hybrid][run % 3];
    let is_plain = run < 2 || context.rng.random_bool(0.5);
    let weight = if is_plain { 1.0 } else { context.rng.random_range(PROPAGATION_WEIGHTS) };
    let mut engine = Engine::weighted(graph, rule, |_| weight, &budget)?;
    if run >= 2 {
        engine.randomize(&mut context.rng);
    }
    let damping = context.rng.random_range(PROPAGATION_DAMPINGS);
    for sweep in 0..sweeps {
        context.spend(work)?;
        if engine.sweep(if 5 * sweep < sweeps { 0.0 } else { damping }, &budget)? < SETTLED_RESIDUAL
        {
            break;
        }
    }
    engine.decode(Decoding::Conditional, &budget).map(Some)
}
