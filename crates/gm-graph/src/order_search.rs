//! Randomised min-fill, repeated for as long as the caller likes and judged by table sizes.

use gm_core::{Budget, LN_ZERO, Problem, Stop, Var, seeded};
use rand::RngExt;
use rayon::prelude::*;

use crate::constants::{
    BATCH, BLURS, LEAST_LN_SIZE, MIN_FILL_VERTICES, NUMBERING_HANDICAP, SIZE_EXPONENTS,
    TASK_VERTICES,
};
use crate::min_degree::Remainder;
use crate::min_fill::{BitMatrix, Trial, as_numbered};
use crate::{Constraint, Order, OrderCost, PrimalGraph};

/// The best of `trials` runs of min-fill, with its cost.
pub fn min_fill(
    problem: &Problem,
    constraint: Constraint,
    trials: usize,
    seed: u64,
    budget: &Budget,
) -> Result<(Order, OrderCost), Stop> {
    let mut search = OrderSearch::new(problem, constraint, seed, budget)?;
    search.improve(trials.saturating_sub(1), budget)?;
    Ok((search.order(), search.cost()))
}

/// A search for a cheap order that can be resumed.
#[derive(Clone, Debug)]
pub struct OrderSearch {
    /// The variables that go first in every trial, and what they cost.
    prefix: Vec<Var>,
    prefix_cost: OrderCost,
    /// The variable of each vertex of `graph`, which also indexes the next two lists.
    vars: Vec<Var>,
    ln_sizes: Vec<f64>,
    last: Vec<bool>,
    graph: BitMatrix,
    seed: u64,
    trials: usize,
    is_reweighed: bool,
    best: Vec<usize>,
    best_cost: OrderCost,
}

impl OrderSearch {
    /// Starts on the problem's primal graph, with one run of plain min-fill and the variables'
    /// own order.
    pub fn new(
        problem: &Problem,
        constraint: Constraint,
        seed: u64,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let last =
            problem.is_map().iter().map(|&is_map| is_map && constraint == Constraint::MapLast);
        let last: Vec<bool> = last.collect();
        Self::on_graph(&PrimalGraph::new(problem.model()), problem.domains(), &last, seed, budget)
    }

    /// Starts on any graph. The variables marked `last` go after all others.
    pub fn on_graph(
        graph: &PrimalGraph,
        domains: &[usize],
        last: &[bool],
        seed: u64,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let count = graph.variable_count();
        Stop::unless(
            domains.len() == count && last.len() == count && !domains.contains(&0),
            "each variable of the graph needs some states and a flag",
        )?;
        let ln_sizes: Vec<f64> = domains.iter().map(|&size| (size as f64).ln()).collect();
        let rest = Remainder::shrink(graph, &ln_sizes, last, MIN_FILL_VERTICES, budget)?;
        let vars: Vec<Var> = (0..domains.len()).filter(|&var| !rest.is_eliminated[var]).collect();
        let mut vertex_of = vec![None; domains.len()];
        vars.iter().enumerate().for_each(|(vertex, &var)| vertex_of[var] = Some(vertex));
        let mut matrix = BitMatrix::new(vars.len());
        for (a, &var) in vars.iter().enumerate() {
            for b in rest.adjacent[var].iter().filter_map(|&other| vertex_of[other as Var]) {
                if !matrix.has(a, b) {
                    matrix.flip(a, b);
                }
            }
        }
        let mut search = Self {
            prefix: rest.eliminated,
            prefix_cost: rest.cost,
            ln_sizes: vars.iter().map(|&var| ln_sizes[var]).collect(),
            last: vars.iter().map(|&var| last[var]).collect(),
            vars,
            graph: matrix,
            seed,
            trials: 0,
            is_reweighed: false,
            best: Vec::new(),
            best_cost: OrderCost { ln_entries: f64::INFINITY, ..rest.cost },
        };
        search.improve(1, budget)?;
        search.try_the_numbering();
        Ok(search)
    }

