//! One sum node of a sparse summation: how its contexts are packed, and its conditional in each.

use std::f64::consts::LOG2_E;

use gm_core::LN_ZERO;
use gm_core::simd::{self, Simd, prelude::*};

use super::super::node::{Lookup, Term};
use super::super::path::Path;
use super::super::space::Space;

/// A packed context leaves this many bits of a `u128` free, so that it can be sorted with an index.
pub(super) const INDEX_BITS: u32 = 32;
/// Buffers are this much longer than a domain, so that loops may end on a whole vector.
pub(super) const PADDING: usize = 8;

/// The bits of one variable in a packed context.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    node: usize,
    shift: u32,
    pub bits: u32,
}

/// A table that is read at each context, with the MAP variables already applied.
struct Reader<'a> {
    table: &'a [f64],
    /// Indices of fields, with their strides.
    terms: Vec<(usize, usize)>,
}

/// The sum variables in the context of a node, the deepest in the lowest bits.
#[derive(Clone, Debug)]
pub(super) struct Packing {
    pub fields: Vec<Field>,
    /// The fields of the parent's context that are not in this one, from the highest bits down.
    dropped: Vec<Field>,
}

impl Packing {
    /// The packing of each of `members`, the nodes of a sum subtree from the top down, unless a
    /// context has too many bits.
    pub fn of_subtree(space: &Space, members: &[usize]) -> Option<Vec<Self>> {
        let position = |node: usize| members.binary_search(&node).ok();
        let mut contexts = vec![Vec::new(); members.len()];
        let mut packings = Vec::new();
        for (index, &member) in members.iter().enumerate().rev() {
            let mut context: Vec<usize> = std::mem::take(&mut contexts[index]);
            let terms = space.lookups_of(member).iter().flat_map(|lookup| space.terms_of(lookup));
            context.extend(terms.map(|term| term.node as usize));
            context.retain(|&other| other != member && !space.nodes[other].is_map);
            context.sort_unstable_by(|a, b| b.cmp(a));
            context.dedup();
            let (mut fields, mut shift) = (Vec::new(), 0);
            for &node in &context {
                let bits = space.nodes[node].states.next_power_of_two().ilog2();
                fields.push(Field { node, shift, bits });
                shift += bits;
            }
            if shift > u128::BITS - INDEX_BITS {
                return None;
            }
            packings.push(Self { fields, dropped: Vec::new() });
            if let Some(parent) = position(space.nodes[member].parent) {
                contexts[parent].extend(context);
            }
        }
        packings.reverse();
        for (index, &member) in members.iter().enumerate().skip(1) {
            let (above, own) = (&packings[position(space.nodes[member].parent)?], &packings[index]);
            let is_dropped = |field: &&Field| own.fields.iter().all(|kept| kept.node != field.node);
            packings[index].dropped =
                above.fields.iter().rev().filter(is_dropped).copied().collect();
        }
        Some(packings)
    }

    /// What is left of a context of the parent in this one.
    #[inline(always)]
    pub fn project(&self, context: u128) -> u128 {
        self.dropped.iter().fold(context, |context, field| {
            let low = context & ((1 << field.shift) - 1);
            (context >> (field.shift + field.bits)) << field.shift | low
        })
    }
}

/// Computes `q(state | context)`: the share of a node's heuristic that one of its states keeps.
pub(super) struct Conditional<'a> {
    fields: &'a [Field],
    /// The rows that are the same in every context, summed and padded.
    constant: Vec<f64>,
    rows: Vec<Reader<'a>>,
    /// The node's own messages.
    sent: Vec<Reader<'a>>,
}

impl<'a> Conditional<'a> {
    pub fn new(path: &Path<'a>, node: usize, packing: &'a Packing) -> Self {
        let space = path.space;
        let reader = |lookup: &Lookup<'a>, fastest: Option<Term>| {
            let (mut base, mut terms) = (0, Vec::new());
            for term in space.terms_of(lookup).iter().chain(&fastest) {
                match packing.fields.iter().position(|field| field.node == term.node as usize) {
                    Some(field) => terms.push((field, term.stride as usize)),
                    None => base += path.states[term.node as usize] as usize * term.stride as usize,
                }
            }
            Reader { table: &lookup.table[base..], terms }
        };
        let mut constant = path.mask(node).to_vec();
        let mut rows = Vec::new();
        for row in space.lookups_of(node).iter().map(|lookup| reader(lookup, None)) {
            if row.terms.is_empty() {
                constant.iter_mut().zip(row.table).for_each(|(sum, entry)| *sum += entry);
            } else {
                rows.push(row);
            }
        }
        constant.extend([LN_ZERO; PADDING]);
        let sent = space.lists[space.nodes[node].sent.clone()].iter().map(|&at| &space.lookups[at]);
        let sent = sent.map(|lookup| reader(lookup, Some(Term { node: lookup.node, stride: 1 })));
        Self { fields: &packing.fields, constant, rows, sent: sent.collect() }
    }

    pub fn states(&self) -> usize {
        self.constant.len() - PADDING
    }

    /// The cost of one context, in about nanoseconds.
    pub fn work(&self) -> u64 {
        (30 + (self.rows.len() + 8) * (self.states() + 16) / 6) as u64
    }

    /// Fills `shares`, which is padded, with zeros after the last state.
    #[inline(always)]
    pub fn compute<S: Simd>(
        &self,
        simd: S,
        context: u128,
        digits: &mut [usize],
        shares: &mut [f64],
    ) {
        let (states, lanes) = (self.states(), S::f64s::LEN);
        for (digit, field) in digits.iter_mut().zip(self.fields) {
            *digit = (context >> field.shift) as usize & ((1 << field.bits) - 1);
        }
        let offset = |reader: &Reader| -> usize {
            reader.terms.iter().map(|&(field, stride)| digits[field] * stride).sum()
        };
        let sent: f64 = self.sent.iter().map(|message| message.table[offset(message)]).sum();
        let padded = states.next_multiple_of(lanes);
        let shares = &mut shares[..padded];
        for (share, entry) in shares.chunks_exact_mut(lanes).zip(self.constant.chunks_exact(lanes))
        {
            (S::f64s::from_slice(simd, entry) - sent).store_slice(share);
        }
        for row in &self.rows {
            let entries = &row.table[offset(row)..];
            // Reading past the row is harmless, as the padding stays at -inf.
            if entries.len() < padded {
                shares[..states].iter_mut().zip(entries).for_each(|(share, entry)| *share += entry);
                continue;
            }
            for (share, entry) in shares.chunks_exact_mut(lanes).zip(entries.chunks_exact(lanes)) {
                (S::f64s::from_slice(simd, share) + S::f64s::from_slice(simd, entry))
                    .store_slice(share);
            }
        }
        for share in shares.chunks_exact_mut(lanes) {
            simd::exp2(simd, S::f64s::from_slice(simd, share) * LOG2_E).store_slice(share);
        }
    }
}
