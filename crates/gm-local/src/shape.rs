//! The sizes of windows. They are drawn at random, since no one size suits all models.

use gm_core::Rng;
use rand::RngExt;

/// How large a window is.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The most fixed and the most summed variables.
    pub fixed: usize,
    pub summed: usize,
    /// The most states that a variable keeps.
    pub states: usize,
    /// The most entries of a joint table.
    pub cap: f64,
    /// How much the window follows tight couplings. At 0 it is a ball.
    pub pull: f32,
}

/// A random shape for a window.
pub fn window_shape(cap: f64, rng: &mut Rng) -> Shape {
    let summed = (cap.sqrt() * rng.random_range(0.5..1.5)).min(200.0) as usize;
    let fixed = rng.random_range(0.7..4.0f64).exp() as usize;
    Shape { fixed, summed, states: usize::MAX, cap, pull: rng.random_range(0.0..3.0) }
}

/// A random shape for an expansion.
pub fn expansion_shape(cap: f64, rng: &mut Rng) -> Shape {
    let size = rng.random_range(2.5..6.0f64).exp() as usize;
    let states = [2, 2, 3, 5][rng.random_range(0..4)];
    Shape { fixed: size, summed: size, states, cap, pull: rng.random_range(0.0..2.0) }
}

/// A random shape for a scan.
pub fn scan_shape(rng: &mut Rng) -> Shape {
    let size = rng.random_range(4.0..6.5f64).exp() as usize;
    Shape { fixed: size / 3, summed: size, states: usize::MAX, cap: 4096.0, pull: 1.0 }
}
