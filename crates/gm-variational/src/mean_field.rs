//! Truncated mean field: the limit `ρ → ∞` of the engine's update, in which a message is an
//! expectation.
//!
//! ```text
//! s_i = θ_i + Σ_f E_q[θ_f | x_i]      q_i = softmax s_i (sum), or a point mass at argmax s_i (MAP)
//! L   = E_q[θ] + Σ_i H(q_i)  ≤  the value of the MAP variables' states
//! ```
//!
//! Variables are updated in turn, so `L` never falls. Zeros stay exact: `q` starts as a point
//! mass, and spreads only to states that meet no zero. So `L` is finite if the start's weight is.

use gm_core::math::{argmax, larger};
use gm_core::{Budget, LN_ZERO, Meter, Reservation, State, Stop, Var};

use crate::FactorGraph;
use crate::constants::MEAN_FIELD_CUTOFF;
use crate::contract::{Mean, total};
use crate::graph::add_to;
use crate::scratch::Scratch;

/// A product distribution `q` that is a point mass on every MAP variable.
#[derive(Debug)]
pub struct MeanField<'g> {
    graph: &'g FactorGraph,
    probabilities: Vec<f64>,
    scores: Vec<f64>,
    scratch: Scratch,
    _memory: Reservation,
}

impl<'g> MeanField<'g> {
    /// The point mass at one state for every variable.
    pub fn new(graph: &'g FactorGraph, states: &[State], budget: &Budget) -> Result<Self, Stop> {
        assert_eq!(states.len(), graph.is_map.len(), "one state for each variable");
        let most_states = graph.domains().iter().copied().max().unwrap_or(0);
        let words = graph.unaries.len() + most_states + 2 * graph.most_message_entries();
        let _memory = budget.reserve(8.0 * words as f64)?;
        let mut probabilities = vec![0.0; graph.unaries.len()];
        for (var, &state) in states.iter().enumerate() {
            probabilities[graph.states_of(var)][state] = 1.0;
        }
        let scores = Vec::with_capacity(most_states);
        Ok(Self { graph, probabilities, scores, scratch: Scratch::new(graph), _memory })
    }

    /// Updates the sum variables and then the MAP variables, without allocating. The result is the
    /// largest change of a probability.
    pub fn sweep(&mut self, budget: &Budget) -> Result<f64, Stop> {
        let graph = self.graph;
        let mut meter = Meter::new(budget);
        let mut residual = 0.0;
        for is_map in [false, true] {
            for var in (0..graph.is_map.len()).filter(|&var| graph.is_map[var] == is_map) {
                graph.unaries[graph.states_of(var)].clone_into(&mut self.scores);
                for &f in graph.incidence.of(var) {
                    meter.spend_entries(graph.factor(f).table.len())?;
                    self.scratch.send::<Mean>(graph, f, &self.probabilities);
                    add_to(&mut self.scores, &self.scratch.outputs[graph.axis_of(f, var)]);
                }
                residual = larger(self.adopt_scores(var), residual);
            }
        }
        Ok(residual)
    }

    fn adopt_scores(&mut self, var: Var) -> f64 {
        let best = argmax(&self.scores);
        let high = self.scores[best];
        if high == LN_ZERO {
            return 0.0;
        }
        let is_summed = !self.graph.is_map[var];
        for (state, score) in self.scores.iter_mut().enumerate() {
            let is_near = is_summed && high - *score < MEAN_FIELD_CUTOFF;
            *score = match (state == best, is_near) {
                (true, _) => 1.0,
                (false, true) => (*score - high).exp(),
                (false, false) => 0.0,
            };
        }
        let scale = self.scores.iter().sum::<f64>().recip();
        let probabilities = self.probabilities[self.graph.states_of(var)].iter_mut();
        let changes = probabilities.zip(&self.scores).map(|(probability, weight)| {
            (std::mem::replace(probability, weight * scale) - weight * scale).abs()
        });
        changes.fold(0.0, larger)
    }

    /// The most probable state of every variable.
    pub fn states(&self) -> Vec<State> {
        let vars = 0..self.graph.is_map.len();
        vars.map(|var| argmax(&self.probabilities[self.graph.states_of(var)])).collect()
    }

    /// `L`: a proven lower bound on the log value of [`states`](Self::states).
    pub fn lower_bound(&mut self) -> f64 {
        let graph = self.graph;
        let held = self.probabilities.iter().zip(&graph.unaries).filter(|&(&q, _)| q > 0.0);
        let mut bound = graph.constant + held.map(|(q, ln)| q * (ln - q.ln())).sum::<f64>();
        for f in 0..graph.factor_count() {
            self.scratch.gather(graph, f, &self.probabilities);
            bound +=
                total::<Mean>(graph.factor(f).table, &self.scratch.sizes, &self.scratch.inputs);
        }
        bound
    }
}
