//! Whether the limits hold: every command, task and algorithm over a ladder of memory budgets.

mod subjects;
mod trial;

use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use wildmatch::WildMatch;

use crate::data::Supply;
use crate::options::Options;
use crate::output::{Body, Item, Page, Table};
use crate::run::{Host, Limits, Solver};
use crate::{files, report};
use subjects::SUBJECTS;
use trial::{Ending, Trial};

/// The name that `--suite` takes.
pub const SUITE: &str = "limits";

/// The budgets, in MiB.
const LADDER: [u64; 7] = [12, 24, 40, 64, 80, 100, 200];

/// The climb ends with an answer that took less than this share of its budget.
const AMPLE_SHARE: f64 = 0.35;

const TIME_LIMIT: Duration = Duration::from_secs(1);
const THREADS: usize = 2;

/// Each task. Only these are run on a file of cases.
const TASKS: [&str; 5] =
    ["solve", "solve --task mpe", "solve --task pr", "solve --task mar", "solve --top 50"];

const OTHER_COMMANDS: [&str; 7] = [
    "solve --stream -o",
    "solve --task mar -o",
    "solve --task mar --algorithm be",
    "solve --task mar --algorithm sum-product",
    "evaluate",
    "info",
    "competition",
];

const ALGORITHMS: &str = "be aobb bbbt-i bbbt-d yuan park mix-bethe prox-bethe mix-trw1 mix-trw2 \
                          mean-field em hybrid sum-product max-product";
const BOUNDS: &str = "mbe wmb-mm wmb-jg jt mcte";

struct Run {
    instance: &'static str,
    command: String,
    limits: Limits,
    trial: Trial,
}

impl Run {
    fn memory_share(&self) -> f64 {
        self.trial.peak_bytes as f64 / self.limits.bytes as f64
    }

    fn time_share(&self) -> f64 {
        self.trial.wall.div_duration_f64(self.limits.time)
    }

    /// What is wrong with it. Time is only reported, since a busy machine stretches it.
    fn fault(&self) -> Option<String> {
        let fault = match &self.trial.ending {
            Ending::Broken(said) => said.clone(),
            _ if self.memory_share() > 1.0 => format!("{:.1}%", 100.0 * self.memory_share()),
            _ => return None,
        };
        let Self { instance, command, limits, .. } = self;
        Some(format!("FAULT: {command} on {instance} in {} MiB: {fault}", limits.bytes >> 20))
    }
}

/// Runs the sweep, one run at a time. It fails after its report if a run broke or passed its memory.
pub fn run(options: &Options, supply: &Supply, solver: &Solver, out: &Path) -> Result<()> {
    let is_named = |patterns: &[String], name: &str| {
        patterns.is_empty() || patterns.iter().any(|pattern| WildMatch::new(pattern).matches(name))
    };
    let time = options.time_limit.unwrap_or(TIME_LIMIT);
    let threads = options.threads.map_or(THREADS, NonZero::get);
    let mut runs = Vec::new();
    for (instance, origin) in SUBJECTS {
        if !is_named(&options.instance, instance) || options.synthetic && !origin.is_synthetic() {
            continue;
        }
        let subject = origin.prepare(instance, supply, &out.join("instances"))?;
        let count = if subject.cases.is_some() { TASKS.len() } else { usize::MAX };
        eprintln!("Sweeping {instance}");
        for command in commands().take(count).filter(|words| is_named(&options.algorithm, words)) {
            for mebibytes in LADDER {
                let limits = Limits { time, bytes: mebibytes << 20, threads };
                let result = out.join("result");
                let trial = trial::run(&solver.get()?.path, &command, &subject, limits, &result)?;
                let run = Run { instance, command: command.clone(), limits, trial };
                let is_ample = run.fault().is_none()
                    && run.trial.ending == Ending::Answered
                    && run.memory_share() < AMPLE_SHARE;
                runs.push(run);
                if is_ample {
                    break;
                }
            }
        }
    }
    ensure!(!runs.is_empty(), "no instance and command of the sweep match the filters");

    files::write(&out.join("runs.csv"), each_run(&runs).csv()?)?;
    let faults: Vec<String> = runs.iter().filter_map(Run::fault).collect();
    let host = Host::this();
    let caption = format!(
        "Each command, task and algorithm under --memory of {} MiB or until that is ample, with \
         {threads} threads and {} s, on {} ({} cores). A refusal is an error that names a limit. The peak is the \
         resident size that the kernel reports, and the time is that of the whole process.",
        LADDER.map(|mebibytes| mebibytes.to_string()).join(", "),
        time.as_secs_f64(),
        host.cpu,
        host.cores
    );
    let body = Body::Table(summary(&runs));
    let item = Item { name: SUITE.into(), title: "Limits".into(), caption, body };
    let page = Page { title: "Whether the limits hold".into(), notes: faults, items: vec![item] };
    report::publish(&page, out, options.update.as_deref().filter(|_| page.notes.is_empty()))?;
    ensure!(page.notes.is_empty(), "{} runs broke or passed their memory", page.notes.len());
    Ok(())
}

fn commands() -> impl Iterator<Item = String> {
    let each = |option, names: &'static str| {
        names.split_whitespace().map(move |name| format!("{option} {name}"))
    };
    let plain = TASKS.into_iter().chain(OTHER_COMMANDS).map(String::from);
    plain.chain(each("solve --algorithm", ALGORITHMS)).chain(each("bound --method", BOUNDS))
}

fn summary(runs: &[Run]) -> Table {
    let header = ["instance", "runs", "answered", "refused", "highest peak", "longest time"];
    let mut table = Table::new(1, header);
    let groups = runs.chunk_by(|a, b| a.instance == b.instance).map(|own| (own[0].instance, own));
    for (name, runs) in groups.chain([("all", runs)]) {
        let count = |ending| runs.iter().filter(|run| run.trial.ending == ending).count();
        let worst = |share: fn(&Run) -> f64| {
            format!("{:.1}% of the limit", 100.0 * runs.iter().map(share).fold(0.0, f64::max))
        };
        table.push([
            name.into(),
            runs.len().to_string(),
            count(Ending::Answered).to_string(),
            count(Ending::Refused).to_string(),
            worst(Run::memory_share),
            worst(Run::time_share),
        ]);
    }
    table
}

fn each_run(runs: &[Run]) -> Table {
    let header = ["instance", "command", "ending", "memory", "peak_bytes", "seconds"];
    let mut table = Table::new(3, header);
    for Run { instance, command, limits, trial } in runs {
        let ending = match trial.ending {
            Ending::Answered => "answered",
            Ending::Refused => "refused",
            Ending::Broken(_) => "broken",
        };
        table.push([
            (*instance).into(),
            command.clone(),
            ending.into(),
            limits.bytes.to_string(),
            trial.peak_bytes.to_string(),
            trial.wall.as_secs_f64().to_string(),
        ]);
    }
    table
}
