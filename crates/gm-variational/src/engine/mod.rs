//! Weighted message passing on a factor graph: the one engine under every method.
//!
//! With a weight `ρ_f` for each factor and a log message `m_fi` to each of its variables,
//!
//! ```text
//! b_i  = θ_i + Σ_f m_fi
//! b_f  = Σ_i b_i + (θ_f - Σ_i m_fi) / ρ_f
//! m_fj ← ρ_f · eliminate( θ_f / ρ_f + Σ_{i ≠ j} (b_i - m_fi / ρ_f) )
//! ```
//!
//! and any messages satisfy `θ = Σ_i b_i + Σ_f ρ_f (b_f - Σ_i b_i)`. The slides print that identity
//! without `ρ_f`. A [`Rule`] says how to eliminate. A factor sends all of its messages at once,
//! and sweeps alternate between the two directions of a breadth-first order.

mod potentials;
mod probe;
mod rule;
mod sweep;
mod update;

use gm_core::math::ln_sum;
use gm_core::{Budget, Meter, Reservation, Rng, Stop, Table, Var};
use rand::RngExt;

use crate::FactorGraph;
use crate::constants::RANDOM_SPREAD;
use crate::contract::{LnSum, expand};
use crate::graph::add_to;
use crate::scratch::Scratch;
use potentials::Potentials;
pub(crate) use potentials::soft_zero;
pub use rule::Rule;

/// Messages and beliefs on a feasible [`FactorGraph`].
#[derive(Debug)]
pub struct Engine<'g> {
    pub(crate) graph: &'g FactorGraph,
    potentials: Potentials,
    messages: Table,
    beliefs: Table,
    scratch: Scratch,
    spare: Vec<f64>,
    runs_forward: bool,
    _memory: Reservation,
}

impl<'g> Engine<'g> {
    /// An engine with uniform messages and the Bethe weights `ρ = 1`.
    pub fn new(graph: &'g FactorGraph, rule: Rule, budget: &Budget) -> Result<Self, Stop> {
        Self::weighted(graph, rule, |_| 1.0, budget)
    }

    /// An engine with uniform messages, in which factor `f` has the positive weight `weight(f)`.
    pub fn weighted(
        graph: &'g FactorGraph,
        rule: Rule,
        weight: impl Fn(usize) -> f64,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let spare = 2 * graph.most_rows() + graph.most_message_entries();
        // Decoding copies the beliefs, and keeps a few words for each variable.
        let words = 4 * graph.factor_count() + 3 * spare + 3 * graph.unaries.len();
        let mut engine = Self {
            _memory: budget.reserve(8.0 * words as f64)?,
            graph,
            potentials: Potentials::new(graph, rule, budget)?,
            messages: Table::zeroed(graph.message_entries() as f64, budget)?,
            beliefs: Table::zeroed(graph.unaries.len() as f64, budget)?,
            scratch: Scratch::new(graph),
            spare: vec![0.0; spare],
            runs_forward: false,
        };
        engine.beliefs.copy_from_slice(&graph.unaries);
        for (f, node) in engine.potentials.nodes.iter_mut().enumerate() {
            node.weight = weight(f);
            assert!(node.weight > 0.0 && node.weight.is_finite(), "a weight must be positive");
        }
        engine.set_rule(rule, budget)?;
        Ok(engine)
    }

    /// Changes the rule and keeps the messages. After an error it has to be set again.
    pub fn set_rule(&mut self, rule: Rule, budget: &Budget) -> Result<(), Stop> {
        self.potentials.rule = rule;
        let mut meter = Meter::new(budget);
        (0..self.graph.factor_count()).try_for_each(|f| {
            self.potentials.load(self.graph, f, &[]);
            meter.spend_entries(self.graph.factor(f).table.len())
        })
    }

    /// Replaces all messages by random ones.
    pub fn randomize(&mut self, rng: &mut Rng) {
        self.messages.fill_with(|| rng.random_range(-RANDOM_SPREAD..RANDOM_SPREAD));
        self.set_unaries(&self.graph.unaries);
    }

    /// `b_i`: the log belief in each state of `var`, not normalised.
    pub fn belief(&self, var: Var) -> &[f64] {
        &self.beliefs[self.graph.states_of(var)]
    }

    /// The belief of `var` as probabilities.
    pub fn marginal(&self, var: Var) -> impl Iterator<Item = f64> {
        let total = ln_sum(self.belief(var));
        self.belief(var).iter().map(move |belief| (belief - total).exp())
    }

    /// `b_f`: the log belief in each entry of factor `f`, not normalised.
    pub fn factor_belief(&mut self, f: usize) -> Vec<f64> {
        let (table, weight) = (self.graph.factor(f).table, self.weight(f));
        let mut belief = vec![0.0; table.len()];
        let cavities = self.cavities(f);
        expand::<LnSum>(&cavities.sizes, &cavities.inputs, &mut belief);
        belief.iter_mut().zip(table).for_each(|(belief, ln)| *belief += ln / weight);
        belief
    }

    /// `ρ_f`.
    pub fn weight(&self, f: usize) -> f64 {
        self.potentials.nodes[f].weight
    }

    pub(crate) fn beliefs(&self) -> &[f64] {
        &self.beliefs
    }

    /// The messages of factor `f`, end to end.
    pub(crate) fn messages(&self, f: usize) -> &[f64] {
        &self.messages[self.graph.messages_of(f)]
    }

    /// Puts other potentials in the place of every `θ_i`, and adds up the beliefs afresh.
    pub(crate) fn set_unaries(&mut self, unaries: &[f64]) {
        self.beliefs.copy_from_slice(unaries);
        for f in 0..self.graph.factor_count() {
            let messages = &self.messages[self.graph.messages_of(f)];
            for (var, axis) in self.graph.axes(f) {
                add_to(&mut self.beliefs[self.graph.states_of(var)], &messages[axis]);
            }
        }
    }

    /// Adds `tilts` to the rows of `θ_f / ρ_f`, in place of any earlier ones.
    pub(crate) fn tilt(&mut self, f: usize, tilts: &[f64]) {
        self.potentials.load(self.graph, f, tilts);
    }
}
