//! The depth-first loop of BBT, on explicit stacks. Values are tried from the highest bound down.

use gm_core::{Budget, Interval, LN_ZERO, Problem, Progress, State, Stop, Var};

use super::guide::{Guide, Node};
use crate::evaluate::Evaluator;

/// The budget is checked, and progress reported, after this many nodes.
const NODES_PER_REPORT: u64 = 32;

/// A value that is still to be tried.
struct Choice {
    depth: usize,
    var: Var,
    state: State,
    bound: f64,
    /// The highest bound of this choice and of all below it on the stack.
    ceiling: f64,
    /// The bound is the true value of a complete assignment.
    is_value: bool,
}

pub(super) struct Search<'a> {
    problem: &'a Problem,
    tolerance: f64,
    evaluate: Evaluator,
    budget: &'a Budget,
    progress: &'a dyn Progress,
    /// The number of MAP variables with several states.
    height: usize,
    states: Vec<State>,
    stack: Vec<Choice>,
    bounds: Vec<f64>,
    /// The highest bound of anything that has left the stack for good.
    closed: f64,
    unreported_nodes: u64,
}

impl<'a> Search<'a> {
    pub fn new(
        problem: &'a Problem,
        tolerance: f64,
        evaluate: Evaluator,
        budget: &'a Budget,
        progress: &'a dyn Progress,
    ) -> Self {
        Self {
            problem,
            tolerance,
            evaluate,
            budget,
            progress,
            height: problem.map_variables().filter(|&var| problem.domains()[var] > 1).count(),
            states: vec![0; problem.variable_count()],
            stack: Vec::new(),
            bounds: Vec::new(),
            closed: LN_ZERO,
            unreported_nodes: 0,
        }
    }

    pub fn run(mut self, guide: &mut impl Guide) -> Result<(), Stop> {
        if self.height == 0 {
            self.close_assignment(None)?;
        } else {
            self.expand(guide, 0, f64::INFINITY)?;
        }
        self.report();
        let outcome = self.drain(guide);
        self.report();
        outcome
    }

    fn drain(&mut self, guide: &mut impl Guide) -> Result<(), Stop> {
        while let Some(choice) = self.stack.pop() {
            if choice.bound <= self.threshold() {
                self.closed = self.closed.max(choice.bound);
                continue;
            }
            self.states[choice.var] = choice.state;
            let outcome = if choice.depth + 1 == self.height {
                self.close_assignment(choice.is_value.then_some(choice.bound))
            } else {
                self.expand(guide, choice.depth + 1, choice.bound)
            };
            outcome.inspect_err(|_| self.closed = self.closed.max(choice.bound))?;
            self.unreported_nodes += 1;
            if self.unreported_nodes >= NODES_PER_REPORT {
                self.report();
                self.budget.check()?;
            }
        }
        Ok(())
    }

    /// Half of the tolerance is spent on pruning, and half on the conditioned sums.
    fn threshold(&self) -> f64 {
        self.progress.lower_bound() + self.tolerance / 2.0
    }

    fn ceiling(&self) -> f64 {
        self.stack.last().map_or(LN_ZERO, |choice| choice.ceiling)
    }

    fn report(&mut self) {
        self.progress.nodes(std::mem::take(&mut self.unreported_nodes));
        self.progress.upper_bound(self.closed.max(self.ceiling()));
    }

    /// Stacks the values of the next variable, below a node whose bound is `limit`.
    fn expand(&mut self, guide: &mut impl Guide, depth: usize, limit: f64) -> Result<(), Stop> {
        self.bounds.clear();
        let node = Node { depth, threshold: self.threshold(), states: &mut self.states };
        let branch = guide.branch(node, &mut self.bounds, self.budget)?;
        let is_value = branch.is_exact && depth + 1 == self.height;
        let limit = if is_value { f64::INFINITY } else { limit.min(branch.bound) };
        let (first, ceiling, var) = (self.stack.len(), self.ceiling(), branch.var);
        let choice = |(state, &bound)| Choice { depth, var, state, bound, ceiling, is_value };
        self.stack.extend(self.bounds.iter().enumerate().rev().map(choice));
        self.stack[first..].sort_by(|a, b| a.bound.total_cmp(&b.bound));
        for choice in &mut self.stack[first..] {
            choice.bound = choice.bound.min(limit);
            choice.ceiling = ceiling.max(choice.bound);
        }
        Ok(())
    }

    /// Reports the complete assignment, after summing it unless its `value` is known.
    fn close_assignment(&mut self, value: Option<f64>) -> Result<(), Stop> {
        let value = match value {
            Some(value) => Interval::exact(value),
            None => (self.evaluate)(self.problem, &self.states, self.tolerance / 2.0, self.budget)
                .inspect_err(|stop| {
                    if let Stop::Internal(contradiction) = stop {
                        self.progress.crossed(contradiction.0);
                    }
                })?,
        };
        self.progress.solution(&self.states, value);
        self.closed = self.closed.max(value.upper);
        Ok(())
    }
}
