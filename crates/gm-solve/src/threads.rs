//! A solver's threads.
//!
//! Two calls never share one of a solver's pools: a thread that waits inside one would steal the other's work,
//! and hold the first one's deadline hostage. The first call gets all the threads, and each call
//! that overlaps with it gets one, which stands in for the thread that is waiting for it.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;

#[derive(Debug)]
pub(crate) struct Threads {
    /// `None` leaves the choice to the caller's own rayon pool.
    count: Option<usize>,
    /// Pools are built when they are first needed.
    all: Mutex<Option<ThreadPool>>,
    idle_singles: Mutex<Vec<ThreadPool>>,
}

impl Threads {
    pub fn new(count: Option<usize>) -> Result<Self, Error> {
        if count == Some(0) {
            return Err(Error::Options("threads must be at least 1"));
        }
        Ok(Self { count, all: Mutex::default(), idle_singles: Mutex::default() })
    }

    pub fn count(&self) -> usize {
        self.count.unwrap_or_else(rayon::current_num_threads)
    }

    /// The right to all the threads, unless another call has them.
    pub fn claim(&self) -> Option<MutexGuard<'_, Option<ThreadPool>>> {
        match self.all.try_lock() {
            Ok(all) => Some(all),
            Err(TryLockError::Poisoned(all)) => Some(all.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    pub fn run<T: Send>(&self, work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
        let Some(count) = self.count else { return work() };
        let Some(mut all) = self.claim() else { return self.run_on_one(work) };
        let pool = all.take().map_or_else(|| pool_of(count), Ok)?;
        all.insert(pool).install(work)
    }

    fn run_on_one<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let idle = || self.idle_singles.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = idle().pop();
        let pool = pool.map_or_else(|| pool_of(1), Ok)?;
        let outcome = pool.install(work);
        idle().push(pool);
        outcome
    }
}

pub(crate) fn pool_of(threads: usize) -> Result<ThreadPool, Error> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::Threads(cause.to_string()))
}
