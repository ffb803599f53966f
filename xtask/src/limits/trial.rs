//! One command on one instance under one budget, and how it ended.

use std::fs::File;
use std::io::{BufReader, read_to_string};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::IgnoredAny;

use super::subjects::Subject;
use crate::run::{Limits, process};

/// A run that outlives its time limit by this much is taken to hang.
const PATIENCE: Duration = Duration::from_secs(20);

/// How a run ended.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ending {
    /// With exit status 0 and whole lines of JSON.
    Answered,
    /// With exit status 1 and an error that names a limit.
    Refused,
    /// In any other way, with what it said.
    Broken(String),
}

pub(super) struct Trial {
    pub ending: Ending,
    pub peak_bytes: u64,
    pub wall: Duration,
}

/// Runs the command of these `words`. Its result file, if it has one, is `result`.
pub(super) fn run(
    solver: &Path,
    words: &str,
    subject: &Subject,
    limits: Limits,
    result: &Path,
) -> Result<Trial> {
    let mut command = Command::new(solver);
    let (inputs, is_competition) = (&subject.inputs, words == "competition");
    command.args(words.split(' '));
    if words.ends_with(" -o") {
        command.arg(result);
    }
    if is_competition {
        command.args(["--memory-kb", &(limits.bytes / 1000).to_string(), "--result"]).arg(result);
        command.arg("--model");
    } else {
        command.args(["--json", "--memory", &limits.bytes.to_string()]);
        command.args(["--threads", &limits.threads.to_string()]);
    }
    command.arg(&inputs.model).args(words.starts_with("evaluate").then_some(&subject.assignment));
    command.arg("--evidence").arg(&inputs.evidence);
    if !words.contains("--task") {
        command.arg("--query").arg(&inputs.query);
    }
    if let Some(cases) = &subject.cases {
        command.arg("--cases").arg(cases);
    }
    command.args(["--time-limit", &limits.time.as_secs_f64().to_string()]);

    let ended = process::run(command, limits.time + PATIENCE, u64::MAX)
        .with_context(|| format!("cannot run {}", solver.display()))?;
    let said = read_to_string(&ended.stderr)?;
    let is_whole = is_competition || has_whole_lines(&ended.stdout);
    let names_a_limit = ["memory budget", "time limit"].iter().any(|limit| said.contains(limit));
    let ending = match ended.status.code() {
        Some(0) if is_whole && ended.stdout.metadata()?.len() > 0 => Ending::Answered,
        Some(1) if is_whole && names_a_limit => Ending::Refused,
        _ => {
            Ending::Broken(format!("{} {}", ended.status, said.lines().last().unwrap_or_default()))
        }
    };
    Ok(Trial { ending, peak_bytes: ended.peak_bytes, wall: ended.wall })
}

fn has_whole_lines(output: &File) -> bool {
    let values = serde_json::Deserializer::from_reader(BufReader::new(output));
    values.into_iter::<IgnoredAny>().all(|value| value.is_ok())
}
