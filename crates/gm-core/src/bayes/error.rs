//! The mistakes that keep a network from being built.

use crate::{ModelError, NameError};

/// The most entries that the tables of a built network may have together. Default rows and
/// deterministic or noisy-MAX variables can describe far more in a few lines.
pub const MAX_NETWORK_ENTRIES: usize = 1 << 26;

/// Why a network cannot be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum BuildError {
    #[error(transparent)]
    Name(#[from] NameError),
    #[error("variable {variable:?}: {cause}")]
    Table { variable: String, cause: ModelError },
    #[error("variable {variable:?}: {row} sums to {sum}, which is not a distribution")]
    Row { variable: String, index: usize, row: String, sum: String },
    #[error("variable {variable:?} has the parent {parent:?} twice")]
    RepeatedParent { variable: String, parent: String },
    #[error("variable {variable:?} has two tables")]
    Redefined { variable: String },
    #[error("variable {variable:?} has no table")]
    Undefined { variable: String },
    #[error("variable {variable:?} is its own ancestor: the network has a cycle")]
    Cycle { variable: String },
    #[error(
        "variable {variable:?} takes the tables past the limit of {MAX_NETWORK_ENTRIES} entries"
    )]
    TooLarge { variable: String },
}

pub(super) fn check_size(child: &str, found: usize, expected: usize) -> Result<(), BuildError> {
    let cause = ModelError::TableSize { found, expected: expected as f64 };
    if found == expected {
        Ok(())
    } else {
        Err(BuildError::Table { variable: child.into(), cause })
    }
}
