//! How the rows of a cell line up with the entries of a smaller table.

use std::array::from_fn;

use gm_core::Var;

use super::lanes::{Chunk, LANES};

/// For each row of a cell, its entry in the part of a table that belongs to one state.
///
/// Scopes list their fastest axis first here.
pub(super) struct Projection {
    /// The entries of the table for each state of the cell's variable.
    pub stride: usize,
    pattern: Pattern,
    offsets: Vec<u32>,
}

enum Pattern {
    /// The table has an entry for each row, so there are no offsets.
    Same,
    /// The table has one entry for all rows.
    Constant,
    /// A chunk of rows spans whole axes. The table depends on these bits of a lane's number, and
    /// there is an offset for each chunk.
    Lanes(usize),
    /// There is an offset for each row.
    Rows,
}

/// Calls `$body::<BITS>`, so that the compiler turns each lane pattern into a shuffle.
macro_rules! for_lane_bits {
    ($bits:expr, $body:ident($($argument:expr),*)) => {
        match $bits {
            0 => $body::<0>($($argument),*),
            1 => $body::<1>($($argument),*),
            2 => $body::<2>($($argument),*),
            3 => $body::<3>($($argument),*),
            4 => $body::<4>($($argument),*),
            5 => $body::<5>($($argument),*),
            6 => $body::<6>($($argument),*),
            _ => $body::<7>($($argument),*),
        }
    };
}

impl Projection {
    /// Links the rows over `separator` to a table over those of its variables that are in `scope`.
    pub fn new(domains: &[usize], separator: &[Var], scope: &[Var]) -> Self {
        if separator.iter().all(|var| scope.contains(var)) {
            let stride = separator.iter().map(|&var| domains[var]).product();
            return Self { stride, pattern: Pattern::Same, offsets: Vec::new() };
        }
        if !separator.iter().any(|var| scope.contains(var)) {
            return Self { stride: 1, pattern: Pattern::Constant, offsets: Vec::new() };
        }
        let (mut lanes, mut bits, mut stride, mut lane_axes) = (1, 0, 1, 0);
        for var in separator {
            if !LANES.is_multiple_of(lanes * domains[*var]) {
                break;
            }
            if scope.contains(var) {
                bits |= (domains[*var] - 1) * lanes;
                stride *= domains[*var];
            }
            (lanes, lane_axes) = (lanes * domains[*var], lane_axes + 1);
        }
        let pattern = if lanes == LANES { Pattern::Lanes(bits) } else { Pattern::Rows };
        if lanes != LANES {
            (stride, lane_axes) = (1, 0);
        }
        let axes = &separator[lane_axes..];
        let mut offsets = Vec::with_capacity(axes.iter().map(|&var| domains[var]).product());
        offsets.push(0);
        for var in axes {
            let (count, step) = (offsets.len(), if scope.contains(var) { stride } else { 0 });
            for state in 1..domains[*var] {
                offsets.extend_from_within(..count);
                offsets[state * count..]
                    .iter_mut()
                    .for_each(|offset| *offset += (state * step) as u32);
            }
            stride = stride.max(step * domains[*var]);
        }
        Self { stride, pattern, offsets }
    }

    /// Whether it reads whole vectors at a time.
    pub fn is_vectorised(&self) -> bool {
        !matches!(self.pattern, Pattern::Rows)
    }

