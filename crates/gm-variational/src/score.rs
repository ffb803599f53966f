//! The true value of a decoded assignment, or else a proven lower bound. A free energy is neither.

use std::sync::{Mutex, OnceLock};

use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme};
use gm_core::{Budget, Interval, LN_ZERO, Problem, Progress, State, Stop};
use gm_graph::{Constraint, min_fill};

use crate::schedule::share_of;
use crate::{lower_bound, lower_bound_from};

/// An exact sum may compute this many table entries beyond the model's own: tenths of a second.
const AFFORDABLE_ENTRIES: f64 = 3e8;

/// The runs of randomised min-fill behind the order of the sum.
const ORDER_TRIALS: usize = 4;

/// The sweeps behind a mean-field bound.
const BOUND_SWEEPS: usize = 10;

/// How many values are remembered. Restarts often end at the same few assignments.
const REMEMBERED: usize = 8;

/// Scores assignments from any thread, and hands them to a [`Progress`].
pub struct Scorer<'a> {
    problem: &'a Problem,
    progress: &'a dyn Progress,
    /// The plan of the sum, which is the same for every assignment, if it is affordable.
    plan: OnceLock<Option<MiniBucketPlan>>,
    known: Mutex<Vec<(Vec<State>, f64)>>,
}

impl<'a> Scorer<'a> {
    pub fn new(problem: &'a Problem, progress: &'a dyn Progress) -> Self {
        Self { problem, progress, plan: OnceLock::new(), known: Mutex::default() }
    }

    /// Reports `states`, which covers the sum variables too, with only its own weight as the proof.
    pub fn mention(&self, states: &[State]) -> Vec<State> {
        let is_map = self.problem.is_map();
        let assignment = states.iter().zip(is_map).map(|(&x, &is_map)| if is_map { x } else { 0 });
        let assignment: Vec<State> = assignment.collect();
        self.report_at_least(&assignment, self.problem.model().ln_weight(states));
        assignment
    }

    /// Reports `states` with the best proof of its value, and returns that lower bound.
    pub fn score(&self, states: &[State], budget: &Budget) -> Result<f64, Stop> {
        let assignment = self.mention(states);
        let known = || self.known.lock().expect("no panic under the lock");
        if let Some(&(_, value)) = known().iter().find(|(other, _)| *other == assignment) {
            return Ok(value);
        }
        let value = match self.sum(&assignment, &share_of(budget, 0.5)) {
            Ok(Some(value)) => {
                self.progress.solution(&assignment, Interval::exact(value));
                value
            }
            // Too wide, too large or too slow. If time is up for good, the bound says so.
            Ok(None) | Err(_) => {
                let mut bound = lower_bound_from(self.problem, states, BOUND_SWEEPS, budget)?;
                if bound == LN_ZERO {
                    bound = lower_bound(self.problem, &assignment, BOUND_SWEEPS, budget)?;
                }
                self.report_at_least(&assignment, bound);
                bound
            }
        };
        let mut known = known();
        if known.len() < REMEMBERED {
            known.push((assignment, value));
        }
        Ok(value)
    }

    fn report_at_least(&self, assignment: &[State], lower: f64) {
        self.progress.solution(assignment, Interval { lower, ..Interval::UNKNOWN });
    }

    fn sum(&self, assignment: &[State], budget: &Budget) -> Result<Option<f64>, Stop> {
        if let Some(None) = self.plan.get() {
            return Ok(None);
        }
        let _copy = budget.reserve(self.problem.model().bytes() as f64)?;
        let sum = self.problem.conditioned_on(assignment);
        if self.plan.get().is_none() {
            // An order that ran out of time once would do so again. Threads may race to set it.
            let _ = self.plan.set(affordable_plan(&sum, budget).ok().flatten());
        }
        let Some(Some(plan)) = self.plan.get() else { return Ok(None) };
        Ok(Some(MiniBuckets::new(&sum, plan.clone(), Scheme::Plain, budget)?.upper_bound()))
    }
}

fn affordable_plan(sum: &Problem, budget: &Budget) -> Result<Option<MiniBucketPlan>, Stop> {
    let (order, cost) = min_fill(sum, Constraint::None, ORDER_TRIALS, 0, budget)?;
    let allowance = AFFORDABLE_ENTRIES + 2.0 * sum.model().entry_count() as f64;
    let is_affordable = cost.is_complete && cost.ln_entries <= allowance.ln();
    is_affordable.then(|| MiniBucketPlan::new(sum, &order, Limit::None, budget)).transpose()
}
