//! What is wrong with a file, and where.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// The most characters of a file that a message repeats.
const QUOTED_CHARS: usize = 40;

/// A file that cannot be read or written. It prints as `FILE: line N: CAUSE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    path: Option<PathBuf>,
    line: Option<usize>,
    cause: String,
}

impl Error {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self { path: None, line: None, cause: cause.to_string() }
    }

    pub(crate) fn io(cause: std::io::Error) -> Self {
        Self::new(cause)
    }

    pub(crate) fn on_line(line: usize, cause: impl Display) -> Self {
        Self::new(cause).with_line(line)
    }

    pub(crate) fn with_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// An error at a byte offset. Lines are only counted here, so reading a good file never does.
    #[cold]
    pub(crate) fn at(text: &str, offset: usize, cause: impl Display) -> Self {
        // A file that ends too early is reported on the last line that holds something.
        let before = &text.as_bytes()[..offset.min(text.trim_end().len())];
        Self::on_line(1 + line_ends(before), cause)
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.path.get_or_insert_with(|| path.to_owned());
        self
    }

    /// The file, unless the text came from memory.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The line, counted from 1, unless the fault is with the file as a whole.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

/// How many lines end in `bytes`, by LF, CRLF or CR.
pub(crate) fn line_ends(bytes: &[u8]) -> usize {
    let ends =
        |&at: &usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
    (0..bytes.len()).filter(ends).count()
}

/// The cause for a `token` that is not the `wanted` one. An empty token is the end of the file.
pub(crate) fn expected(wanted: impl Display, token: &str) -> String {
    if token.is_empty() {
        return format!("expected {wanted}, but the file ends");
    }
    format!("expected {wanted}, found {}", quoted(token))
}

/// A piece of a file as messages show it: short, and with control characters escaped.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}
