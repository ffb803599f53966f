//! Shares work by what each part has lately gained.

use super::constants::{FRUITLESS_SHARE, LEAD_SLACK, LEAST_PAYOFF};

/// The part of its full share that a search for better assignments has earned.
pub(super) struct Payoff {
    /// The turns in a row without a gain, and how many of those are free.
    misses: i32,
    patience: i32,
}

impl Payoff {
    pub fn new(patience: i32) -> Self {
        Self { misses: 0, patience }
    }

    /// What it gets of `work`.
    pub fn of(&self, work: f64) -> f64 {
        work * FRUITLESS_SHARE.powi(self.misses - self.patience).clamp(LEAST_PAYOFF, 1.0)
    }

    /// Takes note of the incumbent's value before and after a turn.
    pub fn record(&mut self, before: f64, after: f64) {
        let is_fruitless = after <= before + LEAD_SLACK && after.is_finite();
        self.misses = if is_fruitless { self.misses + 1 } else { 0 };
    }
}
