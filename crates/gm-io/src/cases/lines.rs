//! A window of whole lines that slides over a stream.

use std::io;

use crate::text::{TextStream, line_ends};

/// The longest line of a table of cases.
pub const MAX_LINE_BYTES: usize = 16 << 20;

pub(super) struct Lines<'a> {
    stream: TextStream<'a>,
    text: String,
    /// `text[start..end]` is unread and ends a line. What follows it is the start of another.
    start: usize,
    end: usize,
    /// The line that `start` is on.
    line: usize,
    /// How many CRs precede `start`.
    returns: usize,
}

impl<'a> Lines<'a> {
    pub fn new(stream: TextStream<'a>) -> Self {
        Self { stream, text: String::new(), start: 0, end: 0, line: 1, returns: 0 }
    }

    /// The unread lines that have arrived whole, each with its line end.
    pub fn window(&self) -> &str {
        &self.text[self.start..self.end]
    }

    /// The window's first line, without its end.
    pub fn first(&self) -> &str {
        self.window().split(['\n', '\r']).next().unwrap_or_default()
    }

    /// The number of the window's first line.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether nothing follows the window.
    pub fn is_ended(&self) -> bool {
        self.stream.is_ended()
    }

    /// Moves to the next line that is not empty. False if the window has none.
    ///
    /// A CR ends its line at once, since waiting for an LF could block. CR CR LF, which Python's
    /// `csv` leaves on Windows, is one line end.
    pub fn skip_line_ends(&mut self) -> bool {
        while self.start < self.end {
            match self.text.as_bytes()[self.start] {
                b'\r' => (self.line, self.returns) = (self.line + 1, self.returns + 1),
                b'\n' => (self.line, self.returns) = (self.line + 1 - self.returns.min(2), 0),
                _ => return true,
            }
            self.start += 1;
        }
        false
    }

    /// Drops the first `length` bytes of the window, which may hold line ends if `spans_lines`.
    pub fn consume(&mut self, length: usize, spans_lines: bool) {
        if spans_lines {
            self.line += line_ends(&self.window().as_bytes()[..length]);
        }
        self.start += length;
        self.returns = 0;
    }

    pub fn skip_line(&mut self) {
        self.consume(self.first().len(), false);
    }

    /// Reads from the source once, which may block.
    pub fn fill(&mut self) -> io::Result<()> {
        self.text.drain(..self.start);
        (self.start, self.end) = (0, self.end - self.start);
        if self.text.len() - self.end > MAX_LINE_BYTES {
            let limit = MAX_LINE_BYTES >> 20;
            let cause = format!("a line is longer than the limit of {limit} MiB");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        let before = self.text.len();
        self.stream.read(&mut self.text)?;
        if self.is_ended() && self.text.len() > self.end {
            self.text.push('\n');
        }
        if let Some(last) = self.text[before..].rfind(['\n', '\r']) {
            self.end = before + last + 1;
        }
        Ok(())
    }
}
