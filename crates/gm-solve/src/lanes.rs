//! Independent solves side by side.
//!
//! Each lane has a rayon pool of its own. In a shared pool, a thread that waits inside one solve
//! would steal another, and hold the first one's memory and deadline hostage.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gm_core::Model;
use rayon::ThreadPool;

use crate::Error;
use crate::call::working_bytes;
use crate::threads::pool_of;

pub(crate) struct Lanes(Vec<ThreadPool>);

impl Lanes {
    /// Shares `threads` among lanes for `jobs`, as far as `free_bytes` leave each room for `model`.
    pub fn new(threads: usize, jobs: usize, model: &Model, free_bytes: f64) -> Result<Self, Error> {
        let that_fit = (free_bytes / (4 * working_bytes(model)) as f64) as usize;
        let count = threads.min(jobs).min(that_fit).max(1);
        let pool = |lane| pool_of((threads + lane) / count);
        Ok(Self((0..count).map(pool).collect::<Result<_, _>>()?))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Calls `job` with each index below `jobs`, starting them in increasing order.
    pub fn for_each(&self, jobs: usize, job: impl Fn(usize) + Sync) {
        let next = AtomicUsize::new(0);
        let claim = || Some(next.fetch_add(1, Relaxed)).filter(|&index| index < jobs);
        self.run(&|| std::iter::from_fn(claim).for_each(&job));
    }

    /// Calls `work` once on each lane.
    pub fn run(&self, work: &(dyn Fn() + Sync)) {
        run_on_all(&self.0, work);
    }
}

fn run_on_all(pools: &[ThreadPool], work: &(dyn Fn() + Sync)) {
    if let Some((pool, others)) = pools.split_first() {
        pool.in_place_scope(|scope| {
            scope.spawn(|_| work());
            run_on_all(others, work);
        });
    }
}
