//! `--output`: each better answer, in the UAI competition's result format.

use std::path::{Path, PathBuf};

use gm_core::LN_ZERO;
use gm_io::{ResultRecord, ResultWriter};
use gm_solve::{Answer, Status, Task};

use crate::failure::Outcome;
use crate::inputs::Inputs;

pub struct ResultFile {
    path: PathBuf,
    writer: ResultWriter,
    last: Option<ResultRecord>,
    /// A failed write ends the writing, but not the search: its answer is still printed.
    failure: Option<gm_io::Error>,
}

impl ResultFile {
    pub fn open(path: &Path, inputs: &Inputs) -> Outcome<Self> {
        inputs.refuse_to_overwrite(path)?;
        let writer = ResultWriter::create(path)?;
        Ok(Self { path: path.to_owned(), writer, last: None, failure: None })
    }

    /// Adds the answer, unless the file already ends with it.
    pub fn append(&mut self, answer: &Answer, inputs: &Inputs) {
        if let Some(record) = record(answer, inputs)
            && self.failure.is_none()
            && self.last.as_ref() != Some(&record)
        {
            self.failure = self.writer.append(&record).err();
            self.last = Some(record);
        }
    }

    /// Adds the final answer, and reports any write that failed.
    pub fn finish(&mut self, answer: &Answer, inputs: &Inputs) -> Outcome {
        self.append(answer, inputs);
        if self.last.is_none() {
            tracing::warn!("there is no answer to write to {}", self.path.display());
        }
        self.failure.take().map_or(Ok(()), |error| Err(error.into()))
    }
}

fn record(answer: &Answer, inputs: &Inputs) -> Option<ResultRecord> {
    match inputs.task {
        Task::Mmap => answer.assignment.clone().map(ResultRecord::Mmap),
        Task::Mpe => {
            let mut states = vec![0; inputs.network.variables().len()];
            for &(var, state) in answer.assignment.as_ref()?.iter().chain(&inputs.query.evidence) {
                states[var] = state;
            }
            Some(ResultRecord::Mpe(states))
        }
        Task::Pr => {
            let is_known = answer.lower_bound > LN_ZERO || answer.status == Status::Infeasible;
            is_known.then_some(ResultRecord::Pr(answer.lower_bound))
        }
        Task::Mar => answer.marginals.clone().map(ResultRecord::Mar),
        _ => None,
    }
}
