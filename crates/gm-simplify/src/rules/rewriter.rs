//! The problem while it is being rewritten, with the work that each change leaves pending.

use std::collections::VecDeque;
use std::ops::Range;

use gm_core::{Arena, Factor, LN_ZERO, Model, Problem, State, Var};

use crate::consistency::Supports;
use crate::lift::{Lift, Step};

/// A queue that holds each index at most once.
#[derive(Default)]
pub(super) struct Pending {
    queue: VecDeque<usize>,
    is_queued: Vec<bool>,
}

impl Pending {
    pub fn push(&mut self, index: usize) {
        if index >= self.is_queued.len() {
            self.is_queued.resize(2 * index + 1, false);
        }
        if !std::mem::replace(&mut self.is_queued[index], true) {
            self.queue.push_back(index);
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        self.queue.pop_front().inspect(|&index| self.is_queued[index] = false)
    }
}

/// What the rules have to preserve.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    Optimum,
    /// The sum over all variables, and the marginals of these.
    Marginals(&'a [bool]),
}

pub(super) struct Rewriter<'a> {
    pub arena: &'a Arena,
    /// A variable that is gone has one state.
    pub domains: Vec<usize>,
    pub is_map: &'a [bool],
    /// False if `is_map` only marks variables to keep, of which no possible state may go.
    pub maximises: bool,
    pub constant: f64,
    /// By how much the rules may raise a value, and by how much they may have so far.
    pub allowance: f64,
    pub error: f64,
    /// All factors over one variable, summed. `-inf` marks a state that is yet to be removed.
    unaries: Vec<f64>,
    unary_starts: Vec<usize>,
    /// Factors over two or more variables. One that is gone leaves `None`.
    pub factors: Vec<Option<Factor<'a>>>,
    /// For each variable, its factors, and some that are gone.
    incident: Vec<Vec<usize>>,
    pub degrees: Vec<usize>,
    pub steps: Vec<Step>,
    pub to_restrict: Pending,
    pub to_inspect: Pending,
    pub to_eliminate: Pending,
    pub to_dominate: Pending,
    /// Scratch: a state for each variable, all 0 between uses.
    pub states: Vec<State>,
    pub supports: Supports,
}

impl<'a> Rewriter<'a> {
    /// The memory of a rewriter and its result, apart from the arena.
    pub fn bytes(problem: &Problem) -> f64 {
        let model = problem.model();
        let states: usize = model.domains().iter().sum();
        (200 * model.variable_count() + 150 * model.factor_count() + 16 * states) as f64
            + model.bytes() as f64
    }

    pub fn new(problem: &'a Problem, goal: Goal<'a>, allowance: f64, arena: &'a Arena) -> Self {
        let (domains, count) = (problem.domains().to_vec(), problem.variable_count());
        let mut unary_starts = vec![0];
        domains
            .iter()
            .for_each(|states| unary_starts.push(unary_starts[unary_starts.len() - 1] + states));
        let (is_map, maximises) = match goal {
            Goal::Optimum => (problem.is_map(), true),
            Goal::Marginals(is_kept) => (is_kept, false),
        };
        let mut rewriter = Self {
            arena,
            domains,
            is_map,
            maximises,
            constant: 0.0,
            allowance,
            error: 0.0,
            unaries: vec![0.0; unary_starts[count]],
            unary_starts,
            factors: Vec::with_capacity(2 * problem.model().factor_count()),
            incident: vec![Vec::new(); count],
            degrees: vec![0; count],
            steps: Vec::new(),
            to_restrict: Pending::default(),
            to_inspect: Pending::default(),
            to_eliminate: Pending::default(),
            to_dominate: Pending::default(),
            states: vec![0; count],
            supports: Supports::default(),
        };
        (0..count).for_each(|var| rewriter.touch(var));
        problem.model().factors().for_each(|factor| rewriter.add(factor));
        rewriter
    }

    pub fn is_infeasible(&self) -> bool {
        self.constant == LN_ZERO
    }

    fn unary_range(&self, var: Var) -> Range<usize> {
        self.unary_starts[var]..self.unary_starts[var] + self.domains[var]
    }

    pub fn unary(&self, var: Var) -> &[f64] {
        &self.unaries[self.unary_range(var)]
    }

