//! From beliefs to one state for every variable.
//!
//! The MAP variables are fixed first, breadth first, and then the sum variables. Each choice is
//! propagated through the zeros, so that later ones stay possible. Independent maxima of the
//! beliefs would mix tied optima, and often have weight zero on deterministic models.

use gm_core::math::{argmax, largest};
use gm_core::{Budget, LN_ZERO, Meter, State, Stop, Var};

use crate::Engine;
use crate::constants::{DECODING_PASSES, TIE};
use crate::graph::add_to;

/// Which possible state a variable takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decoding {
    /// The one with the highest belief, as published. Earlier choices only break ties.
    Marginal,
    /// The best one given the earlier choices. It takes a few sweeps' time, and is usually better.
    Conditional,
}

impl Engine<'_> {
    /// A state for every variable. Their joint weight is zero only if several attempts failed.
    pub fn decode(&mut self, decoding: Decoding, budget: &Budget) -> Result<Vec<State>, Stop> {
        let graph = self.graph;
        let mut order = graph.order.clone();
        order.sort_by_key(|&var| !graph.is_map[var]);
        let mut states = vec![0; order.len()];
        for _ in 0..DECODING_PASSES {
            let is_stuck = self.fix_in_order(&order, decoding, &mut states, budget)?;
            if !is_stuck.contains(&true) {
                break;
            }
            order.sort_by_key(|&var| !is_stuck[var]);
        }
        Ok(states)
    }

    /// One pass. It tells for each variable whether all of its states were impossible.
    fn fix_in_order(
        &mut self,
        order: &[Var],
        decoding: Decoding,
        states: &mut [State],
        budget: &Budget,
    ) -> Result<Vec<bool>, Stop> {
        let (graph, mut meter) = (self.graph, Meter::new(budget));
        let mut beliefs = self.beliefs().to_vec();
        let mut live = graph.live_states(&beliefs);
        // A conflict this early only shows again, at the variables that it leaves stuck.
        live.propagate(&mut meter)?;
        let mut is_stuck = vec![false; order.len()];
        let mut scores = Vec::new();
        for &var in order {
            loop {
                live.commit()
                    .for_each(|(var, state)| beliefs[graph.states_of(var)][state] = LN_ZERO);
                beliefs[graph.states_of(var)].clone_into(&mut scores);
                meter.spend_entries(scores.len())?;
                if decoding == Decoding::Marginal {
                    let least = largest(&scores) - TIE;
                    scores.iter_mut().filter(|score| **score < least).for_each(|s| *s = LN_ZERO);
                }
                if possible(&scores) > 1 {
                    self.condition(var, &beliefs, &mut scores, &mut meter)?;
                }
                let state = argmax(&scores);
                states[var] = state;
                live.remove_where(var, |other| other != state);
                if live.propagate(&mut meter)?.is_none() {
                    break;
                }
                live.undo(0);
                if live.counts()[var] <= 1 || !live.is_live(var, state) {
                    is_stuck[var] = true;
                    break;
                }
                live.remove_where(var, |other| other == state);
            }
        }
        Ok(is_stuck)
    }

    /// Replaces the messages within `scores`, which are beliefs of `var`, by those under `beliefs`.
    fn condition(
        &mut self,
        var: Var,
        beliefs: &[f64],
        scores: &mut [f64],
        meter: &mut Meter<'_>,
    ) -> Result<(), Stop> {
        let graph = self.graph;
        for &f in graph.incidence.of(var) {
            meter.spend_entries(graph.factor(f).table.len())?;
            let axis = graph.axis_of(f, var);
            for (score, message) in scores.iter_mut().zip(&self.messages(f)[axis.clone()]) {
                *score -= message;
            }
            add_to(scores, &self.messages_given(f, beliefs)[axis]);
        }
        Ok(())
    }
}

fn possible(scores: &[f64]) -> usize {
    scores.iter().filter(|&&score| score > LN_ZERO).count()
}
