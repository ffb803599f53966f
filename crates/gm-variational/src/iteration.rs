//! When to damp an iteration, and when to end it.

use std::time::Instant;

use gm_core::{Budget, Stop};

use crate::Engine;
use crate::constants::{DAMPING, ITERATIONS, MOST_UNDAMPED, RESIDUAL, TIME_SHARE, UNDAMPED_ONE_IN};

/// The limits and the damping of a fixed-point iteration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IterationSettings {
    iterations: usize,
    pub(crate) damping: f64,
    tolerance: f64,
}

impl Default for IterationSettings {
    fn default() -> Self {
        Self::at_most(ITERATIONS)
    }
}

/// How an iteration ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// The iterations that were completed.
    pub iterations: usize,
    /// The largest change in the last of them, or infinity if there was none.
    pub residual: f64,
    /// Whether the residual met the tolerance.
    pub converged: bool,
}

impl IterationSettings {
    /// At most this many iterations, with the default damping and tolerance.
    pub const fn at_most(iterations: usize) -> Self {
        Self { iterations, damping: DAMPING, tolerance: RESIDUAL }
    }

    /// The same, where a log message keeps this share of its old value. The first fifth of the
    /// iterations, and 20 at most, are not damped.
    ///
    /// It is `None` unless the share is from 0 up to but excluding 1, since messages could diverge.
    pub fn damped(self, damping: f64) -> Option<Self> {
        (0.0..1.0).contains(&damping).then_some(Self { damping, ..self })
    }

    /// The same, converged once the residual is at most `tolerance`.
    #[must_use]
    pub const fn until(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Repeats `step`, which takes the damping and returns its residual.
    ///
    /// It ends early enough to leave part of the time to its caller, and that is no error.
    pub(crate) fn run(
        &self,
        budget: &Budget,
        mut step: impl FnMut(f64, &Budget) -> Result<f64, Stop>,
    ) -> Result<Convergence, Stop> {
        let share = share_of(budget, TIME_SHARE);
        let undamped = (self.iterations / UNDAMPED_ONE_IN).min(MOST_UNDAMPED);
        let mut state = Convergence { iterations: 0, residual: f64::INFINITY, converged: false };
        while state.iterations < self.iterations && !state.converged {
            let damping = if state.iterations < undamped { 0.0 } else { self.damping };
            state.residual = match share.check().and_then(|()| step(damping, &share)) {
                Err(Stop::Interrupted) if budget.check().is_ok() => break,
                residual => residual?,
            };
            state.iterations += 1;
            state.converged = state.residual <= self.tolerance;
        }
        Ok(state)
    }
}

/// The same budget, with only this share of its time left.
pub(crate) fn share_of(budget: &Budget, share: f64) -> Budget {
    let deadline = budget.time_left().map(|left| Instant::now() + left.mul_f64(share));
    deadline.map_or_else(|| budget.clone(), |deadline| budget.until(deadline))
}

impl Engine<'_> {
    /// Sweeps until the messages settle, the iterations are used up, or most of the time is used.
    pub fn converge(
        &mut self,
        settings: &IterationSettings,
        budget: &Budget,
    ) -> Result<Convergence, Stop> {
        settings.run(budget, |damping, budget| self.sweep(damping, budget))
    }
}
