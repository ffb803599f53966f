//! Turns stretches of text into logarithms in bulk, on several threads when there is much of it.
//!
//! A block knows nothing of tables: sizes and entries are all just numbers to it. It stops before
//! the first word that is not one, which is a comment or a mistake.

use rayon::prelude::*;

use super::tokens::is_space;
use crate::number::{Weights, ln_entry, scan};

/// A block's numbers stay in the second-level cache until they are copied into the model.
const BLOCK_BYTES: usize = 64 << 10;

/// With less text than this left, waking threads costs more than it saves.
const PARALLEL_BYTES: usize = 512 << 10;

/// How entries are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    Linear,
    Log,
}

/// The numbers of `text[start..end]`.
#[derive(Debug, Default)]
pub(super) struct Block {
    pub start: usize,
    pub end: usize,
    pub values: Vec<f64>,
    /// Whether a word that is not a number lies at `end`.
    pub is_stopped: bool,
}

/// Up to `count` consecutive blocks from `start`. Only the last one can be stopped.
pub(super) fn read_blocks(text: &str, start: usize, count: usize, scale: Scale) -> Vec<Block> {
    let bytes = text.as_bytes();
    let read = |index: usize| {
        let limit = bytes.len().min(start + (index + 1) * BLOCK_BYTES);
        // A word belongs to the block in which it starts.
        let from =
            if index == 0 { start } else { word_end(bytes, start + index * BLOCK_BYTES - 1) };
        read_block(text, from, limit, scale)
    };
    let left = bytes.len() - start;
    if count == 1 || left < PARALLEL_BYTES || rayon::current_num_threads() == 1 {
        return vec![read(0)];
    }
    let count = count.min(left.div_ceil(BLOCK_BYTES));
    let mut blocks: Vec<Block> = (0..count).into_par_iter().map(read).collect();
    blocks.truncate(blocks.iter().position(|block| block.is_stopped).map_or(count, |at| at + 1));
    blocks
}

fn word_end(bytes: &[u8], from: usize) -> usize {
    from + bytes[from..].iter().take_while(|&&byte| !is_space(byte)).count()
}

/// Whether the `length` bytes before `at` follow again. In large real models, nine entries in ten
/// repeat the one before.
#[inline(always)]
fn repeats(bytes: &[u8], at: usize, length: usize) -> bool {
    let Some(ahead) = bytes.get(at..at + 16).filter(|_| length <= 16) else { return false };
    let word = |sixteen: &[u8]| u128::from_le_bytes(sixteen.try_into().expect("sixteen bytes"));
    (word(ahead) ^ word(&bytes[at - length..][..16])).trailing_zeros() as usize >= 8 * length
}

fn read_block(text: &str, start: usize, limit: usize, scale: Scale) -> Block {
    let bytes = text.as_bytes();
    let ends_word = |&(_, end): &(f64, usize)| bytes.get(end).is_none_or(|&byte| is_space(byte));
    let mut weights = Weights::default();
    weights.plain.reserve(limit.saturating_sub(start) / 2 + 1);
    let mut at = start;
    while at < limit {
        if is_space(bytes[at]) {
            at += 1;
            continue;
        }
        let is_negative = scale == Scale::Log && bytes[at] == b'-';
        if let Some((value, end)) = scan(bytes, at + usize::from(is_negative)).filter(ends_word)
            && (scale == Scale::Linear || value <= gm_core::MAX_LN_MAGNITUDE)
        {
            let (value, length) = (if is_negative { -value } else { value }, end + 1 - at);
            loop {
                weights.plain.push(value);
                at += length;
                if at >= limit || !repeats(bytes, at, length) {
                    break;
                }
            }
            continue;
        }
        let end = word_end(bytes, at);
        let read = match scale {
            Scale::Linear => weights.read(text, at, end),
            Scale::Log => ln_entry(&text[at..end]).map(|ln| weights.plain.push(ln)),
        };
        if read.is_err() {
            break;
        }
        at = end;
    }
    let values = if scale == Scale::Log { weights.plain } else { weights.into_ln() };
    Block { start, end: at.min(bytes.len()), values, is_stopped: at < limit }
}
