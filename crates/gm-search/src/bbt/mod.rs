//! BBT (the paper's Algorithm 1): depth-first branch and bound on the OR tree of the MAP variables,
//! guided by bounds from an unconstrained join tree.
//!
//! | Bounds                  | [`Branching::Static`] | [`Branching::Dynamic`] |
//! |-------------------------|-----------------------|------------------------|
//! | MCTE(i), under a limit  | BBBTi                 | BBBTd                  |
//! | JT, with `Limit::None`  | YUAN                  | PARK                   |

mod guide;
mod search;

use gm_bounds::{IncrementalBounds, IncrementalPlan, Limit};
use gm_core::{Budget, Problem, Progress, Stop, check_tolerance};
use gm_graph::{JoinTree, Order};

use guide::Dynamic;
use search::Search;

use crate::evaluate::{Evaluator, evaluate};

/// How BBT chooses its next variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Branching {
    /// A post-order of the join tree, with incremental bounds.
    Static,
    /// The most asymmetric bounds first, after a full propagation at every node.
    Dynamic,
}

/// The settings of [`bbt`].
#[derive(Clone, Copy, Debug)]
pub struct BbtOptions {
    /// The choice of variables.
    pub branching: Branching,
    /// The size of a mini-cluster.
    pub limit: Limit,
    /// The search ends once the optimum is known to within this many nats.
    pub tolerance: f64,
    evaluate: Evaluator,
}

impl BbtOptions {
    /// The settings with these values.
    pub fn new(branching: Branching, limit: Limit, tolerance: f64) -> Self {
        Self { branching, limit, tolerance, evaluate }
    }

    /// Sums the complete assignments with another function than [`evaluate`].
    #[must_use]
    pub fn evaluated_by(self, evaluate: Evaluator) -> Self {
        Self { evaluate, ..self }
    }
}

/// Solves `problem` on the join tree of `order`, which need not be constrained.
pub fn bbt(
    problem: &Problem,
    order: &Order,
    options: BbtOptions,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<(), Stop> {
    check_tolerance(options.tolerance)?;
    let tree = JoinTree::new(problem.model(), order, budget)?;
    let search = Search::new(problem, options.tolerance, options.evaluate, budget, progress);
    match options.branching {
        Branching::Static => {
            let plan = IncrementalPlan::new(problem, &tree, options.limit, budget)?;
            search.run(&mut IncrementalBounds::new(plan, budget)?)
        }
        Branching::Dynamic => search.run(&mut Dynamic::new(problem, &tree, options.limit)),
    }
}
