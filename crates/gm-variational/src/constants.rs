//! The constants that steer the methods. None affects the truth of a value or a bound.
//!
//! `docs/variational.md` has what they achieve on the slides' chains and grids, and on real models.
//! A reason below accounts for the rough size of a value. The figures are for the set as a whole.

// Iterations.

/// The default limits: an end for messages that never settle, and a residual that is too small to
/// move any but a tied state.
pub const ITERATIONS: usize = 100;
pub const RESIDUAL: f64 = 1e-6;

/// The default share of its old value that a log message keeps. A half cancels a swing of period 2.
pub const DAMPING: f64 = 0.5;

/// One in this many iterations goes undamped at the start, up to a most: most models settle faster
/// so.
pub const UNDAMPED_ONE_IN: usize = 5;
pub const MOST_UNDAMPED: usize = 20;

/// The share of the time left that an iteration may use. The rest is for reading off its result.
pub const TIME_SHARE: f64 = 0.6;

/// The default restarts of the methods that commit to states early, and so depend on their start.
pub const RESTARTS: usize = 5;

/// Random log messages lie within this distance of zero: enough to break symmetries, and too little
/// to overrule a strong factor.
pub const RANDOM_SPREAD: f64 = 1.0;

/// After sweeping this many entries, and each time that count has grown by this factor, a start
/// reports where it stands. A long run that is cancelled then has an answer.
pub const FIRST_CHECKPOINT: usize = 1 << 25;
pub const CHECKPOINT_GROWTH: usize = 4;

// The engine.

/// How many factors are tried as a factor's host, which keeps dense graphs linear.
pub const HOST_CANDIDATES: usize = 256;

/// How far a softened zero lies below the smallest weight of its table, in nats. It is then
/// negligible beside that weight, and the table can still be held as plain weights.
pub const ZERO_DEPTH: f64 = 30.0;

/// The widest table that is held as plain weights, in nats. A message entry is then at least
/// `e^-600`, and what underflows beside it is below its rounding.
pub const LINEAR_RANGE: f64 = 300.0;

/// Log beliefs this close count as equal, since rounding alone parts them.
pub const TIE: f64 = 1e-9;

/// The most passes of decoding. Each starts with the variables at which the one before had no state
/// left. What a few cannot mend needs backtracking.
pub const DECODING_PASSES: usize = 8;

// Single methods.

/// The sum-product sweeps in one round of the double loop. Messages carry over, so a round need not
/// converge.
pub const INNER_SWEEPS: usize = 5;

/// The double loop's corrections stop falling here, since on graphs with cycles they can grow
/// geometrically.
pub const LOWEST_CORRECTION: f64 = -1e12;

/// The most sweeps in one E step. Messages carry over, so later steps need fewer.
pub const E_SWEEPS: usize = 20;

/// The spanning forests that are drawn, unless the first one covers every factor. More would even
/// the weights out further, at a pass over the graph each.
pub const FORESTS: usize = 8;

/// The table entries that one solve of the MAP part may compute beyond those of a few sweeps. It is
/// solved in every round, so it must not dwarf the round.
pub const MAX_PART_ENTRIES: usize = 1 << 18;

/// In mean field, states this many nats below the best get probability 0. Products of probabilities
/// then cannot underflow, which would hide a zero of the table.
pub const MEAN_FIELD_CUTOFF: f64 = 18.0;

// Scoring.

/// An exact sum may compute this many table entries beyond the model's own: tenths of a second.
pub const AFFORDABLE_ENTRIES: f64 = 3e8;

/// The share of the time left for that sum. The rest is for the bound that stands in for it.
pub const SUM_TIME_SHARE: f64 = 0.5;

/// The sweeps behind a mean-field bound, which holds after any number of them.
pub const BOUND_SWEEPS: usize = 10;

/// How many values are remembered. Restarts often end at the same few assignments.
pub const REMEMBERED: usize = 8;
