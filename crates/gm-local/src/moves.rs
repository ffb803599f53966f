//! The kinds of move, and when each is worth a turn.

use crate::anneal::Target;
use crate::constants::{
    EXPANSION_DELAY, POLISH_AND_REPAIR_DELAY, SCAN_DELAY, SMALL_WINDOW_ENTRIES, WINDOW_DELAY,
};
use crate::indexed::IndexedProblem;
use crate::propagate::sweep_work;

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
    Repair,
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
        (Self::Repair, 1.0),
        (Self::Window(SMALL_WINDOW_ENTRIES), 1.0),
        (Self::Window(16384.0), 1.0),
        (Self::Window(131072.0), 0.7),
        (Self::Expansion(256.0), 0.7),
        (Self::Expansion(8192.0), 0.7),
    ];

    /// Whether the move applies to the problem, and is small beside the work `spent` so far.
    pub fn suits(self, indexed: &IndexedProblem, spent: f64) -> bool {
        match self {
            Self::Anneal(Target::Weight | Target::Reheated) | Self::Flip => true,
            Self::Anneal(Target::Value) => indexed.potentials.message_entries > 0,
            Self::Propagate => indexed.factor_graph.is_some() && spent > sweep_work(indexed),
            Self::Scan => spent > SCAN_DELAY,
            Self::Polish | Self::Repair => spent > POLISH_AND_REPAIR_DELAY,
            Self::Window(cap) => spent > WINDOW_DELAY * (cap - SMALL_WINDOW_ENTRIES),
            Self::Expansion(cap) => indexed.has_large_domains() && spent > EXPANSION_DELAY * cap,
        }
    }
}
