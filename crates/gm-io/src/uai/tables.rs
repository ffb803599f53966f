//! The tables of a model: for each scope, the number of entries and then the entries.

use gm_core::{Model, ModelError, Var, table_entries};

use super::blocks::{Block, Scale, read_blocks};
use super::tokens::Cursor;
use super::words::Words;
use crate::error::Error;
use crate::number::{ln_entry, ln_weight};
use crate::source::MAX_FILE_BYTES;

/// The most blocks that are read ahead.
const MOST_BLOCKS: usize = 20;

/// The room that tables start with where the length of the file is not known.
const FIRST_ENTRIES: usize = 1 << 16;

/// The scopes of all factors, end to end.
#[derive(Debug, Default)]
pub(super) struct Scopes {
    pub vars: Vec<Var>,
    pub ends: Vec<usize>,
}

impl Scopes {
    fn iter(&self) -> impl Iterator<Item = &[Var]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.vars[std::mem::replace(start, end)..end]))
    }
}

/// Reads the tables into `model`. `after_size` sees each scope with the gap that follows its size,
/// for as long as it returns true.
pub(super) fn read_tables(
    words: &mut Words<'_>,
    scopes: &Scopes,
    scale: Scale,
    model: &mut Model,
    mut after_size: impl FnMut(&[Var], &str) -> bool,
) -> Result<(), Error> {
    let total: f64 = scopes.iter().map(|scope| table_entries(model.domains(), scope)).sum();
    let room = if words.is_measured() { words.most_words() } else { FIRST_ENTRIES };
    model.reserve_entries(room.min(total as usize));
    let mut numbers = Numbers::new(words, scale, total as usize);
    let mut is_watched = true;
    for (factor, scope) in scopes.iter().enumerate() {
        let size = table_entries(model.domains(), scope);
        if is_watched || !numbers.skip_size(size) {
            numbers.read_size(factor, size)?;
            is_watched = is_watched && after_size(scope, numbers.words.gap());
        }
        model.try_push_with(scope, |tables| numbers.append(factor, size as usize, tables))?;
    }
    numbers.rewind();
    Ok(())
}

/// The numbers ahead of `words`, read in blocks. Whatever stops a block is left to `words`, which
/// skips it if it is a comment and otherwise words the error.
struct Numbers<'w, 'a> {
    /// At the end of the last block that was read.
    words: &'w mut Words<'a>,
    scale: Scale,
    /// The entries that the scopes claim in all.
    total: usize,
    /// The size of the last table, and its value in a block. Most tables repeat it.
    last_size: (f64, f64),
    block: Block,
    /// How many of the block's values are used.
    used: usize,
    ahead: std::vec::IntoIter<Block>,
    /// How many blocks to read at once. Blocks behind a comment are wasted, so a stop resets it.
    batch: usize,
}

impl<'w, 'a> Numbers<'w, 'a> {
    fn new(words: &'w mut Words<'a>, scale: Scale, total: usize) -> Self {
        let block = Block::default();
        Self {
            words,
            scale,
            total,
            last_size: (0.0, 0.0),
            block,
            used: 0,
            ahead: Vec::new().into_iter(),
            batch: 1,
        }
    }

    /// The unused values of a block, which are none only where the next word needs `words`.
    #[inline]
    fn available(&mut self) -> &[f64] {
        if self.used == self.block.values.len() {
            self.refill();
        }
        &self.block.values[self.used..]
    }

    fn refill(&mut self) {
        if let Some(block) = self.ahead.find(|block| !block.values.is_empty()) {
            (self.block, self.used) = (block, 0);
            return;
        }
        // Frees the last values first, so that the next block reuses their memory.
        (self.block, self.used) = (Block::default(), 0);
        let (start, _) = self.words.peek();
        let blocks = read_blocks(self.words.window(), start, self.batch, self.scale);
        let last = blocks.last().expect("at least one block");
        self.words.end = last.end;
        self.batch = if last.is_stopped { 1 } else { MOST_BLOCKS.min(self.batch * 8) };
        self.ahead = blocks.into_iter();
        self.block = self.ahead.next().expect("at least one block");
    }

    /// Puts `words` back at the first unused number.
    fn rewind(&mut self) {
        let is_read_ahead = self.used < self.block.values.len() || self.ahead.len() > 0;
        if is_read_ahead {
            self.words.end = self.block.start;
            (0..self.used).for_each(|_| self.words.advance());
            self.ahead = Vec::new().into_iter();
        }
        (self.block, self.used) = (Block::default(), 0);
    }

    /// Passes the size of a table, if it is the next number of a block.
    fn skip_size(&mut self, expected: f64) -> bool {
        if self.last_size.0 != expected {
            let written = if self.scale == Scale::Log { expected } else { expected.ln() };
            self.last_size = (expected, written);
        }
        let written = self.last_size.1;
        // The logarithms of two sizes that a file can hold differ by far more than this.
        let is_near = |value: &f64| (value - written).abs() < 1e-13;
        let is_size =
            expected <= MAX_FILE_BYTES as f64 && self.available().first().is_some_and(is_near);
        self.used += usize::from(is_size);
        is_size
    }

    fn read_size(&mut self, factor: usize, expected: f64) -> Result<(), Error> {
        self.rewind();
        let found = self.words.integer(format_args!("the size of the table of factor {factor}"))?;
        let cause = if found as f64 != expected {
            ModelError::TableSize { found, expected }.to_string()
        } else if found > self.words.most_words() {
            format!("the file is too short for the {found} entries it claims")
        } else {
            return Ok(());
        };
        Err(self.words.error(format!("factor {factor}: {cause}")))
    }

    fn append(&mut self, factor: usize, size: usize, out: &mut Vec<f64>) -> Result<(), Error> {
        let mut done = 0;
        while done < size {
            let left = self.total - out.len();
            let available = self.available();
            let count = available.len().min(size - done);
            if out.len() + count.max(1) > out.capacity() {
                // Room follows what has arrived, and ends exactly at what the scopes claim.
                out.reserve_exact(left.min(out.len() + count + 1));
            }
            out.extend_from_slice(&available[..count]);
            self.used += count;
            done += count;
            if count == 0 {
                self.rewind();
                let read = if self.scale == Scale::Log { ln_entry } else { ln_weight };
                done += 1;
                self.words.advance();
                out.push(read(self.words.current()).map_err(|cause| {
                    self.words.error(format!("factor {factor}, entry {done} of {size}: {cause}"))
                })?);
            }
        }
        Ok(())
    }
}
