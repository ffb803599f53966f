//! Checks the rows of a conditional distribution, and scales each to sum to 1.

use super::error::{BuildError, check_size};
use crate::{LN_ZERO, Names, Var, math, model};

/// What rounding to two decimals can do to one entry.
const ROUNDING_PER_ENTRY: f64 = 0.005_000_001;

/// However long a row of probabilities is, its sum must be this close to 1.
const MOST_ROUNDING: f64 = 0.05;

/// Rows are exponentiated about this many entries at a time, which stay in the cache.
const BATCH_ENTRIES: usize = 2048;

/// How far rounding for print can take the sum of a distribution over `states` states from 1.
#[doc(hidden)]
pub fn rounding_allowance(states: usize) -> f64 {
    MOST_ROUNDING.min(ROUNDING_PER_ENTRY * states as f64)
}

/// The distribution of a variable given its parents, as rows of natural logarithms.
///
/// A row has an entry for each state of the variable, and is scaled to sum to 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Conditional {
    /// A row for each joint state of the parents, the last parent fastest. Each must sum to 1, up
    /// to rounding for print.
    Probabilities(Vec<f64>),
    /// The same, with rows of any positive sum.
    Weights(Vec<f64>),
    /// A row for each state of each parent in turn, and a last one for the leak. Each parent and
    /// the leak draw a state from their rows, and the variable takes the first state drawn in its
    /// own order: its last state means "absent".
    NoisyMax(Vec<f64>),
}

/// The family that the rows belong to.
pub(super) struct Rows<'a> {
    pub names: &'a Names,
    /// The parents, and then the variable.
    pub scope: &'a [Var],
}

impl Rows<'_> {
    /// The scaled rows, where a full table has `entries` entries.
    pub fn normalised(
        &self,
        conditional: Conditional,
        entries: usize,
    ) -> Result<Vec<f64>, BuildError> {
        let (&child, parents) = self.scope.split_last().expect("a variable");
        let (variable, states) = (self.names.name(child), self.names.states(child).len());
        let rounding = rounding_allowance(states);
        let is_noisy_max = matches!(conditional, Conditional::NoisyMax(_));
        let (mut rows, expected, slack) = match conditional {
            Conditional::Probabilities(rows) => (rows, entries, rounding),
            Conditional::Weights(rows) => (rows, entries, f64::INFINITY),
            Conditional::NoisyMax(rows) => {
                let causes: usize = parents.iter().map(|&var| self.names.states(var).len()).sum();
                (rows, (causes + 1) * states, rounding)
            }
        };
        check_size(variable, rows.len(), expected)?;
        model::check_ln_weights(&rows)
            .map_err(|cause| BuildError::Table { variable: variable.into(), cause })?;
        let allowed = (1.0 - slack).max(0.0).ln()..=slack.ln_1p();
        let ln_sums = ln_sums(&rows, states);
        for (index, (row, ln_sum)) in rows.chunks_mut(states).zip(ln_sums).enumerate() {
            if ln_sum == LN_ZERO || !allowed.contains(&ln_sum) {
                let row = if is_noisy_max {
                    format!("row {}", index + 1)
                } else {
                    self.names.row_label(parents, index)
                };
                let sum = (ln_sum.exp() as f32).to_string();
                return Err(BuildError::Row { variable: variable.into(), index, row, sum });
            }
            // Scaling by mere rounding error would make equal entries of different rows unequal.
            if ln_sum.abs() > 4.0 * f64::EPSILON {
                row.iter_mut().for_each(|entry| *entry -= ln_sum);
            }
        }
        Ok(rows)
    }
}

/// [`math::ln_sum`] of every row, on vector instructions.
pub(super) fn ln_sums(rows: &[f64], states: usize) -> Vec<f64> {
    let (mut ln_sums, mut scaled, mut sums) = (Vec::new(), Vec::new(), Vec::new());
    for batch in rows.chunks(BATCH_ENTRIES.next_multiple_of(states)) {
        let first = ln_sums.len();
        scaled.clear();
        for row in batch.chunks(states) {
            let largest = math::largest(row);
            scaled.extend(row.iter().map(|ln| ln - largest));
            ln_sums.push(largest);
        }
        math::exp_in_place(&mut scaled);
        sums.clear();
        sums.extend(scaled.chunks(states).map(|row| row.iter().sum::<f64>()));
        math::ln_in_place(&mut sums);
        ln_sums[first..].iter_mut().zip(&sums).for_each(|(largest, ln)| *largest += ln);
    }
    ln_sums
}
