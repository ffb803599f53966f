//! Single-precision vectors, with a rough exp and log. Nothing computed with them is trusted.

use gm_core::simd::{Simd, f32x8, prelude::*, u32x8};

pub(super) use super::super::tuning_memory::LANES;

/// No power of two falls below this, so that products of two stay normal numbers.
const MIN_EXPONENT: f32 = -60.0;

/// Smaller probabilities are all alike to a sweep.
pub(super) const TINY: f32 = 1e-18;

const ROUNDER: f32 = (3u32 << 22) as f32;

pub(in super::super) type Chunk = [f32; LANES];

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, chunk: &Chunk) -> f32x8<S> {
    f32x8::load_array_ref(simd, chunk)
}

/// Replaces each chunk of `target` by `f` of it and the same chunk of `other`.
#[inline(always)]
pub(super) fn map<S: Simd>(
    simd: S,
    target: &mut [Chunk],
    other: &[Chunk],
    f: impl Fn(f32x8<S>, f32x8<S>) -> f32x8<S>,
) {
    for (target, other) in target.iter_mut().zip(other) {
        *target = f(load(simd, target), load(simd, other)).to_array();
    }
}

/// `2^y` for `y < 127`, to five digits, and never less than `2^MIN_EXPONENT`.
#[inline(always)]
pub(super) fn exp2<S: Simd>(y: f32x8<S>) -> f32x8<S> {
    let y = y.max(MIN_EXPONENT);
    let biased = y + (ROUNDER + 127.0);
    let r = y - (biased - (ROUNDER + 127.0));
    let series = (r * 0.009_656_71 + 0.055_838_283).mul_add(r, 0.240_225_3).mul_add(r, 0.693_136_7);
    series.mul_add(r, 1.0) * f32x8::from_bits(biased.to_bits() << 23)
}

/// `log2(x)` to four decimals, with a small relative error around 1.
#[inline(always)]
pub(super) fn log2<S: Simd>(x: f32x8<S>) -> f32x8<S> {
    let root_half = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    let shifted: u32x8<S> = x.to_bits() + (1f32.to_bits() - root_half);
    let exponent = f32x8::from_bits((shifted >> 23) | ROUNDER.to_bits()) - (ROUNDER + 127.0);
    let m = f32x8::from_bits((shifted & 0x007f_ffff) + root_half) - 1.0;
    let series =
        (m * 0.250_287_85 - 0.389_675_22).mul_add(m, 0.485_737_83).mul_add(m, -0.720_629_2);
    series.mul_add(m, 1.442_640_4).mul_add(m, exponent)
}
