//! A problem laid out for message passing.
//!
//! ```text
//! θ(x) = constant + Σ_i θ_i(x_i) + Σ_f θ_f(x_f)
//! ```
//!
//! Each factor `f` joins two or more variables and has its MAP axes first, so that its table is a
//! matrix: one *row* for each joint state of its MAP variables. A state that the zeros rule out has
//! `θ_i = -inf`.

use std::ops::Range;

use gm_core::{
    Budget, Factor, Incidence, LN_ZERO, Meter, Model, Problem, Reservation, Stop, Var,
    table_entries,
};
use gm_simplify::ArcConsistency;

use crate::layout::Layout;

/// The variables and factors that messages pass between. Any number of engines can share it.
#[derive(Debug)]
pub struct FactorGraph {
    pub(crate) factors: Model,
    pub(crate) is_map: Vec<bool>,
    pub(crate) incidence: Incidence,
    /// All variables, breadth first.
    pub(crate) order: Vec<Var>,
    pub(crate) constant: f64,
    /// Every `θ_i`, end to end. All vectors with an entry for each state share this layout.
    pub(crate) unaries: Vec<f64>,
    pub(crate) has_zero: Vec<bool>,
    state_starts: Vec<usize>,
    message_starts: Vec<usize>,
    /// The most message entries and the most rows that one factor has.
    largest: (usize, usize),
    _memory: Reservation,
}

impl FactorGraph {
    /// Builds the graph in time linear in the model, and removes states that have no support.
    pub fn new(problem: &Problem, budget: &Budget) -> Result<Self, Stop> {
        let (model, is_map) = (problem.model(), problem.is_map());
        let domains = model.domains();
        let state_starts = starts(domains.iter().copied());
        let states = state_starts[domains.len()];
        let _memory = budget.reserve(2.0 * model.bytes() as f64 + 24.0 * states as f64)?;
        let (mut constant, mut unaries) = (0.0, vec![0.0; states]);
        for factor in model.factors() {
            match *factor.scope {
                [] => constant += factor.table[0],
                [var] => add_to(&mut unaries[state_starts[var]..], factor.table),
                _ => {}
            }
        }
        let layout = Layout::new(model, budget)?;
        let factors = merge_factors(problem, &layout, budget)?;
        let message_len = |factor: Factor<'_>| factor.scope.iter().map(|&var| domains[var]).sum();
        let mut graph = Self {
            is_map: is_map.to_vec(),
            incidence: Incidence::of_arity(&factors, 2),
            order: layout.vars,
            constant,
            unaries,
            has_zero: factors.factors().map(|factor| factor.table.contains(&LN_ZERO)).collect(),
            state_starts,
            message_starts: starts(factors.factors().map(message_len)),
            largest: (0, 0),
            factors,
            _memory,
        };
        graph.largest = (0..graph.factor_count()).fold((0, 0), |(entries, rows), f| {
            (entries.max(graph.messages_of(f).len()), rows.max(graph.rows(f)))
        });
        graph.remove_unsupported_states(budget)?;
        Ok(graph)
    }

    fn remove_unsupported_states(&mut self, budget: &Budget) -> Result<(), Stop> {
        let mut live = self.live_states(&self.unaries);
        live.queue_all();
        if live.counts().contains(&0) || live.propagate(&mut Meter::new(budget))?.is_some() {
            self.constant = LN_ZERO;
            return Ok(());
        }
        let removed = live.commit().map(|(var, state)| self.states_of(var).start + state);
        removed.collect::<Vec<_>>().into_iter().for_each(|at| self.unaries[at] = LN_ZERO);
        Ok(())
    }

