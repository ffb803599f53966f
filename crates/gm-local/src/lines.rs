//! What factors say about the states of one variable, with all others held still.

use gm_core::{Factor, State, Var};

/// The entries of `factor` for each state of `var`, with the rest of its scope at `states`.
#[inline]
pub fn line<'a>(
    factor: Factor<'a>,
    domains: &[usize],
    states: &[State],
    var: Var,
) -> impl Iterator<Item = f64> + use<'a> {
    let (mut base, mut step) = (0, 0);
    for (other, stride) in factor.strides(domains) {
        if other == var {
            step = stride;
        } else {
            base += states[other] * stride;
        }
    }
    (0..domains[var]).map(move |state| factor.table[base + state * step])
}

/// Sets `scores` to the sum of the [`line`]s of `factors` along `var`.
#[inline]
pub fn sum_lines<'a>(
    factors: impl Iterator<Item = Factor<'a>>,
    domains: &[usize],
    states: &[State],
    var: Var,
    scores: &mut Vec<f64>,
) {
    scores.clear();
    scores.resize(domains[var], 0.0);
    for factor in factors {
        let entries = line(factor, domains, states, var);
        scores.iter_mut().zip(entries).for_each(|(score, entry)| *score += entry);
    }
}
