//! The model as the annealer reads it: single-precision rows, with a finite price on zeros.
//!
//! All factors on one pair of variables are merged, and stored once for each of the two, so that
//! a change of state updates a neighbour's scores from two contiguous rows.

use std::ops::Range;

use gm_core::math::{exp_in_place, largest};
use gm_core::{Factor, LN_ZERO, Problem, Reservation, State, Stop, Var};

use crate::constants::{LEAST_RANGE, LEAST_WEIGHT, ZERO_RANGES};
use crate::context::Context;
use crate::edge::Edge;
use crate::tie::Tie;
use crate::work::FACTOR_WORK;

/// The tables that score single changes of a configuration.
pub struct Potentials {
    /// A score for each state of each variable, from its unary factors.
    pub unary: Vec<f64>,
    /// The factors over three or more variables, for each of those.
    pub wide: Vec<Vec<usize>>,
    pub ties: Vec<Option<Box<Tie>>>,
    /// The sum variables without wide factors, which can send messages instead of taking a state.
    pub is_soft: Vec<bool>,
    pub message_entries: usize,
    /// A zero counts as this much below the largest entry of its factor.
    penalty: f64,
    /// The largest entry of each factor.
    pub peaks: Vec<f64>,
    state_starts: Vec<usize>,
    edge_starts: Vec<usize>,
    edges: Vec<Edge>,
    /// Each edge's logarithms, followed by its plain weights if its own variable is soft.
    tables: Vec<f32>,
    reservation: Reservation,
}

impl Potentials {
    pub fn new(problem: &Problem, context: &mut Context) -> Result<Self, Stop> {
        let (model, count) = (problem.model(), problem.variable_count());
        let mut state_starts = vec![0];
        for (var, size) in model.domains().iter().enumerate() {
            state_starts.push(state_starts[var] + size);
        }
        let words = 2 * state_starts[count] + 7 * count + 10 * model.factor_count();
        let reservation = context.budget().reserve(8.0 * words as f64)?;
        let (mut peaks, mut widest) = (Vec::with_capacity(model.factor_count()), LEAST_RANGE);
        for factor in model.factors() {
            let peak = largest(factor.table);
            let lower =
                |low, &entry: &f64| if entry < low && entry > LN_ZERO { entry } else { low };
            widest = widest.max(peak - factor.table.iter().fold(peak, lower));
            peaks.push(peak);
            context.spend(FACTOR_WORK + 2.0 * factor.table.len() as f64)?;
        }
        let mut potentials = Self {
            unary: vec![0.0; state_starts[count]],
            wide: vec![Vec::new(); count],
            ties: (0..count).map(|_| None).collect(),
            is_soft: Vec::new(),
            message_entries: 0,
            penalty: ZERO_RANGES * widest,
            peaks,
            state_starts,
            edge_starts: vec![0; count + 1],
            edges: Vec::new(),
            tables: Vec::new(),
            reservation,
        };
        let mut pairs = Vec::new();
        for (index, factor) in model.factors().enumerate() {
            match *factor.scope {
                [] => {}
                [var] => {
                    for (slot, &entry) in potentials.states(var).zip(factor.table) {
                        potentials.unary[slot] += potentials.soften(index, entry);
                    }
                }
                [a, b] => pairs.push(([a.min(b), a.max(b)], index)),
                _ => factor.scope.iter().for_each(|&var| potentials.wide[var].push(index)),
            }
        }
        let is_soft = |var: Var| !problem.is_map()[var] && potentials.wide[var].is_empty();
        potentials.is_soft = (0..count).map(is_soft).collect();
        pairs.sort_unstable();
        potentials.add_pairs(problem, &pairs, context)?;
        Ok(potentials)
    }

