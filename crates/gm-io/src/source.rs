//! From a path to its text, within the limits on size.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use gm_core::{Budget, Table};

use crate::Error;

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 2 << 30;

/// The most that a gzipped file may expand to.
pub const MAX_DECOMPRESSED_BYTES: u64 = 1 << 30;

/// Content beyond this length is measured before it is kept, so that a refusal needs little memory.
const UNMEASURED_BYTES: u64 = 128 << 20;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// Runs `parse` on the decompressed bytes of a file, and names the file in any error.
pub(crate) fn with_bytes<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, Error>,
) -> Result<T, Error> {
    let parsed = read(path).map_err(Error::new).and_then(|bytes| {
        if !bytes.starts_with(GZIP_MAGIC) {
            return parse(&bytes);
        }
        parse(
            &decompress(&bytes)
                .map_err(|cause| Error::new(format!("cannot decompress: {cause}")))?,
        )
    });
    parsed.map_err(|error| error.in_file(path))
}

/// Like [`with_bytes`], for a parser of text.
pub(crate) fn with_text<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, Error>,
) -> Result<T, Error> {
    with_bytes(path, |bytes| parse(&decode(bytes)))
}

/// The content of a stream that may be gzipped.
pub(crate) fn decompressed<'a>(
    mut source: impl Read + Send + 'a,
) -> io::Result<Box<dyn Read + Send + 'a>> {
    let mut start = Vec::new();
    source.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start)?;
    let is_gzipped = start == GZIP_MAGIC;
    let whole = io::Cursor::new(start).chain(source);
    Ok(if is_gzipped {
        Box::new(flate2::read::MultiGzDecoder::new(whole))
    } else {
        Box::new(whole)
    })
}

/// UTF-8, or what a byte-order mark or an XML declaration says. Other bytes become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    crate::named::declared_encoding(bytes).unwrap_or(encoding_rs::UTF_8).decode(bytes).0
}

/// Each line with its offset. Lines end in LF, CRLF or CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.lines().flat_map(|line| line.split('\r')).map(|line| (offset_in(text, line), line))
}

/// Where `part`, a slice of `text`, begins.
pub(crate) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// Reads a regular file into huge pages: faulting small ones in takes as long as parsing them.
fn read(path: &Path) -> io::Result<Box<dyn Deref<Target = [u8]>>> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    within(length, MAX_FILE_BYTES, "the file")?;
    if length > 0 {
        let mut bytes =
            Table::zeroed(length as f64, &Budget::unlimited()).map_err(io::Error::other)?;
        file.read_exact(&mut bytes)?;
        return Ok(Box::new(bytes));
    }
    // A pipe does not tell its length.
    let mut bytes = Vec::new();
    let length = file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    within(length as u64, MAX_FILE_BYTES, "the file")?;
    Ok(Box::new(bytes))
}

fn decompress(packed: &[u8]) -> io::Result<Vec<u8>> {
    let open = |limit| MultiGzDecoder::new(packed).take(limit);
    let mut bytes = Vec::new();
    if open(UNMEASURED_BYTES).read_to_end(&mut bytes)? as u64 == UNMEASURED_BYTES {
        let length = io::copy(&mut open(MAX_DECOMPRESSED_BYTES + 1), &mut io::sink())?;
        within(length, MAX_DECOMPRESSED_BYTES, "the content")?;
        bytes = Vec::with_capacity(length as usize);
        open(length).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn within(length: u64, limit: u64, what: &str) -> io::Result<()> {
    let refusal = || format!("{what} is larger than the limit of {} GiB", limit >> 30);
    if length <= limit { Ok(()) } else { Err(io::Error::other(refusal())) }
}
