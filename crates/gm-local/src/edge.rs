//! A pair of variables, as one of the two sees it.

use gm_core::Var;

/// A pair's table as one of its variables sees it: a row for each of its own states.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    other: u32,
    back: u32,
    table: usize,
    message: usize,
}

impl Edge {
    pub fn new(other: Var, back: usize, table: usize, message: usize) -> Self {
        Self { other: other as u32, back: back as u32, table, message }
    }

    /// Where its rows start among all tables.
    #[inline]
    pub fn table(self) -> usize {
        self.table
    }

    #[inline]
    pub fn other(self) -> Var {
        self.other as Var
    }

    /// The index of the same pair's edge at the other variable.
    #[inline]
    pub fn back(self) -> usize {
        self.back as usize
    }

    /// Where the message along this edge starts, if its own variable is soft.
    #[inline]
    pub fn message(self) -> usize {
        self.message
    }
}