    fn add_pairs(
        &mut self,
        problem: &Problem,
        pairs: &[([Var; 2], usize)],
        context: &mut Context,
    ) -> Result<(), Stop> {
        let domains = problem.domains();
        let groups = || pairs.chunk_by(|x, y| x.0 == y.0);
        let mut entries = 0;
        for [a, b] in groups().map(|group| group[0].0) {
            for var in [a, b] {
                self.edge_starts[var] += 1;
                entries += domains[a] * domains[b] * (1 + usize::from(self.is_soft[var]));
            }
        }
        self.reservation.grow(4.0 * entries as f64)?;
        self.tables.reserve_exact(entries);
        for var in 0..domains.len() {
            self.edge_starts[var + 1] += self.edge_starts[var];
        }
        self.edges = vec![Edge::default(); self.edge_starts[domains.len()]];
        let (mut merged, mut turned) = (Vec::new(), Vec::new());
        for group in groups() {
            let [a, b] = group[0].0;
            merged.clear();
            merged.resize(domains[a] * domains[b], 0.0);
            for &(_, index) in group {
                turned.clear();
                problem.model().factor(index).copy_onto(domains, &[a, b], |_| 0, &mut turned);
                merged.iter_mut().zip(&turned).for_each(|(sum, &x)| *sum += self.soften(index, x));
            }
            turned.clear();
            Factor { scope: &[a, b], table: &merged }.copy_onto(
                domains,
                &[b, a],
                |_| 0,
                &mut turned,
            );
            self.edge_starts[a] -= 1;
            self.edge_starts[b] -= 1;
            self.add_edge(a, b, &mut merged);
            self.add_edge(b, a, &mut turned);
            context.spend(8.0 * FACTOR_WORK + (7 + group.len()) as f64 * merged.len() as f64)?;
        }
        Ok(())
    }

    fn add_edge(&mut self, var: Var, other: Var, table: &mut [f64]) {
        let edge =
            Edge::new(other, self.edge_starts[other], self.tables.len(), self.message_entries);
        self.edges[self.edge_starts[var]] = edge;
        if let Some(tie) =
            Tie::find(edge, table, self.states(other).len(), self.ties[var].as_deref())
        {
            self.ties[var] = Some(Box::new(tie));
        }
        self.tables.extend(table.iter().map(|&entry| entry as f32));
        if self.is_soft[var] {
            exp_in_place(table);
            self.tables.extend(table.iter().map(|&weight| (weight as f32).max(LEAST_WEIGHT)));
            self.message_entries += self.states(other).len();
        }
    }

    /// An entry of a factor, relative to its largest, with the penalty in place of a zero.
    #[inline]
    pub fn soften(&self, factor: usize, entry: f64) -> f64 {
        if entry == LN_ZERO { -self.penalty } else { entry - self.peaks[factor] }
    }

    /// Where the states of `var` lie in `unary`, and in any other list of scores.
    #[inline]
    pub fn states(&self, var: Var) -> Range<usize> {
        self.state_starts[var]..self.state_starts[var + 1]
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    #[inline]
    pub fn edge(&self, index: usize) -> Edge {
        self.edges[index]
    }

    #[inline]
    pub fn edge_range(&self, var: Var) -> Range<usize> {
        self.edge_starts[var]..self.edge_starts[var + 1]
    }

    #[inline]
    pub fn edges(&self, var: Var) -> &[Edge] {
        &self.edges[self.edge_range(var)]
    }

    /// What each state of the edge's other variable scores when its own is at `state`.
    #[inline]
    pub fn row(&self, edge: Edge, state: State) -> &[f32] {
        let len = self.states(edge.other()).len();
        &self.tables[edge.table() + state * len..][..len]
    }

    /// How much a pair stands in each other's way: the mean change of its entry if either moves.
    pub fn tension(&self, var: Var, edge: Edge, states: &[State]) -> f32 {
        let (own, theirs) = (states[var], states[edge.other()]);
        let spread = |row: &[f32], at: State| {
            row.iter().map(|entry| (entry - row[at]).abs()).sum::<f32>() / row.len() as f32
        };
        spread(self.row(edge, own), theirs) + spread(self.row(self.edge(edge.back()), theirs), own)
    }

    /// A [`row`](Self::row) as plain weights, for the edge of a soft variable with `size` states.
    #[inline]
    pub fn weights(&self, edge: Edge, size: usize, state: State) -> &[f32] {
        self.row(edge, size + state)
    }
}
