//! Between planes and *keys*, which hold the bits of one lane's states side by side.

use gm_core::Var;
use gm_core::simd::vectorized;

use super::interner::{Interner, Lists};
use super::lanes::{Column, Lanes, WORD};

/// Numbers the joint states of some variables, lane by lane.
pub(super) struct Keys<'a> {
    planes: Vec<&'a [u64]>,
    /// The word in hand, transposed: for every 64 planes, one word for each lane.
    pub squares: Vec<[u64; WORD]>,
    /// The last key and its number, which the next lane often shares.
    key: Vec<u64>,
    last: Option<u32>,
    pub interner: Interner<u64>,
}

impl<'a> Keys<'a> {
    pub fn new(lanes: &'a Lanes, vars: &[Var]) -> Self {
        let planes: Vec<&[u64]> =
            vars.iter().flat_map(|&var| lanes.planes(var)).map(Vec::as_slice).collect();
        let words = planes.len().div_ceil(WORD);
        let (squares, key) = (vec![[0; WORD]; words], vec![0; words]);
        Self { planes, squares, key, last: None, interner: Interner::new() }
    }

    pub fn load(&mut self, word: usize) {
        for (square, planes) in self.squares.iter_mut().zip(self.planes.chunks(WORD)) {
            square.iter_mut().zip(planes).for_each(|(row, plane)| *row = plane[word]);
            square[planes.len()..].fill(0);
            transpose(square);
        }
    }

    #[inline]
    pub fn number(&mut self, lane: usize) -> u32 {
        for (word, square) in self.key.iter_mut().zip(&self.squares) {
            if std::mem::replace(word, square[lane]) != square[lane] {
                self.last = None;
            }
        }
        *self.last.get_or_insert_with(|| self.interner.number(&self.key))
    }
}

/// Starts a stage with each key of `vars` in a lane of its own.
pub(super) fn spread_out(lanes: &mut Lanes, vars: &[Var], keys: &Lists<u64>) {
    lanes.restart(keys.len());
    let mut planes = vec![Vec::new(); vars.iter().map(|&var| lanes.planes(var).len()).sum()];
    for (part, planes) in planes.chunks_mut(WORD).enumerate() {
        for first in (0..keys.len()).step_by(WORD) {
            let mut square = [0; WORD];
            for (word, key) in square.iter_mut().zip(first..keys.len()) {
                *word = keys.get(key as u32)[part];
            }
            transpose(&mut square);
            planes.iter_mut().zip(square).for_each(|(plane, word)| plane.push(word));
        }
    }
    let mut planes = planes.into_iter();
    for &var in vars {
        if let Column::Planes(own) = &mut lanes.columns[var] {
            for (own, new) in own.iter_mut().zip(&mut planes) {
                own.clear();
                own.extend(new);
            }
        }
    }
}

/// Mirrors a square of bits in its diagonal, by swapping ever smaller blocks.
fn transpose(square: &mut [u64; WORD]) {
    #[inline(always)]
    fn swap_blocks<const SIZE: usize>(square: &mut [u64; WORD]) {
        let mask = u64::MAX / ((1 << SIZE) + 1);
        for pair in square.chunks_exact_mut(2 * SIZE) {
            let (upper, lower) = pair.split_at_mut(SIZE);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let change = (*upper >> SIZE ^ *lower) & mask;
                (*upper, *lower) = (*upper ^ change << SIZE, *lower ^ change);
            }
        }
    }
    vectorized(
        #[inline(always)]
        || {
            swap_blocks::<32>(square);
            swap_blocks::<16>(square);
            swap_blocks::<8>(square);
            swap_blocks::<4>(square);
            swap_blocks::<2>(square);
            swap_blocks::<1>(square);
        },
    );
}
