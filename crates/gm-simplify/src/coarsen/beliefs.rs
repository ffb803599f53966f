//! Loopy belief propagation over plain weights, on a graph that shrinks as states merge.
//!
//! MAP variables are summed too, so a state's belief is the mass of the assignments that need it.
//! Propagation settles on one mode and is blind to others. So several *scenarios* run side by side,
//! each of which but the first is held near a hint.

use std::borrow::Cow;

use gm_core::math::{exp_in_place, larger, largest};
use gm_core::simd::vectorized;
use gm_core::{Budget, State, Stop, Var};

use super::lanes::Lanes;
use super::tables::{Axis, Tables};
use super::{Hint, Side};
use crate::constants::{
    FIRM_HINT_ODDS, HINT_ODDS, LEAST_BELIEF, LEAST_WEIGHT, MAX_REFRESHED_DEGREE, SCENARIOS,
};

#[derive(Clone)]
pub(super) struct Beliefs {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// A hinted state is made at least this many times as likely as all others together.
    hint_odds: f64,
}

/// A variable.
#[derive(Clone)]
pub(super) struct Node {
    pub weights: Vec<f64>,
    /// The fine states in each state.
    pub members: Vec<Vec<State>>,
    pub hints: [Option<State>; SCENARIOS],
    /// Each link that depends on it, with its axis there.
    pub ports: Vec<(usize, usize)>,
}

/// A table over several variables.
#[derive(Clone)]
pub(super) struct Link {
    pub table: Vec<f64>,
    pub ports: Vec<Port>,
}

/// One axis of a link.
#[derive(Clone)]
pub(super) struct Port {
    pub var: Var,
    /// Whether the table has lost this axis, which then has one state.
    pub is_cut: bool,
    /// From the link to the variable.
    pub message: Vec<Lanes>,
    /// The variable's distribution without that message.
    pub cavity: Vec<Lanes>,
}

fn weights_of(lns: &[f64]) -> Vec<f64> {
    let peak = largest(lns);
    let mut weights: Vec<f64> = lns.iter().map(|ln| larger(ln - peak, LEAST_WEIGHT.ln())).collect();
    exp_in_place(&mut weights);
    weights
}

impl Link {
    pub fn axis(&self, axis: usize) -> Axis {
        Axis::of(self.ports.iter().map(|port| port.cavity.len()), axis)
    }

    /// The joint cavity distribution of all axes but one, in the order of that one's rows.
    pub fn context(&self, axis: usize) -> Cow<'_, [Lanes]> {
        let others = self.ports.iter().enumerate().filter(|&(other, _)| other != axis);
        let cavities = others.map(|(_, port)| Cow::Borrowed(&port.cavity[..]));
        let joint = cavities.reduce(|slow, fast| {
            slow.iter().flat_map(|&a| fast.iter().map(move |&b| a * b)).collect()
        });
        joint.expect("a link has several axes")
    }

    /// Brings the message along one axis up to date.
    pub fn send(&mut self, axis: usize) {
        let mut message = std::mem::take(&mut self.ports[axis].message);
        let (Axis { states, inner }, context) = (self.axis(axis), self.context(axis));
        message.clear();
        message.resize(states, Lanes::ZERO);
        let blocks = self.table.chunks_exact(states * inner).zip(context.chunks_exact(inner));
        vectorized(
            #[inline(always)]
            || {
                for (block, context) in blocks {
                    if let &[only] = context {
                        for (sum, &weight) in message.iter_mut().zip(block) {
                            *sum = *sum + only * Lanes::splat(weight);
                        }
                    } else {
                        for (sum, run) in message.iter_mut().zip(block.chunks_exact(inner)) {
                            *sum = *sum + expectation(run.iter().copied(), context);
                        }
                    }
                }
            },
        );
        self.ports[axis].message = message;
    }

    fn merge(&mut self, axis: usize, groups: &[Vec<State>], side: Side) {
        self.table = self.axis(axis).merged(&self.table, groups, side);
        self.ports[axis].cavity = vec![Lanes::ONE; groups.len()];
    }
}

#[inline(always)]
pub(super) fn expectation(row: impl Iterator<Item = f64>, context: &[Lanes]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for (weight, &share) in row.zip(context) {
        sum = sum + share * Lanes::splat(weight);
    }
    sum
}

impl Beliefs {
    pub fn new(tables: &Tables, domains: &[usize], hints: &[Hint]) -> Self {
        let node = |(var, unary): (Var, &Vec<f64>)| Node {
            weights: weights_of(unary),
            members: (0..unary.len()).map(|state| vec![state]).collect(),
            hints: std::array::from_fn(|lane| hints.get(lane.checked_sub(1)?)?[var]),
            ports: Vec::new(),
        };
        let mut nodes: Vec<Node> = tables.unaries.iter().enumerate().map(node).collect();
        let mut links = Vec::with_capacity(tables.shared.len());
        for (scope, table) in &tables.shared {
            let port = |(axis, &var): (usize, &Var)| {
                nodes[var].ports.push((links.len(), axis));
                let ones = vec![Lanes::ONE; domains[var]];
                Port { var, is_cut: false, message: ones.clone(), cavity: ones }
            };
            let ports = scope.iter().enumerate().map(port).collect();
            links.push(Link { table: weights_of(table), ports });
        }
        Self { nodes, links, hint_odds: FIRM_HINT_ODDS }
    }

