//! The words of a model, through a window that slides over its stream.
//!
//! The text of a large model is as big as its tables, so only the window is ever held.

use std::fmt::Display;

use super::tokens::{Cursor, Tokens, is_space};
use crate::error::Error;
use crate::number::integer;
use crate::source::MAX_FILE_BYTES;
use crate::text::{TextStream, line_ends};

/// How much text one slide brings. Little stays in the cache and touches few pages, but threads
/// need enough to share.
const WINDOW_BYTES: usize = 128 << 10;
const SHARED_WINDOW_BYTES: usize = 1 << 20;

pub(crate) struct Words<'a> {
    stream: TextStream<'a>,
    text: String,
    /// The window is `text[..whole]`, which cuts no word.
    whole: usize,
    /// Where in the window the last word began.
    start: usize,
    /// Where in the window reading goes on.
    pub end: usize,
    /// The line ends before the window.
    lines: usize,
    /// The bytes before the window.
    passed: usize,
    /// The length of the stream, if it is known.
    length: Option<u64>,
    /// A stream that breaks just ends, so that words need no `Result`. This is the true cause.
    failure: Option<Error>,
}

impl<'a> Words<'a> {
    pub fn new(stream: TextStream<'a>, length: Option<u64>) -> Self {
        let (text, failure) = (String::new(), None);
        Self { stream, text, whole: 0, start: 0, end: 0, lines: 0, passed: 0, length, failure }
    }

    /// What `parse` makes of the words, unless the stream broke.
    pub fn read<T>(
        mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let parsed = parse(&mut self);
        self.failure.map_or(parsed, Err)
    }

    pub fn window(&self) -> &str {
        &self.text[..self.whole]
    }

    fn is_ended(&self) -> bool {
        self.stream.is_ended() || self.failure.is_some()
    }

    /// Whether [`most_words`](Cursor::most_words) rests on the true length of the stream.
    pub fn is_measured(&self) -> bool {
        self.length.is_some() || self.is_ended()
    }

    /// Slides until the window holds the next word, and tells where that is.
    #[inline]
    pub fn peek(&mut self) -> (usize, usize) {
        loop {
            let mut tokens = Tokens { text: self.window(), start: self.end, end: self.end };
            if !tokens.word().is_empty() || self.is_ended() {
                return (tokens.start, tokens.end);
            }
            self.slide();
        }
    }

    /// The space and comments before the next word.
    pub fn gap(&mut self) -> &str {
        let (start, _) = self.peek();
        &self.text[self.end..start]
    }

    /// Whether a line feed directly follows the last word.
    #[inline]
    pub fn ends_line(&self) -> bool {
        self.text.as_bytes().get(self.end) == Some(&b'\n')
    }

    /// The line of the last thing that was read.
    pub fn line(&self) -> usize {
        1 + self.lines + line_ends(self.text[..self.end].trim_end().as_bytes())
    }

    fn window_bytes(&self) -> usize {
        let is_long = self.length.unwrap_or(self.passed as u64) > SHARED_WINDOW_BYTES as u64 / 2;
        if is_long && rayon::current_num_threads() > 1 { SHARED_WINDOW_BYTES } else { WINDOW_BYTES }
    }

    #[cold]
    fn slide(&mut self) {
        // The end of the last word stays, for an early end of the file to be reported on its line.
        let last = self.text[..self.end].trim_end().char_indices().next_back();
        let mut dropped = last.map_or(0, |(at, _)| at);
        let blank =
            self.window().as_bytes()[self.end..].iter().take_while(|&&b| is_space(b)).count();
        if blank > WINDOW_BYTES {
            self.end += blank - 1;
            dropped = self.end - usize::from(self.text.as_bytes()[self.end - 1] == b'\r');
        }
        self.lines += line_ends(&self.text.as_bytes()[..dropped]);
        self.text.drain(..dropped);
        self.passed += dropped;
        (self.start, self.end) = (self.start.saturating_sub(dropped), self.end - dropped);
        // Doubling keeps the rereading of a long comment linear.
        let wanted = self.window_bytes().max(2 * self.text.len());
        while self.text.len() < wanted && !self.is_ended() {
            self.failure = self.stream.read(&mut self.text).map_err(Error::io).err();
        }
        self.whole = if self.is_ended() {
            self.text.len()
        } else {
            self.text.bytes().rposition(is_space).map_or(0, |at| at + 1).max(self.end)
        };
    }
}

impl Cursor for Words<'_> {
    #[inline]
    fn advance(&mut self) {
        (self.start, self.end) = self.peek();
    }

    #[inline]
    fn current(&self) -> &str {
        &self.text[self.start..self.end]
    }

    #[inline]
    fn plain_integer(&mut self) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let start = self.end + bytes[self.end..].iter().take_while(|&&b| is_space(b)).count();
        let (number, end) = integer(bytes, start)?;
        let number = number.try_into().ok().filter(|_| end < self.whole && is_space(bytes[end]))?;
        (self.start, self.end) = (start, end);
        Some(number)
    }

    #[inline]
    fn most_words(&self) -> usize {
        let length = match self.length {
            _ if self.is_ended() => self.passed + self.text.len(),
            // UTF-16 has fewer characters than bytes, and what replaces a bad byte is no number.
            length => (length.unwrap_or(MAX_FILE_BYTES) as usize).max(self.passed + self.whole),
        };
        (length - self.passed - self.end) / 2
    }

    fn error(&self, cause: impl Display) -> Error {
        let before = self.start.min(self.text.trim_end().len());
        Error::on_line(1 + self.lines + line_ends(&self.text.as_bytes()[..before]), cause)
    }
}
