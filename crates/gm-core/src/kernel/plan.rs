//! The loop structure of an elimination, worked out from scopes alone.

use super::gather::Pattern;
use crate::{Factor, Var};

/// A block of this many entries, with a few partial sums of it, stays in the first-level cache.
const BLOCK_ENTRIES: usize = 512;
/// A block that is smaller than this is worth growing past `BLOCK_ENTRIES`, up to four times it.
const SMALL_BLOCK: usize = 100;

/// How the eliminated entries lie in a block.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Layout {
    /// The entries that reduce to one output are adjacent.
    #[default]
    Rows,
    /// The entries of different outputs are adjacent.
    Columns,
}

/// How one input is read.
#[derive(Clone, Debug)]
pub(super) struct Input {
    /// Its position among the caller's inputs.
    pub index: usize,
    /// One more than the fastest outer axis that it depends on; 0 if it depends on none.
    pub level: usize,
    /// Where its strides along the outer axes start in `Plan::strides`.
    pub strides: usize,
    pub pattern: Pattern,
}

/// An elimination that is compiled once and run on many tables of the same shapes.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub(super) layout: Layout,
    /// The outputs that one block contributes to, and the entries that it has for each.
    pub(super) block_kept: usize,
    pub(super) block_dropped: usize,
    /// The runs of outputs, and the blocks that each one needs.
    pub(super) tiles: usize,
    pub(super) blocks_per_tile: usize,
    /// The sizes of the axes outside the block: the kept ones, then the eliminated ones.
    pub(super) outer_sizes: Vec<usize>,
    /// Sorted by level, so that the sum of the slowly changing ones can be reused.
    pub(super) inputs: Vec<Input>,
    /// For each input, its stride along each axis of `loop_axes`.
    pub(super) strides: Vec<usize>,
    pub(super) offsets: Vec<usize>,
    /// The outer axes, then the block's.
    loop_axes: Vec<Var>,
    is_kept: Vec<bool>,
}

impl Plan {
    /// Plans the [`Elimination`](super::Elimination) with these `axes` and `keep` of inputs with
    /// these `scopes`, and reuses this plan's memory.
    ///
    /// A variable of a scope that is not among `axes` is held fixed: it stays at state 0 of
    /// whatever slice [`run`](Self::run) gets, so slicing the table selects its state.
    pub fn compile<'a>(
        &mut self,
        domains: &[usize],
        axes: &[Var],
        keep: &[Var],
        scopes: impl Iterator<Item = &'a [Var]>,
    ) {
        let outer = self.arrange_axes(domains, axes, keep);
        self.inputs.clear();
        self.strides.clear();
        self.offsets.clear();
        for (index, scope) in scopes.enumerate() {
            let start = self.strides.len();
            self.strides.resize(start + axes.len(), 0);
            let strides = &mut self.strides[start..];
            for (var, stride) in (Factor { scope, table: &[] }).strides(domains) {
                if let Some(axis) = self.loop_axes.iter().rposition(|&axis| axis == var) {
                    strides[axis] = stride;
                }
            }
            let level = strides[..outer].iter().rposition(|&s| s != 0).map_or(0, |axis| axis + 1);
            let sizes = self.loop_axes[outer..].iter().map(|&var| domains[var]);
            let block_axes = sizes.zip(strides[outer..].iter().copied()).rev();
            let pattern = Pattern::new(block_axes, &mut self.offsets);
            self.inputs.push(Input { index, level, strides: start, pattern });
        }
        if outer > 0 {
            self.inputs.sort_unstable_by_key(|input| (input.level, input.index));
        }
    }

    /// Splits the axes into outer ones and a block, and returns the number of outer ones.
    fn arrange_axes(&mut self, domains: &[usize], axes: &[Var], keep: &[Var]) -> usize {
        let mut rest = keep.iter().peekable();
        self.is_kept.clear();
        self.is_kept.extend(axes.iter().map(|axis| rest.next_if_eq(&axis).is_some()));
        assert!(rest.next().is_none(), "the kept variables must be a subsequence of the axes");

        let (mut outer, mut block) = (axes.len(), 1);
        while outer > 0 {
            let grown = block * domains[axes[outer - 1]];
            let limit = if block < SMALL_BLOCK { 4 * BLOCK_ENTRIES } else { BLOCK_ENTRIES };
            if grown > limit && block > 1 {
                break;
            }
            (outer, block) = (outer - 1, grown);
        }
        let columns = self.is_kept.last() == Some(&true);
        self.layout = if columns { Layout::Columns } else { Layout::Rows };

        self.loop_axes.clear();
        let mut append = |range: std::ops::Range<usize>, kept: bool| {
            let start = self.loop_axes.len();
            self.loop_axes.extend(range.filter(|&i| self.is_kept[i] == kept).map(|i| axes[i]));
            self.loop_axes[start..].iter().map(|&var| domains[var]).product::<usize>()
        };
        self.tiles = append(0..outer, true);
        self.blocks_per_tile = append(0..outer, false);
        let slow = append(outer..axes.len(), !columns);
        let fast = append(outer..axes.len(), columns);
        (self.block_kept, self.block_dropped) = if columns { (fast, slow) } else { (slow, fast) };
        self.outer_sizes.clear();
        self.outer_sizes.extend(self.loop_axes[..outer].iter().map(|&var| domains[var]));
        outer
    }

    /// The number of entries in the result.
    pub fn output_len(&self) -> usize {
        self.tiles * self.block_kept
    }

    /// The memory that the plan holds.
    pub fn bytes(&self) -> usize {
        let lists = [&self.outer_sizes, &self.strides, &self.offsets, &self.loop_axes];
        size_of::<Self>()
            + size_of::<usize>() * lists.iter().map(|list| list.capacity()).sum::<usize>()
            + size_of::<Input>() * self.inputs.capacity()
            + self.is_kept.capacity()
    }

    pub(super) fn block_len(&self) -> usize {
        self.block_kept * self.block_dropped
    }
}
