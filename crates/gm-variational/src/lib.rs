//! Variational marginal MAP, after Liu and Ihler: message passing on truncated free energies.
//!
//! [`solve`] runs any [`Method`], and reports only true values and proven bounds. [`marginals`]
//! estimates distributions by loopy belief propagation, on the same engine.
//!
//! ```
//! use gm_core::{Budget, Incumbent, Model, Problem, Query};
//! use gm_variational::{Method, Options, Report, Trees, solve};
//!
//! // A cycle of three variables, of which the first is maximised.
//! let mut model = Model::new(vec![2; 3])?;
//! model.add_factor(&[0], &[1.0, 2.0])?;
//! for edge in [[0, 1], [1, 2], [0, 2]] {
//!     model.add_factor(&edge, &[2.0, 1.0, 1.0, 2.0])?;
//! }
//! let problem = Problem::new(&model, &Query { map: vec![0], ..Query::default() })?;
//!
//! let options = Options::new(Method::MixTrw(Trees::SpanningAndStars));
//! let (incumbent, mut report) = (Incumbent::default(), Report::default());
//! solve(&problem, &options, &Budget::new(1 << 20), &incumbent, &mut report)?;
//! let best = incumbent.best();
//! assert_eq!(best.assignment.unwrap()[0], 1);
//! assert!((best.value.lower.exp() - 28.0).abs() < 1e-9 && best.upper_bound.exp() < 35.0);
//! assert_eq!(report.converged, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod constants;
mod contract;
mod decode;
mod double_loop;
mod em;
mod engine;
mod forests;
mod graph;
mod iteration;
mod layout;
mod lower_bound;
mod marginals;
mod max_part;
mod mean_field;
mod options;
mod score;
mod scratch;
mod solve;
mod start;
mod trw;

pub use forests::Trees;
pub use iteration::{Convergence, IterationSettings};
pub use marginals::{Marginals, marginals};
pub use options::{Method, Options, Report};
pub use solve::solve;

// The parts that local search, the tests and the benchmarks drive step by step.
#[doc(hidden)]
pub use {
    decode::Decoding,
    double_loop::DoubleLoop,
    engine::{Engine, Rule},
    graph::FactorGraph,
    mean_field::MeanField,
    trw::TruncatedTrw,
};
