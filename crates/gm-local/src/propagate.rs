//! Starts from message passing, which finds planted and tightly constrained optima that are out of
//! reach of single changes. Each run draws its own rule, weights and messages, for variety.

use gm_core::{State, Stop};
use gm_variational::{Decoding, Engine, Rule};
use rand::RngExt;

use super::effort::Effort;
use super::terrain::Terrain;

/// A run may take this share of the work so far, within these numbers of sweeps.
const RUN_SHARE: f64 = 0.1;
const SWEEPS: (f64, f64) = (6.0, 120.0);
/// Setting an engine up and decoding it cost about this many sweeps.
const OVERHEAD_SWEEPS: f64 = 6.0;
/// A run ends early once no message moves by more than this.
const SETTLED: f64 = 1e-3;

/// The work of one sweep.
pub fn sweep_work(terrain: &Terrain) -> f64 {
    let model = terrain.problem.model();
    0.7 * model.entry_count() as f64 + 40.0 * model.factor_count() as f64
}

/// The configuration that the `run`-th run decodes. The first two are plain mixed- and max-product.
pub fn propagate(
    terrain: &Terrain,
    run: usize,
    effort: &mut Effort,
) -> Result<Option<Vec<State>>, Stop> {
    let Some(graph) = &terrain.factor_graph else {
        return Ok(None);
    };
    let (work, budget) = (sweep_work(terrain), effort.budget.clone());
    let sweeps = (RUN_SHARE * effort.spent() / work).clamp(SWEEPS.0, SWEEPS.1) as usize;
    effort.spend(OVERHEAD_SWEEPS * work)?;
    let rule = [Rule::Mixed, Rule::Max, Rule::Hybrid][run % 3];
    let is_plain = run < 2 || effort.rng.random_bool(0.5);
    let weight = if is_plain { 1.0 } else { effort.rng.random_range(0.3..1.0) };
    let mut engine = Engine::weighted(graph, rule, |_| weight, &budget)?;
    if run >= 2 {
        engine.randomize(&mut effort.rng);
    }
    let damping = effort.rng.random_range(0.2..0.7);
    for sweep in 0..sweeps {
        effort.spend(work)?;
        if engine.sweep(if 5 * sweep < sweeps { 0.0 } else { damping }, &budget)? < SETTLED {
            break;
        }
    }
    engine.decode(Decoding::Conditional, &budget).map(Some)
}
