//! The limits of the whole process, and what they leave for the solver.

use std::path::Path;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use gm_core::{Names, Network};
use gm_solve::{DEFAULT_TOLERANCE, Effort, Options};

use crate::failure::{Failure, Outcome};
use crate::inputs::Inputs;
use crate::values::{duration, positive};

/// The program's code, its buffers and the allocator's slack.
const PROCESS_BYTES: u64 = 6 << 20;

/// A thread's stack and scratch tables.
const THREAD_BYTES: u64 = 1 << 20;

/// More threads than this are a slip of the finger.
const MAX_THREADS: usize = 1024;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Stop with the best so far after this long, such as 20s or 1h30m; a bare number is seconds
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub time_limit: Option<Duration>,
    /// The most resident memory, such as 8GiB [default: 3/4 of what is available]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<ByteSize>,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = threads)]
    pub threads: Option<usize>,
    /// Seeds every random choice
    #[arg(long, value_name = "N", default_value_t)]
    pub seed: u64,
    /// Stop once the bounds are this close, in natural logarithms [default: 1e-6]
    #[arg(long, value_name = "NATS", value_parser = tolerance)]
    pub tolerance: Option<f64>,
}

impl Limits {
    /// When the work must stop. The last hundredth is for printing and for returning the memory.
    pub fn deadline(&self, started: Instant) -> Option<Instant> {
        let limit = self.time_limit?;
        started.checked_add(limit - (limit / 100).min(Duration::from_secs(2)))
    }

    /// Sizes the thread pool. Left alone, it starts no thread until some work is large enough.
    pub fn start_threads(&self) -> Outcome {
        let Some(count) = self.threads else { return Ok(()) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).use_current_thread();
        pool.build_global().map_err(|cause| Failure::at("--threads", cause))
    }

    /// Refuses a file that could not even be read within `--memory`.
    pub fn admit(&self, path: &Path) -> Outcome {
        let Some(memory) = self.memory else { return Ok(()) };
        let needed = ByteSize(PROCESS_BYTES + path.metadata().map_or(0, |file| file.len()));
        if needed > memory {
            let cause = format!("reading it needs at least {needed}, but the memory is {memory}");
            return Err(Failure::in_file(path, cause));
        }
        Ok(())
    }

    /// The options for a solver that starts now.
    pub fn options(&self, inputs: &Inputs, started: Instant) -> Outcome<Options> {
        let own_bytes = PROCESS_BYTES
            + THREAD_BYTES * self.threads.unwrap_or(2) as u64
            + inputs.network.names().map_or(0, name_bytes);
        let memory = self.memory.map_or_else(gm_solve::default_memory, |memory| memory.0);
        // Tables are rounded up to huge pages, and freed memory is not always returned.
        let memory = (memory - memory / 32).checked_sub(own_bytes).ok_or_else(|| {
            let needed = ByteSize(own_bytes + own_bytes / 31);
            Failure::at("--memory", format!("the program itself needs {needed} of memory"))
        })?;
        let deadline = self.deadline(started);
        Ok(Options {
            task: inputs.task,
            probability: effort(&inputs.network),
            time_limit: deadline.map(|end| end.saturating_duration_since(Instant::now())),
            memory: Some(memory),
            seed: self.seed,
            tolerance: self.tolerance.unwrap_or(DEFAULT_TOLERANCE),
            ..Options::default()
        })
    }
}

/// People with named networks want the probability. Benchmarks want the time.
fn effort(network: &Network) -> Effort {
    if network.names().is_some() { Effort::Generous } else { Effort::Cheap }
}

fn name_bytes(names: &Names) -> u64 {
    let of_variable = |var| names.states(var).chain([names.name(var)]).map(|name| name.len() + 128);
    (0..names.count()).flat_map(of_variable).sum::<usize>() as u64
}

fn threads(text: &str) -> Result<usize, String> {
    let count = Some(positive(text)?).filter(|&count| count <= MAX_THREADS);
    count.ok_or_else(|| format!("the limit is {MAX_THREADS} threads"))
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    let nats = text.parse().ok().filter(|nats| (0.0..f64::INFINITY).contains(nats));
    nats.ok_or("expected a finite number that is not negative")
}
