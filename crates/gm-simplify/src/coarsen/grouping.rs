//! Chooses the states to merge and the axes to cut, greedily, by the mass that each step changes.
//!
//! A state is often unlikely for two reasons, of which it can spare either but not both. So each
//! step is judged under messages that have taken the earlier steps in.

use std::borrow::Cow;

use gm_core::math::{larger, largest};
use gm_core::simd::vectorized;
use gm_core::{Budget, State, Stop, Var};

use super::Side;
use super::beliefs::{Beliefs, Link, expectation};
use super::lanes::Lanes;
use crate::constants::MAX_TRIED_GROUPS;

pub(super) fn coarsen(
    beliefs: &mut Beliefs,
    is_map: &[bool],
    side: Side,
    mass: f64,
    budget: &Budget,
) -> Result<(), Stop> {
    for var in (0..is_map.len()).filter(|_| side == Side::Lower) {
        budget.check()?;
        drop_light_states(beliefs, var, mass);
    }
    for var in (0..is_map.len()).filter(|&var| side == Side::Upper || !is_map[var]) {
        beliefs.refresh(var);
        let groups = Grouper::new(beliefs, var, is_map[var], side, mass).groups(budget)?;
        let (states, weights): (Vec<_>, _) =
            groups.into_iter().map(|group| (group.states, group.weight)).unzip();
        beliefs.merge(var, &states, weights, side);
    }
    for link in 0..beliefs.links.len() {
        budget.check()?;
        beliefs.refresh_link(link, None);
        let arity = beliefs.links[link].ports.len();
        let mut shared = arity;
        for axis in 0..arity {
            if shared > 1 && can_spare(&beliefs.links[link], axis, side, mass) {
                beliefs.cut(link, axis, side);
                shared -= 1;
            }
        }
    }
    Ok(())
}

/// The states by their mass in the scenario that gives them most, the heaviest first.
fn ranked(belief: &[Lanes]) -> Vec<State> {
    let masses: Vec<f64> = belief.iter().map(|lanes| largest(&lanes.0)).collect();
    let mut states: Vec<State> = (0..belief.len()).collect();
    states.sort_by(|&a, &b| masses[b].total_cmp(&masses[a]));
    states
}

fn drop_light_states(beliefs: &mut Beliefs, var: Var, mass: f64) {
    let (belief, node) = (beliefs.belief(var), &beliefs.nodes[var]);
    let mut kept = ranked(&belief);
    let heaviest = kept[0];
    kept.retain(|&state| {
        let is_needed = state == heaviest || node.hints.contains(&Some(state));
        is_needed || !belief[state].is_near(Lanes::ZERO, mass)
    });
    let weights = kept.iter().map(|&state| node.weights[state]).collect();
    let groups: Vec<_> = kept.into_iter().map(|state| vec![state]).collect();
    beliefs.merge(var, &groups, weights, Side::Lower);
}

/// Whether the link's expected weight hardly changes if it loses `axis`.
fn can_spare(link: &Link, axis: usize, side: Side, mass: f64) -> bool {
    let (layout, context) = (link.axis(axis), link.context(axis));
    let (mut row, mut before) = (Vec::new(), Lanes::ZERO);
    for (state, &share) in link.ports[axis].cavity.iter().enumerate() {
        row.clear();
        layout.append_row(&link.table, state, &mut row);
        before = before + share * expectation(row.iter().copied(), &context);
    }
    let extremes = layout.merged(&link.table, &[(0..layout.states).collect()], side);
    (expectation(extremes.into_iter(), &context) / before).is_near(Lanes::ONE, mass)
}

struct Group {
    states: Vec<State>,
    weight: f64,
    /// Its rows of all the variable's links, one after the other, and the message of each.
    rows: Vec<f64>,
    messages: Vec<Lanes>,
    /// The mass that it has, and the mass that it may have for free.
    mass: Lanes,
    due: Lanes,
}

