//! Orders the MAP variables by min-fill on the messages that mini-buckets really send.
//!
//! Exact summation would join most MAP variables into one clique, on which all orders are alike.
//! Split buckets leave a sparse graph instead, and each further split adds only part of its fill.

use fixedbitset::FixedBitSet;
use gm_core::{Budget, Stop, Var};
use gm_graph::Order;

use super::constants::MOST_REORDERED;
use super::windows::Windows;

/// The scopes that wait for elimination.
struct Waiting {
    scopes: Vec<Vec<Var>>,
    /// For each variable, the scopes that hold it. One that is gone is empty.
    incident: Vec<Vec<usize>>,
}

impl Waiting {
    fn add(&mut self, scope: Vec<Var>) {
        scope.iter().for_each(|&var| self.incident[var].push(self.scopes.len()));
        self.scopes.push(scope);
    }

    /// Replaces the scopes of `var` by those of its messages, and returns them.
    fn eliminate(&mut self, var: Var, windows: &mut Windows, entries: f64) -> &[Vec<Var>] {
        let taken = self.incident[var].iter().map(|&at| std::mem::take(&mut self.scopes[at]));
        let taken: Vec<Vec<Var>> = taken.filter(|scope| !scope.is_empty()).collect();
        let (scopes, first): (Vec<&[Var]>, _) =
            (taken.iter().map(Vec::as_slice).collect(), self.scopes.len());
        for mut group in windows.split(var, &scopes, entries) {
            group.scope.retain(|&other| other != var);
            self.add(group.scope);
        }
        &self.scopes[first..]
    }
}

/// The graph of the MAP variables, which are numbered by their place among those.
struct Graph {
    neighbours: Vec<FixedBitSet>,
    /// For each vertex, twice the pairs of its neighbours that are not adjacent, if that is known.
    fills: Vec<Option<usize>>,
}

impl Graph {
    fn join(&mut self, clique: impl Iterator<Item = usize> + Clone) {
        for a in clique.clone() {
            self.neighbours[a].extend(clique.clone().filter(|&b| b != a));
            self.fills[a] = None;
            self.neighbours[a].ones().for_each(|b| self.fills[b] = None);
        }
    }

    fn fill(&mut self, vertex: usize) -> usize {
        let own = &self.neighbours[vertex];
        let missing = |other: usize| own.difference_count(&self.neighbours[other]) - 1;
        *self.fills[vertex].get_or_insert_with(|| own.ones().map(missing).sum())
    }

    fn remove(&mut self, vertex: usize) {
        let own = std::mem::take(&mut self.neighbours[vertex]);
        own.ones().for_each(|other| self.neighbours[other].remove(vertex));
    }
}

/// `order`, which has the MAP variables last, with those rearranged for windows of `entries`.
pub(super) fn reorder(
    order: &Order,
    windows: &mut Windows,
    entries: f64,
    budget: &Budget,
) -> Result<Order, Stop> {
    let problem = windows.problem;
    let (summed, maximised) =
        order.vars().split_at(order.vars().partition_point(|&var| !problem.is_map()[var]));
    let count = maximised.len();
    if count > MOST_REORDERED {
        return Ok(order.clone());
    }
    let mut waiting =
        Waiting { scopes: Vec::new(), incident: vec![Vec::new(); order.vars().len()] };
    problem.model().factors().for_each(|factor| waiting.add(factor.scope.to_vec()));
    for &var in summed {
        budget.check()?;
        waiting.eliminate(var, windows, entries);
    }
    let vertex = |&var: &Var| order.position(var) - summed.len();
    let neighbours = vec![FixedBitSet::with_capacity(count); count];
    let mut graph = Graph { neighbours, fills: vec![None; count] };
    waiting.scopes.iter().for_each(|scope| graph.join(scope.iter().map(vertex)));
    let (mut vars, mut left) = (summed.to_vec(), (0..count).collect::<Vec<_>>());
    while let Some(at) = (0..left.len()).min_by_key(|&at| graph.fill(left[at])) {
        budget.check()?;
        let next = left.remove(at);
        vars.push(maximised[next]);
        graph.remove(next);
        for scope in waiting.eliminate(maximised[next], windows, entries) {
            graph.join(scope.iter().map(vertex));
        }
    }
    Ok(Order::new(vars).expect("a permutation of a permutation"))
}
