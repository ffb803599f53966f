//! What the common steps cost, in the units of [`gm_core::Meter`].

use gm_core::Model;

/// The work of a kernel for one entry of a joint table.
pub const ENTRY_WORK: f64 = gm_core::ENTRY_WORK as f64;
/// The work of setting a kernel up for one bucket.
pub const BUCKET_WORK: f64 = 300.0;
/// The work of finding one's place in a factor.
pub const FACTOR_WORK: f64 = 25.0;

/// The work of one run of min-fill on a sparse graph with this many variables.
pub fn ordering_work(variables: usize) -> f64 {
    variables as f64 * (1200.0 + variables.min(2048) as f64)
}

/// The work of all marginals of a small model whose joint tables have at most `cap` entries.
pub fn marginals_work(model: &Model, cap: f64) -> f64 {
    model.variable_count() as f64 * (20.0 * BUCKET_WORK + 0.5 * cap)
        + ENTRY_WORK * model.entry_count() as f64
}
