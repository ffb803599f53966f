//! Which variables and which of their states a window gets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gm_core::{Factor, State, Stop, Var};
use rand::RngExt;

use crate::constants::VISITS_PER_FIXED;
use crate::context::Context;
use crate::indexed::IndexedProblem;
use crate::lines::sum_lines;
use crate::region::Region;
use crate::shape::Shape;

/// The configuration whose neighbourhood a window is.
#[derive(Clone, Copy)]
pub struct Centre<'a> {
    pub indexed: &'a IndexedProblem<'a>,
    pub is_fixed: &'a [bool],
    pub states: &'a [State],
}

/// Fills `region` with fixed variables near `seed`, then with the summed ones nearest to those.
///
/// Nearness is Dijkstra's, on random lengths that are shorter where a pair is under tension.
pub fn gather(
    region: &mut Region,
    centre: Centre,
    seed: Var,
    shape: Shape,
    context: &mut Context,
) -> Result<(), Stop> {
    let IndexedProblem { problem, graph, potentials, .. } = centre.indexed;
    // The bits of non-negative floats sort as the floats do.
    let mut frontier = BinaryHeap::from([Reverse((0, seed))]);
    let (mut fixed, mut work) = (Vec::new(), 0);
    region.set(&[]);
    while let Some(Reverse((distance, var))) = frontier.pop() {
        if region.holds(var) {
            continue;
        }
        region.add(var);
        fixed.extend(centre.is_fixed[var].then_some(var));
        if fixed.len() == shape.fixed || region.vars().len() == VISITS_PER_FIXED * shape.fixed {
            break;
        }
        let pairs = potentials.edges(var).iter().filter(|edge| !region.holds(edge.other()));
        let pairs = pairs.map(|&edge| (edge.other(), potentials.tension(var, edge, centre.states)));
        let wide =
            potentials.wide[var].iter().flat_map(|&index| problem.model().factor(index).scope);
        for (other, tension) in pairs.chain(wide.map(|&other| (other, 1.0))) {
            let length = context.rng.random_range(0.2..1.0) * (tension + 0.01).powf(-shape.pull);
            frontier.push(Reverse(((f32::from_bits(distance) + length).to_bits(), other)));
            work += 80 + 3 * potentials.states(other).len();
        }
    }
    region.set(&fixed);
    let growth = region.grow(graph, fixed.len() + shape.summed, |var| !centre.is_fixed[var]);
    context.spend(work as f64 + growth)
}

/// The states that each variable of `region` may take, its current one first.
///
/// A variable with more than `most` gets one state that all share, which lets a whole area take one
/// label, and those that the factors towards the outside like best.
pub fn choose_states(
    region: &Region,
    centre: Centre,
    most: usize,
    context: &mut Context,
) -> Result<Vec<Vec<State>>, Stop> {
    let IndexedProblem { problem, incidence, .. } = centre.indexed;
    let (domains, mut scores, mut shared) = (problem.domains(), Vec::new(), None);
    let mut choices = Vec::with_capacity(region.vars().len());
    for &var in region.vars() {
        let mut states: Vec<State> = (0..domains[var]).collect();
        if domains[var] > most {
            let factors = incidence.of(var).iter().map(|&index| problem.model().factor(index));
            let is_outer =
                |factor: &Factor| factor.scope.iter().all(|&v| v == var || !region.holds(v));
            sum_lines(factors.filter(is_outer), domains, centre.states, var, &mut scores);
            scores.iter_mut().for_each(|score| *score += 0.01 * context.rng.random::<f64>());
            let shared = *shared.get_or_insert_with(|| {
                let elsewhere = region.vars()[context.rng.random_range(0..region.vars().len())];
                let copied =
                    Some(centre.states[elsewhere]).filter(|&state| state != centre.states[var]);
                copied.unwrap_or_else(|| context.rng.random_range(0..domains[var]))
            });
            scores.get_mut(shared).into_iter().for_each(|score| *score = f64::MAX);
            scores[centre.states[var]] = f64::INFINITY;
            states.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            states.truncate(most);
            context.spend(((incidence.of(var).len() + 40) * (domains[var] + 10)) as f64)?;
        } else {
            states.swap(0, centre.states[var]);
        }
        choices.push(states);
    }
    Ok(choices)
}
