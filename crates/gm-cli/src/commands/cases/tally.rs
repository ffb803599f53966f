//! What went wrong in a table of cases, for standard error and the exit status.

use std::path::Path;

use gm_solve::{Answer, Ranking};

use crate::failure::{self, Failure, Outcome};

pub struct Tally<'a> {
    file: &'a Path,
    rows: usize,
    bad_rows: usize,
    /// Rows whose ranks look complete in a table, but are not.
    short_lists: usize,
}

impl<'a> Tally<'a> {
    pub fn new(file: &'a Path) -> Self {
        Self { file, rows: 0, bad_rows: 0, short_lists: 0 }
    }

    /// Counts the row on `line`, and reports it if it is bad.
    pub fn count(&mut self, line: usize, result: Result<&Answer, &str>) {
        let is_short = |list: &Ranking| !list.is_complete && !list.solutions.is_empty();
        self.rows += 1;
        match result {
            Ok(answer) => {
                self.short_lists += usize::from(answer.ranking.as_ref().is_some_and(is_short))
            }
            Err(cause) => {
                self.bad_rows += 1;
                failure::report(&format!("{}: line {line}: {cause}", self.file.display()));
            }
        }
    }

    pub fn finish(self) -> Outcome {
        let Self { file, rows, bad_rows, short_lists } = self;
        if short_lists > 0 {
            tracing::warn!("a limit cut the ranks of {short_lists} of {rows} rows short");
        }
        match bad_rows {
            0 => Ok(()),
            _ => Err(Failure::in_file(file, format!("{bad_rows} of {rows} rows failed"))),
        }
    }
}
