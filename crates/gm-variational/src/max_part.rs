//! The plain MAP problem that is left once each crossing factor is reduced to its rows.
//!
//! Mini-buckets solve it: exactly where it is narrow, and otherwise with an upper bound.

use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme};
use gm_core::{Budget, Factor, Meter, Model, Problem, State, Stop, Var};
use gm_graph::{Constraint, min_fill};

use crate::FactorGraph;
use crate::constants::MAX_PART_ENTRIES;
use crate::graph::add_to;

/// A solver for such problems on one graph, which all have the same scopes.
#[derive(Debug)]
pub struct MaxPart<'g> {
    graph: &'g FactorGraph,
    /// The MAP variables. The problem numbers them in this order.
    vars: Vec<Var>,
    numbers: Vec<Var>,
    plan: Option<MiniBucketPlan>,
}

impl<'g> MaxPart<'g> {
    pub fn new(graph: &'g FactorGraph) -> Self {
        let vars: Vec<Var> = (0..graph.is_map.len()).filter(|&var| graph.is_map[var]).collect();
        let mut numbers = vec![0; graph.is_map.len()];
        vars.iter().enumerate().for_each(|(number, &var)| numbers[var] = number);
        Self { graph, vars, numbers, plan: None }
    }

    /// Solves the problem in which `reduce(f, rows)` has filled in each crossing factor.
    pub fn solve(
        &mut self,
        reduce: impl FnMut(usize, &mut [f64]),
        budget: &Budget,
    ) -> Result<MiniBuckets, Stop> {
        let _copy = budget.reserve(self.graph.factors.bytes() as f64)?;
        let problem = self.problem(reduce, budget)?;
        let plan = match &self.plan {
            Some(plan) => plan,
            None => {
                let (order, _) = min_fill(&problem, Constraint::None, 1, 0, budget)?;
                let work = MAX_PART_ENTRIES + 2 * self.graph.factors.entry_count();
                let entries = (work / self.vars.len().max(1)).max(self.graph.most_rows());
                let limit = Limit::Entries(entries as f64);
                self.plan.insert(MiniBucketPlan::new(&problem, &order, limit, budget)?)
            }
        };
        MiniBuckets::new(&problem, plan.clone(), Scheme::MomentMatching, budget)
    }

    /// Moves `states` to the solution if that is strictly better, and tells whether it did.
    pub fn improve(&self, solved: &MiniBuckets, states: &mut [State]) -> bool {
        let current: Vec<State> = self.vars.iter().map(|&var| states[var]).collect();
        let found = solved.decode();
        let is_better = solved.factors().ln_weight(&found) > solved.factors().ln_weight(&current);
        if is_better {
            self.vars.iter().zip(found).for_each(|(&var, state)| states[var] = state);
        }
        is_better
    }

    fn problem(
        &self,
        mut reduce: impl FnMut(usize, &mut [f64]),
        budget: &Budget,
    ) -> Result<Problem, Stop> {
        let graph = self.graph;
        let domains = self.vars.iter().map(|&var| graph.domains()[var]).collect();
        let mut model = Model::new(domains).expect("a model's own domains");
        let (mut unaries, mut scope, mut rows) = (graph.unaries.clone(), Vec::new(), Vec::new());
        let mut meter = Meter::new(budget);
        for f in 0..graph.factor_count() {
            meter.spend_entries(graph.factor(f).table.len())?;
            let (maximised, summed) = graph.split_scope(f);
            let table = match (maximised, summed) {
                ([], _) => continue,
                (_, []) => graph.factor(f).table,
                _ => {
                    rows.resize(graph.rows(f), 0.0);
                    reduce(f, &mut rows);
                    &rows
                }
            };
            if let [var] = *maximised {
                add_to(&mut unaries[graph.states_of(var)], table);
            } else {
                scope.clear();
                scope.extend(maximised.iter().map(|&var| self.numbers[var]));
                model.push(Factor { scope: &scope, table });
            }
        }
        for (number, &var) in self.vars.iter().enumerate() {
            let table = &unaries[graph.states_of(var)];
            model.push(Factor { scope: &[number][..usize::from(table.len() > 1)], table });
        }
        Ok(Problem::from_model(model, |_| true))
    }
}
