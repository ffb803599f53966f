//! The numbers that steer the exchange argument.

/// An exchange must gain this many nats, so that rounding never decides a tie.
pub const MARGIN: f64 = 1e-9;
/// With more nats than this to gain in a block, too many of its assignments survive.
pub const MOST_BLOCK_GAIN: f64 = 12.0;
/// A block is tried if its variables could lose this multiple of what they can gain. One variable
/// counts for at most so many nats, or a single zero would speak for the whole block.
pub const LEAST_LOSS_RATIO: f64 = 20.0;
pub const MOST_COUNTED_LOSS: f64 = 10.0;
/// A weight counts as zero if a reset makes up for it by this many nats. A hundred variables then
/// add less than a quarter of a nat, and usually far less.
pub const LN_TINY: f64 = -7.0;
/// Sums use plain weights. With a total below this many nats none overflows, and what underflows is
/// far below the term of the base.
pub const MOST_LN_TOTAL: f64 = 500.0;
/// A block waits until the work left would pay this much for each arc and each state of a member.
pub const LEAST_MOVE_WORK: f64 = 4.0;
/// The work of listing an arc for a child, and of one pass over an arc.
pub const LISTING_WORK: f64 = 50.0;
pub const ARC_WORK: f64 = 1.2;
/// The runs of min-fill for a block may take this share of the work that dense sums would or that is
/// left, and be this many at most.
pub const ORDERING_SHARE: f64 = 0.02;
pub const MOST_ORDER_TRIALS: f64 = 32.0;
/// The i-bound for what the rest of a block can gain. It is small, as each suffix needs a bound.
pub const SUFFIX_VARIABLES: usize = 6;
