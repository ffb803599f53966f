//! A join tree that lists only the entries that can still matter.
//!
//! A *context* is a state of a separator's MAP variables, and its entries are states of the sum
//! variables there. A *block* is a state of a cluster's MAP variables: it joins one context on each
//! of the cluster's three sides, and its *terms* join their entries.

use std::ops::Range;

use gm_core::math::{exp_in_place, larger, ln_in_place, ln_sum};
use gm_core::{LN_ZERO, Meter, Reservation, Stop};

/// The side of a node that faces its parent. Sides 1 and 2 face its children.
pub(super) const ABOVE: usize = 0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    /// The product of the cluster's own factors.
    pub weight: f64,
    /// Its entry in the block's context on each side.
    pub entries: [u32; 3],
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub contexts: [u32; 3],
    /// The joint state of the MAP variables that the cluster does not share with its parent.
    pub choice: usize,
    pub terms: Range<usize>,
}

impl Block {
    /// What one contraction costs.
    pub fn work(&self) -> usize {
        20 + 3 * self.terms.len()
    }
}

#[derive(Debug, Default)]
pub(super) struct Node {
    /// The edge on each side. A node's index is that of the edge above it, and a missing child is
    /// the last edge, which has one entry of weight 1.
    pub edges: [usize; 3],
    pub blocks: Vec<Block>,
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Edge {
    /// Where the entries of each context start, and where the last ones end.
    pub starts: Vec<usize>,
    /// For each entry, upper bounds on what lies below the edge and on all the rest.
    pub inside: Vec<f64>,
    pub outside: Vec<f64>,
}

impl Edge {
    /// An edge with one entry.
    pub fn unit() -> Self {
        Self { starts: vec![0, 1], inside: vec![0.0], outside: vec![0.0] }
    }

    #[inline]
    pub fn entries(&self, context: u32) -> Range<usize> {
        self.starts[context as usize]..self.starts[context as usize + 1]
    }
}

#[derive(Debug)]
pub(super) struct SparseTree {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// The highest bound of a block that was left out.
    pub pruned: f64,
    /// The most weight that any assignment has lost with terms that were left out.
    pub lost: f64,
    pub memory: Reservation,
}

impl SparseTree {
    /// The bounds that enter a node on each side, at a block's contexts.
    #[inline]
    pub fn incoming(&self, node: &Node, block: &Block) -> [&[f64]; 3] {
        std::array::from_fn(|side| {
            let edge = &self.edges[node.edges[side]];
            &(if side == ABOVE { &edge.outside } else { &edge.inside })
                [edge.entries(block.contexts[side])]
        })
    }

    /// Computes the join-tree message that leaves a node on one side, unless no child is there.
    ///
    /// Blocks whose bound is at most `threshold` are removed for good. That is only valid if the
    /// bounds on all three sides hold for every assignment.
    pub fn send(
        &mut self,
        index: usize,
        side: usize,
        threshold: Option<f64>,
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        let node = &self.nodes[index];
        let target = node.edges[side];
        if target == self.nodes.len() {
            return Ok(());
        }
        let mut message = vec![LN_ZERO; self.edges[target].inside.len()];
        let (mut sums, mut part) = (Sums::default(), Vec::new());
        let mut survivors = Vec::new();
        for block in &node.blocks {
            meter.spend_entries(block.work())?;
            let incoming = self.incoming(node, block);
            sums.contract(&node.terms[block.terms.clone()], side, incoming, &mut part);
            if let Some(threshold) = threshold {
                let bound = sums.dot(&part, incoming[side]);
                if bound <= threshold {
                    self.pruned = self.pruned.max(bound);
                    continue;
                }
                survivors.push(block.clone());
            }
            raise(&mut message[self.edges[target].entries(block.contexts[side])], &part);
        }
        if threshold.is_some() {
            self.nodes[index].blocks = survivors;
        }
        let edge = &mut self.edges[target];
        *(if side == ABOVE { &mut edge.inside } else { &mut edge.outside }) = message;
        Ok(())
    }
}

/// Raises each of `highs` to its entry of `values`, where that is higher.
#[inline]
pub(super) fn raise(highs: &mut [f64], values: &[f64]) {
    highs.iter_mut().zip(values).for_each(|(high, &value)| *high = larger(*high, value));
}

/// Sums of logarithms, with the buffers that let them use the vector exp.
#[derive(Default)]
pub(super) struct Sums {
    terms: Vec<f64>,
    masses: Vec<f64>,
}

impl Sums {
    /// Sets `out` to a function on one side: the sum of the terms times the other two `inputs`.
    pub fn contract(
        &mut self,
        terms: &[Term],
        side: usize,
        inputs: [&[f64]; 3],
        out: &mut Vec<f64>,
    ) {
        let (next, last) = ((side + 1) % 3, (side + 2) % 3);
        let entry = |term: &Term, side: usize| term.entries[side] as usize;
        out.clear();
        out.resize(inputs[side].len(), LN_ZERO);
        let mut has_sums = false;
        self.terms.clear();
        self.terms.extend(terms.iter().map(|term| {
            let ln =
                term.weight + inputs[next][entry(term, next)] + inputs[last][entry(term, last)];
            let peak = &mut out[entry(term, side)];
            has_sums |= ln + *peak > LN_ZERO;
            *peak = larger(*peak, ln);
            ln
        }));
        if !has_sums {
            return;
        }
        self.terms.iter_mut().zip(terms).for_each(|(ln, term)| *ln -= out[entry(term, side)]);
        exp_in_place(&mut self.terms);
        self.masses.clear();
        self.masses.resize(out.len(), 0.0);
        self.terms
            .iter()
            .zip(terms)
            .for_each(|(mass, term)| self.masses[entry(term, side)] += mass);
        ln_in_place(&mut self.masses);
        out.iter_mut().zip(&self.masses).for_each(|(peak, ln)| *peak += ln);
    }

    /// The logarithm of the sum of the products of `a` and `b`.
    pub fn dot(&mut self, a: &[f64], b: &[f64]) -> f64 {
        self.total(a.iter().zip(b).map(|(a, b)| a + b))
    }

    /// The logarithm of the sum of the weights.
    pub fn total(&mut self, lns: impl Iterator<Item = f64>) -> f64 {
        self.terms.clear();
        self.terms.extend(lns);
        if let [only] = self.terms[..] { only } else { ln_sum(&self.terms) }
    }
}
