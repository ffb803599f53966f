//! Chooses the elimination order of an attempt.
//!
//! Table sizes judge an order well only while elimination is nearly affordable. Beyond that, orders
//! of equal width give bounds that are nats apart, and what counts is to keep the uncertain
//! variables together: a split overcounts only the entropy that a variable really has.

use gm_core::{Budget, Problem, Stop};
use gm_graph::{Constraint, Order, OrderSearch, widest_boundary};

use super::super::constants::{
    ESCALATION, HOPELESS_WIDTH, ORDER_SHARE, OUT_OF_REACH, TRIAL_EXTRA_VARIABLES,
    TRIAL_VARIABLE_WORK, TRIAL_WIDTH_WORK, TURN_ORDER_GAIN,
};
use super::super::technique::Technique;
use super::state::Attempt;

impl Attempt<'_> {
    /// An order with the MAP variables last, and the entries of exact elimination along it.
    pub(super) fn order(
        &mut self,
        problem: &Problem,
        budget: &Budget,
    ) -> Result<(Order, f64), Stop> {
        self.free_orders = None;
        let mut search = self.free_orders(problem, budget)?;
        self.free_entries = search.cost().ln_entries.exp();
        let is_turn_near = self.free_entries <= TURN_ORDER_GAIN * ESCALATION * self.work;
        if is_turn_near && problem.is_map().contains(&true) {
            self.free_orders = Some(search.clone());
        }
        let is_mixed = problem.is_map().contains(&true) && problem.is_map().contains(&false);
        // Where summing first joins most MAP variables into one clique, min-fill is slow and its
        // scores say nothing. The free order then gives the better mini-buckets.
        let is_constrained =
            is_mixed && search.cost().width.max(widest_boundary(problem)) < HOPELESS_WIDTH;
        if is_constrained {
            search = OrderSearch::new(problem, Constraint::MapLast, self.settings.seed, budget)?;
        }
        let trials = self.order_trials(&search, problem, ORDER_SHARE);
        if search.cost().ln_entries > (OUT_OF_REACH * self.work).ln()
            && self.settings.uses(Technique::OrderSearch)
        {
            let is_guided = self.uncertainties.len() == problem.variable_count();
            let sizes = || problem.domains().iter().map(|&states| (states as f64).ln()).collect();
            search
                .reweigh(&if is_guided { self.uncertainties.clone() } else { sizes() }, budget)?;
            search.improve(trials / 2, budget)?;
            return Ok((search.order().constrained(problem.is_map()), f64::INFINITY));
        }
        search.improve(trials, budget)?;
        let is_exact = search.cost().is_complete && (is_constrained || !is_mixed);
        let entries = if is_exact { search.cost().ln_entries.exp() } else { f64::INFINITY };
        Ok((search.order().constrained(problem.is_map()), entries))
    }

    /// One run of min-fill without a constraint: the last attempt's, if that was kept.
    pub fn free_orders(&mut self, problem: &Problem, budget: &Budget) -> Result<OrderSearch, Stop> {
        let search = || OrderSearch::new(problem, Constraint::None, self.settings.seed, budget);
        self.free_orders.take().map_or_else(search, Ok)
    }

    /// The trials that a share of the work buys, or that share of the order's cost if it is less.
    pub fn order_trials(&self, search: &OrderSearch, problem: &Problem, share: f64) -> usize {
        let trial = (problem.variable_count() + TRIAL_EXTRA_VARIABLES) as f64
            * (TRIAL_VARIABLE_WORK + TRIAL_WIDTH_WORK * search.cost().width) as f64;
        let work = share * self.work.min(search.cost().ln_entries.exp());
        if self.settings.uses(Technique::OrderSearch) { (work / trial) as usize } else { 0 }
    }
}
