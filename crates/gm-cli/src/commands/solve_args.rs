//! The arguments of `gm-mmap solve`, for one question or for many cases.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use gm_core::Network;
use gm_solve::auto::Technique;
use gm_solve::{Algorithm, Cancel, Effort, Heuristic, Options, Resources, Solver, Task};

use super::strength::Strength;
use crate::failure::{Failure, Outcome};
use crate::inputs::{Inputs, Question};
use crate::limits::{self, Limits};
use crate::print::Style;
use crate::values::{duration, positive, share};

#[derive(clap::Args, Default)]
pub struct Args {
    #[command(flatten)]
    pub question: Question,
    /// List the K best assignments
    #[arg(long, value_name = "K", value_parser = positive, help_heading = "Question")]
    pub top: Option<usize>,
    /// A CSV file with a column for each variable: answer each row's evidence, in parallel; - is standard input
    #[arg(long, value_name = "FILE", help_heading = "Question")]
    pub cases: Option<PathBuf>,
    /// The work for the answer's probability [default: generous with names, else cheap]
    #[arg(long, value_enum, value_name = "EFFORT", help_heading = "Question")]
    pub probability: Option<Effort>,
    /// The solver
    #[arg(long, value_enum, default_value_t, help_heading = "Method")]
    pub algorithm: Algorithm,
    /// Switch a technique of auto off, to measure what it is worth (repeatable)
    #[arg(long, value_enum, value_name = "TECHNIQUE", help_heading = "Method")]
    pub without: Vec<Technique>,
    /// The bound that guides aobb [default: wmb-mm]
    #[arg(long, value_enum, help_heading = "Method")]
    pub heuristic: Option<Heuristic>,
    #[command(flatten)]
    pub strength: Strength,
    /// The share of its old value that a variational method's message keeps [default: 0.5]
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Method")]
    pub damping: Option<f64>,
    /// The random starts of a variational method, after its first [default: 5 or 0, by method]
    #[arg(long, value_name = "N", help_heading = "Method")]
    pub restarts: Option<usize>,
    #[command(flatten)]
    pub limits: Limits,
    /// The time limit of each row of --cases
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "cases")]
    #[arg(help_heading = "Limits")]
    pub case_time_limit: Option<Duration>,
    #[command(flatten)]
    pub style: Style,
    /// Write each better answer to this file, in the UAI competition's result format; with --cases, the table
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
}

/// A solver with the memory of `options` on the process's threads, and the rest of the options.
pub fn solver(network: &Network, mut options: Options) -> Outcome<(Solver<&Network>, Options)> {
    let resources = Resources::default();
    let resources = options.memory.take().map_or(resources, |bytes| resources.memory(bytes));
    Ok((Solver::with_resources(network, resources)?, options))
}

impl Args {
    /// Reads every file, and gives the options for a solver that starts now.
    pub fn read(&self, cancel: Cancel, started: Instant) -> Outcome<(Inputs, Options)> {
        limits::note_model(&self.question.model);
        let mut inputs = self.question.read_with(self.cases.is_some())?;
        if inputs.task == Task::Mmap && !inputs.has_query() {
            let hint = "name them with --map NAME or --query FILE, or choose --task mpe, pr or mar";
            return Err(Failure::Usage(format!("there are no query variables: {hint}")));
        }
        let options = self.strength.options(&mut inputs, &self.limits, started)?;
        let is_tuned = options.ibound.or(options.iterations).or(self.restarts).is_some()
            || self.damping.is_some()
            || options.order.is_some()
            || self.heuristic.is_some();
        if is_tuned && self.algorithm == Algorithm::Auto {
            tracing::warn!(
                "--heuristic, --ibound, --iterations, --order, --damping and --restarts only apply \
                 to a named --algorithm"
            );
        }
        let options = Options {
            top: self.top,
            algorithm: self.algorithm,
            without: self.without.clone(),
            damping: self.damping,
            restarts: self.restarts,
            heuristic: self.heuristic.unwrap_or_default(),
            probability: self.probability.unwrap_or(options.probability),
            cancel,
            ..options
        };
        Ok((inputs, options))
    }
}
