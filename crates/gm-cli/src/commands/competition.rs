//! `gm-mmap competition`: `solve` on one core, with its arguments in the environment.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use gm_solve::{Effort, Task};

use super::{solve, solve_args};
use crate::failure::Outcome;
use crate::inputs::{Question, Reading};
use crate::limits::Limits;
use crate::values::duration;

#[derive(clap::Args)]
pub struct Args {
    /// What to compute
    #[arg(value_enum, default_value_t, ignore_case = true)]
    task: Task,
    /// The model file
    #[arg(long, env = "MODEL", value_name = "FILE")]
    model: PathBuf,
    /// The evidence file
    #[arg(long, env = "EVID", value_name = "FILE")]
    evidence: Option<OsString>,
    /// The query file, which only the task mmap reads
    #[arg(long, env = "QUERY", value_name = "FILE")]
    query: Option<OsString>,
    /// The result file
    #[arg(long, env = "RESULT", value_name = "FILE")]
    result: PathBuf,
    /// The time limit in seconds
    #[arg(long, env = "TIMESEC", value_name = "SECONDS", value_parser = duration)]
    time_limit: Option<Duration>,
    /// The memory limit in kilobytes
    #[arg(long, env = "MEMKB", value_name = "KB")]
    memory_kb: Option<u64>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, started: Instant) -> Outcome {
    let Args { task, model, evidence, query, result, time_limit, memory_kb, reading } = args;
    // Scripts pass an empty variable for a file that an instance does not have.
    let file = |path: Option<OsString>| path.filter(|path| !path.is_empty()).map(Into::into);
    let (evidence, query) = (file(evidence), file(query).filter(|_| task == Task::Mmap));
    let memory = memory_kb.map(|kilobytes| ByteSize(kilobytes.saturating_mul(1000)));
    let args = solve_args::Args {
        question: Question { model, evidence, query, task, reading, ..Question::default() },
        limits: Limits { time_limit, memory, threads: Some(1), ..Limits::default() },
        probability: Some(Effort::Skip),
        output: Some(result),
        ..solve_args::Args::default()
    };
    solve::run(args, started)
}
