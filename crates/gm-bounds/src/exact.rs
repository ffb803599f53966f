//! Bucket elimination: mini-buckets that are never split.

use gm_core::{Budget, Interval, Problem, Progress, Stop};
use gm_graph::Order;

use crate::{Limit, MiniBucketPlan, MiniBuckets, Scheme};

/// Solves `problem` along `order`, or says what that would need.
///
/// A maximum does not commute with a later sum, so the MAP variables go last wherever `order` has
/// them. That can be far wider than `order` itself, for which see [`cluster_bound`](crate::cluster_bound).
pub fn eliminate_exactly(
    problem: &Problem,
    order: &Order,
    budget: &Budget,
    progress: &dyn Progress,
) -> Result<(), Stop> {
    let plan = MiniBucketPlan::new(problem, order, Limit::None, budget)?;
    let buckets = MiniBuckets::new(problem, plan, Scheme::Plain, budget)?;
    progress.solution(&buckets.decode(), Interval::exact(buckets.upper_bound()));
    progress.upper_bound(buckets.upper_bound());
    Ok(())
}
