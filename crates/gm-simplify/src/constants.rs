//! The numbers that steer simplification. The limits keep its work linear in the model.

// Rounding.

/// Two logarithms this close, relative to their size, differ only by the rounding that made them.
/// A split compares sums of three entries, and a gate products over all its inputs.
pub const SPLIT_ROUNDING: f64 = 16.0 * f64::EPSILON;
pub const GATE_ROUNDING: f64 = 256.0 * f64::EPSILON;
/// One split may spend this share of what is left of the allowance, so that none starves the rest.
pub const ERROR_SHARE: f64 = 0.25;

// The rules.

/// Replaced tables stay in the arena, so the rules stop at this multiple of the model's size. The
/// slack lets them finish a small model.
pub const ARENA_GROWTH: f64 = 3.0;
pub const ARENA_SLACK_BYTES: f64 = 256e3;
/// A factor whose variables all have more factors than this is not compared with them.
pub const MAX_SCANNED_DEGREE: usize = 256;
/// A variable with more factors than this is not eliminated: its message is all but never small.
pub const MAX_ELIMINATION_DEGREE: usize = 8;
/// A hub is touched again by each change around it, which would make its dominance tests quadratic.
pub const MAX_DOMINANCE_DEGREE: usize = 512;
/// Only this many states are tried as the dominating one, so the test is linear in the tables.
pub const CHAMPIONS: usize = 3;

// Regrouping, which the hard queries over 10% of the variables of Promedas networks guided.

/// A gate with fewer causes is a single small table in any order.
pub const LEAST_CAUSES: usize = 3;
/// Two causes may end up in one table, which for larger ones would dwarf the links that it replaces.
pub const MOST_STATES: usize = 6;
/// The runs of min-fill on the graph of stars, for each thousand causes in all, and at most.
pub const TRIALS_PER_THOUSAND: usize = 8;
pub const MOST_TRIALS: usize = 16;

// Coarsening, which the side-chain networks of the folding suite guided.

/// The scenarios of belief propagation, which fill one vector of AVX2.
pub const SCENARIOS: usize = 4;
/// Beliefs need only be right in their order of magnitude.
pub const BELIEF_SWEEPS: usize = 8;
/// The odds of a hinted state: while the other variables adapt to it, and afterwards, when its
/// rivals should get their share of the mass.
pub const FIRM_HINT_ODDS: f64 = 1e12;
pub const HINT_ODDS: f64 = 3.0;
/// Smaller weights and beliefs are raised to these, which keeps their products normal numbers.
pub const LEAST_WEIGHT: f64 = 1e-40;
pub const LEAST_BELIEF: f64 = 1e-150;
/// A variable with more factors than this is not updated for each neighbour, which is quadratic.
pub const MAX_REFRESHED_DEGREE: usize = 64;
/// A state is compared with this many groups, so grouping is linear in the tables.
pub const MAX_TRIED_GROUPS: usize = 48;
/// The memory for each state of a variable and of an axis: messages, cavities and members.
pub const STATE_BYTES: f64 = 160.0;
