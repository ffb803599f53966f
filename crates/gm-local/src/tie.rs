//! Pairs that single changes cannot move, because one's state all but determines the other's.

use gm_core::State;
use gm_core::math::{argmax, largest};

use crate::edge::Edge;

/// A neighbour that has to follow when a variable changes.
pub struct Tie {
    pub edge: Edge,
    /// The neighbour's best state for each of the variable's own.
    pub follow: Vec<State>,
    /// The mean lead of that state over the second best.
    strength: f64,
}

impl Tie {
    /// The tie in a table whose rows each have one entry that leads by half the row's range or
    /// more, if it is stronger than `rival`. Binary neighbours have none: every pair would qualify.
    pub fn find(edge: Edge, table: &[f64], row_len: usize, rival: Option<&Self>) -> Option<Self> {
        if row_len < 3 {
            return None;
        }
        let (mut follow, mut strength) = (Vec::new(), 0.0);
        for row in table.chunks_exact(row_len) {
            let best = argmax(row);
            let lead = row[best] - largest(&row[..best]).max(largest(&row[best + 1..]));
            if row.iter().any(|entry| row[best] - entry > 2.0 * lead) {
                return None;
            }
            follow.push(best);
            strength += lead * row_len as f64 / table.len() as f64;
        }
        let is_stronger = strength > rival.map_or(0.0, |rival| rival.strength);
        is_stronger.then_some(Self { edge, follow, strength })
    }
}
