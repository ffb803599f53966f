//! Polishing for MPE: windows in which every variable is maximised.
//!
//! Their order is unconstrained and their gains need no sum, so they can be far larger than true
//! windows. Under strong couplings, where MPE is close to the truth, they move whole regions.

use std::collections::VecDeque;

use gm_core::{State, Stop};
use rand::RngExt;

use crate::constants::{POLISH_COVERAGE, POLISH_VARIABLES, SMALL_WINDOW_ENTRIES};
use crate::context::Context;
use crate::fusion::Tournament;
use crate::indexed::IndexedProblem;
use crate::moves::Move;
use crate::region::Region;
use crate::selection::Centre;
use crate::shape::Shape;
use crate::window;

/// Polishes one configuration after another, and fuses the results.
#[derive(Default)]
pub struct Polisher {
    /// The configurations that are next, at most one from each kind of move.
    waiting: VecDeque<(Move, Vec<State>)>,
    /// The configuration in hand, and how many variables its windows have yet to cover.
    active: Option<(Vec<State>, f64)>,
    tournament: Tournament,
}

impl Polisher {
    /// Queues `states`, in the place of any older configuration from the same `source`.
    pub fn submit(&mut self, source: Move, states: &[State]) {
        match self.waiting.iter_mut().find(|(kind, _)| *kind == source) {
            Some((_, older)) => older.copy_from_slice(states),
            None => self.waiting.push_back((source, states.to_vec())),
        }
    }

    pub fn has_work(&self) -> bool {
        !self.waiting.is_empty() || self.active.is_some()
    }

    /// Solves one window. Returns a strong configuration whenever one is finished.
    pub fn step(
        &mut self,
        indexed: &IndexedProblem,
        region: &mut Region,
        context: &mut Context,
    ) -> Result<Option<Vec<State>>, Stop> {
        let count = indexed.all_fixed.len();
        let fresh =
            || self.waiting.pop_front().map(|(_, states)| (states, POLISH_COVERAGE * count as f64));
        let Some((mut states, left)) = self.active.take().or_else(fresh) else {
            return Ok(None);
        };
        let size = (POLISH_VARIABLES * context.rng.random_range(0.3..1.0)).min(count as f64);
        let most_states =
            if indexed.has_large_domains() { context.rng.random_range(2..5) } else { usize::MAX };
        let shape = Shape {
            fixed: size as usize,
            summed: 0,
            states: most_states,
            cap: SMALL_WINDOW_ENTRIES,
            pull: context.rng.random_range(0.5..2.5),
        };
        let centre = Centre { indexed, is_fixed: &indexed.all_fixed, states: &states };
        let change =
            window::solve(region, centre, context.rng.random_range(0..count), shape, context)?;
        change.into_iter().for_each(|(var, state)| states[var] = state);
        if left > size {
            self.active = Some((states, left - size));
            return Ok(None);
        }
        self.tournament.enter(indexed.problem.model(), &indexed.incidence, states, context)
    }
}