/// Groups the states of one variable.
struct Grouper<'a> {
    beliefs: &'a Beliefs,
    var: Var,
    contexts: Vec<Cow<'a, [Lanes]>>,
    is_map: bool,
    side: Side,
    most_change: f64,
}

impl<'a> Grouper<'a> {
    fn new(beliefs: &'a Beliefs, var: Var, is_map: bool, side: Side, most_change: f64) -> Self {
        let ports = beliefs.nodes[var].ports.iter();
        let contexts = ports.map(|&(link, axis)| beliefs.links[link].context(axis)).collect();
        Self { beliefs, var, contexts, is_map, side, most_change }
    }

    fn groups(&self, budget: &Budget) -> Result<Vec<Group>, Stop> {
        let (belief, hints) = (self.beliefs.belief(self.var), self.beliefs.nodes[self.var].hints);
        let (mut apart, mut groups) = (Vec::new(), Vec::<Group>::new());
        let mut messages = Vec::new();
        for (done, state) in ranked(&belief).into_iter().enumerate() {
            if done % MAX_TRIED_GROUPS == 0 {
                budget.check()?;
            }
            let single = self.single(state, belief[state]);
            if hints.contains(&Some(state)) {
                apart.push(single);
                continue;
            }
            let first = groups.len().saturating_sub(MAX_TRIED_GROUPS);
            let has_joined = vectorized(
                #[inline(always)]
                || {
                    for group in &mut groups[first..] {
                        if self.join(group, &single, &mut messages) {
                            return true;
                        }
                    }
                    false
                },
            );
            groups.extend((!has_joined).then_some(single));
        }
        apart.extend(groups);
        Ok(apart)
    }

    fn single(&self, state: State, mass: Lanes) -> Group {
        let (node, mut messages) = (&self.beliefs.nodes[self.var], Vec::new());
        let mut rows = Vec::with_capacity(self.contexts.iter().map(|it| it.len()).sum());
        for &(link, axis) in &node.ports {
            let link = &self.beliefs.links[link];
            link.axis(axis).append_row(&link.table, state, &mut rows);
            messages.push(link.ports[axis].message[state]);
        }
        // MAP states in one group cannot be told apart, so the whole group has to be unlikely.
        let due = if self.is_map { Lanes::ZERO } else { mass };
        Group { states: vec![state], weight: node.weights[state], rows, messages, mass, due }
    }

    /// Adds `single` to `group` if that changes little mass. `messages` is scratch.
    #[inline(always)]
    fn join(&self, group: &mut Group, single: &Group, messages: &mut Vec<Lanes>) -> bool {
        let extreme = |a, b| self.side.extreme(a, b);
        let weight = match self.is_map {
            true => larger(group.weight, single.weight),
            false => group.weight + single.weight,
        };
        let due = group.due + single.due;
        // The extreme of two messages is nearer than that of their rows, and rules most pairs out.
        let mut mass = group.mass * Lanes::splat(weight / group.weight);
        messages.clear();
        for (&own, &other) in group.messages.iter().zip(&single.messages) {
            messages.push(own.zip(other, extreme));
            mass = mass * (own.zip(other, extreme) / own);
        }
        let mut start = 0;
        for (message, context) in messages.iter_mut().zip(&self.contexts) {
            if !mass.is_near(due, self.most_change) {
                return false;
            }
            let pairs = group.rows[start..].iter().zip(&single.rows[start..]);
            let exact = expectation(pairs.map(|(&a, &b)| extreme(a, b)), context);
            (mass, *message, start) = (mass * (exact / *message), exact, start + context.len());
        }
        if !mass.is_near(due, self.most_change) {
            return false;
        }
        group
            .rows
            .iter_mut()
            .zip(&single.rows)
            .for_each(|(own, &other)| *own = extreme(*own, other));
        group.states.extend(&single.states);
        std::mem::swap(&mut group.messages, messages);
        (group.weight, group.mass, group.due) = (weight, mass, due);
        true
    }
}
