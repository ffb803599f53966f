//! A smaller problem with the same answer, and the way back from it.
//!
//! ```
//! use gm_core::{Budget, Model, Problem};
//!
//! let mut model = Model::new(vec![2, 2])?;
//! model.add_factor(&[0, 1], &[0.0, 3.0, 2.0, 2.0])?;
//! let problem = Problem::from_model(model, |var| var == 0);
//!
//! // The rules solve a problem this small: only a constant is left.
//! let (rest, lift) = gm_simplify::simplify(&problem, &[], Some(0.0), &Budget::new(1 << 20))?;
//! assert_eq!(rest.variable_count(), 0);
//! assert!((rest.model().ln_weight(&[]).exp() - 4.0).abs() < 1e-12);
//! assert_eq!(lift.assignment(&[])[0], 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod coarsen;
mod consistency;
mod constants;
mod lift;
mod regroup;
mod rules;

pub use coarsen::{Coarse, Coarsener, Hint, Side};
#[doc(hidden)]
pub use consistency::ArcConsistency;
pub use lift::Lift;
pub use regroup::regroup;
pub use rules::{simplify, simplify_sum};
