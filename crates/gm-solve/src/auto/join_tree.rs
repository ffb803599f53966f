//! Gives frontier search its turns, once the unconstrained join tree costs no more than an attempt.
//!
//! That bound is often nearly exact where summing first makes the mini-buckets loose. The search
//! keeps an equal share of the effort for as long as its bound is the better one.

use gm_core::{Budget, Stop};
use gm_graph::{Constraint, OrderSearch};
use gm_search::{Frontier, FrontierPlan};

use super::attempt::Attempt;
use super::part::Part;

/// The effort of one entry of a dense pass, which is also frontier search's unit of work.
const ENTRY_EFFORT: f64 = 2.0;
/// The effort of planning and of one sweep, for each variable.
const VARIABLE_EFFORT: f64 = 8000.0;
/// A better order may shrink the tree this many times.
const ORDER_GAIN: f64 = 4.0;
const ORDER_SHARE: f64 = 0.1;
/// The share shrinks by this after a turn that ended with the worse bound.
const SETBACK: f64 = 0.5;

pub(super) struct JoinTreeTurns {
    /// Of the next attempt's effort.
    share: f64,
}

impl JoinTreeTurns {
    pub fn new() -> Self {
        Self { share: 1.0 }
    }

    /// Takes a turn before the attempt `next`, if one is affordable. True if that was a proof.
    pub fn take(
        &mut self,
        part: &Part,
        next: &Attempt,
        rival_bound: f64,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let problem = &*part.problem;
        let overhead = next.scale * VARIABLE_EFFORT * problem.variable_count() as f64;
        let work = (self.share * next.effort - overhead) / ENTRY_EFFORT;
        if next.free_entries > ORDER_GAIN * work || !problem.is_map().contains(&true) {
            return Ok(false);
        }
        let mut orders = OrderSearch::new(problem, Constraint::None, next.seed, budget)?;
        orders.improve(next.order_trials(&orders, problem, ORDER_SHARE), budget)?;
        if orders.cost().ln_entries.exp() > 2.0 * work {
            return Ok(false);
        }
        let plan = FrontierPlan::new(problem, &orders.order(), budget)?;
        let entries = plan.price().entries;
        let mut search = Frontier::new(plan, next.tolerance, budget)?;
        let outcome = search.advance(work, budget, part);
        if outcome.is_err() || search.upper_bound() > rival_bound {
            self.share *= SETBACK;
        }
        tracing::debug!(entries, work, bound = search.upper_bound(), ?outcome, "join tree");
        outcome
    }
}
