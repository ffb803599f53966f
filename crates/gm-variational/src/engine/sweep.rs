//! The inner loop: every factor sends its messages once.

use gm_core::math::{larger, largest};
use gm_core::simd::{Level, Simd, dispatch};
use gm_core::{Budget, LN_ZERO, Meter, Stop};

use super::potentials::Potentials;
use super::update::Update;
use super::{Engine, Rule};
use crate::FactorGraph;
use crate::scratch::{MAX_ARITY, Scratch};

impl Engine<'_> {
    /// Updates every message, in time linear in the table entries and without allocating.
    ///
    /// A log message keeps the share `damping` of its old value. The result is the residual: the
    /// largest change that a message would have had without damping.
    pub fn sweep(&mut self, damping: f64, budget: &Budget) -> Result<f64, Stop> {
        let mut sweep = Sweep {
            graph: self.graph,
            potentials: &self.potentials,
            messages: &mut self.messages,
            beliefs: &mut self.beliefs,
            step: 1.0 - damping,
            residual: 0.0,
        };
        let (scratch, spare, forward) = (&mut self.scratch, &mut self.spare, self.runs_forward);
        self.runs_forward = !forward;
        dispatch!(Level::new(), simd => sweep.run(simd, forward, scratch, spare, budget))?;
        Ok(sweep.residual)
    }
}

struct Sweep<'a> {
    graph: &'a FactorGraph,
    potentials: &'a Potentials,
    messages: &'a mut [f64],
    beliefs: &'a mut [f64],
    step: f64,
    residual: f64,
}

impl Sweep<'_> {
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        forward: bool,
        scratch: &mut Scratch,
        spare: &mut [f64],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let count = self.graph.factor_count();
        let mut meter = Meter::new(budget);
        let mut sizes = [0; MAX_ARITY];
        scratch.inputs.resize(self.graph.most_message_entries(), 0.0);
        scratch.outputs.resize(self.graph.most_message_entries(), 0.0);
        for position in 0..count {
            let f = if forward { position } else { count - 1 - position };
            let factor = self.graph.factor(f);
            meter.spend_entries(factor.table.len())?;
            if factor.table.len() == 4 {
                // With constant sizes the same code unrolls, and runs in registers.
                self.send(simd, f, &[2, 2], &mut [0.0; 4], &mut [0.0; 4], &mut [0.0; 6]);
                continue;
            }
            let sizes = &mut sizes[..factor.scope.len()];
            for (size, &var) in sizes.iter_mut().zip(factor.scope) {
                *size = self.graph.domains()[var];
            }
            let len = self.graph.messages_of(f).len();
            self.send(
                simd,
                f,
                sizes,
                &mut scratch.inputs[..len],
                &mut scratch.outputs[..len],
                spare,
            );
        }
        Ok(())
    }

    #[inline(always)]
    fn send<S: Simd>(
        &mut self,
        simd: S,
        f: usize,
        sizes: &[usize],
        inputs: &mut [f64],
        outputs: &mut [f64],
        spare: &mut [f64],
    ) {
        let scope = &self.graph.factor(f).scope[..sizes.len()];
        let messages = &mut self.messages[self.graph.messages_of(f).start..][..inputs.len()];
        let weight = self.potentials.nodes[f].weight;
        let scale = weight.recip();
        let mut at = 0;
        for (&var, &size) in scope.iter().zip(sizes) {
            let beliefs = &self.beliefs[self.graph.states_of(var).start..][..size];
            let (inputs, messages) = (&mut inputs[at..at + size], &messages[at..at + size]);
            for state in 0..size {
                inputs[state] = beliefs[state] - messages[state] * scale;
            }
            at += size;
        }
        level(sizes, inputs, |_, _| {});
        self.potentials.update(f, sizes).send(simd, inputs, outputs, spare);
        level(sizes, outputs, |_, _| {});
        at = 0;
        for (&var, &size) in scope.iter().zip(sizes) {
            let beliefs = &mut self.beliefs[self.graph.states_of(var).start..][..size];
            let (outputs, messages) = (&outputs[at..at + size], &mut messages[at..at + size]);
            for state in 0..size {
                // Only a removed state gets an exact zero, and its belief is `-inf` already.
                let fresh = if outputs[state] > LN_ZERO { outputs[state] * weight } else { 0.0 };
                let change = fresh - messages[state];
                messages[state] += self.step * change;
                beliefs[state] += self.step * change;
                self.residual = larger(change.abs(), self.residual);
            }
            at += size;
        }
    }
}

impl Potentials {
    #[inline(always)]
    pub(super) fn update<'a>(&'a self, f: usize, sizes: &'a [usize]) -> Update<'a> {
        let node = &self.nodes[f];
        Update {
            table: self.table(f),
            sizes,
            max_axes: node.max_axes.into(),
            is_linear: node.is_linear,
            is_hybrid: self.rule != Rule::Mixed,
        }
    }
}

/// Shifts the vector of each axis so that its maximum is 0, and tells `note` what it was.
#[inline(always)]
pub(super) fn level(sizes: &[usize], mut vectors: &mut [f64], mut note: impl FnMut(usize, f64)) {
    for (axis, &size) in sizes.iter().enumerate() {
        let (vector, rest) = vectors.split_at_mut(size);
        let high = largest(vector);
        vector.iter_mut().for_each(|entry| *entry -= high);
        note(axis, high);
        vectors = rest;
    }
}
