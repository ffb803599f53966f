//! A network with the threads and the memory that all questions about it share.

use std::borrow::Borrow;
use std::sync::Arc;

use gm_core::{Budget, Network, Stop};

use crate::threads::Threads;
use crate::{Error, default_memory};

/// What a [`Solver`] may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Resources {
    pub(crate) threads: Option<usize>,
    pub(crate) memory: Option<u64>,
}

impl Resources {
    /// Threads of its own. A call that overlaps with another runs on a single one, so that neither
    /// waits. By default a single case runs on the caller's rayon pool, and many cases on as many
    /// threads as that has.
    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// The bytes for the model, the prepared questions and all running calls together. The default
    /// is [`default_memory`].
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }
}

/// Owns a network, its threads and its memory. Clones share them, and so can threads.
///
/// It holds the network itself, or anything that lends one, such as a reference or an `Arc`.
///
/// ```
/// use gm_solve::{NetworkBuilder, Options, Solver};
///
/// let mut builder = NetworkBuilder::default();
/// let rain = builder.variable("Rain", ["yes", "no"])?;
/// builder.variable("Grass", ["wet", "dry"])?;
/// builder.table("Rain", &[], &[0.2, 0.8])?;
/// builder.table("Grass", &["Rain"], &[0.9, 0.1, 0.1, 0.9])?;
/// let solver = Solver::new(builder.build()?)?;
///
/// let question = solver.prepare(&[rain], &Options::default())?;
/// for (grass, expected) in [("wet", "yes"), ("dry", "no")] {
///     let answer = question.answer(&solver.network().query(&[], &[("Grass", grass)])?)?;
///     let json = serde_json::to_value(answer.json(solver.network()))?;
///     assert_eq!(json["assignment"]["Rain"], expected);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Solver<N = Network>(Arc<Shared<N>>);

#[derive(Debug)]
struct Shared<N> {
    network: N,
    threads: Threads,
    /// What the model leaves.
    memory: Budget,
}

impl<N> Clone for Solver<N> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<N: Borrow<Network>> Solver<N> {
    /// A solver with the default [`Resources`].
    pub fn new(network: N) -> Result<Self, Error> {
        Self::with_resources(network, Resources::default())
    }

    /// A solver that keeps within `resources`. It starts no thread until there is work for one.
    pub fn with_resources(network: N, resources: Resources) -> Result<Self, Error> {
        let threads = Threads::new(resources.threads)?;
        let memory = resources.memory.unwrap_or_else(default_memory);
        let held = network.borrow().model().bytes();
        let too_large = Stop::Memory { needed: held as f64, available: memory as f64 };
        let free = memory.checked_sub(held).ok_or(Error::ModelTooLarge(too_large))?;
        Ok(Self(Arc::new(Shared { network, threads, memory: Budget::new(free) })))
    }

    /// The network that questions are about.
    pub fn network(&self) -> &Network {
        self.0.network.borrow()
    }

    pub(crate) fn parts(&self) -> Parts<'_> {
        Parts { network: self.network(), threads: &self.0.threads, memory: &self.0.memory }
    }
}

/// A solver, however it holds its network.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'a> {
    pub network: &'a Network,
    pub threads: &'a Threads,
    pub memory: &'a Budget,
}
