//! Moves the shifts and the weights of one split bucket.
//!
//! The bound is convex in both. Its gradient in the shifts is the disagreement between the cells'
//! marginals, and in the weights their conditional entropies (Liu and Ihler, 2011). Their full
//! fixed-point step diverges on deterministic models and a safe one crawls, so each state has its
//! own rate, which grows while the pull on it keeps its direction.

use gm_core::simd::{Simd, f32x8, prelude::*};

use super::super::constants::{
    FAR_APART, HALF_STEP_SWEEP, LEAST_RATE, MOMENTUM, RATE_FALL, RATE_RISE, SMALL_ENTROPY,
    WEIGHT_STEP,
};
use super::cell::Cell;
use super::lanes::{TINY, exp2, load, log2};

/// One move scales a state's terms by at most this power of two, which their floor leaves room for.
const MAX_LOG_GAIN: f32 = 16.0;

/// Moves the shifts so that the marginals of `cells` approach each other.
#[inline(always)]
pub(super) fn match_marginals<S: Simd>(simd: S, cells: &mut [Cell]) {
    let splat = |value| f32x8::splat(simd, value);
    for cell in cells.iter_mut() {
        let states = cell.terms.len() / cell.message.len();
        cell.marginal.as_flattened_mut()[states..].fill(0.0);
        let total = cell.marginal.iter().fold(
            splat(0.0),
            #[inline(always)]
            |sum, chunk| sum + load(simd, chunk),
        );
        let scale = 1.0 / total.reduce_sum();
        for chunk in cell.marginal.iter_mut() {
            *chunk = log2((load(simd, chunk) * scale).max(TINY)).to_array();
        }
    }
    let softness: f32 = cells.iter().map(|cell| cell.softness).sum();
    for at in 0..cells[0].marginal.len() {
        let mut mean = splat(0.0);
        for cell in cells.iter() {
            mean = load(simd, &cell.marginal[at]).mul_add(cell.softness / softness, mean);
        }
        let (mut agreement, mut spread) = (splat(0.0), splat(0.0));
        for cell in cells.iter_mut() {
            let distance = mean - load(simd, &cell.marginal[at]);
            let pull = distance * cell.softness;
            agreement = pull.mul_add(load(simd, &cell.pulls[at]), agreement);
            (cell.pulls[at], spread) = (pull.to_array(), spread.max(distance.abs()));
        }
        let has_turned = agreement.simd_lt(0.0);
        let rate =
            load(simd, &cells[0].rates[at]) * has_turned.select(splat(RATE_FALL), splat(RATE_RISE));
        let rate = rate.max(LEAST_RATE).min(1.0);
        cells[0].rates[at] = rate.to_array();
        let step = rate / spread.mul_add(1.0 / FAR_APART, 1.0);
        let momentum = has_turned.select(splat(0.0), splat(MOMENTUM));
        let mut steepest = splat(MAX_LOG_GAIN);
        for cell in cells.iter_mut() {
            let moved =
                load(simd, &cell.pulls[at]).mul_add(step, load(simd, &cell.moves[at]) * momentum);
            (cell.moves[at], steepest) =
                (moved.to_array(), steepest.max(moved.abs() / cell.weight));
        }
        let restraint = splat(MAX_LOG_GAIN) / steepest;
        for cell in cells.iter_mut() {
            let moved = load(simd, &cell.moves[at]) * restraint;
            cell.moves[at] = moved.to_array();
            cell.shift[at] = (load(simd, &cell.shift[at]) + moved).to_array();
            cell.gains[at] = exp2(moved / cell.weight).to_array();
        }
    }
}

/// Moves weight towards the cells that explain their variable best. None falls below
/// `least_share` of an equal split.
pub(super) fn balance_weights(cells: &mut [Cell], sweep: usize, least_share: f32) {
    let step = WEIGHT_STEP / (1.0 + sweep as f32 / HALF_STEP_SWEEP);
    let mean: f32 = cells.iter().map(|cell| cell.weight * cell.entropy).sum();
    let least = least_share / cells.len() as f32;
    for cell in cells.iter_mut() {
        let excess = (cell.entropy - mean) / (mean.abs() + SMALL_ENTROPY);
        cell.weight = (cell.weight * (-step * excess.min(1.0)).exp()).max(least);
    }
    let scale = 1.0 / cells.iter().map(|cell| cell.weight).sum::<f32>();
    cells.iter_mut().for_each(|cell| cell.weight *= scale);
}
