//! Dead-end elimination, by Goldstein's criterion.
//!
//! If switching a MAP variable from one state to another lowers the weight of no configuration,
//! it lowers no sum of them either, and some optimum does without the first state.

use gm_core::math::larger;
use gm_core::{LN_ZERO, State, Var};

use super::rewriter::Rewriter;
use crate::constants::{CHAMPIONS, MAX_DOMINANCE_DEGREE};

impl Rewriter<'_> {
    pub fn remove_dominated_states(&mut self, var: Var) {
        let states = self.domains[var];
        if states == 1 || self.degrees[var] > MAX_DOMINANCE_DEGREE {
            return;
        }
        let mut ranked: Vec<State> = (0..states).collect();
        ranked.sort_by(|&a, &b| self.unary(var)[b].total_cmp(&self.unary(var)[a]));
        for &champion in ranked.iter().take(CHAMPIONS) {
            for state in (0..states).filter(|&state| state != champion) {
                if self.dominates(var, champion, state) {
                    self.exclude(var, state);
                }
            }
        }
    }

    fn dominates(&self, var: Var, champion: State, state: State) -> bool {
        let unary = self.unary(var);
        if unary[champion] == LN_ZERO || unary[state] == LN_ZERO {
            return false;
        }
        let mut most_gained = unary[state] - unary[champion];
        for (_, factor) in self.factors_of(var) {
            let inner = self.stride(factor, var);
            let mut gain = LN_ZERO;
            for block in factor.table.chunks_exact(self.domains[var] * inner) {
                let pairs = block[state * inner..][..inner].iter().zip(&block[champion * inner..]);
                // Where both are impossible the difference is NaN, which `larger` passes over.
                gain = pairs.fold(gain, |gain, (own, other)| larger(own - other, gain));
            }
            if gain == f64::INFINITY {
                return false;
            }
            most_gained += gain;
        }
        most_gained <= 0.0
    }
}
