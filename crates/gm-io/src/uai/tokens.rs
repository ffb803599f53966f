//! Words between white space and comments: `#` or a lone `c` to the end of the line, and `/* */`.

use std::fmt::Display;

use crate::error::{Error, expected};

/// A cursor over the words of a text.
#[derive(Clone, Debug)]
pub(crate) struct Tokens<'a> {
    pub text: &'a str,
    /// Where the last word began.
    pub start: usize,
    /// Where the last word ended.
    pub end: usize,
}

/// Control characters count as space, which covers the end-of-file mark of DOS.
#[inline(always)]
pub(super) fn is_space(byte: u8) -> bool {
    byte <= b' '
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, start: 0, end: 0 }
    }

    /// The next word, which is empty at the end of the text.
    #[inline]
    pub fn word(&mut self) -> &'a str {
        let bytes = self.text.as_bytes();
        loop {
            self.start = self.find(self.end, |byte| !is_space(byte));
            self.end = self.find(self.start, |byte| is_space(byte) || byte == b'#');
            match bytes[self.start..] {
                [b'/', b'*', ..] => {
                    let length = self.text[self.start + 2..].find("*/");
                    self.end = length.map_or(bytes.len(), |length| self.start + length + 4);
                }
                [b'#', ..] => self.skip_line(),
                [b'c', ..] if self.end == self.start + 1 => self.skip_line(),
                _ => return &self.text[self.start..self.end],
            }
        }
    }

    fn skip_line(&mut self) {
        self.end = self.find(self.start, |byte| matches!(byte, b'\n' | b'\r'));
    }

    #[inline(always)]
    fn find(&self, from: usize, stop: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text.as_bytes()[from..];
        from + rest.iter().position(|&byte| stop(byte)).unwrap_or(rest.len())
    }

    pub fn is_finished(&self) -> bool {
        self.clone().word().is_empty()
    }
}

/// The first word of `text` that is no comment.
pub(crate) fn first_word(text: &str) -> &str {
    Tokens::new(text).word()
}

/// Steps through words, of a text or of a stream.
pub(crate) trait Cursor {
    /// Moves to the next word, which is empty at the end.
    fn advance(&mut self);

    /// The last word.
    fn current(&self) -> &str;

    /// The most words that can follow.
    fn most_words(&self) -> usize;

    /// An error at the last word.
    fn error(&self, cause: impl Display) -> Error;

    /// Passes the next word if it is plainly a whole number. Scopes are millions of those.
    fn plain_integer(&mut self) -> Option<usize> {
        None
    }

    /// The next word as a whole number.
    #[inline]
    fn integer(&mut self, what: impl Display) -> Result<usize, Error> {
        if let Some(number) = self.plain_integer() {
            return Ok(number);
        }
        self.advance();
        self.current().parse().map_err(|_| self.error(expected(what, self.current())))
    }

    /// A number of items that follow, refused if the rest is too short for them.
    #[inline]
    fn count(&mut self, what: &str) -> Result<usize, Error> {
        let count = self.integer(format_args!("the number of {what}"))?;
        if count > self.most_words() {
            return Err(
                self.error(format!("the file is too short for the {count} {what} it claims"))
            );
        }
        Ok(count)
    }

    /// A number of items that the model fixes.
    fn exactly(&mut self, needed: usize, what: &str) -> Result<(), Error> {
        match self.integer(format_args!("the number of {what}"))? {
            count if count == needed => Ok(()),
            count => Err(self.error(format!("expected {needed} {what}, found {count}"))),
        }
    }

    /// Checks that nothing follows `last`.
    fn finish(&mut self, last: impl Display) -> Result<(), Error> {
        self.advance();
        match self.current() {
            "" => Ok(()),
            word => Err(self.error(expected(format!("the end of the file after {last}"), word))),
        }
    }
}

impl Cursor for Tokens<'_> {
    #[inline]
    fn advance(&mut self) {
        self.word();
    }

    #[inline]
    fn current(&self) -> &str {
        &self.text[self.start..self.end]
    }

    fn most_words(&self) -> usize {
        (self.text.len() - self.end) / 2
    }

    fn error(&self, cause: impl Display) -> Error {
        Error::at(self.text, self.start, cause)
    }
}
