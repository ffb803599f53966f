//! The arguments that `solve` and `bound` share.

use std::path::PathBuf;
use std::time::Instant;

use gm_solve::Options;

use crate::failure::Outcome;
use crate::inputs::Inputs;
use crate::limits::Limits;
use crate::values::positive;

// The settings that bounds and named algorithms share.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Method")]
pub struct Strength {
    /// The most variables in a mini-bucket, its own included [default: one that fits]
    #[arg(long, value_name = "N", value_parser = positive)]
    ibound: Option<usize>,
    /// The passes of wmb-jg [default: 10], or the iterations of a variational method [default: 100]
    #[arg(long, value_name = "N", value_parser = positive)]
    iterations: Option<usize>,
    /// A file with the elimination order [default: min-fill]
    #[arg(long, value_name = "FILE")]
    order: Option<PathBuf>,
}

impl Strength {
    /// Reads the order, and gives the options for a solver that starts now.
    pub fn options(
        &self,
        inputs: &mut Inputs,
        limits: &Limits,
        started: Instant,
    ) -> Outcome<Options> {
        let order = inputs.read_order(self.order.as_deref())?;
        let Self { ibound, iterations, .. } = *self;
        Ok(Options { ibound, iterations, order, ..limits.options(inputs, started)? })
    }
}
