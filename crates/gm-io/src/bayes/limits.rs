//! What the readers of Bayesian networks refuse.

/// How deep XML elements and the brackets of a NET file may nest.
pub const MAX_NESTING: usize = 128;

/// The cause for a feature that has no meaning in a discrete Bayesian network, or no reader here.
pub(super) fn unsupported(feature: impl std::fmt::Display, owner: &str) -> String {
    format!("{}: {feature} are not supported", crate::error::quoted(owner))
}
