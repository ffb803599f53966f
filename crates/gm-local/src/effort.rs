//! Work, counted from table entries and steps. No decision reads the clock, so runs repeat.

use gm_core::{Budget, Model, Rng, Stop};
use rand::RngExt;

/// The budget is consulted after this much work.
const CHECK_INTERVAL: f64 = 2e5;

/// The work of a kernel for one entry of a joint table.
pub const ENTRY_WORK: f64 = 2.0;
/// The work of setting a kernel up for one bucket.
pub const BUCKET_WORK: f64 = 300.0;
/// The work of finding one's place in a factor.
pub const FACTOR_WORK: f64 = 25.0;

/// What one search thread has spent, in units of about a nanosecond, and its source of chance.
pub struct Effort {
    pub budget: Budget,
    pub rng: Rng,
    spent: f64,
    next_check: f64,
}

impl Effort {
    pub fn new(budget: &Budget, seed: u64) -> Self {
        Self { budget: budget.clone(), rng: gm_core::seeded(seed), spent: 0.0, next_check: 0.0 }
    }

    pub fn spent(&self) -> f64 {
        self.spent
    }

    /// Counts `work`, and fails once the budget says to stop.
    #[inline]
    pub fn spend(&mut self, work: f64) -> Result<(), Stop> {
        self.spent += work;
        if self.spent >= self.next_check {
            self.next_check = self.spent + CHECK_INTERVAL;
            self.budget.check()?;
        }
        Ok(())
    }
}

/// The work of one run of min-fill on a sparse graph with this many variables.
pub fn ordering_work(variables: usize) -> f64 {
    variables as f64 * (1200.0 + variables.min(2048) as f64)
}

/// Gumbel noise. The largest of some log weights, each plus such noise, is a sample from them.
pub fn gumbel(rng: &mut Rng) -> f64 {
    -(-rng.random_range(1e-12..1.0f64).ln()).ln()
}

/// The work of all marginals of a small model whose joint tables have at most `cap` entries.
pub fn marginals_work(model: &Model, cap: f64) -> f64 {
    model.variable_count() as f64 * (20.0 * BUCKET_WORK + 0.5 * cap)
        + ENTRY_WORK * model.entry_count() as f64
}