    /// Sweeps there and back. Hints are firm at first, so that the sum variables adapt to them.
    pub fn propagate(&mut self, sweeps: usize, budget: &Budget) -> Result<(), Stop> {
        let count = self.nodes.len();
        (0..count).for_each(|var| self.believe(var));
        for sweep in 0..sweeps {
            self.hint_odds = if 2 * sweep < sweeps { FIRM_HINT_ODDS } else { HINT_ODDS };
            for step in 0..count {
                budget.check()?;
                let var = if sweep % 2 == 0 { step } else { count - 1 - step };
                self.receive(var);
                self.believe(var);
            }
        }
        Ok(())
    }

    /// The distribution of `var` under its messages, whatever its own hints are.
    #[inline(always)]
    pub fn belief(&self, var: Var) -> Vec<Lanes> {
        let node = &self.nodes[var];
        let mut belief: Vec<Lanes> = node.weights.iter().copied().map(Lanes::splat).collect();
        for (done, &(link, axis)) in node.ports.iter().enumerate() {
            let pairs = belief.iter_mut().zip(&self.links[link].ports[axis].message);
            pairs.for_each(|(belief, &message)| *belief = *belief * message);
            if done % 3 == 2 {
                Lanes::normalise(&mut belief, LEAST_BELIEF);
            }
        }
        Lanes::normalise(&mut belief, LEAST_BELIEF);
        belief
    }

    /// Brings the cavities of `var` up to date.
    fn believe(&mut self, var: Var) {
        vectorized(
            #[inline(always)]
            || {
                let (mut belief, node) = (self.belief(var), &self.nodes[var]);
                for (lane, &hint) in node.hints.iter().enumerate() {
                    let Some(state) = hint else { continue };
                    let own = &mut belief[state].0[lane];
                    *own = larger(*own, self.hint_odds * (1.0 - *own));
                }
                for &(link, axis) in &node.ports {
                    let Port { message, cavity, .. } = &mut self.links[link].ports[axis];
                    for ((cavity, &belief), &message) in
                        cavity.iter_mut().zip(&belief).zip(&*message)
                    {
                        *cavity = belief / message;
                    }
                    Lanes::normalise(cavity, LEAST_WEIGHT);
                }
            },
        );
    }

    fn receive(&mut self, var: Var) {
        self.nodes[var].ports.iter().for_each(|&(link, axis)| self.links[link].send(axis));
    }

    /// Brings the cavities of a link up to date. A hub's change little, and would take long.
    pub fn refresh_link(&mut self, link: usize, except: Option<Var>) {
        for axis in 0..self.links[link].ports.len() {
            let Port { var, is_cut, .. } = self.links[link].ports[axis];
            let is_hub = self.nodes[var].ports.len() > MAX_REFRESHED_DEGREE;
            if !is_cut && !is_hub && Some(var) != except {
                self.believe(var);
            }
        }
    }

    /// Lets the messages to `var` take in what has merged around its neighbours.
    pub fn refresh(&mut self, var: Var) {
        for port in 0..self.nodes[var].ports.len() {
            self.refresh_link(self.nodes[var].ports[port].0, Some(var));
        }
        self.receive(var);
    }

    /// Makes `groups` the states of `var`, with these weights, and tells its neighbours.
    pub fn merge(&mut self, var: Var, groups: &[Vec<State>], weights: Vec<f64>, side: Side) {
        let node = &mut self.nodes[var];
        let fine = |group: &Vec<State>| {
            group.iter().flat_map(|&state| &node.members[state]).copied().collect()
        };
        node.members = groups.iter().map(fine).collect();
        node.weights = weights;
        let group_of = |state: State| groups.iter().position(|group| group.contains(&state));
        node.hints = node.hints.map(|hint| hint.and_then(group_of));
        node.ports.iter().for_each(|&(link, axis)| self.links[link].merge(axis, groups, side));
        self.receive(var);
        self.believe(var);
        for &(link, own) in &self.nodes[var].ports {
            let link = &mut self.links[link];
            (0..link.ports.len()).filter(|&axis| axis != own).for_each(|axis| link.send(axis));
        }
    }

    /// Takes an axis out of one link, and tells the link's other variables.
    pub fn cut(&mut self, index: usize, axis: usize, side: Side) {
        let link = &mut self.links[index];
        link.merge(axis, &[(0..link.axis(axis).states).collect()], side);
        link.ports[axis].is_cut = true;
        (0..link.ports.len()).for_each(|axis| link.send(axis));
        self.nodes[link.ports[axis].var].ports.retain(|&(other, _)| other != index);
    }
}
