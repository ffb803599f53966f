//! Minimum-degree elimination on adjacency lists, for the part of a graph that is too large for
//! min-fill. Time and memory stay linear, because fill is given up beyond a hopeless degree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gm_core::{Budget, Stop, Var};

use crate::constants::{HOPELESS_DEGREE, HUB_LEN};
use crate::{OrderCost, PrimalGraph};

/// A graph from which some variables have been eliminated.
#[derive(Clone, Debug)]
pub(crate) struct Remainder {
    /// The lists of hubs may hold repeats and eliminated variables.
    pub adjacent: Vec<Vec<u32>>,
    pub is_eliminated: Vec<bool>,
    pub eliminated: Vec<Var>,
    pub cost: OrderCost,
}

impl Remainder {
    /// Eliminates variables, those marked `last` after all others, until `keep` are left.
    ///
    /// If it meets a hopeless degree on the way, it orders them all.
    pub fn shrink(
        graph: &PrimalGraph,
        ln_sizes: &[f64],
        last: &[bool],
        keep: usize,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let count = graph.variable_count();
        let list = |var| graph.neighbours(var).map(|other| other as u32).collect();
        let mut rest = Self {
            adjacent: (0..count).map(list).collect(),
            is_eliminated: vec![false; count],
            eliminated: Vec::with_capacity(count),
            cost: OrderCost::default(),
        };
        if count <= keep {
            return Ok(rest);
        }
        let mut degrees: Vec<u32> = rest.adjacent.iter().map(|list| list.len() as u32).collect();
        // One word compares faster than a tuple.
        let key = |var: Var, degree: u32| {
            Reverse(u64::from(last[var]) << 63 | u64::from(degree) << 32 | var as u64)
        };
        let mut queue: BinaryHeap<_> = (0..count).map(|var| key(var, degrees[var])).collect();
        // Degrees mostly rise, and a rise can wait until its variable reaches the front.
        let mut queued = degrees.clone();
        let mut marks = vec![false; count];
        while let Some(front) = queue.pop() {
            let var = front.0 as u32 as Var;
            if rest.is_eliminated[var] || front != key(var, queued[var]) {
                continue;
            }
            if degrees[var] > queued[var] {
                queued[var] = degrees[var];
                queue.push(key(var, degrees[var]));
                continue;
            }
            if rest.eliminated.len().is_multiple_of(1024) {
                budget.check()?;
            }
            for other in rest.eliminate(var, ln_sizes, &mut degrees, &mut marks) {
                let other = other as Var;
                if degrees[other] < queued[other] {
                    queued[other] = degrees[other];
                    queue.push(key(other, degrees[other]));
                }
            }
            if rest.cost.is_complete && count - rest.eliminated.len() <= keep {
                break;
            }
        }
        Ok(rest)
    }

    /// Returns the neighbours that `var` had.
    fn eliminate(
        &mut self,
        var: Var,
        ln_sizes: &[f64],
        degrees: &mut [u32],
        marks: &mut [bool],
    ) -> Vec<u32> {
        let mut clique = std::mem::take(&mut self.adjacent[var]);
        clique.retain(|&other| !self.is_eliminated[other as Var]);
        clique.sort_unstable();
        clique.dedup();
        self.is_eliminated[var] = true;
        self.eliminated.push(var);
        let ln_entries: f64 = clique.iter().map(|&other| ln_sizes[other as Var]).sum();
        self.cost.add(clique.len(), ln_entries + ln_sizes[var]);
        clique.iter().for_each(|&other| degrees[other as Var] -= 1);
        if clique.len() > HOPELESS_DEGREE {
            self.cost.is_complete = false;
            return clique;
        }
        // Hubs come last, so that the shorter list decides whether an edge is new.
        clique.sort_by_key(|&other| self.adjacent[other as Var].len() > HUB_LEN);
        for (index, &a) in clique.iter().enumerate() {
            let mut list = std::mem::take(&mut self.adjacent[a as Var]);
            let is_hub = list.len() > HUB_LEN;
            if !is_hub {
                list.retain(|&other| !self.is_eliminated[other as Var]);
            }
            let known = if is_hub { 0 } else { list.len() };
            list[..known].iter().for_each(|&other| marks[other as Var] = true);
            for &b in clique[index + 1..].iter().filter(|&&b| !marks[b as Var]) {
                list.push(b);
                self.adjacent[b as Var].push(a);
                degrees[a as Var] += 1;
                degrees[b as Var] += 1;
            }
            list[..known].iter().for_each(|&other| marks[other as Var] = false);
            self.adjacent[a as Var] = list;
        }
        clique
    }
}
