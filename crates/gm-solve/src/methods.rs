//! The methods that the options can name.

/// A method for marginal MAP. All but the default are the published ones, with no simplification.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Algorithm {
    /// Simplifies the model, and chooses its own methods and their strength.
    #[default]
    Auto,
    /// Exact bucket elimination.
    Be,
    /// AND/OR branch and bound under a mini-bucket heuristic.
    Aobb,
    /// Branch and bound under incremental MCTE(i) bounds, in a static order.
    BbbtI,
    /// Branch and bound under full MCTE(i) propagation, in a dynamic order.
    BbbtD,
    /// Yuan and Hansen's search under incremental join-tree bounds.
    Yuan,
    /// Park and Darwiche's search under full join-tree propagation.
    Park,
    /// Approximate: mixed-product belief propagation, with restarts.
    MixBethe,
    /// Approximate: the proximal double loop on the truncated Bethe objective.
    ProxBethe,
    /// Approximate, with an upper bound: truncated tree-reweighting over spanning trees.
    MixTrw1,
    /// Approximate, with an upper bound: truncated tree-reweighting over spanning trees and stars.
    MixTrw2,
    /// Approximate: truncated mean field, with restarts.
    MeanField,
    /// Approximate: expectation maximisation, with restarts.
    Em,
    /// Approximate: Jiang's hybrid of sum-product and max-product, with restarts.
    Hybrid,
    /// Approximate: each variable's most probable state under loopy sum-product.
    SumProduct,
    /// Approximate: the query's part of loopy max-product's joint state.
    MaxProduct,
}

/// A mini-bucket bound that guides search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Heuristic {
    /// Mini-bucket elimination.
    Mbe,
    /// Weighted mini-buckets with moment matching.
    #[default]
    WmbMm,
    /// Weighted mini-buckets with iterative join-graph cost shifting.
    WmbJg,
}
