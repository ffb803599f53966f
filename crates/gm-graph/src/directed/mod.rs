//! The direction of a model, recovered from its tables: never from a header or a numbering.
//!
//! Everything here places the variables one at a time. A factor with one variable left to place can
//! be that variable's conditional table, and tables that are chosen in this way form no cycle.

mod bound;
mod orientation;
mod placement;
mod rows;
mod sweep_order;

pub use bound::directed_bound;
pub use sweep_order::{determinism, sweep_order};
