//! Truncated tree-reweighting: its weights, and an upper bound that holds for any messages.
//!
//! The free energy of an iterate is no bound. This is: share each `b_i` of the engine's identity
//! out over the roles that `i` has in the forests, and bound each share by itself. With `n_f` the
//! sum-product message that `f` would send now, not normalised,
//!
//! ```text
//! U = Σ_{sum i} k_i ln Σ exp b_i  +  Σ_{f over sum variables} Σ_p (k_fp / ρ_f) max (n_fp - m_fp)
//!   + max over x_MAP of [ Σ_{MAP j} θ_j + Σ_{f over MAP variables} θ_f + Σ_{crossing f} n_f ]
//! ```
//!
//! At a fixed point `U` meets the free energy, and on an A-B tree it is the optimum.

use gm_core::math::ln_sum;
use gm_core::{Budget, LN_ZERO, Meter, Reservation, Stop};

use crate::forests::{Appearances, Trees};
use crate::max_part::MaxPart;
use crate::{Engine, FactorGraph, Rule};

/// The weights of a distribution over A-B trees, and the bound that goes with them.
#[derive(Debug)]
pub struct TruncatedTrw<'g> {
    graph: &'g FactorGraph,
    appearances: Appearances,
    max_part: MaxPart<'g>,
    _memory: Reservation,
}

impl<'g> TruncatedTrw<'g> {
    /// Draws the trees. `seed` matters only where one forest cannot cover the graph.
    pub fn new(
        graph: &'g FactorGraph,
        trees: Trees,
        seed: u64,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let words = graph.message_entries() + 4 * graph.factor_count() + 8 * graph.is_map.len();
        let _memory = budget.reserve(8.0 * words as f64)?;
        let appearances = Appearances::new(graph, trees, seed, budget)?;
        Ok(Self { graph, appearances, max_part: MaxPart::new(graph), _memory })
    }

    /// An engine with these weights.
    ///
    /// Factors over MAP variables alone share those out evenly, which keeps the entropy concave.
    pub fn engine(&self, rule: Rule, budget: &Budget) -> Result<Engine<'g>, Stop> {
        let (graph, weights) = (self.graph, &self.appearances.factors);
        let mut degrees = vec![0.0; graph.is_map.len()];
        let unweighted = (0..weights.len()).filter(|&f| weights[f] == 0.0);
        unweighted.flat_map(|f| graph.factor(f).scope).for_each(|&var| degrees[var] += 1.0);
        let weight = |f: usize| match weights[f] {
            0.0 => {
                graph.factor(f).scope.iter().map(|&var| degrees[var]).fold(1.0, f64::max).recip()
            }
            weight => weight,
        };
        Engine::weighted(graph, rule, weight, budget)
    }

    /// `U`: a proven upper bound on the optimum, whatever the engine's rule and messages are.
    ///
    /// # Panics
    ///
    /// If the engine has another graph, or other weights on factors with sum variables.
    pub fn upper_bound(&mut self, engine: &mut Engine<'g>, budget: &Budget) -> Result<f64, Stop> {
        let graph = self.graph;
        assert!(std::ptr::eq(graph, engine.graph), "the engine is on another graph");
        let mut root_shares = vec![1.0; graph.is_map.len()];
        let (mut bound, mut changes) = (graph.constant, Vec::new());
        let mut meter = Meter::new(budget);
        for (f, &weight) in self.appearances.factors.iter().enumerate().filter(|f| *f.1 > 0.0) {
            assert!(weight == engine.weight(f), "the engine has other weights");
            meter.spend_entries(graph.factor(f).table.len())?;
            let (maximised, summed) = graph.split_scope(f);
            summed.iter().for_each(|&var| root_shares[var] -= weight);
            if !maximised.is_empty() {
                continue;
            }
            engine.sum_messages(f).clone_into(&mut changes);
            changes.iter_mut().zip(engine.messages(f)).for_each(|(fresh, old)| *fresh -= old);
            for ((var, axis), &share) in graph.axes(f).zip(self.appearances.parents(f)) {
                let states = changes[axis].iter().zip(engine.belief(var));
                let possible = states.filter(|&(_, &belief)| belief > LN_ZERO);
                bound += share / weight * possible.map(|state| *state.0).fold(LN_ZERO, f64::max);
                root_shares[var] += share;
            }
        }
        for var in (0..root_shares.len()).filter(|&var| !graph.is_map[var]) {
            bound += root_shares[var] * ln_sum(engine.belief(var));
        }
        Ok(bound + self.max_part.solve(|f, rows| engine.row_sums(f, rows), budget)?.upper_bound())
    }
}
