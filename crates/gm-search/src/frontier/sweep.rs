//! One sweep from the leaves to the root, which builds the set of candidates of every edge.
//!
//! Once a subtree is done, its inside bound falls to the envelope of its candidates, and the outside
//! bounds of everything later are computed from that. Small subtrees go first, so that the large
//! ones get the tighter bounds.

use std::ops::Range;

use gm_core::math::exp_in_place;
use gm_core::{LN_ZERO, Meter, Reservation, Stop};

use super::pool::{Candidate, Origin, Pool, Rules};
use super::sparse::{ABOVE, Edge, SparseTree, Sums, raise};

/// More than all that can underflow in one sum of plain weights.
const UNDERFLOW: f64 = 1e-290;

/// The candidates of an edge that its parent has yet to use.
struct Set {
    /// Sorted by context.
    candidates: Vec<Candidate>,
    values: Vec<f64>,
    /// Each value as a plain fraction of the envelope.
    shares: Vec<f64>,
    _memory: Reservation,
}

impl Set {
    /// Lowers the edge's inside bound to the envelope of the candidates.
    fn new(
        candidates: Vec<Candidate>,
        values: Vec<f64>,
        memory: Reservation,
        edge: &mut Edge,
    ) -> Self {
        edge.inside.fill(LN_ZERO);
        for candidate in &candidates {
            let entries = edge.entries(candidate.context);
            raise(&mut edge.inside[entries], &values[candidate.start..]);
        }
        let mut shares = Vec::with_capacity(values.len());
        for candidate in &candidates {
            let envelope = &edge.inside[edge.entries(candidate.context)];
            shares.extend(values[candidate.start..].iter().zip(envelope).map(|(f, top)| f - top));
        }
        exp_in_place(&mut shares);
        Self { candidates, values, shares, _memory: memory }
    }

    fn in_context(&self, context: u32) -> Range<usize> {
        let before = |context| self.candidates.partition_point(|own| own.context < context);
        before(context)..before(context + 1)
    }
}

/// What a sweep found.
pub(super) struct Outcome {
    /// The best assignment above the threshold: its value, and its block at each node.
    pub best: Option<(f64, Vec<u32>)>,
    /// The highest bound of a candidate for which there was no room.
    pub dropped: f64,
    pub candidates: u64,
}

pub(super) fn sweep(
    tree: &mut SparseTree,
    rules: Rules,
    meter: &mut Meter,
) -> Result<Outcome, Stop> {
    let count = tree.nodes.len();
    let mut sizes = vec![0; count + 1];
    for (index, node) in tree.nodes.iter().enumerate() {
        sizes[index] = 1 + node.terms.len() + sizes[node.edges[1]] + sizes[node.edges[2]];
    }
    let mut sets: Vec<Option<Set>> = (0..count).map(|_| None).collect();
    let unit = Candidate { bound: 0.0, context: 0, origin: Origin::default(), start: 0 };
    let mut memory = meter.budget().reserve(0.0)?;
    let unit = Set::new(vec![unit], vec![0.0], meter.budget().reserve(0.0)?, &mut Edge::unit());
    let mut origins: Vec<Vec<Origin>> = vec![Vec::new(); count];
    let mut outcome = Outcome { best: None, dropped: LN_ZERO, candidates: 0 };
    let mut stack = vec![count - 1];
    while let Some(&index) = stack.last() {
        let edges = tree.nodes[index].edges;
        let waiting =
            [1, 2].into_iter().filter(|&side| sets.get(edges[side]).is_some_and(Option::is_none));
        if let Some(side) = waiting.min_by_key(|&side| sizes[edges[side]]) {
            tree.send(index, side, None, meter)?;
            stack.push(edges[side]);
            continue;
        }
        stack.pop();
        let below = [1, 2].map(|side| sets.get_mut(edges[side]).and_then(Option::take));
        let below = below.each_ref().map(|set| set.as_ref().unwrap_or(&unit));
        let mut pool = Pool::new(&tree.edges[index], rules, meter)?;
        combine(tree, index, below, &mut pool, meter)?;
        pool.thin(meter)?;
        outcome.dropped = outcome.dropped.max(pool.dropped);
        outcome.candidates += pool.candidates.len() as u64;
        if pool.candidates.is_empty() {
            return Ok(outcome);
        }
        memory.grow((pool.candidates.len() * size_of::<Origin>()) as f64)?;
        origins[index] = pool.candidates.iter().map(|candidate| candidate.origin).collect();
        sets[index] =
            Some(Set::new(pool.candidates, pool.values, pool.memory, &mut tree.edges[index]));
    }
    let mut chosen = vec![0; count + 1];
    let mut blocks = vec![0; count];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let origin = origins[index][chosen[index] as usize];
        blocks[index] = origin.block;
        [chosen[node.edges[1]], chosen[node.edges[2]]] = origin.parts;
    }
    outcome.best = Some((tree.edges[count - 1].inside[0], blocks));
    Ok(outcome)
}

/// Extends each pair of the children's candidates by each block that fits both.
///
/// With the candidate of the smaller set held fixed, the bound is linear in the other. So one
/// product of plain weights tells whether a pair is worth its contraction.
fn combine(
    tree: &SparseTree,
    index: usize,
    below: [&Set; 2],
    pool: &mut Pool,
    meter: &mut Meter,
) -> Result<(), Stop> {
    let node = &tree.nodes[index];
    let (mut sums, mut gains, mut function) = (Sums::default(), Vec::new(), Vec::new());
    for (number, block) in (0..).zip(&node.blocks) {
        meter.spend_entries(10)?;
        let ranges = [0, 1].map(|child| below[child].in_context(block.contexts[child + 1]));
        let (few, many) = if ranges[0].len() <= ranges[1].len() { (0, 1) } else { (1, 0) };
        let terms = &node.terms[block.terms.clone()];
        let envelopes = tree.incoming(node, block);
        let span = |child: usize, part: usize| {
            let start = below[child].candidates[part].start;
            start..start + envelopes[child + 1].len()
        };
        let (mut inputs, mut origin) = (envelopes, Origin { block: number, parts: [0; 2] });
        for first in ranges[few].clone() {
            inputs[few + 1] = &below[few].values[span(few, first)];
            origin.parts[few] = first as u32;
            let mut needed = 0.0;
            gains.clear();
            if ranges[many].len() > 1 {
                meter.spend_entries(
                    block.work() + ranges[many].len() * (2 + envelopes[many + 1].len() / 4),
                )?;
                sums.contract(terms, many + 1, inputs, &mut gains);
                let bound = sums.dot(&gains, envelopes[many + 1]);
                if bound <= pool.cutoff() {
                    continue;
                }
                gains
                    .iter_mut()
                    .zip(envelopes[many + 1])
                    .for_each(|(gain, top)| *gain += top - bound);
                exp_in_place(&mut gains);
                needed = (pool.cutoff() - bound).exp() - UNDERFLOW;
            }
            for second in ranges[many].clone() {
                if inner_product(&gains, &below[many].shares[span(many, second)]) < needed {
                    continue;
                }
                meter.spend_entries(2 * block.work())?;
                inputs[many + 1] = &below[many].values[span(many, second)];
                origin.parts[many] = second as u32;
                sums.contract(terms, ABOVE, inputs, &mut function);
                let bound = sums.dot(&function, envelopes[ABOVE]);
                if bound > pool.cutoff() {
                    let context = block.contexts[ABOVE];
                    pool.push(Candidate { bound, context, origin, start: 0 }, &function, meter)?;
                }
            }
        }
    }
    Ok(())
}

#[inline]
fn inner_product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
