//! Builds the sparse copy of a join tree, from the root downwards.
//!
//! A cluster extends only the separator entries that its parent kept. The entries that its terms use
//! become its children's links, and get their outside bounds before the children's turn comes.

use gm_bounds::UpwardMessages;
use gm_core::math::ln_add;
use gm_core::{LN_ZERO, Meter, Problem, Stop, Var, table_entries};
use gm_graph::JoinTree;

use super::listing::{Cuts, Draft, Listing, list};
use super::ranks::Ranks;
use super::sparse::{Link, Node, SparseTree, Term};

/// The work of numbering one term.
const KEEP_WORK: usize = 12;
/// An entry's two bounds, its key, its context's start, and a message that is being computed.
const ENTRY_BYTES: usize = 5 * size_of::<f64>();

/// What is fixed about a search: the problem, its tree and the dense upward messages.
pub(super) struct Source<'a> {
    pub problem: &'a Problem,
    pub tree: JoinTree,
    pub messages: UpwardMessages<'a>,
}

struct Compiler<'a> {
    source: &'a Source<'a>,
    cuts: Cuts,
    sparse: SparseTree,
    /// For each link whose node is still to come, its entries' indices into the separator's table.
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
            links: vec![Link::unit(); count + 1],
            pruned: LN_ZERO,
            lost: LN_ZERO,
            memory: meter
                .budget()
                .reserve((count * (size_of::<Node>() + size_of::<Link>())) as f64)?,
        };
        sparse.links[count - 1].inside[0] = self.messages.bound();
        let ln_share = (share / count as f64).ln();
        let keys = vec![vec![0]; count];
        let mut compiler =
            Compiler { source: self, cuts: Cuts { threshold, ln_share }, sparse, keys };
        (0..count).rev().try_for_each(|index| compiler.compile_node(index, meter))?;
        Ok(compiler.sparse)
    }

    /// The MAP variables, then the sum variables.
    pub fn split<'v>(&self, vars: impl IntoIterator<Item = &'v Var>) -> [Vec<Var>; 2] {
        vars.into_iter().partition(|&&var| self.problem.is_map()[var]).into()
    }

    pub fn entries(&self, vars: &[Var]) -> usize {
        table_entries(self.problem.domains(), vars) as usize
    }
}

impl Compiler<'_> {
    fn compile_node(&mut self, index: usize, meter: &mut Meter) -> Result<(), Stop> {
        let clusters = self.source.tree.clusters();
        let child = |side: usize| clusters[index].children.get(side).map_or(clusters.len(), |&c| c);
        let keys = std::mem::take(&mut self.keys[index]);
        let listing =
            list(self.source, index, (&self.sparse.links[index], &keys), self.cuts, meter)?;
        let Listing { mut blocks, drafts, pruned, lost, memory: _listed } = listing;
        self.sparse.pruned = self.sparse.pruned.max(pruned);
        self.sparse.lost = ln_add(self.sparse.lost, lost);
        blocks.shrink_to_fit();
        meter.spend_entries(200 + KEEP_WORK * drafts.len())?;
        self.sparse
            .memory
            .grow((size_of_val(&*blocks) + size_of::<Term>() * drafts.len()) as f64)?;
        let term =
            |draft: &Draft| Term { weight: draft.reading.parts[0], entries: [draft.entry, 0, 0] };
        let terms = drafts.iter().map(term).collect();
        self.sparse.nodes[index] = Node { links: [index, child(0), child(1)], blocks, terms };
        let sides = 1..=clusters[index].children.len();
        sides.clone().try_for_each(|side| self.number_entries(index, side, &drafts, meter))?;
        sides.into_iter().try_for_each(|side| self.sparse.send(index, side, None, meter))
    }

    /// Builds the link on a child's side from the entries that the drafts use.
    fn number_entries(
        &mut self,
        index: usize,
        side: usize,
        drafts: &[Draft],
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        let node = &mut self.sparse.nodes[index];
        let child = node.links[side];
        let separator = &self.source.tree.clusters()[child].separator;
        let per_context = self.source.entries(&self.source.split(separator)[1]);
        let len = table_entries(self.source.problem.domains(), separator);
        meter.spend_entries((len * Ranks::WORK) as usize)?;
        let used = drafts.iter().map(|draft| draft.reading.keys[side - 1]);
        let (ranks, keys) = Ranks::new(len, used, meter.budget())?;
        self.sparse.memory.grow((keys.len() * ENTRY_BYTES) as f64)?;
        let mut starts = vec![0];
        while let Some(key) = keys.get(starts[starts.len() - 1]) {
            let (start, end) = (starts[starts.len() - 1], (key / per_context + 1) * per_context);
            starts.push(start + keys[start..].iter().take_while(|&&key| key < end).count());
        }
        let mut link = Link { starts, inside: vec![0.0; keys.len()], outside: Vec::new() };
        for block in &mut node.blocks {
            meter.spend_entries(block.work())?;
            let rank = |term: usize| ranks.of(drafts[term].reading.keys[side - 1]);
            let first = rank(block.terms.start);
            let context = link.starts.partition_point(|&start| start <= first) - 1;
            block.contexts[side] = context as u32;
            for term in block.terms.clone() {
                let entry = rank(term);
                node.terms[term].entries[side] = (entry - link.starts[context]) as u32;
                link.inside[entry] = drafts[term].reading.parts[side];
            }
        }
        (self.sparse.links[child], self.keys[child]) = (link, keys);
        Ok(())
    }
}
