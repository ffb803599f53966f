//! Eliminates the variables whose message is no larger than what it replaces.

use gm_core::kernel::{MAX, SUM};
use gm_core::{Var, table_entries};

use super::rewriter::Rewriter;
use crate::constants::MAX_ELIMINATION_DEGREE;
use crate::lift::Step;

impl Rewriter<'_> {
    pub fn try_to_eliminate(&mut self, var: Var) {
        if self.domains[var] == 1 || self.degrees[var] > MAX_ELIMINATION_DEGREE {
            return;
        }
        let (mut axes, mut largest) = (Vec::new(), 1);
        for (_, factor) in self.factors_of(var) {
            largest = factor.table.len().max(largest);
            for &other in factor.scope {
                if other != var && !axes.contains(&other) {
                    axes.push(other);
                }
            }
        }
        let commutes = !self.is_map[var] || axes.iter().all(|&other| self.is_map[other]);
        if !commutes || table_entries(&self.domains, &axes) > largest as f64 {
            return;
        }
        let inputs = self.take_factors_of(var);
        let keep = self.arena.alloc_slice_copy(&axes);
        if self.is_map[var] {
            self.steps.push(Step::choose(var, keep, &inputs, &self.domains, &mut self.states));
        }
        axes.push(var);
        self.add(self.combine(&inputs, &axes, keep, if self.is_map[var] { MAX } else { SUM }));
        self.domains[var] = 1;
    }
}
