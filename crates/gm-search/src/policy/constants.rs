//! The numbers that steer policy search.

// Arithmetic on plain weights, each table scaled to a peak of 1.

/// No sum exceeds its number of terms, so with at most this many nats of them nothing overflows.
pub const MOST_LN_TERMS: f64 = 600.0;
/// All underflows together lose less than this, in nats, for each term.
pub const LN_UNDERFLOW: f64 = -650.0;
/// The joint entries that a contraction handles at a time. They stay in the first-level cache.
pub const BLOCK_ENTRIES: usize = 256;

// Reading the diagram.

/// Row sums this close, relative to their size, differ only by the rounding of their addition.
pub const EXACT_ROWS: f64 = 16.0 * f64::EPSILON;
/// Rows that files have rounded still show which variable is the child, which only guides the order.
pub const ROUNDED_ROWS: f64 = 1e-3;

// Effort.

/// The work of a contraction for one input at one joint entry, and for starting at all.
pub const INPUT_WORK: f64 = 1.2;
pub const CONTRACTION_WORK: f64 = 40.0;
/// The work of weighing one neighbour of a candidate, while an order is drawn.
pub const NEIGHBOUR_WORK: u64 = 12;
/// The share of a turn that goes into the choice of its order.
pub const ORDER_SHARE: f64 = 0.3;
/// An order is of no use unless the turn could evaluate its bound this many times.
pub const LEAST_PASSES: f64 = 5.0;
/// Wider orders may spend this power of a turn's work on a pass. Below 1, longer turns get both a
/// tighter bound and more nodes.
pub const PASS_EXPONENT: f64 = 0.8;
/// Up to this much is added at random to each candidate's fill, which varies the orders.
pub const FILL_NOISE: f64 = 2.0;
/// The work of planning one step, or of laying it out.
pub const PLANNING_WORK: u64 = 4000;
/// Where even the narrowest order costs more than a turn wants, others may cost this multiple of it.
pub const WIDENING: f64 = 8.0;
/// The value of a strategy draws at most this many orders, and beyond this work is left to methods
/// that can use zeros and skip mass.
pub const MOST_VALUE_TRIALS: usize = 100;
pub const MOST_VALUE_WORK: f64 = 3e9;
