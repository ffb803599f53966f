//! The paper's two ways of choosing MAP variables.

use gm_core::{Budget, NameError, Network, Query, Var, seeded};
use gm_graph::{PrimalGraph, PseudoTree, hypergraph_order};
use rand::seq::SliceRandom;

/// Where the MAP variables lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Difficulty {
    /// Breadth first in the pseudo tree of a hypergraph decomposition, with ties broken at random.
    /// The constrained width stays near the unconstrained one.
    Easy,
    /// Uniformly at random, which tends to make the constrained width very large.
    Hard,
}

/// How to draw a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QueryRecipe {
    /// Where the MAP variables lie.
    pub difficulty: Difficulty,
    /// Their share of the unobserved variables, rounded down, and kept within 0 to 1. The paper has 0.3.
    pub fraction: f64,
    /// Seeds every random choice.
    pub seed: u64,
}

impl QueryRecipe {
    /// The MAP variables, in increasing order. None is observed in `evidence` or has one state.
    pub fn draw(&self, network: &Network, evidence: &Query) -> Result<Vec<Var>, NameError> {
        let model = &network.problem(evidence)?.into_model();
        let rng = &mut seeded(self.seed);
        let mut vars: Vec<Var> = network.variables().collect();
        vars.retain(|&var| model.domains()[var] > 1);
        vars.shuffle(rng);
        if self.difficulty == Difficulty::Easy {
            let order =
                hypergraph_order(model, rng, &Budget::unlimited()).expect("no limit to stop at");
            let depths = PseudoTree::new(&PrimalGraph::new(model), &order).depths();
            vars.sort_by_key(|&var| depths[var]);
        }
        // The nudge keeps 0.29 of 100 from rounding down to 28.
        vars.truncate((self.fraction * vars.len() as f64 + 1e-7) as usize);
        vars.sort_unstable();
        Ok(vars)
    }
}
