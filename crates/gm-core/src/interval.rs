//! Proven bounds on a logarithm, and what it means if they cross.

use crate::LN_ZERO;

/// Proven bounds on a logarithm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The value is at least this.
    pub lower: f64,
    /// The value is at most this.
    pub upper: f64,
}

impl Interval {
    /// The relative difference between two computations of one logarithm that is put down to
    /// rounding: that of ten million additions at their worst.
    pub const ROUNDING: f64 = 1e-9;

    /// Nothing is known.
    pub const UNKNOWN: Self = Self { lower: LN_ZERO, upper: f64::INFINITY };

    /// The value is known exactly.
    pub const fn exact(value: f64) -> Self {
        Self { lower: value, upper: value }
    }

    /// The distance between the bounds, which is 0 for a proven zero weight and if they cross.
    #[inline]
    pub fn gap(self) -> f64 {
        if self.upper <= self.lower { 0.0 } else { self.upper - self.lower }
    }

    /// What both intervals prove together. If they contradict each other, its bounds cross.
    #[must_use]
    pub fn intersect(self, other: Self) -> Self {
        Self { lower: self.lower.max(other.lower), upper: self.upper.min(other.upper) }
    }

    /// Whether the lower bound is above the upper by more than their own rounding, or one is NaN.
    #[inline]
    pub fn is_crossed(self) -> bool {
        let is_rounded = || {
            self.lower.is_finite()
                && self.lower - self.upper <= Self::ROUNDING * (1.0 + self.lower.abs())
        };
        !(self.lower <= self.upper || is_rounded())
    }
}

/// Bounds on the logarithm of a product.
impl std::ops::Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { lower: self.lower + other.lower, upper: self.upper + other.upper }
    }
}

/// Two results that were reported as proofs cannot both be true.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("the lower bound {} is above the upper bound {}", .0.lower, .0.upper)]
pub struct Contradiction(pub Interval);
