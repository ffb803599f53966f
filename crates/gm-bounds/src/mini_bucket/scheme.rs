//! The ways to tighten a mini-bucket bound.

/// How the weights and shifts are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheme {
    /// MBE: no shifts. One mini-bucket sums a sum variable, and the others maximise it.
    Plain,
    /// WMB-MM: equal weights, and shifts that match the mini-buckets' marginals in one pass.
    MomentMatching,
    /// WMB-JG: moment matching, repeated with backward messages that focus it.
    JoinGraph {
        /// The number of forward passes.
        iterations: usize,
    },
    /// Shifts and weights that are optimised together. Far tighter than WMB-JG for the same work.
    Tuned {
        /// The number of forward and backward passes.
        sweeps: usize,
    },
}
