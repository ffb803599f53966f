//! Benchmark instances: the paper's queries for any model, and synthetic networks.
//!
//! One seed gives one instance.
//!
//! ```
//! use gm_core::{Network, Query};
//! use gm_generate::{Difficulty, Family, QueryRecipe};
//!
//! let network = Network::from(Family::Segbin.model(200, 7));
//! let recipe = QueryRecipe { difficulty: Difficulty::Easy, fraction: 0.3, seed: 7 };
//! assert_eq!(recipe.draw(&network, &Query::default())?.len(), 60);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod promedas;
mod protein;
mod query;
mod segbin;

use gm_core::{Model, seeded};

pub use query::{Difficulty, QueryRecipe};

/// The kinds of network in the paper's experiments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Family {
    /// Medical diagnosis: rare diseases, and observed findings that are chains of noisy ORs.
    Promedas,
    /// Side-chain packing: up to 81 states, and clashes between residues that are near in space.
    Protein,
    /// Binary image segmentation: a planar graph whose neighbours prefer to agree.
    Segbin,
}

impl Family {
    /// The number of variables of a middling real network.
    pub fn typical_variables(self) -> usize {
        match self {
            Self::Promedas => 600,
            Self::Protein => 100,
            Self::Segbin => 228,
        }
    }

    /// A model of this many variables. Observed ones are absorbed, and left with one state.
    pub fn model(self, variables: usize, seed: u64) -> Model {
        let rng = &mut seeded(seed);
        match self {
            Self::Promedas => promedas::model(variables, rng),
            Self::Protein => protein::model(variables, rng),
            Self::Segbin => segbin::model(variables, rng),
        }
    }
}
