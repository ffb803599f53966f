//! The time limit of a whole table of cases.
//!
//! The rows that the limit leaves are still read and written, as `unknown`, so solving stops early
//! enough for that. If even this cannot be done in time, the command fails and says where it got to.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

use gm_solve::Cancel;

use super::backlog::Backlog;
use crate::failure::{self, Failure, Outcome};
use crate::limits::Limits;
use crate::watchdog::{self, Reason};

/// After a signal, the rest of a file gets this long to be written as `unknown`.
const SIGNAL_WAIT: Duration = Duration::from_secs(5);

/// The last rows get this long from the moment that solving is cancelled, as solvers take a while to stop.
const LEAST_WAIT: Duration = Duration::from_millis(60);

pub struct Clock {
    name: PathBuf,
    started: Instant,
    limit: Option<Duration>,
    cancel: OnceLock<Cancel>,
    backlog: OnceLock<Backlog>,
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
        let (cancel, backlog, progress, cancelled_at) = Default::default();
        let (name, limit) = (name.to_owned(), limits.time_limit);
        let clock: &Self = Box::leak(Box::new(Self {
            name,
            started,
            limit,
            cancel,
            backlog,
            progress,
            cancelled_at,
        }));
        let cancel = watchdog::start(limits, started, || clock.tick(), || clock.overdue())?;
        Ok((clock, clock.cancel.get_or_init(|| cancel).clone()))
    }

    /// Keeps time back for what is left of `file`, which has not been read yet.
    pub fn follow(&self, file: &File) -> std::io::Result<()> {
        Backlog::of(file).map(|backlog| backlog.into_iter().for_each(|it| _ = self.backlog.set(it)))
    }

    /// Whether the cases come from a regular file, for which nobody has to wait.
    pub fn follows_a_file(&self) -> bool {
        self.backlog.get().is_some()
    }

    /// Runs `write`, which adds `rows` and leaves the output whole up to the row on `line`.
    pub fn write<T>(&self, (rows, line): (usize, usize), write: impl FnOnce() -> T) -> T {
        let (_whole_rows, started) = (failure::hold_output(), Instant::now());
        self.progress.store(line + 1, Relaxed);
        let outcome = write();
        self.backlog.get().into_iter().for_each(|backlog| backlog.record(rows, started.elapsed()));
        outcome
    }

    fn tick(&self) {
        let Some(limit) = self.limit else { return };
        let stopping = (2 * LEAST_WAIT).min(limit / 8).as_secs_f64();
        let (needed, limit) =
            (stopping + self.backlog.get().map_or(0.0, Backlog::seconds), limit.as_secs_f64());
        if self.started.elapsed().as_secs_f64() + needed.min(limit / 2.0) >= limit {
            self.cancelled_at.get_or_init(Instant::now);
            self.cancel.get().into_iter().for_each(Cancel::cancel);
        }
    }

    fn overdue(&self) {
        let waited = self.cancelled_at.get().map_or(Duration::ZERO, Instant::elapsed);
        let time_left = self.limit.map(|limit| limit.saturating_sub(self.started.elapsed()));
        sleep(match watchdog::reason() {
            Some(Reason::Memory) => Duration::ZERO,
            Some(Reason::Signal) if self.follows_a_file() => {
                time_left.unwrap_or(SIGNAL_WAIT).min(SIGNAL_WAIT)
            }
            _ => LEAST_WAIT.saturating_sub(waited),
        });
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
