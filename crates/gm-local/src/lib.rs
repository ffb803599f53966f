//! Good assignments fast, each with a proven value.
//!
//! [`first_assignment`] answers in about linear time, and an [`Improver`] keeps bettering that
//! answer for as long as it is given work. Both speak of a *configuration*, a state for every
//! variable, where the rest of the solver needs only an assignment of the MAP variables.
//!
//! Heuristics only ever propose changes. A change is made, and a value reported, only after an
//! exact sum has confirmed it, so nothing approximate can reach a bound.
//!
//! ```
//! use gm_core::{Budget, Incumbent, Model, Problem, Query};
//! use gm_local::{Improver, first_assignment};
//!
//! let mut model = Model::new(vec![2, 2])?;
//! model.add_factor(&[0, 1], &[0.4, 0.0, 0.3, 0.3])?;
//! let problem = Problem::new(&model, &Query { map: vec![0], ..Query::default() })?;
//!
//! let (budget, incumbent) = (Budget::unlimited(), Incumbent::default());
//! first_assignment(&problem, &budget, &incumbent)?;
//! Improver::new(&problem, 0).run(1_000_000, &budget, &incumbent)?;
//! let best = incumbent.best();
//! assert_eq!(best.assignment.unwrap()[0], 1);
//! assert!((best.value.lower.exp() - 0.6).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod anneal;
mod cached_sum;
mod cavity;
mod certificate;
mod climber;
mod cutset;
mod effort;
mod feasible;
mod first;
mod fusion;
mod harden;
mod improver;
mod landscape;
mod lines;
mod moves;
mod objective;
mod polish;
mod portfolio;
mod propagate;
mod region;
mod schedule;
mod sum_plan;
mod terrain;
mod tie;
mod walk;
mod window;
mod worker;

pub use first::first_assignment;
pub use improver::Improver;

use gm_core::{Problem, State, Var};

/// New states for some variables.
type Change = Vec<(Var, State)>;

/// The assignment within a configuration. Equal assignments give equal slices.
fn assignment_of(problem: &Problem, states: &[State]) -> Vec<State> {
    let kept = |(&state, &is_map)| if is_map { state } else { 0 };
    states.iter().zip(problem.is_map()).map(kept).collect()
}
