//! How a command fails, and the exit status that says so.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::memory::Writing;

/// Why a command has no answer.
#[derive(Debug)]
pub enum Failure {
    /// Unusable input, or a method that cannot fit its budget.
    Input(String),
    /// Arguments that make no sense together.
    Usage(String),
    /// Whoever read the output has stopped, and wants no message either.
    ClosedPipe,
}

/// What every command returns.
pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    /// A fault of one file or argument.
    pub fn at(place: impl Display, cause: impl Display) -> Self {
        Self::Input(format!("{place}: {cause}"))
    }

    /// A fault of one file.
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::at(path.display(), cause)
    }
}

impl From<gm_io::Error> for Failure {
    fn from(error: gm_io::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<gm_core::NameError> for Failure {
    fn from(error: gm_core::NameError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<gm_solve::Error> for Failure {
    fn from(error: gm_solve::Error) -> Self {
        match error {
            gm_solve::Error::Options(_) => Self::Usage(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Input(error.to_string()),
        }
    }
}

/// Ends the process at once: whatever is still allocated is not worth freeing.
pub fn exit(outcome: Outcome) -> ! {
    let _never_halted = Writing::begin();
    let (status, message) = match outcome {
        Ok(()) | Err(Failure::ClosedPipe) => std::process::exit(0),
        Err(Failure::Input(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, message),
    };
    report(&message);
    std::process::exit(status)
}

/// Prints an answer and ends the process. Of threads that race to do so, only one prints.
pub fn conclude(print: impl FnOnce() -> Outcome) -> ! {
    let _held_to_the_end = hold_output();
    exit(print())
}

/// Standard output, for one thread alone.
pub struct HeldOutput {
    _lock: io::StdoutLock<'static>,
    _writing: Writing,
}

/// Until this is dropped, no limit ends the process or halts this thread, so lines are left whole.
pub fn hold_output() -> HeldOutput {
    let writing = Writing::begin();
    HeldOutput { _lock: io::stdout().lock(), _writing: writing }
}

/// Prints an error. If even standard error is gone, the exit status is all that is left to tell.
pub fn report(message: &str) {
    let _ = writeln!(io::stderr(), "error: {message}");
}
