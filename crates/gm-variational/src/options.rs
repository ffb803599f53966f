//! The methods, their settings, and the report on how they converged.

use crate::constants::RESTARTS;
use crate::{Convergence, IterationSettings, Trees};

/// A variational method for marginal MAP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Mixed-product belief propagation on the truncated Bethe objective.
    MixBethe,
    /// The proximal double loop on the same objective.
    ProxBethe,
    /// The double loop on a truncated tree-reweighted objective, which also proves an upper bound.
    MixTrw(Trees),
    /// Truncated mean field.
    MeanField,
    /// Expectation maximisation.
    Em,
    /// Jiang, Rai and Daumé's hybrid message passing.
    Hybrid,
    /// The most probable state of each MAP variable under loopy sum-product.
    SumProduct,
    /// The MAP variables' part of loopy max-product's joint state.
    MaxProduct,
}

impl Method {
    /// Every method, under its name on the command line.
    pub const ALL: &[(&str, Self)] = &[
        ("mix-bethe", Self::MixBethe),
        ("prox-bethe", Self::ProxBethe),
        ("mix-trw1", Self::MixTrw(Trees::Spanning)),
        ("mix-trw2", Self::MixTrw(Trees::SpanningAndStars)),
        ("mean-field", Self::MeanField),
        ("em", Self::Em),
        ("hybrid", Self::Hybrid),
        ("sum-product", Self::SumProduct),
        ("max-product", Self::MaxProduct),
    ];
}

/// The settings of [`solve`](crate::solve). Start from [`new`](Self::new), and set the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The method.
    pub method: Method,
    /// The limits of each start. An iteration is a sweep, a round of the double loop or an EM step.
    pub iteration: IterationSettings,
    /// The starts from random messages that follow the first start.
    pub restarts: usize,
    /// Seeds the restarts, and the trees of [`Method::MixTrw`].
    pub seed: u64,
    /// The gap between the bounds, in nats, at which to stop.
    pub gap: f64,
}

impl Options {
    /// The defaults of `method`. Those that commit to states early restart five times.
    pub fn new(method: Method) -> Self {
        use Method::{Em, Hybrid, MeanField, MixBethe};
        let restarts =
            if matches!(method, MixBethe | MeanField | Em | Hybrid) { RESTARTS } else { 0 };
        Self { method, iteration: IterationSettings::default(), restarts, seed: 0, gap: 1e-6 }
    }
}

/// How the starts of one call went. Convergence proves nothing about an assignment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The starts that ended with a scored assignment.
    pub starts: usize,
    /// How many of them converged.
    pub converged: usize,
    /// The start with the highest proven value, the earliest if several tie.
    pub best: Option<Convergence>,
    /// The model was recognised as an A-B tree, and solved exactly.
    pub is_ab_tree: bool,
}
