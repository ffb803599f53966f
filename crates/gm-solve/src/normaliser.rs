//! The weight of the evidence, which turns an answer's weight into a probability.
//!
//! It is a sum of its own, and can be far harder than the question. So it is priced first, and
//! only computed within an allowance of *work*, whose unit is one table entry or a nanosecond.

use std::time::Duration;

use gm_core::{Budget, Incumbent, Model, Problem, Stop};
use gm_graph::{Constraint, Order, OrderSearch};
use gm_simplify::simplify;

use crate::Effort;

/// The work of simplifying, ordering and planning, for each variable of each scope.
const SETUP_WORK: f64 = 1000.0;

/// Further runs of min-fill, for a sum that is large enough to repay them.
const MAX_ORDER_TRIALS: f64 = 64.0;

/// The most by which those runs can be hoped to shrink a sum.
const MAX_ORDER_GAIN: f64 = 1e4;

impl Effort {
    /// The work that nobody notices, even before the solver has started.
    pub(crate) fn work_before(self) -> f64 {
        match self {
            Self::Skip => 0.0,
            Self::Cheap => 4e5,
            Self::Generous => 3e7,
        }
    }

    /// The work that an answer is worth which took `elapsed`.
    pub(crate) fn work_after(self, elapsed: Duration) -> f64 {
        let solve_work = elapsed.as_nanos() as f64;
        match self {
            Self::Skip => 0.0,
            Self::Cheap => 0.03 * solve_work,
            Self::Generous => solve_work.max(3e9),
        }
    }
}

/// The exact log weight of `problem` summed over all variables, if `work` pays for it.
pub(crate) fn ln_evidence(problem: &Problem, work: f64, budget: &Budget) -> Option<f64> {
    if setup_work(problem.model()) >= work || budget.check().is_err() {
        return None;
    }
    let _copies = budget.reserve(2.0 * problem.model().bytes() as f64).ok()?;
    let sum = Problem::sum(problem.model().clone());
    // Of a Bayesian network, this leaves at most the ancestors of the evidence.
    let (sum, _) = simplify(&sum, &[], Some(0.0), budget).ok()?;
    let order = order_within(&sum, work, budget).ok()??;
    let total = Incumbent::default();
    gm_bounds::eliminate_exactly(&sum, &order, budget, &total).ok()?;
    Some(total.optimum().upper)
}

/// An order along which all variables of `problem` are summed within `work`, if one turns up.
pub(crate) fn order_within(
    problem: &Problem,
    work: f64,
    budget: &Budget,
) -> Result<Option<Order>, Stop> {
    let setup = setup_work(problem.model());
    if setup >= work {
        return Ok(None);
    }
    budget.check()?;
    let mut search = OrderSearch::new(problem, Constraint::None, 0, budget)?;
    let entries = search.cost().ln_entries.exp();
    if entries < MAX_ORDER_GAIN * work {
        let trials = entries.min(work) / (4.0 * setup);
        search.improve(trials.min(MAX_ORDER_TRIALS) as usize, budget)?;
    }
    let cost = search.cost();
    Ok((cost.is_complete && cost.ln_entries <= work.ln()).then(|| search.order()))
}

fn setup_work(model: &Model) -> f64 {
    let scope_sizes: usize = model.factors().map(|factor| factor.scope.len()).sum();
    SETUP_WORK * scope_sizes as f64 + 4.0 * model.entry_count() as f64
}
