//! The obvious upper bound: no probability exceeds 1.
//!
//! Give each sum variable a table of its own, without a cycle. Summing the variables out from the
//! last to the first then costs at most the largest row sum of each one's table, and every other
//! factor at most its peak. A variable without a table costs its number of states.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gm_core::math::largest;
use gm_core::{Budget, Incidence, LN_ZERO, Problem};

use super::placement::Placement;
use super::rows::Rows;
use crate::constants::{MOST_ROW_EXCESS, ROW_ROUNDING};

/// An upper bound on the log value of every assignment, in time linear in the model.
///
/// It is at most 0 for a directed model whose rows sum to at most 1, with any evidence and in any
/// layout. Rows that sum to slightly more add their excess. Only the memory of `budget` counts:
/// without enough, no variable gets a table.
pub fn directed_bound(problem: &Problem, budget: &Budget) -> f64 {
    let (model, domains) = (problem.model(), problem.domains());
    let mut charges: Vec<f64> = model.factors().map(|factor| largest(factor.table)).collect();
    if charges.contains(&LN_ZERO) {
        return LN_ZERO;
    }
    let ln_states = |var: usize| (domains[var] as f64).ln();
    let mut summed = (0..domains.len()).filter(|&var| !problem.is_map()[var] && domains[var] > 1);
    let Ok(_memory) = budget.reserve(Placement::bytes(model) + Rows::bytes(model)) else {
        return charges.iter().sum::<f64>() + summed.map(ln_states).sum::<f64>();
    };
    let incidence = Incidence::new(model);
    let mut placement = Placement::new(model, &incidence);
    let mut ready: Vec<usize> = (0..charges.len()).filter(|&f| placement.missing[f] == 1).collect();
    problem.map_variables().for_each(|var| placement.place(var, |factor| ready.push(factor)));
    // Tables whose rows exceed 1 wait for better ones. Positive doubles sort as their bits do.
    let mut waiting = BinaryHeap::new();
    let (mut rows, mut tableless) = (Rows::default(), 0.0);
    loop {
        let (index, ln_sum) = if let Some(index) = ready.pop() {
            let Some(var) = placement.unplaced(index).next() else { continue };
            if charges[index] > MOST_ROW_EXCESS {
                continue;
            }
            let factor = model.factor(index);
            let ln_sum = rows.load(factor) + largest(rows.sums(factor, domains, var)).ln();
            if ln_sum > ROW_ROUNDING * domains[var] as f64 {
                if ln_sum <= MOST_ROW_EXCESS {
                    waiting.push(Reverse((ln_sum.to_bits(), index)));
                }
                continue;
            }
            (index, ln_sum.min(0.0))
        } else if let Some(Reverse((bits, index))) = waiting.pop() {
            (index, f64::from_bits(bits))
        } else if let Some(var) = summed.find(|&var| !placement.is_placed[var]) {
            tableless += ln_states(var);
            placement.place(var, |factor| ready.push(factor));
            continue;
        } else {
            return charges.iter().sum::<f64>() + tableless;
        };
        let child = placement.unplaced(index).next();
        if let Some(var) = child {
            charges[index] = ln_sum;
            placement.place(var, |factor| ready.push(factor));
        }
    }
}
