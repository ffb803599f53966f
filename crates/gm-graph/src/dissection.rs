//! Orders from hypergraph decomposition, whose pseudo trees are shallow and balanced.
//!
//! The factors are the vertices of a hypergraph, and each variable is an edge through the factors
//! that mention it. A bisection cuts some variables; assigning those makes the two halves
//! independent, so they go on top and each half is decomposed in turn.

use gm_core::{Budget, Model, Rng, Stop, Var};
use rand::seq::SliceRandom;

use crate::Order;
use crate::bisection::Hypergraph;
use crate::constants::{FACTORS_PER_LEVEL, STARTS};

/// An order that eliminates each separator after the parts that it separates.
pub fn hypergraph_order(model: &Model, rng: &mut Rng, budget: &Budget) -> Result<Order, Stop> {
    let mut is_placed = vec![false; model.variable_count()];
    let mut top_down: Vec<Var> = Vec::with_capacity(is_placed.len());
    let mut parts = vec![model.factors().map(|factor| factor.scope).collect::<Vec<_>>()];
    let starts = (FACTORS_PER_LEVEL / model.factor_count().max(1)).clamp(STARTS.0, STARTS.1);
    while let Some(mut scopes) = parts.pop() {
        budget.check()?;
        // A factor with one free variable joins nothing, and would only upset the balance.
        scopes.retain(|scope| scope.iter().filter(|&&var| !is_placed[var]).count() > 1);
        let mut vars = scopes.concat();
        vars.retain(|&var| !is_placed[var]);
        vars.sort_unstable();
        vars.dedup();
        if scopes.len() > 1 {
            let edges = |scope: &&[Var]| {
                scope.iter().filter_map(|var| vars.binary_search(var).ok()).collect()
            };
            let graph = Hypergraph::new(scopes.iter().map(edges).collect(), vars.len());
            let sides = graph.bisect(starts.min(scopes.len()), rng);
            let cut = (0..vars.len()).filter(|&edge| graph.is_cut(edge, &sides));
            vars = cut.map(|edge| vars[edge]).collect();
            for side in 0..2 {
                let half = scopes.iter().zip(&sides).filter(|&(_, &own)| own == side);
                parts.push(half.map(|(&scope, _)| scope).collect());
            }
        }
        vars.shuffle(rng);
        vars.iter().for_each(|&var| is_placed[var] = true);
        top_down.append(&mut vars);
    }
    top_down.extend((0..is_placed.len()).filter(|&var| !is_placed[var]));
    top_down.reverse();
    Ok(Order::new(top_down).expect("each variable is placed once"))
}
