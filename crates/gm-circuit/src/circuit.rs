//! A compiled question: immutable, and shared by all threads.

use std::sync::OnceLock;

use gm_core::{Budget, Reservation, Stop};

use crate::arithmetic::{Logarithms, Scaled};
use crate::priors::Priors;
use crate::wiring::Wiring;

/// A model compiled for one goal and any evidence. A [`Workspace`](crate::Workspace) evaluates it.
#[derive(Debug)]
pub struct Circuit {
    pub(crate) wiring: Wiring,
    /// Absent if the model's own weights lie too far apart.
    pub(crate) scaled_priors: Option<Priors>,
    ln_priors: OnceLock<Priors>,
    dense_terms: f64,
    _reservation: Reservation,
}

impl Circuit {
    pub(crate) fn new(wiring: Wiring, dense_terms: f64, budget: &Budget) -> Result<Self, Stop> {
        let _reservation = budget.reserve(2.0 * Priors::bytes(&wiring))?;
        let scaled_priors = Priors::new::<Scaled>(&wiring).ok();
        tracing::debug!(terms = wiring.terms.len(), entries = wiring.workspace_len, "compiled");
        Ok(Self { wiring, scaled_priors, ln_priors: OnceLock::new(), dense_terms, _reservation })
    }

    /// The products in one whole pass.
    pub fn terms(&self) -> usize {
        self.wiring.terms.len()
    }

    /// The share of its plan's products that can be non-zero.
    pub fn density(&self) -> f64 {
        self.terms() as f64 / self.dense_terms
    }

    pub(crate) fn ln_priors(&self) -> &Priors {
        let compute = || Priors::new::<Logarithms>(&self.wiring).expect("logarithms have no range");
        self.ln_priors.get_or_init(compute)
    }
}