    /// Replaces each row by `join` of it and its entry of `table`.
    #[inline(always)]
    pub fn gather(&self, table: &[f32], rows: &mut [Chunk], join: impl Fn(f32, f32) -> f32) {
        match self.pattern {
            Pattern::Same => {
                let (chunks, tail) = table[..self.stride].as_chunks::<LANES>();
                for (chunk, entries) in rows.iter_mut().zip(chunks) {
                    *chunk = from_fn(|lane| join(chunk[lane], entries[lane]));
                }
                let rest = rows[chunks.len()..].as_flattened_mut().iter_mut().zip(tail);
                rest.for_each(|(row, &entry)| *row = join(*row, entry));
            }
            Pattern::Constant => {
                let entry = table[0];
                rows.iter_mut().for_each(|chunk| *chunk = from_fn(|lane| join(chunk[lane], entry)));
            }
            Pattern::Lanes(bits) => {
                for_lane_bits!(bits, gather_chunks(&self.offsets, table, rows, join))
            }
            Pattern::Rows => {
                for (row, &offset) in rows.as_flattened_mut().iter_mut().zip(&self.offsets) {
                    *row = join(*row, table[offset as usize]);
                }
            }
        }
    }

    /// Adds each row to its entry of `table`.
    #[inline(always)]
    pub fn scatter(&self, mut rows: impl Iterator<Item = Chunk>, table: &mut [f32]) {
        match self.pattern {
            Pattern::Same => {
                let (chunks, tail) = table[..self.stride].as_chunks_mut::<LANES>();
                for (entries, chunk) in chunks.iter_mut().zip(&mut rows) {
                    *entries = from_fn(|lane| entries[lane] + chunk[lane]);
                }
                let last = rows.next().unwrap_or_default();
                tail.iter_mut().zip(last).for_each(|(entry, row)| *entry += row);
            }
            Pattern::Constant => {
                let mut sums = [0.0; LANES];
                for chunk in rows {
                    sums = from_fn(|lane| sums[lane] + chunk[lane]);
                }
                table[0] += fold_lanes::<0>(sums)[0];
            }
            Pattern::Lanes(bits) => {
                for_lane_bits!(bits, scatter_chunks(&self.offsets, rows, table))
            }
            Pattern::Rows => {
                for (offsets, chunk) in self.offsets.chunks(LANES).zip(rows) {
                    for (&offset, row) in offsets.iter().zip(chunk) {
                        table[offset as usize] += row;
                    }
                }
            }
        }
    }
}

/// The bits of `lane` that `bits` selects, moved together.
#[inline(always)]
const fn select(lane: usize, bits: usize) -> usize {
    let (mut packed, mut bit) = (0, 3);
    while bit > 0 {
        bit -= 1;
        if bits >> bit & 1 == 1 {
            packed = packed << 1 | lane >> bit & 1;
        }
    }
    packed
}

#[inline(always)]
fn gather_chunks<const BITS: usize>(
    offsets: &[u32],
    table: &[f32],
    rows: &mut [Chunk],
    join: impl Fn(f32, f32) -> f32,
) {
    for (chunk, &offset) in rows.iter_mut().zip(offsets) {
        let entries = &table[offset as usize..][..1 << BITS.count_ones()];
        *chunk = from_fn(|lane| join(chunk[lane], entries[select(lane, BITS)]));
    }
}

/// Sums the lanes that agree on `BITS`. Folding pairwise keeps every step a vector operation.
#[inline(always)]
fn fold_lanes<const BITS: usize>(mut sums: Chunk) -> Chunk {
    for bit in [4, 2, 1] {
        if BITS & bit == 0 {
            sums = from_fn(|lane| sums[lane] + sums[lane ^ bit]);
        }
    }
    sums
}

#[inline(always)]
fn scatter_chunks<const BITS: usize>(
    offsets: &[u32],
    rows: impl Iterator<Item = Chunk>,
    table: &mut [f32],
) {
    for (chunk, &offset) in rows.zip(offsets) {
        let sums = fold_lanes::<BITS>(chunk);
        let mut packed = [0.0; LANES];
        for lane in 0..LANES {
            if lane & !BITS == 0 {
                packed[select(lane, BITS)] = sums[lane];
            }
        }
        let entries = &mut table[offset as usize..][..1 << BITS.count_ones()];
        entries.iter_mut().zip(packed).for_each(|(entry, sum)| *entry += sum);
    }
}
