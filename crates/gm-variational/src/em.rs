//! Expectation maximisation, with the MAP variables as the parameters.
//!
//! ```text
//! E:  q ≈ p(x_sum | x_MAP), by sum-product          M:  x_MAP ← argmax E_q[θ]
//! ```
//!
//! The value cannot fall where both steps are exact. The first guess tends to stick, so restart it.

use gm_core::math::{larger, ln_sum};
use gm_core::{Budget, LN_ZERO, State, Stop};

use crate::constants::E_SWEEPS;
use crate::contract::{LnSum, expand};
use crate::engine::soft_zero;
use crate::max_part::MaxPart;
use crate::{Decoding, Engine, IterationSettings};

/// An engine under [`Rule::Sum`](crate::Rule::Sum), and the current assignment.
#[derive(Debug)]
pub struct Em<'g> {
    engine: Engine<'g>,
    max_part: MaxPart<'g>,
    assignment: Vec<State>,
}

impl<'g> Em<'g> {
    pub fn new(engine: Engine<'g>, assignment: Vec<State>) -> Self {
        Self { max_part: MaxPart::new(engine.graph), engine, assignment }
    }

    /// One E step and one M step. The result is 1 if the assignment changed, and else 0.
    pub fn step(&mut self, damping: f64, budget: &Budget) -> Result<f64, Stop> {
        self.clamp();
        let mut settings = IterationSettings::at_most(E_SWEEPS);
        settings.damping = damping;
        self.engine.converge(&settings, budget)?;
        let mut posterior = Vec::new();
        let reduce = |f, rows: &mut [f64]| {
            expected_rows(&mut self.engine, f, &self.assignment, &mut posterior, rows);
        };
        let solved = self.max_part.solve(reduce, budget)?;
        Ok(self.max_part.improve(&solved, &mut self.assignment).into())
    }

    /// The assignment, with a likely state for each sum variable.
    pub fn states(&mut self, budget: &Budget) -> Result<Vec<State>, Stop> {
        self.clamp();
        self.engine.decode(Decoding::Marginal, budget)
    }

    fn clamp(&mut self) {
        let graph = self.engine.graph;
        let mut unaries = graph.unaries.clone();
        for var in (0..graph.is_map.len()).filter(|&var| graph.is_map[var]) {
            let states = &mut unaries[graph.states_of(var)];
            states.fill(LN_ZERO);
            states[self.assignment[var]] = 0.0;
        }
        self.engine.set_unaries(&unaries);
    }
}

/// `E_q[θ_f]` for each row of a crossing factor. Zeros are softened, so a bad start can recover.
fn expected_rows(
    engine: &mut Engine<'_>,
    f: usize,
    assignment: &[State],
    posterior: &mut Vec<f64>,
    rows: &mut [f64],
) {
    let graph = engine.graph;
    let (table, maximised) = (graph.factor(f).table, graph.split_scope(f).0);
    let (floor, width) = (soft_zero(table), table.len() / rows.len());
    let row = |index: usize| table[index * width..][..width].iter().map(|&ln| larger(ln, floor));
    let current =
        maximised.iter().fold(0, |row, &var| row * graph.domains()[var] + assignment[var]);

    let cavities = engine.cavities(f);
    let (max_sizes, sum_sizes) = cavities.sizes.split_at(maximised.len());
    posterior.resize(width, 0.0);
    expand::<LnSum>(sum_sizes, &cavities.inputs[max_sizes.iter().sum()..], posterior);
    posterior.iter_mut().zip(row(current)).for_each(|(entry, ln)| *entry += ln);
    let total = ln_sum(posterior);
    posterior.iter_mut().for_each(|entry| *entry = (*entry - total).exp());
    for (index, expected) in rows.iter_mut().enumerate() {
        *expected = row(index).zip(&*posterior).map(|(ln, q)| ln * q).sum();
    }
}