    /// Removes a variable's unary factor from the model, and returns it.
    pub fn take_unary(&mut self, var: Var) -> Factor<'a> {
        let table = self.arena.alloc_slice_copy(self.unary(var));
        let range = self.unary_range(var);
        self.unaries[range].fill(0.0);
        Factor { scope: self.arena.alloc_slice_copy(&[var]), table }
    }

    pub fn add_unary(&mut self, var: Var, table: &[f64]) {
        let range = self.unary_range(var);
        self.unaries[range].iter_mut().zip(table).for_each(|(sum, entry)| *sum += entry);
        if table.contains(&LN_ZERO) {
            self.to_restrict.push(var);
        }
        self.touch(var);
    }

    pub fn exclude(&mut self, var: Var, state: State) {
        self.unaries[self.unary_starts[var] + state] = LN_ZERO;
        self.to_restrict.push(var);
    }

    fn touch(&mut self, var: Var) {
        if self.maximises || !self.is_map[var] {
            self.to_eliminate.push(var);
        }
        if self.maximises && self.is_map[var] {
            self.to_dominate.push(var);
        }
    }

    pub fn add(&mut self, factor: Factor<'a>) {
        match *factor.scope {
            [] => self.constant += factor.table[0],
            [var] => self.add_unary(var, factor.table),
            _ => {
                self.to_inspect.push(self.factors.len());
                for &var in factor.scope {
                    self.incident[var].push(self.factors.len());
                    self.degrees[var] += 1;
                    self.touch(var);
                }
                self.factors.push(Some(factor));
            }
        }
    }

    pub fn remove(&mut self, index: usize) -> Factor<'a> {
        let factor = self.factors[index].take().expect("a factor is removed once");
        for &var in factor.scope {
            self.degrees[var] -= 1;
            if self.incident[var].len() > 2 * self.degrees[var] + 2 {
                self.incident[var].retain(|&other| self.factors[other].is_some());
            }
            self.touch(var);
        }
        factor
    }

    /// The factors that `var` shares with other variables, each with its index.
    pub fn factors_of(&self, var: Var) -> impl Iterator<Item = (usize, Factor<'a>)> + Clone {
        self.incident[var].iter().filter_map(|&index| Some((index, self.factors[index]?)))
    }

    /// Removes all factors of `var`, and returns them with the unary one last.
    pub fn take_factors_of(&mut self, var: Var) -> Vec<Factor<'a>> {
        let mut taken = Vec::with_capacity(self.degrees[var] + 1);
        for index in std::mem::take(&mut self.incident[var]) {
            if self.factors[index].is_some() {
                taken.push(self.remove(index));
            }
        }
        taken.push(self.take_unary(var));
        taken
    }

    /// Drops the states of `var` that are marked impossible from all its tables.
    pub fn restrict(&mut self, var: Var) {
        let states = self.domains[var];
        let kept: Vec<State> =
            (0..states).filter(|&state| self.unary(var)[state] > LN_ZERO).collect();
        if kept.is_empty() {
            self.constant = LN_ZERO;
        }
        if kept.is_empty() || kept.len() == states {
            return;
        }
        let factors = self.take_factors_of(var);
        self.domains[var] = kept.len();
        for factor in factors {
            let inner = self.stride(factor, var);
            let table =
                self.arena.alloc_slice_fill_copy(factor.table.len() / states * kept.len(), 0.0);
            let blocks = factor.table.chunks_exact(states * inner);
            for (old, new) in blocks.zip(table.chunks_exact_mut(kept.len() * inner)) {
                if inner == 1 {
                    new.iter_mut().zip(&kept).for_each(|(new, &state)| *new = old[state]);
                    continue;
                }
                for (run, &state) in new.chunks_exact_mut(inner).zip(&kept) {
                    run.copy_from_slice(&old[state * inner..][..inner]);
                }
            }
            let scope = if kept.len() > 1 { factor.scope } else { self.scope_without(factor, var) };
            self.add(Factor { scope, table });
        }
        if self.is_map[var] {
            self.steps.push(Step::Restrict { var, states, kept });
        }
    }

    /// The distance between consecutive states of `var` in a table.
    pub fn stride(&self, factor: Factor, var: Var) -> usize {
        factor.strides(&self.domains).find(|&(other, _)| other == var).map_or(0, |found| found.1)
    }

    pub fn scope_without(&self, factor: Factor, var: Var) -> &'a [Var] {
        let mut others = factor.scope.iter().filter(|&&other| other != var);
        self.arena
            .alloc_slice_fill_with(factor.scope.len() - 1, |_| others.next().map_or(0, |v| *v))
    }

    /// Renumbers the variables that are left.
    pub fn finish(self) -> (Problem, Lift) {
        let is_left = |&var: &Var| self.domains[var] > 1 && !self.is_infeasible();
        let vars: Vec<Var> = (0..self.domains.len()).filter(is_left).collect();
        let mut renamed = self.states.clone();
        vars.iter().enumerate().for_each(|(new, &old)| renamed[old] = new);
        let domains = vars.iter().map(|&var| self.domains[var]).collect();
        let mut model = Model::new(domains).expect("parts of valid domains");
        model.push(Factor { scope: &[], table: &[self.constant] });
        if !self.is_infeasible() {
            let factors = self.factors.iter().flatten();
            let states: usize = model.domains().iter().sum();
            model.reserve_entries(states + factors.clone().map(|f| f.table.len()).sum::<usize>());
            let unaries = vars.iter().map(|&old| self.unary(old)).enumerate();
            for (new, table) in unaries.filter(|(_, table)| table.iter().any(|&ln| ln != 0.0)) {
                model.push(Factor { scope: &[new], table });
            }
            let mut scope = Vec::new();
            for factor in factors {
                scope.clear();
                scope.extend(factor.scope.iter().map(|&var| renamed[var]));
                model.push(Factor { scope: &scope, table: factor.table });
            }
        }
        let problem = Problem::from_model(model, |new| self.is_map[vars[new]]);
        (problem, Lift::new(self.is_map, vars, self.steps, self.error))
    }
}
