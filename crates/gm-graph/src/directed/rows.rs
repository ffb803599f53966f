//! The sums of a table's rows along any of its axes.

use gm_core::math::{exp_in_place, largest};
use gm_core::{Factor, Model, Var};

/// The buffers for one table at a time.
#[derive(Default)]
pub(super) struct Rows {
    pub weights: Vec<f64>,
    sums: Vec<f64>,
}

impl Rows {
    pub fn bytes(model: &Model) -> f64 {
        12.0 * model.factors().map(|factor| factor.table.len()).max().unwrap_or(0) as f64
    }

    /// Takes a table as plain fractions of its peak, whose logarithm is returned.
    pub fn load(&mut self, factor: Factor) -> f64 {
        let peak = largest(factor.table);
        self.weights.clear();
        self.weights.extend(factor.table.iter().map(|ln| ln - peak));
        exp_in_place(&mut self.weights);
        peak
    }

    /// The weights of `factor` summed over `var`, for each state of its other variables.
    pub fn sums(&mut self, factor: Factor, domains: &[usize], var: Var) -> &[f64] {
        let stride = factor.strides(domains).find(|axis| axis.0 == var).map_or(1, |axis| axis.1);
        self.sums.clear();
        for block in self.weights.chunks_exact(stride * domains[var]) {
            let sum = |first: usize| block[first..].iter().step_by(stride).sum::<f64>();
            self.sums.extend((0..stride).map(sum));
        }
        &self.sums
    }
}
