//! From text to the cells of its first row, by RFC 4180.
//!
//! A cell may run over line ends only if its quote closes properly. So a stray quote spoils its own
//! line, and the next one is read as a row again.

use std::borrow::Cow;
use std::ops::Range;

/// How far into its row a quoted cell that spans lines may end.
pub const MAX_QUOTED_BYTES: usize = 1 << 20;

/// What parts the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

/// Why text has no first row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unsplit {
    /// A quote is open where the text ends, and more text may close it.
    Incomplete,
    StrayQuote,
    TooManyCells,
}

impl Unsplit {
    pub fn cause(self) -> String {
        match self {
            Self::Incomplete | Self::StrayQuote => format!(
                "a quote opens a cell, but none closes it within {} MiB",
                MAX_QUOTED_BYTES >> 20
            ),
            Self::TooManyCells => "the row has far more cells than the model has variables".into(),
        }
    }
}

/// Where the cells of a row lie in its text, quotes included.
pub(super) struct Row {
    cells: Vec<Range<usize>>,
    max_cells: usize,
    /// Up to the line end that ends the row.
    pub length: usize,
    pub spans_lines: bool,
}

impl Row {
    pub fn new(max_cells: usize) -> Self {
        Self { cells: Vec::new(), max_cells, length: 0, spans_lines: false }
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// The cells as they are written in `text`, which was split last. See [`content`].
    pub fn cells<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.cells.iter().map(|cell| &text[cell.clone()])
    }

    /// Finds the first row of `text`, which ends with a line end. After an error, the row is the
    /// cells before the fault.
    pub fn split(&mut self, text: &str, separator: Separator) -> Result<(), Unsplit> {
        let bytes = text.as_bytes();
        self.spans_lines = false;
        if let Separator::Byte(delimiter) = separator
            && let Some(end) = memchr::memchr3(b'\n', b'\r', b'"', bytes)
            && bytes[end] != b'"'
            && end < self.max_cells
        {
            self.split_unquoted(&bytes[..end], delimiter);
            return Ok(());
        }
        let (first, second) = match separator {
            Separator::Byte(byte) => (byte, byte),
            Separator::Blanks => (b' ', b'\t'),
        };
        let is_line_end = |byte| byte == b'\n' || byte == b'\r';
        let ends_cell = |byte| byte == first || byte == second || is_line_end(byte);
        let is_padding = |byte| (byte == b' ' || byte == b'\t') && !ends_cell(byte);
        let after_padding = |at| at + bytes[at..].iter().take_while(|&&b| is_padding(b)).count();
        self.cells.clear();
        let mut at = 0;
        loop {
            let start = after_padding(at);
            at = start;
            if bytes[at] == b'"' {
                let spans_lines;
                (at, spans_lines) = after_closing_quote(bytes, at + 1)?;
                if spans_lines && !ends_cell(bytes[after_padding(at)]) {
                    return Err(Unsplit::StrayQuote);
                }
                self.spans_lines |= spans_lines;
            }
            while !ends_cell(bytes[at]) {
                at += 1;
            }
            if at > start || separator != Separator::Blanks {
                if self.cells.len() == self.max_cells {
                    return Err(Unsplit::TooManyCells);
                }
                self.cells.push(start..at);
            }
            if is_line_end(bytes[at]) {
                self.length = at;
                return Ok(());
            }
            at += 1;
        }
    }

    /// The usual row, without a branch: the lengths of cells cannot be predicted.
    fn split_unquoted(&mut self, line: &[u8], delimiter: u8) {
        let last = memchr::memchr_iter(delimiter, line).count();
        self.cells.resize(last + 1, 0..0);
        let (cells, mut cell) = (&mut self.cells[..], 0);
        for (at, &byte) in line.iter().enumerate() {
            cells[cell].end = at;
            cell += usize::from(byte == delimiter);
        }
        cells[last].end = line.len();
        let mut start = 0;
        for cell in cells {
            cell.start = std::mem::replace(&mut start, cell.end + 1);
        }
        self.length = line.len();
    }
}

/// Where the quoted text that starts at `at` ends, and whether it holds a line end.
fn after_closing_quote(bytes: &[u8], mut at: usize) -> Result<(usize, bool), Unsplit> {
    let mut spans_lines = false;
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'"' if bytes[at] == b'"' => at += 1,
            b'"' => return Ok((at, spans_lines)),
            b'\n' | b'\r' if at > MAX_QUOTED_BYTES => return Err(Unsplit::StrayQuote),
            b'\n' | b'\r' => spans_lines = true,
            _ => {}
        }
    }
    Err(Unsplit::Incomplete)
}

/// What a cell says: its text without the space around it, and without its quotes.
pub(super) fn content(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim();
    match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) if inside.contains('"') => inside.replace("\"\"", "\"").into(),
        Some(inside) => inside.into(),
        None => cell.into(),
    }
}

/// Whether a line has nothing but delimiters, quotes and what does not print.
pub(super) fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || c.is_control() || matches!(c, ',' | ';' | '|' | '"'))
}
