//! Starts from constraint solving, for models whose hard constraints are tiny weights, not zeros.
//!
//! Entries that lie about as far below their factor's largest as the current configuration's worst
//! are forbidden outright. Propagation then finds repairs that take many changes at once.

use gm_core::{State, Stop};
use rand::RngExt;

use super::effort::{Effort, FACTOR_WORK};
use super::feasible::{self, Feasibility};
use super::first::configuration_bytes;
use super::terrain::Terrain;

/// An attempt may take this share of the work so far.
const ATTEMPT_SHARE: f64 = 0.2;

/// A weight within this many nats of its factor's largest is no constraint in disguise.
const LEAST_SHORTFALL: f64 = 2.0;

/// Remembers what cannot be had.
#[derive(Default)]
pub struct Hardener {
    /// Every configuration has an entry at least this far below its factor's largest.
    unavoidable: f64,
}

impl Hardener {
    /// A configuration whose worst entry is better than that of `current`, if one is soon found.
    pub fn attempt(
        &mut self,
        terrain: &Terrain,
        current: &[State],
        effort: &mut Effort,
    ) -> Result<Option<Vec<State>>, Stop> {
        let (model, peaks) = (terrain.problem.model(), &terrain.landscape.peaks);
        let shortfalls =
            model.factors().zip(peaks).map(|(f, peak)| peak - f.at(model.domains(), current));
        let allowed = shortfalls.fold(0.0, f64::max) * effort.rng.random_range(0.5..1.0);
        effort.spend(FACTOR_WORK * peaks.len() as f64)?;
        if allowed <= self.unavoidable.max(LEAST_SHORTFALL) {
            return Ok(None);
        }
        let _reservation = effort.budget.reserve(configuration_bytes(model))?;
        let floor = |index: usize| peaks[index] - allowed;
        let hint = effort.rng.random_bool(0.5).then_some(current);
        let limit = (1.0 + ATTEMPT_SHARE) * effort.spent();
        match feasible::search(model, &terrain.incidence, &floor, hint, limit, effort)? {
            Feasibility::Found(states) => return Ok(Some(states)),
            Feasibility::Impossible => self.unavoidable = allowed,
            Feasibility::OutOfWork => {}
        }
        Ok(None)
    }
}