    fn try_the_numbering(&mut self) {
        let to_beat = self.best_cost.ln_entries - NUMBERING_HANDICAP;
        let numbered =
            as_numbered(&self.graph, &self.ln_sizes, &self.last, self.prefix_cost, to_beat);
        if let Some(found) = numbered {
            (self.best, self.best_cost) = found;
        }
    }

    /// Starts over, and judges orders as if each variable had `exp(ln_sizes[var])` states.
    ///
    /// Given the states that matter, it keeps the uncertain variables out of each other's tables,
    /// at the price of those that are as good as fixed. Costs are in those terms from then on.
    pub fn reweigh(&mut self, ln_sizes: &[f64], budget: &Budget) -> Result<(), Stop> {
        Stop::unless(
            ln_sizes.len() == self.prefix.len() + self.vars.len()
                && ln_sizes.iter().all(|ln| (0.0..f64::INFINITY).contains(ln)),
            "each variable needs a finite size of at least 1",
        )?;
        self.ln_sizes = self.vars.iter().map(|&var| ln_sizes[var] + LEAST_LN_SIZE).collect();
        self.prefix_cost.ln_entries = LN_ZERO;
        (self.best_cost.ln_entries, self.is_reweighed) = (f64::INFINITY, true);
        self.improve(1, budget).map(drop)
    }

    /// Runs `trials` more, and tells whether one of them was the best so far.
    pub fn improve(&mut self, trials: usize, budget: &Budget) -> Result<bool, Stop> {
        let (before, end) = (self.best_cost.ln_entries, self.trials + trials);
        while self.trials < end {
            let batch = self.trials..end.min(self.trials + BATCH);
            self.trials = batch.end;
            let least_task = TASK_VERTICES / (self.vars.len() + 1);
            let runs = batch.into_par_iter().with_min_len(least_task);
            let found = runs.map(|trial| self.run_trial(trial, budget));
            for (order, cost) in found.collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
                if cost.ln_entries < self.best_cost.ln_entries {
                    (self.best, self.best_cost) = (order, cost);
                }
            }
        }
        tracing::trace!(self.trials, self.best_cost.width, self.best_cost.ln_entries, "ordered");
        Ok(self.best_cost.ln_entries < before)
    }

    fn run_trial(
        &self,
        trial: usize,
        budget: &Budget,
    ) -> Result<Option<(Vec<usize>, OrderCost)>, Stop> {
        budget.check()?;
        let exponent = SIZE_EXPONENTS[trial % SIZE_EXPONENTS.len()];
        let blur = BLURS[trial % BLURS.len()];
        let smallest =
            self.ln_sizes.iter().copied().filter(|&ln| ln > 0.0).fold(f64::MAX, f64::min);
        let largest = self.ln_sizes.iter().copied().fold(0.0, f64::max);
        let weight = |&ln: &f64| match self.is_reweighed {
            true => (3.0 * ln / largest).ceil() as i64,
            false => ((ln - smallest) * exponent).exp().round().clamp(1.0, 15.0) as i64,
        };
        let weights: Vec<i64> = self.ln_sizes.iter().map(weight).collect();
        let rng = &mut seeded(self.seed ^ (trial as u64) << 32);
        let noise: Vec<f32> = weights.iter().map(|_| 1.0 + blur * rng.random::<f32>()).collect();
        let tie_breaks: Vec<u16> = weights.iter().map(|_| rng.random()).collect();
        let trial = Trial {
            ln_sizes: &self.ln_sizes,
            last: &self.last,
            weights: &weights,
            noise: &noise,
            tie_breaks: &tie_breaks,
            ln_entries_to_beat: self.best_cost.ln_entries,
        };
        trial.run(&self.graph, self.prefix_cost, budget)
    }

    /// The best order so far.
    pub fn order(&self) -> Order {
        let rest = self.best.iter().map(|&vertex| self.vars[vertex]);
        Order::new(self.prefix.iter().copied().chain(rest).collect()).expect("each variable once")
    }

    /// The cost of [`order`](Self::order).
    pub fn cost(&self) -> OrderCost {
        self.best_cost
    }
}
