//! What every entry point does first: check the options, absorb the evidence and set the limits.

use std::time::Instant;

use gm_core::{Budget, Model, Network, Problem, Query, Stop, gauge};
use rayon::ThreadPoolBuilder;

use crate::{Error, Options, Task, default_memory};

/// Graphs, orders and other lists that solvers keep for each variable without reserving them.
const BYTES_PER_VARIABLE: u64 = 256;

/// The same for each pair of variables in a scope.
const BYTES_PER_PAIR: u64 = 24;

/// One question, ready for a solver.
pub(crate) struct Call<'a> {
    pub problem: Problem,
    pub options: &'a Options,
    pub started: Instant,
    /// What is left once the model and the problem are paid for.
    pub budget: Budget,
}

impl<'a> Call<'a> {
    pub fn new(network: &Network, query: &Query, options: &'a Options) -> Result<Self, Error> {
        let started = Instant::now();
        check(options, network.model())?;
        let memory = options.memory.unwrap_or_else(default_memory);
        // A gauge sees what is really in use, which needs no estimate.
        let unseen = gauge::installed().map_or_else(|| working_bytes(network.model()), |_| 0);
        let held = network.model().bytes() + unseen;
        let too_large = Stop::Memory { needed: held as f64, available: memory as f64 };
        let free = memory.checked_sub(held).ok_or(Error::ModelTooLarge(too_large))?;
        let map = match options.task {
            Task::Mmap => query.map.clone(),
            Task::Mpe => network.unobserved(query),
            Task::Pr | Task::Mar => Vec::new(),
        };
        let problem = network.problem(&Query { map, ..query.clone() })?;
        Ok(Self { problem, options, started, budget: budget(options, started, free) })
    }

    /// A budget with the same deadline and switch, and a pool of its own.
    pub fn budget_of(&self, bytes: u64) -> Budget {
        budget(self.options, self.started, bytes)
    }

    /// Runs `work` on the threads that the options ask for.
    pub fn on_threads<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        match self.options.threads {
            Some(count) => ThreadPoolBuilder::new().num_threads(count).build()?.install(work),
            None => work(),
        }
    }
}

/// The memory that a problem derived from `model` takes before any solver reserves a table.
pub(crate) fn working_bytes(model: &Model) -> u64 {
    let pairs: usize = model.factors().map(|factor| factor.scope.len().pow(2)).sum();
    model.bytes()
        + BYTES_PER_VARIABLE * model.variable_count() as u64
        + BYTES_PER_PAIR * pairs as u64
}

fn budget(options: &Options, started: Instant, bytes: u64) -> Budget {
    let budget = Budget::new(bytes).cancelled_by(&options.cancel);
    match options.time_limit.and_then(|limit| started.checked_add(limit)) {
        Some(deadline) => budget.until(deadline),
        None => budget,
    }
}

pub(crate) fn check(options: &Options, model: &Model) -> Result<(), Error> {
    let counts = [options.top, options.ibound, options.iterations, options.threads];
    if counts.contains(&Some(0)) {
        return Err(Error::Options("top, ibound, iterations and threads must be at least 1"));
    }
    if !(0.0..f64::INFINITY).contains(&options.tolerance) {
        return Err(Error::Options("the tolerance must be finite and not negative"));
    }
    if options.damping.is_some_and(|damping| !(0.0..1.0).contains(&damping)) {
        return Err(Error::Options("the damping must be at least 0 and below 1"));
    }
    if options.top.is_some() && matches!(options.task, Task::Pr | Task::Mar) {
        return Err(Error::Options("only the tasks mmap and mpe have a top K"));
    }
    let expected = model.variable_count();
    match options.order.as_ref().map(|order| order.vars().len()) {
        Some(found) if found != expected => Err(Error::OrderLength { found, expected }),
        _ => Ok(()),
    }
}
