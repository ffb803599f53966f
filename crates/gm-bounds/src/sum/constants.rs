//! The constants of exact sums. Work is in entries of joint tables, or about nanoseconds.

/// The work of simplifying, ordering and planning: for each variable of each scope, and for each
/// entry of the model's tables.
pub const SCOPE_WORK: f64 = 1000.0;
pub const ENTRY_WORK: f64 = 4.0;

/// The share of that work which goes into simplifying. The rest is spent only on what is left.
pub const SIMPLIFYING_SHARE: f64 = 0.125;

/// A sum that costs less than this many plans is run as it is: another plan could save little.
pub const CHEAP_PLANS: f64 = 8.0;

/// Further runs of min-fill may take this share of the work of the sum that they try to shrink.
pub const ORDERING_SHARE: f64 = 0.25;

/// The most such runs, since each is less likely to be the best than the one before.
pub const MOST_ORDER_TRIALS: f64 = 64.0;

/// The most by which those runs can be hoped to shrink a sum.
pub const MOST_ORDER_GAIN: f64 = 1e4;

/// Marginals are tried in smaller batches for this share of what they cost together, which is then
/// the most that a failed try adds.
pub const SPLITTING_SHARE: f64 = 0.25;

/// The most work for all such batches, a few seconds. Unlike one sum they have no price in advance,
/// and the last one may yet prove too wide.
pub const MOST_SPLITTING_WORK: f64 = 1e10;

/// The share of an assignment's tolerance that goes to tables with rounded rows. Search has the
/// rest.
pub const ROUNDING_SHARE: f64 = 0.5;
