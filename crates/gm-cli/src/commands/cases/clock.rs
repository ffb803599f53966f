//! The time limit of a whole table of cases.
//!
//! The rows that the limit leaves are still read and written, as `unknown`, so solving stops early
//! enough for that. If even this cannot be done in time, the command fails and says where it got to.

use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

use gm_solve::Cancel;

use crate::failure::{self, Failure, Outcome};
use crate::limits::Limits;
use crate::watchdog::{self, Reason};

/// Passing rows through unsolved takes about this long for each byte of a narrow table.
const NANOSECONDS_PER_BYTE: u64 = 12;

/// The last rows get this long from the moment that solving is cancelled, as solvers take a while to stop.
const LEAST_WAIT: Duration = Duration::from_millis(60);

pub struct Clock {
    name: PathBuf,
    started: Instant,
    limit: Option<Duration>,
    cancel: OnceLock<Cancel>,
    /// Shares its position with the file that is being read.
    file: OnceLock<File>,
    /// 1 more than the line of the last row that was written, or 0 before the header.
    progress: AtomicUsize,
    cancelled_at: OnceLock<Instant>,
}

impl Clock {
    pub fn start(
        limits: &Limits,
        name: &Path,
        started: Instant,
    ) -> Outcome<(&'static Self, Cancel)> {
        let (cancel, file, progress, cancelled_at) = Default::default();
        let (name, limit) = (name.to_owned(), limits.time_limit);
        let clock: &Self = Box::leak(Box::new(Self {
            name,
            started,
            limit,
            cancel,
            file,
            progress,
            cancelled_at,
        }));
        let cancel = watchdog::start(limits, started, || clock.tick(), || clock.overdue())?;
        Ok((clock, clock.cancel.get_or_init(|| cancel).clone()))
    }

    /// Keeps time back for what is left of `file`.
    pub fn follow(&self, file: &File) {
        file.try_clone().into_iter().for_each(|file| _ = self.file.set(file));
    }

    /// Runs `write`, which leaves the output whole up to the row on `line`.
    pub fn write<T>(&self, line: usize, write: impl FnOnce() -> T) -> T {
        let _whole_rows = failure::hold_output();
        self.progress.store(line + 1, Relaxed);
        write()
    }

    fn tick(&self) {
        let Some(limit) = self.limit else { return };
        let passing = Duration::from_nanos(self.bytes_left().saturating_mul(NANOSECONDS_PER_BYTE));
        let needed = (passing + (2 * LEAST_WAIT).min(limit / 8)).min(limit / 2);
        if self.started.elapsed() + needed >= limit {
            self.cancelled_at.get_or_init(Instant::now);
            self.cancel.get().into_iter().for_each(Cancel::cancel);
        }
    }

    /// Of a pipe, nothing is known.
    fn bytes_left(&self) -> u64 {
        let left =
            |mut file: &File| file.metadata().ok()?.len().checked_sub(file.stream_position().ok()?);
        self.file.get().and_then(left).unwrap_or(0)
    }

    fn overdue(&self) {
        if watchdog::reason() != Some(Reason::Memory) {
            let waited = self.cancelled_at.get().map_or(Duration::ZERO, Instant::elapsed);
            sleep(LEAST_WAIT.saturating_sub(waited));
        }
        failure::conclude(|| {
            let Failure::Input(cause) = watchdog::stopped() else {
                return Err(watchdog::stopped());
            };
            Err(match self.progress.load(Relaxed) {
                0 => Failure::Input(cause),
                1 => Failure::in_file(&self.name, format!("no row has an answer: {cause}")),
                next => Failure::in_file(
                    &self.name,
                    format!("no row after line {} has an answer: {cause}", next - 1),
                ),
            })
        })
    }
}
