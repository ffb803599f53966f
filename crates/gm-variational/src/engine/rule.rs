//! What sets the kinds of belief propagation apart.

/// How a factor eliminates its variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Sum-product: every variable is summed.
    Sum,
    /// Max-product: every variable is maximised.
    Max,
    /// Mixed-product: a sum variable hears only of the best states of MAP variables.
    Mixed,
    /// Jiang, Rai and Daumé's rule: each variable is summed or maximised, whoever listens.
    Hybrid,
    /// [`Hybrid`](Self::Hybrid) with zeros kept exact, where the other rules soften them to tiny
    /// weights. It is meant for A-B trees, on which two sweeps give exact beliefs of MAP variables.
    Tree,
}
