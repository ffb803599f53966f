//! Starts from constraint solving, for models whose hard constraints are tiny weights, not zeros.
//!
//! Entries that lie about as far below their factor's largest as the current configuration's worst
//! are forbidden outright. Propagation then finds repairs that take many changes at once.

use gm_core::{State, Stop};
use rand::RngExt;

use crate::constants::{LEAST_SHORTFALL, REPAIR_SHARE};
use crate::context::Context;
use crate::feasible::{self, Feasibility};
use crate::greedy::configuration_bytes;
use crate::indexed::IndexedProblem;
use crate::work::FACTOR_WORK;

/// Remembers what cannot be had.
#[derive(Default)]
pub struct ConstraintRepair {
    /// Every configuration has an entry at least this far below its factor's largest.
    unavoidable: f64,
}

impl ConstraintRepair {
    /// A configuration whose worst entry is better than that of `current`, if one is soon found.
    pub fn attempt(
        &mut self,
        indexed: &IndexedProblem,
        current: &[State],
        context: &mut Context,
    ) -> Result<Option<Vec<State>>, Stop> {
        let (model, peaks) = (indexed.problem.model(), &indexed.potentials.peaks);
        let shortfalls =
            model.factors().zip(peaks).map(|(f, peak)| peak - f.at(model.domains(), current));
        let allowed = shortfalls.fold(0.0, f64::max) * context.rng.random_range(0.5..1.0);
        context.spend(FACTOR_WORK * peaks.len() as f64)?;
        if allowed <= self.unavoidable.max(LEAST_SHORTFALL) {
            return Ok(None);
        }
        let _reservation = context.budget().reserve(configuration_bytes(model))?;
        let floor = |index: usize| peaks[index] - allowed;
        let hint = context.rng.random_bool(0.5).then_some(current);
        let limit = (1.0 + REPAIR_SHARE) * context.spent();
        match feasible::search(model, &indexed.incidence, &floor, hint, limit, context)? {
            Feasibility::Found(states) => return Ok(Some(states)),
            Feasibility::Impossible => self.unavoidable = allowed,
            Feasibility::OutOfWork => {}
        }
        Ok(None)
    }
}
