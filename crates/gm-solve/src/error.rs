//! Why a call has no answer. Running out of time is not an error: it is a status.

use gm_core::{Contradiction, NameError, Stop};

/// Why a call has no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The query does not fit the model.
    #[error(transparent)]
    Query(#[from] NameError),
    /// The options contradict each other, or one is out of range.
    #[error("{0}")]
    Options(&'static str),
    /// The given order does not cover the model.
    #[error("the order has {found} variables, but the model has {expected}")]
    OrderLength {
        /// The variables in the order.
        found: usize,
        /// The variables in the model.
        expected: usize,
    },
    /// An assignment to evaluate leaves a query variable open.
    #[error("the assignment has no state for query variable {0:?}")]
    Unassigned(String),
    /// The model itself is too large for the memory budget.
    #[error("holding the model {0}")]
    ModelTooLarge(Stop),
    /// The method cannot fit the memory budget. Nothing was allocated for it.
    #[error("the method {0}")]
    MethodTooLarge(Stop),
    /// The time limit or a cancellation came first, in a call that has no partial result.
    #[error("{}", Stop::Interrupted)]
    Interrupted,
    /// Two of the solver's own proofs contradict each other, so neither can be given as an answer.
    #[error("internal error: {0}. This is a bug in the solver; please report it")]
    Internal(#[from] Contradiction),
    /// The operating system refused the threads.
    #[error("cannot start the threads: {0}")]
    Threads(String),
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Memory { .. } => Self::MethodTooLarge(stop),
            Stop::Invalid(cause) => Self::Options(cause),
            Stop::Internal(contradiction) => Self::Internal(contradiction),
            _ => Self::Interrupted,
        }
    }
}
