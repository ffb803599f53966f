//! How long the rest of a case file would take to pass through unsolved.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The lines of this many bytes tell how many rows a file has, before any has been answered.
const SAMPLE_BYTES: u64 = 1 << 16;

/// Reading takes this long for each byte, and a row at least this long on its way to the output.
const BYTE_SECONDS: f64 = 2e-9;
const LEAST_ROW_SECONDS: f64 = 3e-7;

pub struct Backlog {
    /// Shares its position with the file that is being read.
    file: File,
    len: u64,
    sampled_rows_per_byte: f64,
    rows: AtomicU64,
    writing_nanoseconds: AtomicU64,
}

impl Backlog {
    /// Follows a regular file that has not been read yet. Of a pipe, nothing can be known.
    pub fn of(file: &File) -> io::Result<Option<Self>> {
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Ok(None);
        }
        let (mut file, mut sample) = (file.try_clone()?, Vec::new());
        let start = file.stream_position()?;
        (&file).take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        file.seek(io::SeekFrom::Start(start))?;
        let lines = sample.iter().filter(|&&byte| byte == b'\n').count();
        let sampled_rows_per_byte = lines as f64 / sample.len().max(1) as f64;
        let (rows, writing_nanoseconds) = Default::default();
        Ok(Some(Self {
            file,
            len: metadata.len(),
            sampled_rows_per_byte,
            rows,
            writing_nanoseconds,
        }))
    }

    /// Notes that writing `rows` took this long.
    pub fn record(&self, rows: usize, took: Duration) {
        self.rows.fetch_add(rows as u64, Relaxed);
        self.writing_nanoseconds.fetch_add(took.as_nanos() as u64, Relaxed);
    }

    /// Rows that were written one at a time overstate it. But then solving is so slow that the rows
    /// which it could still reach are few beside those that make this long.
    pub fn seconds(&self) -> f64 {
        let position = (&self.file).stream_position().unwrap_or(self.len);
        let (bytes_left, done) =
            (self.len.saturating_sub(position), self.rows.load(Relaxed) as f64);
        // A compressed file has more rows than its sample shows.
        let rows_per_byte = self.sampled_rows_per_byte.max(done / position.max(1) as f64);
        let writing = 1e-9 * self.writing_nanoseconds.load(Relaxed) as f64 / done.max(1.0);
        let rows_left = (rows_per_byte * self.len as f64 - done).max(0.0);
        BYTE_SECONDS * bytes_left as f64 + (LEAST_ROW_SECONDS + writing) * rows_left
    }
}
