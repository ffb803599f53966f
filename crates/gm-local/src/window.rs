//! Large neighbourhoods: a window of the model, solved exactly while the rest stays as it is.
//!
//! A window holds some fixed variables, which are maximised, and the summed variables around them.
//! If it holds all that they reach, its optimum is a true improvement. Otherwise its border is one
//! sample of the sum, and its optimum only a well-founded proposal.

use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme, marginals};
use gm_core::math::argmax;
use gm_core::{Factor, Model, Problem, State, Stop, Var};

use super::Change;
use super::effort::{BUCKET_WORK, ENTRY_WORK, Effort, marginals_work};
use super::region::Region;
use super::terrain::Terrain;
use super::walk::{choose_states, gather};

/// Holds a variable at its state, yet leaves the others' weights readable, as a zero would not.
const HOLD: f64 = 1000.0;

/// How large a window is.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The most fixed and the most summed variables.
    pub fixed: usize,
    pub summed: usize,
    /// The most states that a variable keeps.
    pub states: usize,
    /// The most entries of a joint table.
    pub cap: f64,
    /// How much the window follows tight couplings. At 0 it is a ball.
    pub pull: f32,
}

/// What a window is cut from.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub terrain: &'a Terrain<'a>,
    pub is_fixed: &'a [bool],
    pub states: &'a [State],
}

/// The change that is best within a window around the fixed variable `seed`.
pub fn solve(
    region: &mut Region,
    scene: Scene,
    seed: Var,
    shape: Shape,
    effort: &mut Effort,
) -> Result<Change, Stop> {
    let (model, choices) = open(region, scene, seed, shape, |var| scene.is_fixed[var], effort)?;
    let problem = Problem::from_model(model, |place| scene.is_fixed[region.vars()[place]]);
    let plan = MiniBucketPlan::new(&problem, &region.own_order(), Limit::None, &effort.budget)?;
    effort.spend(5.0 * BUCKET_WORK * choices.len() as f64 + ENTRY_WORK * plan.joint_entries())?;
    let best = MiniBuckets::new(&problem, plan, Scheme::Plain, &effort.budget)?.decode();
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
    scene: Scene,
    seed: Var,
    shape: Shape,
    effort: &mut Effort,
) -> Result<Vec<Change>, Stop> {
    let (mut model, choices) = open(region, scene, seed, shape, |_| false, effort)?;
    let fixed = || (0..choices.len()).filter(|&place| scene.is_fixed[region.vars()[place]]);
    for place in fixed() {
        let mut table = vec![-HOLD; choices[place].len()];
        table[0] = 0.0;
        model.push(Factor { scope: &[place], table: &table });
    }
    effort.spend(marginals_work(&model, shape.cap))?;
    let weights = marginals(&model, &region.own_order(), &effort.budget)?.values;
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
    scene: Scene,
    seed: Var,
    shape: Shape,
    is_last: impl Fn(Var) -> bool,
    effort: &mut Effort,
) -> Result<(Model, Vec<Vec<State>>), Stop> {
    let Terrain { problem, incidence, graph, .. } = scene.terrain;
    gather(region, scene, seed, shape, effort)?;
    let size = |var: Var| problem.domains()[var].min(shape.states);
    let mut order = region.order_within(graph, size, is_last, shape.cap, effort)?;

    // Summed variables that no fixed one reaches any more cannot affect the choice.
    let (fixed, mut summed): (Vec<Var>, Vec<Var>) =
        order.iter().partition(|&&var| scene.is_fixed[var]);
    summed.sort_unstable();
    region.set(&fixed);
    effort
        .spend(2.0 * region.grow(graph, order.len(), |var| summed.binary_search(&var).is_ok()))?;
    order.retain(|&var| region.holds(var));
    region.set(&order);

    let choices = choose_states(region, scene, shape.states, effort)?;
    let factors = incidence.around(order.into_iter());
    Ok((region.extract(problem.model(), &factors, scene.states, &choices, effort)?, choices))
}
