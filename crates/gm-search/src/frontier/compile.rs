//! Builds the sparse copy of a join tree, from the root downwards.
//!
//! A cluster extends only the separator entries that its parent kept. The entries that its terms use
//! become its children's edges, and get their outside bounds before the children's turn comes.

use gm_core::math::ln_add;
use gm_core::{LN_ZERO, Meter, Stop, table_entries};

use super::constants::NUMBERING_ENTRIES;
use super::listing::{Cuts, Listing, RawTerm, list};
use super::ranks::Ranks;
use super::source::Source;
use super::sparse::{Edge, Node, SparseTree, Term};

/// An entry's two bounds, its key, its context's start, and a message that is being computed.
const ENTRY_BYTES: usize = 5 * size_of::<f64>();

struct Compiler<'a> {
    source: &'a Source<'a>,
    cuts: Cuts,
    sparse: SparseTree,
    /// For each edge whose node is still to come, its entries' indices into the separator's table.
    keys: Vec<Vec<usize>>,
}

impl Source<'_> {
    /// The tree for assignments above `threshold`, none of which loses more than `share` of that
    /// weight. Without a threshold it holds one assignment, which is chosen greedily.
    pub fn compile(
        &self,
        threshold: Option<f64>,
        share: f64,
        meter: &mut Meter,
    ) -> Result<SparseTree, Stop> {
        let count = self.tree.clusters().len();
        let mut sparse = SparseTree {
            nodes: (0..count).map(|_| Node::default()).collect(),
            edges: vec![Edge::unit(); count + 1],
            pruned: LN_ZERO,
            lost: LN_ZERO,
            memory: meter
                .budget()
                .reserve((count * (size_of::<Node>() + size_of::<Edge>())) as f64)?,
        };
        sparse.edges[count - 1].inside[0] = self.messages.bound();
        let ln_share = (share / count as f64).ln();
        let keys = vec![vec![0]; count];
        let mut compiler =
            Compiler { source: self, cuts: Cuts { threshold, ln_share }, sparse, keys };
        (0..count).rev().try_for_each(|index| compiler.compile_node(index, meter))?;
        Ok(compiler.sparse)
    }
}

impl Compiler<'_> {
    fn compile_node(&mut self, index: usize, meter: &mut Meter) -> Result<(), Stop> {
        let clusters = self.source.tree.clusters();
        let child = |side: usize| clusters[index].children.get(side).map_or(clusters.len(), |&c| c);
        let keys = std::mem::take(&mut self.keys[index]);
        let listing =
            list(self.source, index, (&self.sparse.edges[index], &keys), self.cuts, meter)?;
        let Listing { mut blocks, raw_terms, pruned, lost, memory: _listed } = listing;
        self.sparse.pruned = self.sparse.pruned.max(pruned);
        self.sparse.lost = ln_add(self.sparse.lost, lost);
        blocks.shrink_to_fit();
        meter.spend_entries(200 + NUMBERING_ENTRIES * raw_terms.len())?;
        self.sparse
            .memory
            .grow((size_of_val(&*blocks) + size_of::<Term>() * raw_terms.len()) as f64)?;
        let term =
            |raw: &RawTerm| Term { weight: raw.reading.parts[0], entries: [raw.entry, 0, 0] };
        let terms = raw_terms.iter().map(term).collect();
        self.sparse.nodes[index] = Node { edges: [index, child(0), child(1)], blocks, terms };
        let sides = 1..=clusters[index].children.len();
        sides.clone().try_for_each(|side| self.number_entries(index, side, &raw_terms, meter))?;
        sides.into_iter().try_for_each(|side| self.sparse.send(index, side, None, meter))
    }

    /// Builds the edge on a child's side from the entries that the terms use.
    fn number_entries(
        &mut self,
        index: usize,
        side: usize,
        raw_terms: &[RawTerm],
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        let node = &mut self.sparse.nodes[index];
        let child = node.edges[side];
        let separator = &self.source.tree.clusters()[child].separator;
        let per_context = self.source.entries(&self.source.split(separator)[1]);
        let len = table_entries(self.source.problem.domains(), separator);
        meter.spend_entries((len * Ranks::WORK) as usize)?;
        let used = raw_terms.iter().map(|raw| raw.reading.keys[side - 1]);
        let (ranks, keys) = Ranks::new(len, used, meter.budget())?;
        self.sparse.memory.grow((keys.len() * ENTRY_BYTES) as f64)?;
        let mut starts = vec![0];
        while let Some(key) = keys.get(starts[starts.len() - 1]) {
            let (start, end) = (starts[starts.len() - 1], (key / per_context + 1) * per_context);
            starts.push(start + keys[start..].iter().take_while(|&&key| key < end).count());
        }
        let mut edge = Edge { starts, inside: vec![0.0; keys.len()], outside: Vec::new() };
        for block in &mut node.blocks {
            meter.spend_entries(block.work())?;
            let rank = |term: usize| ranks.of(raw_terms[term].reading.keys[side - 1]);
            let first = rank(block.terms.start);
            let context = edge.starts.partition_point(|&start| start <= first) - 1;
            block.contexts[side] = context as u32;
            for term in block.terms.clone() {
                let entry = rank(term);
                node.terms[term].entries[side] = (entry - edge.starts[context]) as u32;
                edge.inside[entry] = raw_terms[term].reading.parts[side];
            }
        }
        (self.sparse.edges[child], self.keys[child]) = (edge, keys);
        Ok(())
    }
}
