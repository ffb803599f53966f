//! When one candidate makes another of the same context needless.
//!
//! Let `f` and `g` be their functions, `h` the outside bound and `T` the threshold. Any completion
//! `y <= h` has, for every `c` in `[0, 1]`,
//!
//! ```text
//! Σ f·y  <=  c · Σ g·y  +  Σ max(f - c·g, 0)·h
//! ```
//!
//! So if the last sum is at most `(1 - c)·T`, a completion of `f` that reaches `T` does at least as
//! well with `g`. At `c = 1` this is Pareto dominance, and at `c = 0` it is pruning by the bound; in
//! between, entries with little weight no longer keep a poor candidate alive.

use super::constants::DOMINANCE_TRIES;

/// Whether no entry of `f` exceeds that of `g` by more than `slack`. All are logarithms.
#[inline]
pub(super) fn is_below(f: &[f64], g: &[f64], slack: f64) -> bool {
    f.iter().zip(g).all(|(&f, &g)| f <= g + slack)
}

/// Plain weights `f·h` with their sum, in the same unit as the threshold.
#[derive(Clone, Copy)]
pub(super) struct Weighted<'a> {
    pub entries: &'a [f64],
    pub total: f64,
}

/// A line below the convex function `c -> Σ max(f - c·g, 0) - (1 - c)·T`.
#[derive(Clone, Copy)]
struct Tangent {
    at_zero: f64,
    slope: f64,
}

/// Whether some `c` is found that makes `f` needless beside `g`, by cutting planes.
#[inline]
pub(super) fn is_outweighed(f: Weighted, g: Weighted, threshold: f64) -> bool {
    let mut falling = Tangent { at_zero: f.total - threshold, slope: threshold - g.total };
    let mut rising = Tangent { at_zero: -threshold, slope: threshold };
    for _ in 0..DOMINANCE_TRIES {
        let c = (falling.at_zero - rising.at_zero) / (rising.slope - falling.slope);
        if !(0.0..1.0).contains(&c) || rising.at_zero + rising.slope * c > 0.0 {
            return false;
        }
        let (mut f_sum, mut g_sum) = (0.0, 0.0);
        for (&f, &g) in f.entries.iter().zip(g.entries) {
            let exceeds = f64::from(f > c * g);
            f_sum += exceeds * f;
            g_sum += exceeds * g;
        }
        let tangent = Tangent { at_zero: f_sum - threshold, slope: threshold - g_sum };
        if tangent.at_zero + tangent.slope * c <= 0.0 {
            return true;
        }
        *(if tangent.slope < 0.0 { &mut falling } else { &mut rising }) = tangent;
    }
    false
}
