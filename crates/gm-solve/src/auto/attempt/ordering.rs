//! Chooses the elimination order of an attempt.
//!
//! Table sizes judge an order well only while elimination is nearly affordable. Beyond that, orders
//! of equal width give bounds that are nats apart, and what counts is to keep the uncertain
//! variables together: a split overcounts only the entropy that a variable really has.

use gm_core::{Budget, Problem, Stop};
use gm_graph::{Constraint, Order, OrderSearch, widest_boundary};

use super::Attempt;

/// The work of min-fill, as a share of the effort.
const ORDER_SHARE: f64 = 0.06;
/// From this width on, the order that is searched for is a free one.
const HOPELESS_WIDTH: usize = 36;
/// If exact elimination takes this many times the effort, the order is judged by uncertainty.
const OUT_OF_REACH: f64 = 100.0;
impl Attempt {
    /// An order with the MAP variables last, and the entries of exact elimination along it.
    pub(super) fn order(
        &mut self,
        problem: &Problem,
        budget: &Budget,
    ) -> Result<(Order, f64), Stop> {
        let mut search = OrderSearch::new(problem, Constraint::None, self.seed, budget)?;
        self.free_entries = search.cost().ln_entries.exp();
        let is_mixed = problem.is_map().contains(&true) && problem.is_map().contains(&false);
        // Where summing first joins most MAP variables into one clique, min-fill is slow and its
        // scores say nothing. The free order then gives the better mini-buckets.
        let is_constrained =
            is_mixed && search.cost().width.max(widest_boundary(problem)) < HOPELESS_WIDTH;
        if is_constrained {
            search = OrderSearch::new(problem, Constraint::MapLast, self.seed, budget)?;
        }
        let trials = self.order_trials(&search, problem, ORDER_SHARE);
        if search.cost().ln_entries > (OUT_OF_REACH * self.effort).ln()
            && !self.omissions.order_search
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

    /// The trials that a share of the effort buys, or that share of the order's cost if it is less.
    pub fn order_trials(&self, search: &OrderSearch, problem: &Problem, share: f64) -> usize {
        let trial =
            (problem.variable_count() + 10) as f64 * (600 + 15 * search.cost().width) as f64;
        let work = share * self.effort.min(search.cost().ln_entries.exp());
        if self.omissions.order_search { 0 } else { (work / trial) as usize }
    }
}
