//! Which thread searches which subproblem.

use std::sync::{Mutex, PoisonError};

use hashbrown::HashSet;

/// The subproblems that are taken, each by the states on the way to it.
#[derive(Default)]
pub(crate) struct Claims(Mutex<HashSet<Vec<u32>>>);

impl Claims {
    /// True for the first caller only.
    pub fn take(&self, states: Vec<u32>) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(states)
    }
}
