//! Arithmetic on logarithms.

use std::f64::consts::LOG2_E;

use crate::LN_ZERO;
use crate::simd::{self, Level, Simd, dispatch, prelude::*};

/// The larger of two numbers that are not NaN. Unlike [`f64::max`] it is one instruction.
#[inline(always)]
pub fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The largest value, or `-inf` if there is none.
#[inline]
pub fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(LN_ZERO, larger)
}

/// The index of the first largest value.
#[inline]
pub fn argmax(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

/// `ln(e^a + e^b)`.
#[inline]
pub fn ln_add(a: f64, b: f64) -> f64 {
    let (high, low) = if a > b { (a, b) } else { (b, a) };
    if low == LN_ZERO { high } else { high + (1.0 + (low - high).exp()).ln() }
}

/// `ln` of the sum of `e^value`.
#[inline]
pub fn ln_sum(values: &[f64]) -> f64 {
    match *values {
        [a, b] => ln_add(a, b),
        _ => dispatch!(Level::new(), s => long_ln_sum(s, values)),
    }
}

#[inline(always)]
fn long_ln_sum<S: Simd>(s: S, values: &[f64]) -> f64 {
    let high = largest(values);
    let mut chunks = values.chunks_exact(S::f64s::LEN);
    let mut sum = S::f64s::splat(s, 0.0);
    for chunk in &mut chunks {
        sum += simd::exp2(s, (S::f64s::from_slice(s, chunk) - high) * LOG2_E);
    }
    let tail = chunks.remainder();
    let tail = S::f64s::from_fn(s, |lane| tail.get(lane).copied().unwrap_or(LN_ZERO));
    high + (sum + simd::exp2(s, (tail - high) * LOG2_E)).reduce_sum().ln()
}

/// Replaces finite, non-negative weights by their logarithms.
pub fn ln_in_place(weights: &mut [f64]) {
    if weights.iter().any(|weight| weight.is_subnormal()) {
        return weights.iter_mut().for_each(|weight| *weight = weight.ln());
    }
    dispatch!(Level::new(), s => simd::map_in_place(s, weights, #[inline(always)] |x| simd::ln(s, x)));
}

/// Replaces logarithms below 709 by their weights. Those below -708 become 0.
pub fn exp_in_place(lns: &mut [f64]) {
    dispatch!(Level::new(), s => {
        simd::map_in_place(s, lns, #[inline(always)] |x| simd::exp2(s, x * LOG2_E));
    });
}

/// Log weights as probabilities. Dividing by their own sum cancels the rounding that they share.
pub fn normalised(mut weights: Vec<f64>) -> Vec<f64> {
    let total = ln_sum(&weights);
    weights.iter_mut().for_each(|weight| *weight = (*weight - total).exp());
    weights
}
