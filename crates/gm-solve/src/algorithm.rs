//! Every algorithm by name, and the code that each name runs.

use gm_core::{Budget, Problem, Progress, Stop};
use gm_search::Branching;
use gm_variational::{Method, Report, Trees};

use crate::join_tree::{self, Clusters};
use crate::{Options, auto, named};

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

/// Runs the algorithm that `options` names. A variational one also fills in `convergence`.
pub(crate) fn run(
    problem: &Problem,
    options: &Options,
    budget: &Budget,
    progress: &dyn Progress,
    convergence: &mut Option<Report>,
) -> Result<(), Stop> {
    let &Options { seed, tolerance, .. } = options;
    let bbt = |branching, clusters| {
        join_tree::search(problem, (branching, clusters), options, budget, progress)
    };
    let mut pass_messages = |method| {
        let (settings, report) =
            (options.variational(method), convergence.insert(Report::default()));
        gm_variational::solve(problem, &settings, budget, progress, report)
    };
    match options.algorithm {
        Algorithm::Auto => auto::solve(
            problem,
            auto::Settings::new(seed, tolerance, &options.without),
            budget,
            progress,
        ),
        Algorithm::Be => named::eliminate(problem, options, budget, progress),
        Algorithm::Aobb => named::aobb(problem, options, budget, progress),
        Algorithm::BbbtI => bbt(Branching::Static, Clusters::Limited),
        Algorithm::BbbtD => bbt(Branching::Dynamic, Clusters::Limited),
        Algorithm::Yuan => bbt(Branching::Static, Clusters::Whole),
        Algorithm::Park => bbt(Branching::Dynamic, Clusters::Whole),
        Algorithm::MixBethe => pass_messages(Method::MixBethe),
        Algorithm::ProxBethe => pass_messages(Method::ProxBethe),
        Algorithm::MixTrw1 => pass_messages(Method::MixTrw(Trees::Spanning)),
        Algorithm::MixTrw2 => pass_messages(Method::MixTrw(Trees::SpanningAndStars)),
        Algorithm::MeanField => pass_messages(Method::MeanField),
        Algorithm::Em => pass_messages(Method::Em),
        Algorithm::Hybrid => pass_messages(Method::Hybrid),
        Algorithm::SumProduct => pass_messages(Method::SumProduct),
        Algorithm::MaxProduct => pass_messages(Method::MaxProduct),
    }
}
