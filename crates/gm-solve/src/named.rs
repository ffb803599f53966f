//! The order and the i-bound of the published algorithms, where the user leaves them open.

use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Price, Scheme};
use gm_core::{Budget, Problem, Progress, Stop};
use gm_graph::{Constraint, Order, min_fill};

use crate::{Heuristic, Options};

/// The runs of randomised min-fill behind an order.
pub(crate) const ORDER_TRIALS: usize = 4;

/// The passes of WMB-JG, as in the paper.
const DEFAULT_ITERATIONS: usize = 10;

/// The share of the free memory that a chosen i-bound may take. Search caches get the rest.
const MEMORY_SHARE: f64 = 0.5;

/// The most table entries that a chosen i-bound may compute: a few tenths of a second.
const MAX_CHOSEN_WORK: f64 = 1e8;

impl Heuristic {
    pub(crate) fn scheme(self, options: &Options) -> Scheme {
        let iterations = options.iterations.unwrap_or(DEFAULT_ITERATIONS);
        match self {
            Self::Mbe => Scheme::Plain,
            Self::WmbMm => Scheme::MomentMatching,
            Self::WmbJg => Scheme::JoinGraph { iterations },
        }
    }
}

/// Bucket elimination.
pub(crate) fn eliminate(
    problem: &Problem,
    options: &Options,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<(), Stop> {
    let order = order(problem, Constraint::MapLast, options, budget)?;
    gm_bounds::eliminate_exactly(problem, &order, budget, progress)
}

/// AND/OR branch and bound.
pub(crate) fn aobb(
    problem: &Problem,
    options: &Options,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<(), Stop> {
    let (heuristic, _) = mini_buckets(problem, options.heuristic, options, budget)?;
    gm_search::aobb(&heuristic, options.tolerance, budget, progress)
}

/// The user's order, made to respect `constraint`, or else the best of a few min-fill orders.
pub(crate) fn order(
    problem: &Problem,
    constraint: Constraint,
    options: &Options,
    budget: &Budget,
) -> Result<Order, Stop> {
    Ok(match (&options.order, constraint) {
        (Some(order), Constraint::MapLast) => order.constrained(problem.is_map()),
        (Some(order), Constraint::None) => order.clone(),
        (None, _) => min_fill(problem, constraint, ORDER_TRIALS, options.seed, budget)?.0,
    })
}

/// A mini-bucket bound along a constrained order, with the i-bound that it used.
pub(crate) fn mini_buckets(
    problem: &Problem,
    heuristic: Heuristic,
    options: &Options,
    budget: &Budget,
) -> Result<(MiniBuckets, usize), Stop> {
    let order = order(problem, Constraint::MapLast, options, budget)?;
    let scheme = heuristic.scheme(options);
    let passes = if let Scheme::JoinGraph { iterations } = scheme { 2 * iterations } else { 1 };
    let plan_at = |ibound| MiniBucketPlan::new(problem, &order, Limit::Variables(ibound), budget);
    let price = |plan: &MiniBucketPlan| Price {
        bytes: plan.bytes(scheme),
        entries: plan.joint_entries() * passes as f64,
        is_exact: plan.is_exact(),
    };
    let (plan, ibound) = choose_ibound(options, budget, plan_at, price)?;
    tracing::info!(ibound, bytes = plan.bytes(scheme), "planned the mini-buckets");
    Ok((MiniBuckets::new(problem, plan, scheme, budget)?, ibound))
}

/// The plan at the user's i-bound, or else at the largest that is quick and fits the memory.
pub(crate) fn choose_ibound<Plan>(
    options: &Options,
    budget: &Budget,
    plan_at: impl Fn(usize) -> Result<Plan, Stop>,
    price: impl Fn(&Plan) -> Price,
) -> Result<(Plan, usize), Stop> {
    if let Some(ibound) = options.ibound {
        return Ok((plan_at(ibound)?, ibound));
    }
    // Bisection, since cost all but never falls as the i-bound grows.
    let (mut best, mut low, mut high) = (None, 1, 32);
    while high - low > 1 {
        let ibound = (low + high) / 2;
        let plan = match plan_at(ibound) {
            Err(Stop::Memory { .. }) => None,
            outcome => Some(outcome?),
        };
        match plan.as_ref().map(&price) {
            Some(Price { bytes, entries, is_exact })
                if bytes <= MEMORY_SHARE * budget.free_bytes() && entries <= MAX_CHOSEN_WORK =>
            {
                (best, low) = (plan, ibound);
                if is_exact {
                    break;
                }
            }
            _ => high = ibound,
        }
    }
    Ok((best.map_or_else(|| plan_at(low), Ok)?, low))
}
