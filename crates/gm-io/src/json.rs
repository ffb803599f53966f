//! JSON, with errors that name their line.

use serde::Deserialize;

use crate::error::Error;
use crate::text::{line_ends, offset_in};

/// Reads `part`, a slice of `text`.
pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &str, part: &'a str) -> Result<T, Error> {
    serde_json::from_str(part).map_err(|cause| {
        let before = line_ends(&text.as_bytes()[..offset_in(text, part)]);
        let message = cause.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what);
        Error::on_line(before + cause.line(), format!("unusable JSON: {message}"))
    })
}