    /// The states whose score is not `-inf`. The loss of the others is yet to be propagated.
    pub(crate) fn live_states(&self, scores: &[f64]) -> ArcConsistency<'_> {
        let mut live =
            ArcConsistency::new(&self.factors, &self.incidence, &|_| LN_ZERO, |f| self.has_zero[f]);
        for var in 0..self.is_map.len() {
            let scores = &scores[self.states_of(var)];
            live.remove_where(var, |state| scores[state] == LN_ZERO);
        }
        live
    }

    /// Whether the zeros alone prove that every weight is zero. Messages then mean nothing.
    pub fn is_infeasible(&self) -> bool {
        self.constant == LN_ZERO
    }

    /// The part of the log weight that depends on no variable.
    pub fn constant(&self) -> f64 {
        self.constant
    }

    /// The number of factors, each over two or more variables.
    pub fn factor_count(&self) -> usize {
        self.factors.factor_count()
    }

    /// Factor `f`, with its MAP variables first.
    #[inline]
    pub fn factor(&self, f: usize) -> Factor<'_> {
        self.factors.factor(f)
    }

    #[inline]
    pub(crate) fn domains(&self) -> &[usize] {
        self.factors.domains()
    }

    /// The MAP variables of factor `f`, and its sum variables.
    #[inline]
    pub(crate) fn split_scope(&self, f: usize) -> (&[Var], &[Var]) {
        let scope = self.factor(f).scope;
        scope.split_at(scope.iter().take_while(|&&var| self.is_map[var]).count())
    }

    /// The number of joint states of the MAP variables of factor `f`.
    pub(crate) fn rows(&self, f: usize) -> usize {
        table_entries(self.domains(), self.split_scope(f).0) as usize
    }

    /// Where `var` lies in a vector with an entry for each state.
    #[inline]
    pub(crate) fn states_of(&self, var: Var) -> Range<usize> {
        self.state_starts[var]..self.state_starts[var + 1]
    }

    /// Where the messages of factor `f` lie among all messages.
    #[inline]
    pub(crate) fn messages_of(&self, f: usize) -> Range<usize> {
        self.message_starts[f]..self.message_starts[f + 1]
    }

    /// The variables of factor `f`, each with its place among that factor's messages.
    #[inline]
    pub(crate) fn axes(&self, f: usize) -> impl Iterator<Item = (Var, Range<usize>)> {
        self.factor(f).scope.iter().scan(0, |end, &var| {
            let start = *end;
            *end += self.domains()[var];
            Some((var, start..*end))
        })
    }

    /// The place of `var` among the messages of factor `f`.
    #[inline]
    pub(crate) fn axis_of(&self, f: usize, var: Var) -> Range<usize> {
        self.axes(f).find(|axis| axis.0 == var).expect("a variable of the factor").1
    }

    pub(crate) fn message_entries(&self) -> usize {
        self.message_starts[self.factor_count()]
    }

    /// The most entries that one factor's messages have together.
    pub(crate) fn most_message_entries(&self) -> usize {
        self.largest.0
    }

    pub(crate) fn most_rows(&self) -> usize {
        self.largest.1
    }
}

/// Adds `terms` to the first entries of `sums`.
#[inline(always)]
pub fn add_to(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Where each of these lengths starts when they lie end to end, and where the last one ends.
pub fn starts(lengths: impl Iterator<Item = usize>) -> Vec<usize> {
    let ends = lengths.scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

fn merge_factors(problem: &Problem, layout: &Layout, budget: &Budget) -> Result<Model, Stop> {
    let (model, domains) = (problem.model(), problem.domains());
    let mut merged = Model::new(domains.to_vec()).expect("a model's own domains");
    merged.reserve_entries(model.entry_count());
    let (mut scope, mut spread) = (Vec::new(), Vec::new());
    let mut meter = Meter::new(budget);
    for &index in &layout.hosts {
        let host = model.factor(index);
        meter.spend_entries(host.table.len())?;
        host.scope.clone_into(&mut scope);
        scope.sort_by_key(|&var| !problem.is_map()[var]);
        merged.push_with(&scope, |tables| {
            let start = tables.len();
            host.copy_onto(domains, &scope, |_| 0, tables);
            for guest in layout.guests(index) {
                spread.clear();
                model.factor(guest).copy_onto(domains, &scope, |_| 0, &mut spread);
                add_to(&mut tables[start..], &spread);
            }
        });
    }
    Ok(merged)
}
