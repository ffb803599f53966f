//! What one search thread carries along: its work meter and its source of chance.

use gm_core::{Budget, Meter, Rng, Stop};
use rand::RngExt;

/// No decision reads the clock, so one seed repeats its search exactly.
pub struct Context {
    pub meter: Meter<'static>,
    pub rng: Rng,
}

impl Context {
    pub fn new(budget: &Budget, seed: u64) -> Self {
        Self { meter: Meter::owning(budget.clone()), rng: gm_core::seeded(seed) }
    }

    #[inline]
    pub fn budget(&self) -> &Budget {
        self.meter.budget()
    }

    /// The meter's count. Work is a float here, since most allowances are shares of it.
    #[inline]
    pub fn spent(&self) -> f64 {
        self.meter.spent() as f64
    }

    /// Counts `work`, and fails once the budget says to stop.
    #[inline]
    pub fn spend(&mut self, work: f64) -> Result<(), Stop> {
        self.meter.spend(work as u64)
    }
}

/// Gumbel noise. The largest of some log weights, each plus such noise, is a sample from them.
pub fn gumbel(rng: &mut Rng) -> f64 {
    -(-rng.random_range(1e-12..1.0f64).ln()).ln()
}
