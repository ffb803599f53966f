//! The nodes of a compiled search space, and the tables that they read.

use std::ops::Range;

use gm_core::Var;

/// An artificial node with one state above all others, where constants land.
pub(crate) const ROOT: usize = 0;

/// A term of an offset or a key: a node's state times a stride.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub node: u32,
    pub stride: u64,
}

/// A table whose fastest axis is the variable of `node`.
#[derive(Clone, Debug)]
pub(crate) struct Lookup<'a> {
    pub table: &'a [f64],
    pub node: u32,
    /// The other axes, in `Space::terms`.
    pub terms: Range<u32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub var: Var,
    pub states: usize,
    pub is_map: bool,
    pub parent: usize,
    /// The nodes in its subtree.
    pub size: usize,
    /// The cost of expanding it, in about nanoseconds.
    pub work: u64,
    /// Children are numbered consecutively, the largest subtree last.
    pub children: Range<usize>,
    /// The lookups of its edge weights.
    pub weights: Range<usize>,
    /// The lookups, in its parent, of the messages from its subtree.
    pub landing: Range<usize>,
    /// Its own messages, in `Space::lists`.
    pub sent: Range<usize>,
    /// The messages from its subtree that pass its parent, in `Space::lists`. A last child has no
    /// list: its share is what remains of the parent's heuristic.
    pub passing: Range<usize>,
    /// Where its rows start in a list with one entry for each node and state.
    pub row: usize,
    /// The same, in a list with one entry for each node and state of its parent.
    pub parent_row: usize,
}
