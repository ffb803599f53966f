//! The kinds of move, when each is worth a turn, and the shapes of their windows.

use gm_core::Rng;
use rand::RngExt;

use super::anneal::Target;
use super::propagate::sweep_work;
use super::terrain::Terrain;
use super::window::Shape;

/// One short step of search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    /// One sweep of an annealing run.
    Anneal(Target),
    /// A whole run of message passing.
    Propagate,
    /// One MPE window on a configuration from those two.
    Polish,
    /// Another state for one variable.
    Flip,
    /// The scores of all single changes in a large window.
    Scan,
    /// A configuration from constraint solving.
    Harden,
    /// A window whose tables have at most this many entries.
    Window(f64),
    /// The same with only a few states for each variable, and so with many more variables.
    Expansion(f64),
}

impl Move {
    /// Every move with its share of the work, other things being equal.
    pub const ALL: [(Self, f64); 13] = [
        (Self::Propagate, 2.5),
        (Self::Anneal(Target::Weight), 1.5),
        (Self::Anneal(Target::Value), 1.5),
        (Self::Anneal(Target::Reheated), 1.5),
        (Self::Polish, 4.0),
        (Self::Flip, 0.4),
        (Self::Scan, 0.6),
        (Self::Harden, 1.0),
        (Self::Window(1024.0), 1.0),
        (Self::Window(16384.0), 1.0),
        (Self::Window(131072.0), 0.7),
        (Self::Expansion(256.0), 0.7),
        (Self::Expansion(8192.0), 0.7),
    ];

    /// Whether the move applies to the problem, and is small beside the work `spent` so far.
    pub fn suits(self, terrain: &Terrain, spent: f64) -> bool {
        match self {
            Self::Anneal(Target::Weight | Target::Reheated) | Self::Flip => true,
            Self::Anneal(Target::Value) => terrain.landscape.message_entries > 0,

            Self::Propagate => terrain.factor_graph.is_some() && spent > sweep_work(terrain),
            Self::Scan => spent > 2e6,
            Self::Polish | Self::Harden => spent > 1e7,
            Self::Window(cap) => spent > 500.0 * (cap - 1024.0),
            Self::Expansion(cap) => terrain.has_large_domains() && spent > 2000.0 * cap,
        }
    }
}

/// A random shape for a [`Move::Window`].
pub fn window_shape(cap: f64, rng: &mut Rng) -> Shape {
    let summed = (cap.sqrt() * rng.random_range(0.5..1.5)).min(200.0) as usize;
    let fixed = rng.random_range(0.7..4.0f64).exp() as usize;
    Shape { fixed, summed, states: usize::MAX, cap, pull: rng.random_range(0.0..3.0) }
}

/// A random shape for a [`Move::Expansion`].
pub fn expansion_shape(cap: f64, rng: &mut Rng) -> Shape {
    let size = rng.random_range(2.5..6.0f64).exp() as usize;
    let states = [2, 2, 3, 5][rng.random_range(0..4)];
    Shape { fixed: size, summed: size, states, cap, pull: rng.random_range(0.0..2.0) }
}

/// A random shape for a [`Move::Scan`].
pub fn scan_shape(rng: &mut Rng) -> Shape {
    let size = rng.random_range(4.0..6.5f64).exp() as usize;
    Shape { fixed: size / 3, summed: size, states: usize::MAX, cap: 4096.0, pull: 1.0 }
}
