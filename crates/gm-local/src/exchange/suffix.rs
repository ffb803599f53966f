//! Bounds on what the last members of a block can gain together, whatever the others do.

use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme};
use gm_core::math::largest;
use gm_core::{Factor, Model, Problem, Stop};
use gm_graph::{Constraint, min_fill};

use super::block::Block;
use super::constants::SUFFIX_VARIABLES;
use crate::context::Context;
use crate::work::{marginals_work, ordering_work};

/// A bound for each suffix of `order`, down to the empty one. Only the factors within a suffix
/// count, since the others may have fallen already.
pub fn suffix_gains(
    block: &Block,
    order: &[usize],
    context: &mut Context,
) -> Result<Vec<f64>, Stop> {
    let domains = block.model.domains();
    let mut is_in = vec![false; domains.len()];
    let mut suffix = Model::new(domains[..order.len()].to_vec()).expect("parts of valid domains");
    let mut gains = vec![0.0; order.len() + 1];
    for (position, &member) in order.iter().enumerate().rev() {
        is_in[member] = true;
        let is_new =
            |it: &Factor| it.scope.contains(&member) && it.scope.iter().all(|&var| is_in[var]);
        let before = suffix.factor_count();
        block.model.factors().filter(is_new).for_each(|factor| suffix.push(factor));
        gains[position] = gains[position + 1] + largest(&block.members[member].gains);
        if suffix.factor_count() > before + 1 {
            context.spend(ordering_work(order.len()) + marginals_work(&suffix, 0.0))?;
            let (problem, budget) =
                (Problem::from_model(suffix.clone(), |_| true), context.budget());
            let (order, _) = min_fill(&problem, Constraint::None, 1, 0, budget)?;
            let limit = Limit::Variables(SUFFIX_VARIABLES);
            let plan = MiniBucketPlan::new(&problem, &order, limit, budget)?;
            let bound = MiniBuckets::new(&problem, plan, Scheme::MomentMatching, budget)?;
            gains[position] = gains[position].min(bound.upper_bound());
        }
    }
    Ok(gains)
}
