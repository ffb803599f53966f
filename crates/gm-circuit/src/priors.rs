//! The sums of all nodes without evidence. A case reads them wherever it observes nothing below.

use crate::arithmetic::{Arithmetic, OutOfRange, Span};
use crate::kernel::Terms;
use crate::tree::NodeId;
use crate::wiring::Wiring;

#[derive(Debug)]
pub(crate) struct Priors {
    values: Vec<f64>,
    /// For each node, its span and the power of two that was taken out of it and all below it.
    pub scales: Vec<(Span, f64)>,
}

impl Priors {
    pub fn bytes(wiring: &Wiring) -> f64 {
        (8 * entries(wiring) + 16 * wiring.places.len()) as f64
    }

    pub fn new<A: Arithmetic>(wiring: &Wiring) -> Result<Self, OutOfRange> {
        let mut values = vec![A::ZERO; entries(wiring)];
        values[..wiring.ln_leaves.len()].copy_from_slice(&wiring.ln_leaves);
        let mut scales: Vec<(Span, f64)> = Vec::with_capacity(wiring.places.len());
        for (node, place) in wiring.places.iter().enumerate() {
            let (below, out) = values.split_at_mut(place.prior);
            let out = &mut out[..place.len];
            if node < wiring.first_gate {
                scales.push(A::load(out)?);
                continue;
            }
            let (gate, (out, _)) = (wiring.gate(node), out.as_chunks_mut::<1>());
            let [left, right] = gate.inputs.map(|input| table(wiring, below, input));
            Terms::of(wiring, gate).forward::<A, 1>((left, right), out, A::plus);
            let [left, right] = gate.inputs.map(|input| scales[input]);
            let mut exponent = [left.1 + right.1];
            let span = A::settle(out, left.0.product(right.0, gate.log2_width), &mut exponent)?;
            scales.push((span, exponent[0]));
        }
        Ok(Self { values, scales })
    }

    #[inline]
    pub fn of(&self, wiring: &Wiring, node: NodeId) -> &[f64] {
        table(wiring, &self.values, node)
    }
}

fn entries(wiring: &Wiring) -> usize {
    let root = wiring.places[wiring.root()];
    root.prior + root.len
}

#[inline]
fn table<'a>(wiring: &Wiring, values: &'a [f64], node: NodeId) -> &'a [f64] {
    let place = &wiring.places[node];
    &values[place.prior..][..place.len]
}
