//! The proximal double loop: marginal MAP as a sequence of plain summations.
//!
//! Sum-product maximises a free energy that still has the entropy of the MAP variables. Each round
//! takes that excess out again, linearised at the last beliefs `τ`:
//!
//! ```text
//! θ'_i = θ_i + ln τ_i                      for each MAP variable
//! θ'_f = θ_f + ρ_f ln(τ_f / Π τ_i)         over the MAP variables of f, if there are several
//! ```
//!
//! The corrections go on the original `θ`. The slides' arrow suggests that they add up, which
//! sharpens the beliefs too fast.

use std::ops::Range;

use gm_core::math::{larger, largest};
use gm_core::{Budget, Meter, Reservation, Stop};

use crate::Engine;
use crate::constants::{INNER_SWEEPS, LOWEST_CORRECTION};
use crate::contract::{LnSum, expand};

/// An engine under [`Rule::Sum`](crate::Rule::Sum), with the corrections for its next round.
#[derive(Debug)]
pub struct DoubleLoop<'g> {
    engine: Engine<'g>,
    unaries: Vec<f64>,
    /// The factors with several MAP variables, each with its place in `tilts`.
    tilted: Vec<(usize, Range<usize>)>,
    tilts: Vec<f64>,
    /// `τ_i` after the last round.
    marginals: Vec<f64>,
    spare: Vec<f64>,
    _memory: Reservation,
}

impl<'g> DoubleLoop<'g> {
    /// Starts from the engine's messages, with no corrections.
    pub fn new(engine: Engine<'g>, budget: &Budget) -> Result<Self, Stop> {
        let graph = engine.graph;
        let mut rows = 0;
        let several = (0..graph.factor_count()).filter(|&f| graph.split_scope(f).0.len() > 1);
        let place = |f| {
            rows += graph.rows(f);
            (f, rows - graph.rows(f)..rows)
        };
        let tilted: Vec<_> = several.map(place).collect();
        let words = 2 * graph.unaries.len() + 3 * tilted.len() + rows + graph.most_rows();
        Ok(Self {
            _memory: budget.reserve(8.0 * words as f64)?,
            engine,
            unaries: graph.unaries.clone(),
            tilted,
            tilts: vec![0.0; rows],
            marginals: vec![0.0; graph.unaries.len()],
            spare: vec![0.0; graph.most_rows()],
        })
    }

    /// Runs one round without allocating. The result is the largest change of a probability.
    pub fn round(&mut self, damping: f64, budget: &Budget) -> Result<f64, Stop> {
        let mut meter = Meter::new(budget);
        self.engine.set_unaries(&self.unaries);
        for (f, rows) in &self.tilted {
            meter.spend_entries(self.engine.graph.factor(*f).table.len())?;
            self.engine.tilt(*f, &self.tilts[rows.clone()]);
        }
        (0..INNER_SWEEPS).try_for_each(|_| self.engine.sweep(damping, budget).map(drop))?;
        self.correct_factors(&mut meter)?;
        self.correct_variables(&mut meter)
    }

    /// The engine, with the last round's messages and beliefs but the model's own factors.
    pub fn engine(&mut self) -> &mut Engine<'g> {
        self.tilted.iter().for_each(|&(f, _)| self.engine.tilt(f, &[]));
        &mut self.engine
    }

    /// The cavities cancel in `τ_f / Π τ_i`, which leaves each row's sum over its messages.
    fn correct_factors(&mut self, meter: &mut Meter<'_>) -> Result<(), Stop> {
        let graph = self.engine.graph;
        let mut sizes = [0; crate::scratch::MAX_ARITY];
        for &(f, ref rows) in &self.tilted {
            meter.spend_entries(graph.factor(f).table.len())?;
            let (tilts, maximised) = (&mut self.tilts[rows.clone()], graph.split_scope(f).0);
            sizes.iter_mut().zip(maximised).for_each(|(size, &var)| *size = graph.domains()[var]);
            expand::<LnSum>(
                &sizes[..maximised.len()],
                self.engine.sum_messages(f),
                &mut self.spare,
            );
            self.engine.row_sums(f, tilts);
            tilts.iter_mut().zip(&self.spare).for_each(|(tilt, messages)| *tilt -= messages);
            let (high, scale) = (largest(tilts), self.engine.weight(f).recip());
            tilts
                .iter_mut()
                .for_each(|tilt| *tilt = larger((*tilt - high) * scale, LOWEST_CORRECTION));
        }
        Ok(())
    }

    fn correct_variables(&mut self, meter: &mut Meter<'_>) -> Result<f64, Stop> {
        let graph = self.engine.graph;
        let mut residual = 0.0;
        for (var, &is_map) in graph.is_map.iter().enumerate() {
            let (states, belief) = (graph.states_of(var), self.engine.belief(var));
            meter.spend_entries(4 * belief.len())?;
            for (old, new) in
                self.marginals[states.clone()].iter_mut().zip(self.engine.marginal(var))
            {
                residual = larger((std::mem::replace(old, new) - new).abs(), residual);
            }
            if is_map {
                let high = largest(belief);
                for (at, belief) in states.zip(belief) {
                    self.unaries[at] = graph.unaries[at] + larger(belief - high, LOWEST_CORRECTION);
                }
            }
        }
        Ok(residual)
    }
}
