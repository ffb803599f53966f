//! One solver on one instance: its command line, and what its ending means.

use std::io::Read;
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use gm_solve::StoppedBy;
use serde::{Deserialize, Serialize};

use super::{Answer, Host, Outcome, Program, Record, process};
use crate::data::Inputs;
use crate::files;
use crate::output::escape;

/// A run is repeated only while its runs total less than this.
const REPEAT_SECONDS: f64 = 1.0;

/// What one run may use.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Limits {
    /// Wall time.
    pub time: Duration,
    /// Resident memory.
    pub bytes: u64,
    /// Threads.
    pub threads: usize,
}

impl Limits {
    /// The limit with what `gm-mmap` may take to print its best answer: 5%, or 0.2 s if longer.
    pub fn with_grace(&self) -> Duration {
        self.time + (self.time / 20).max(Duration::from_millis(200))
    }
}

/// Everything that determines a result.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Job {
    /// The stem of the result's file.
    pub id: String,
    /// The suite's name.
    pub suite: String,
    /// The instance's name.
    pub instance: String,
    /// The algorithm's name.
    pub algorithm: String,
    /// Absent for an algorithm that takes none.
    pub ibound: Option<u32>,
    /// The build that runs.
    pub program: Program,
    /// Its arguments, without the files and the limits.
    pub args: Vec<String>,
    /// The instance's files.
    pub inputs: Inputs,
    /// What it may use.
    pub limits: Limits,
    /// The most times that it runs, if it is short.
    pub repeats: usize,
}

impl Job {
    /// The job with its id: a readable name, a fingerprint of the conditions, and the build.
    /// A stored result is found by this id alone, so no other build's result can take its place.
    pub fn identified(self) -> Result<Self> {
        let Inputs { model, evidence, query } = &self.inputs;
        let contents = [model, evidence, query].map(|path| path.file_name());
        let conditions = (files::FORMAT, &self.args, contents, self.limits, self.repeats);
        let (name, conditions) =
            (escape::file_name(&self.name()), files::fingerprint(&conditions)?);
        Ok(Self { id: format!("{name}.{conditions}.{}", &self.program.sha256[..12]), ..self })
    }

    /// The job as a person would name it.
    pub fn name(&self) -> String {
        let ibound = self.ibound.map(|ibound| format!(" i={ibound}")).unwrap_or_default();
        format!("{}/{} {}{ibound}", self.suite, self.instance, self.algorithm)
    }

    /// Runs the job. Of repeated runs, the one with the median time counts.
    pub fn run(&self, host: &Host) -> Result<Record> {
        let mut runs: Vec<Record> = Vec::new();
        while runs.len() < self.repeats
            && runs.iter().map(|run| run.seconds).sum::<f64>() < REPEAT_SECONDS
        {
            let run = self.run_once(host)?;
            if run.outcome != Outcome::Finished {
                return Ok(run);
            }
            runs.push(run);
        }
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Ok(runs.swap_remove(runs.len() / 2))
    }

    fn run_once(&self, host: &Host) -> Result<Record> {
        let (peer, limits) = (self.program.peer, self.limits);
        let patience = if peer { limits.time } else { limits.with_grace() };
        let mut ended = process::run(self.command(), patience, limits.bytes)
            .with_context(|| format!("cannot run {}", self.program.path.display()))?;
        let (answer, trace) =
            if peer { (Answer::peers(&ended.stdout), vec![]) } else { Answer::ours(&ended.stdout) };
        let mut stderr = Vec::new();
        ended.stderr.read_to_end(&mut stderr)?;
        let stderr = String::from_utf8_lossy(&stderr);

        let answered = ended.status.success() && answer.is_some();
        let proved = answer.as_ref().is_some_and(Answer::is_proof);
        let stopped_by = answer.as_ref().and_then(|answer| answer.stopped_by).filter(|_| answered);
        // A solver that watches the clock stops a little early, and `bound` does not say why.
        let is_late = answered && !proved && ended.wall >= limits.time.mul_f64(0.95);
        let stopped = is_late || stopped_by == Some(StoppedBy::Time);
        let refused = stderr.contains("bad_alloc")
            || ended.status.code() == Some(1) && stderr.contains("memory budget")
            || stopped_by == Some(StoppedBy::Memory) && !is_late;
        let outcome = if ended.peak_bytes > limits.bytes || refused {
            Outcome::Memory
        } else if ended.wall >= limits.time || stopped {
            Outcome::Timeout
        } else if answered {
            Outcome::Finished
        } else {
            Outcome::Crash
        };
        let complaint: String = stderr.trim().chars().take(400).collect();
        Ok(Record {
            job: self.clone(),
            host: host.clone(),
            date: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            outcome,
            message: (!answered).then(|| format!("no answer ({}) {complaint}", ended.status)),
            seconds: ended.wall.as_secs_f64(),
            cpu_seconds: ended.cpu.as_secs_f64(),
            peak_bytes: ended.peak_bytes,
            answer: answer.unwrap_or_default(),
            trace,
        })
    }

    fn command(&self) -> Command {
        let (Inputs { model, evidence, query }, limits) = (&self.inputs, self.limits);
        let mut command = Command::new(&self.program.path);
        if self.program.peer {
            // It gets no time limit: with one it reads the clock at every node, at half the speed.
            let ergo = model.extension().is_some_and(|extension| extension == "erg");
            command.args(["-F", if ergo { "ergo" } else { "uai" }]).arg("-f").arg(model);
            command.arg("-x").arg(evidence).arg("-M").arg(query).args(&self.args);
        } else {
            command.args(&self.args).arg(model).arg("--json");
            command.arg("--evidence").arg(evidence).arg("--query").arg(query);
            command.args(["--time-limit", &limits.time.as_secs_f64().to_string()]);
            command.args(["--memory", &limits.bytes.to_string()]);
            command.args(["--threads", &limits.threads.to_string()]);
        }
        command
    }
}
