//! One number for each scenario. All scenarios read the same tables, so they share a vector.

use std::array::from_fn;
use std::ops::{Add, Div, Mul};

use gm_core::math::larger;

use crate::constants::SCENARIOS;

#[derive(Clone, Copy)]
pub(super) struct Lanes(pub [f64; SCENARIOS]);

impl Lanes {
    pub const ZERO: Self = Self::splat(0.0);
    pub const ONE: Self = Self::splat(1.0);

    #[inline(always)]
    pub const fn splat(value: f64) -> Self {
        Self([value; SCENARIOS])
    }

    #[inline(always)]
    pub fn zip(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self(from_fn(|lane| combine(self.0[lane], other.0[lane])))
    }

    #[inline(always)]
    pub fn total(all: &[Self]) -> Self {
        all.iter().fold(Self::ZERO, |total, &lanes| total + lanes)
    }

    /// Scales each lane to add up to 1, and raises what is then below `floor`, or NaN.
    #[inline(always)]
    pub fn normalise(all: &mut [Self], floor: f64) {
        let scale = Self::ONE / Self::total(all);
        all.iter_mut().for_each(|it| *it = (*it * scale).zip(Self::splat(floor), larger));
    }

    /// Whether every lane is within `distance` of `other`'s. NaN never is.
    #[inline(always)]
    pub fn is_near(self, other: Self, distance: f64) -> bool {
        self.zip(other, |a, b| (a - b).abs()).0.iter().all(|&apart| apart <= distance)
    }
}

macro_rules! lane_by_lane {
    ($($Trait:ident $method:ident),*) => {$(
        impl $Trait for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }
    )*};
}
lane_by_lane!(Add add, Mul mul, Div div);
