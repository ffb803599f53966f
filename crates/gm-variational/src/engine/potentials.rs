//! The tables that an engine works on: `θ_f / ρ_f`, less its maximum.
//!
//! A table of moderate range is held as plain weights, so an entry costs one multiplication and
//! exp and ln are paid only per state. Any other table stays in logarithms.

use gm_core::math::{exp_in_place, larger, largest};
use gm_core::{Budget, LN_ZERO, Stop, Table};

use super::rule::Rule;
use crate::FactorGraph;
use crate::constants::{LINEAR_RANGE, ZERO_DEPTH};
use crate::graph::starts;

/// How one factor takes part.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// `ρ_f`.
    pub weight: f64,
    /// The maximum that was taken out of `θ_f / ρ_f`.
    pub shift: f64,
    pub max_axes: u8,
    pub is_linear: bool,
}

#[derive(Debug)]
pub struct Potentials {
    pub rule: Rule,
    pub nodes: Vec<Node>,
    starts: Vec<usize>,
    tables: Table,
}

impl Potentials {
    /// Room for the graph's tables, which are yet to be loaded.
    pub fn new(graph: &FactorGraph, rule: Rule, budget: &Budget) -> Result<Self, Stop> {
        let node = Node { weight: 1.0, shift: 0.0, max_axes: 0, is_linear: false };
        Ok(Self {
            rule,
            nodes: vec![node; graph.factor_count()],
            starts: starts(graph.factors.factors().map(|factor| factor.table.len())),
            tables: Table::zeroed(graph.factors.entry_count() as f64, budget)?,
        })
    }

    #[inline(always)]
    pub fn table(&self, f: usize) -> &[f64] {
        &self.tables[self.starts[f]..self.starts[f + 1]]
    }

    /// Loads factor `f`, with `tilts` added to its rows; an empty slice adds nothing.
    pub fn load(&mut self, graph: &FactorGraph, f: usize, tilts: &[f64]) {
        let (factor, node) = (graph.factor(f), &mut self.nodes[f]);
        let table = &mut self.tables[self.starts[f]..self.starts[f + 1]];
        let softens = graph.has_zero[f] && self.rule != Rule::Tree;
        let floor = if softens { soft_zero(factor.table) } else { LN_ZERO };
        let scale = node.weight.recip();
        for (entry, &ln) in table.iter_mut().zip(factor.table) {
            *entry = larger(ln, floor) * scale;
        }
        let width = table.len() / tilts.len().max(1);
        for (row, tilt) in table.chunks_exact_mut(width).zip(tilts) {
            row.iter_mut().for_each(|entry| *entry += tilt);
        }
        node.shift = largest(table);
        table.iter_mut().for_each(|entry| *entry -= node.shift);
        let max_axes = match self.rule {
            Rule::Sum => 0,
            Rule::Max => factor.scope.len(),
            Rule::Mixed | Rule::Hybrid | Rule::Tree => graph.split_scope(f).0.len(),
        };
        node.max_axes = max_axes as u8;
        node.is_linear =
            max_axes < factor.scope.len() && table.iter().all(|&entry| entry >= -LINEAR_RANGE);
        if node.is_linear {
            exp_in_place(table);
        }
    }
}

/// The finite logarithm that stands in for the zeros of a table.
///
/// On a graph with cycles, true zeros drive messages to infinity and veto states for good on the
/// strength of an early guess. Raising a potential keeps every upper bound valid.
pub fn soft_zero(table: &[f64]) -> f64 {
    let finite = table.iter().copied().filter(|&ln| ln > LN_ZERO);
    finite.reduce(f64::min).unwrap_or(0.0) - ZERO_DEPTH
}
