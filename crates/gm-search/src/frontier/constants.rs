//! The numbers that steer frontier search.

// The tolerance. These shares must add up to less than 1.

/// What is at most this share above the incumbent is pruned.
pub const PRUNING_SHARE: f64 = 0.5;
/// The terms that are left out may lose this share, and near dominance as much again.
pub const LOSS_SHARE: f64 = 0.125;

// The sweeps. Both limits grow geometrically, so all sweeps together cost a small multiple of the
// last.

/// The first threshold lies this many nats below the upper bound, so that a poor incumbent does not
/// make the sparse tree large.
pub const FIRST_DEPTH: f64 = 0.5;
pub const DEPTH_GROWTH: f64 = 3.0;
/// The candidates on one edge in the first sweep.
pub const FIRST_WIDTH: usize = 4;
pub const WIDTH_GROWTH: usize = 4;
/// Candidates are numbered with 32 bits.
pub const MOST_WIDTH: usize = 1 << 30;
/// Positions in a cluster's table must be exact in a double.
pub const MOST_CLUSTER_ENTRIES: f64 = 1e15;

// Dominance. A comparison that is skipped only keeps a needless candidate.

/// A candidate is compared with this many of the best of its context, and of those just above it.
/// All pairs would be quadratic.
pub const BEST_RIVALS: usize = 24;
pub const NEAREST_RIVALS: usize = 8;
/// The cutting planes for one pair, each of which is a pass over both functions.
pub const DOMINANCE_TRIES: usize = 3;

// Prices, in entries of a dense pass.

/// Looking at one entry of a cluster.
pub const READ_ENTRIES: usize = 8;
/// Numbering one term.
pub const NUMBERING_ENTRIES: usize = 12;
