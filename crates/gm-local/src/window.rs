//! Large neighbourhoods: a window of the model, solved exactly while the rest stays as it is.
//!
//! A window holds some fixed variables, which are maximised, and the summed variables around them.
//! If it holds all that they reach, its optimum is a true improvement. Otherwise its border is one
//! sample of the sum, and its optimum only a well-founded proposal.

use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme, marginals};
use gm_core::math::argmax;
use gm_core::{Factor, Model, Problem, State, Stop, Var};

use crate::configuration::Change;
use crate::constants::HOLD;
use crate::context::Context;
use crate::indexed::IndexedProblem;
use crate::region::Region;
use crate::selection::{Centre, choose_states, gather};
use crate::shape::Shape;
use crate::work::{BUCKET_WORK, ENTRY_WORK, marginals_work};

/// The change that is best within a window around the fixed variable `seed`.
pub fn solve(
    region: &mut Region,
    centre: Centre,
    seed: Var,
    shape: Shape,
    context: &mut Context,
) -> Result<Change, Stop> {
    let (model, choices) = open(region, centre, seed, shape, |var| centre.is_fixed[var], context)?;
    let problem = Problem::from_model(model, |place| centre.is_fixed[region.vars()[place]]);
    let plan = MiniBucketPlan::new(&problem, &region.own_order(), Limit::None, context.budget())?;
    context.spend(5.0 * BUCKET_WORK * choices.len() as f64 + ENTRY_WORK * plan.joint_entries())?;
    let best = MiniBuckets::new(&problem, plan, Scheme::Plain, context.budget())?.decode();
    let moved = (0..best.len()).filter(|&place| problem.is_map()[place] && best[place] > 0);
    Ok(moved.map(|place| (region.vars()[place], choices[place][best[place]])).collect())
}

/// The single changes that gain within a window around `seed`, the best last.
///
/// One forward and backward pass scores them all (Park and Darwiche 2004): with every fixed
/// variable held at its state, the marginal of another state is the value of that one change. The
/// order is unconstrained, so such a window can be far larger than one that is solved.
pub fn scan(
    region: &mut Region,
    centre: Centre,
    seed: Var,
    shape: Shape,
    context: &mut Context,
) -> Result<Vec<Change>, Stop> {
    let (mut model, choices) = open(region, centre, seed, shape, |_| false, context)?;
    let fixed = || (0..choices.len()).filter(|&place| centre.is_fixed[region.vars()[place]]);
    for place in fixed() {
        let mut table = vec![-HOLD; choices[place].len()];
        table[0] = 0.0;
        model.push(Factor { scope: &[place], table: &table });
    }
    context.spend(marginals_work(&model, shape.cap))?;
    let weights = marginals(&model, &region.own_order(), context.budget())?.values;
    let mut gains = Vec::new();
    for place in fixed().filter(|&place| choices[place].len() > 1) {
        let best = 1 + argmax(&weights[place][1..]);
        let gain = weights[place][best] + HOLD - weights[place][0];
        gains.extend((gain > 0.0).then(|| (gain, (region.vars()[place], choices[place][best]))));
    }
    gains.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(gains.into_iter().map(|(_, change)| vec![change]).collect())
}

/// Puts a window's variables into `region` in their order of elimination, and returns its model
/// with the states that each variable kept.
fn open(
    region: &mut Region,
    centre: Centre,
    seed: Var,
    shape: Shape,
    is_last: impl Fn(Var) -> bool,
    context: &mut Context,
) -> Result<(Model, Vec<Vec<State>>), Stop> {
    let IndexedProblem { problem, incidence, graph, .. } = centre.indexed;
    gather(region, centre, seed, shape, context)?;
    let size = |var: Var| problem.domains()[var].min(shape.states);
    let mut order = region.order_within(graph, size, is_last, shape.cap, context)?;

    // Summed variables that no fixed one reaches any more cannot affect the choice.
    let (fixed, mut summed): (Vec<Var>, Vec<Var>) =
        order.iter().partition(|&&var| centre.is_fixed[var]);
    summed.sort_unstable();
    region.set(&fixed);
    context
        .spend(2.0 * region.grow(graph, order.len(), |var| summed.binary_search(&var).is_ok()))?;
    order.retain(|&var| region.holds(var));
    region.set(&order);

    let choices = choose_states(region, centre, shape.states, context)?;
    let factors = incidence.around(order.into_iter());
    Ok((region.extract(problem.model(), &factors, centre.states, &choices, context)?, choices))
}
