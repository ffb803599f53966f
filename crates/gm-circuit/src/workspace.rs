//! Evaluates a circuit for many cases: in lanes where that pays, and in logarithms where it must.

use gm_core::simd::vectorized;
use gm_core::{Budget, LN_ZERO, Reservation, Stop, Table};

use crate::arithmetic::{Arithmetic, Logarithms, Scaled};
use crate::circuit::Circuit;
use crate::constants::{LANES, LEAST_CASES_FOR_LANES};
use crate::pass::{Case, Halt, Mark, Pass, Scratch};
use crate::priors::Priors;
use crate::ranking::{Ranked, Ranker};

/// What to compute for each case, beside the marginals of the circuit's goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// How many of the best assignments to list.
    pub count: usize,
    /// Whether to sum over the maximised variables too, for the weight of the evidence.
    pub weighs_evidence: bool,
}

impl Default for Request {
    /// The best assignment, and the weight of the evidence.
    fn default() -> Self {
        Self { count: 1, weighs_evidence: true }
    }
}

/// The exact answer to one case.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The best assignments, best first. Those of weight zero are never listed, so there are none
    /// if the evidence is impossible. With no variable to maximise, the one assignment is empty.
    pub best: Vec<Ranked>,
    /// What ended that list early.
    pub stop: Option<Stop>,
    /// The logarithm of the total weight of the evidence, if it was asked for.
    pub ln_evidence: Option<f64>,
    /// The distribution of each variable, which is empty unless the goal has that variable. The
    /// whole list is empty if the goal has none, or the evidence is impossible.
    pub marginals: Vec<Vec<f64>>,
}

/// The memory in which one thread evaluates circuits. It grows as far as they need.
#[derive(Debug, Default)]
pub struct Workspace {
    values: Option<Table>,
    is_live: Vec<bool>,
    marks: Vec<Mark>,
    ranker: Ranker,
    _reservation: Option<Reservation>,
}

impl Workspace {
    /// The outcome of each case. It does not depend on the other cases, except in the last bits
    /// where weights lie further apart than a double reaches.
    ///
    /// # Panics
    ///
    /// If a case has a variable or a state that the model has not, or too few or too many weights.
    pub fn evaluate(
        &mut self,
        circuit: &Circuit,
        cases: &[Case<'_>],
        request: Request,
        budget: &Budget,
    ) -> Result<Vec<Outcome>, Stop> {
        let mut outcomes = Vec::with_capacity(cases.len());
        let job = Job { circuit, request, budget };
        for batch in cases.chunks(LANES) {
            budget.check()?;
            let fills_lanes = batch.len() >= LEAST_CASES_FOR_LANES;
            if fills_lanes
                && self.reserve(circuit, LANES, budget).is_ok()
                && self.try_scaled::<LANES>(job, batch, &mut outcomes)?
            {
                continue;
            }
            self.reserve(circuit, 1, budget)?;
            for case in batch.chunks(1) {
                if !self.try_scaled::<1>(job, case, &mut outcomes)? {
                    let ran =
                        self.run::<Logarithms, 1>(job, circuit.ln_priors(), case, &mut outcomes);
                    is_done(ran)?;
                }
            }
        }
        Ok(outcomes)
    }

    fn reserve(&mut self, circuit: &Circuit, lanes: usize, budget: &Budget) -> Result<(), Stop> {
        let nodes = circuit.wiring.places.len();
        if self.is_live.len() < nodes {
            self._reservation = Some(
                budget.reserve((nodes * (1 + size_of::<Mark>() + Ranker::NODE_BYTES)) as f64)?,
            );
            self.is_live.resize(nodes, false);
            self.marks.resize(nodes, Mark::default());
        }
        // The spare entries let the tables start on a cache line.
        let entries = circuit.wiring.workspace_len * lanes + LANES;
        if self.values.as_ref().is_none_or(|values| values.len() < entries) {
            self.values = Some(Table::zeroed(entries as f64, budget)?);
        }
        Ok(())
    }

    /// False if the weights lie too far apart to be scaled.
    fn try_scaled<const N: usize>(
        &mut self,
        job: Job<'_>,
        cases: &[Case<'_>],
        outcomes: &mut Vec<Outcome>,
    ) -> Result<bool, Stop> {
        let Some(priors) = &job.circuit.scaled_priors else { return Ok(false) };
        is_done(vectorized(
            #[inline(always)]
            || self.run::<Scaled, N>(job, priors, cases, outcomes),
        ))
    }

    /// Adds an outcome for each of up to `N` cases, or for none.
    #[inline(always)]
    fn run<A: Arithmetic, const N: usize>(
        &mut self,
        Job { circuit, request, budget }: Job<'_>,
        priors: &Priors,
        cases: &[Case<'_>],
        outcomes: &mut Vec<Outcome>,
    ) -> Result<(), Halt> {
        let (wiring, values) = (&circuit.wiring, self.values.as_mut().expect("it is reserved"));
        let (nodes, aligned) = (wiring.places.len(), values.as_ptr().align_offset(8 * LANES));
        let (values, is_live) = (&mut values[aligned.min(LANES)..], &mut self.is_live[..nodes]);
        let scratch = Scratch { values, is_live, marks: &mut self.marks };
        let mut pass = Pass::<A, N>::new(wiring, priors, scratch, budget);

        let exponents = pass.observe(cases)?;
        let exponents = pass.sum(wiring.first_gate..wiring.first_max, exponents)?;
        let mut ln_evidence = None;
        if request.weighs_evidence {
            let exponents = pass.sum(wiring.first_max..nodes, exponents)?;
            ln_evidence = Some(pass.ln_root(exponents));
        }
        let exponents = pass.maximise(exponents)?;
        let ln_optimum = pass.ln_root(exponents);
        let has_marginals = !wiring.marginal_variables.is_empty();
        if has_marginals {
            pass.differentiate()?;
        }
        for (lane, &ln_optimum) in ln_optimum[..cases.len()].iter().enumerate() {
            let (best, stop) = self.ranker.rank((&pass, lane), ln_optimum, request.count, budget);
            let mut marginals = Vec::new();
            if has_marginals && ln_optimum > LN_ZERO {
                marginals.resize_with(wiring.variable_count, Vec::new);
                for &var in &wiring.marginal_variables {
                    marginals[var] = pass.marginal(var, lane);
                }
            }
            let ln_evidence = ln_evidence.map(|lanes| lanes[lane]);
            outcomes.push(Outcome { best, stop, ln_evidence, marginals });
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    circuit: &'a Circuit,
    request: Request,
    budget: &'a Budget,
}

fn is_done(outcome: Result<(), Halt>) -> Result<bool, Stop> {
    match outcome {
        Ok(()) => Ok(true),
        Err(Halt::OutOfRange) => Ok(false),
        Err(Halt::Stopped(stop)) => Err(stop),
    }
}
