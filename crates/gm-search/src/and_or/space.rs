//! The search space, compiled from a pseudo tree and a heuristic into flat lists.
//!
//! There is one node for each variable whose subtree the heuristic does not solve exactly. Exact
//! subtrees are never entered: their messages count as factors of the node above them. Node 0 is
//! an artificial root with one state, where constants land.
//!
//! The heuristic of a node is the sum of the messages that leave its subtree. Those that land in
//! its parent are read there, for all the parent's states at once. The others *pass* the parent.

use std::ops::Range;

use gm_bounds::MiniBuckets;
use gm_core::{Budget, Factor, LN_ZERO, Reservation, Stop, Var};
use gm_graph::{PrimalGraph, PseudoTree};

use super::keys::Keys;

/// All contexts together hold at most about this many variables.
const CONTEXT_BUDGET: usize = 1 << 25;
/// What a mini-bucket costs in a space, at most, with its share of the graph and the contexts.
const MINI_BUCKET_BYTES: usize = 700;
/// What a node costs in the lists of one search, apart from its states.
const NODE_BYTES: usize = 450;

pub(crate) const ROOT: usize = 0;

/// A term of an offset or a key: a node's state times a stride.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub node: u32,
    pub stride: u64,
}

/// A table whose fastest axis is the variable of `node`.
#[derive(Clone, Debug)]
pub(crate) struct Lookup<'a> {
    pub table: &'a [f64],
    pub node: u32,
    /// The other axes, in `Space::terms`.
    pub terms: Range<u32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub var: Var,
    pub states: usize,
    pub is_map: bool,
    pub parent: usize,
    /// The nodes in its subtree.
    pub size: usize,
    /// The cost of expanding it, in about nanoseconds.
    pub work: u64,
    /// Children are numbered consecutively, the largest subtree last.
    pub children: Range<usize>,
    /// The lookups of its edge weights.
    pub weights: Range<usize>,
    /// The lookups, in its parent, of the messages from its subtree.
    pub landing: Range<usize>,
    /// Its own messages, in `Space::lists`.
    pub sent: Range<usize>,
    /// The messages from its subtree that pass its parent, in `Space::lists`. A last child has no
    /// list: its share is what remains of the parent's heuristic.
    pub passing: Range<usize>,
    /// Where its rows start in a list with one entry for each node and state.
    pub row: usize,
    /// The same, in a list with one entry for each node and state of its parent.
    pub parent_row: usize,
}

pub(crate) struct Space<'a> {
    pub heuristic: &'a MiniBuckets,
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    pub lookups: Vec<Lookup<'a>>,
    pub terms: Vec<Term>,
    pub lists: Vec<usize>,
    pub keys: Keys,
    pub has_zeros: bool,
    pub row_entries: usize,
    pub parent_row_entries: usize,
    /// The node of each variable, or `ROOT` if it has none.
    pub node_of: Vec<usize>,
    _reservation: Reservation,
}

impl<'a> Space<'a> {
    pub fn new(heuristic: &'a MiniBuckets, budget: &Budget) -> Result<Self, Stop> {
        let (plan, model) = (heuristic.plan(), heuristic.factors());
        let inexact = plan.mini_buckets().iter().filter(|mini| !mini.is_exact);
        let bytes = MINI_BUCKET_BYTES * inexact.count() + 120 * model.factor_count();
        let mut space = Self {
            heuristic,
            nodes: vec![Node { states: 1, is_map: true, ..Node::default() }],
            lookups: Vec::new(),
            terms: Vec::new(),
            lists: Vec::new(),
            keys: Keys::default(),
            has_zeros: model.factors().any(|factor| factor.table.contains(&LN_ZERO)),
            row_entries: 1,
            parent_row_entries: 0,
            node_of: vec![ROOT; model.variable_count()],
            _reservation: budget.reserve(bytes as f64)?,
        };
        let mut contexts = Vec::new();
        if !plan.is_exact() {
            let graph = PrimalGraph::new(model);
            let tree = PseudoTree::new(&graph, plan.order());
            space.add_nodes(&tree);
            let limit = (CONTEXT_BUDGET / model.variable_count()).clamp(64, 4096);
            contexts = tree.contexts(&graph, limit, budget)?;
        }
        budget.check()?;
        space.add_lookups();
        space.keys = Keys::new(&space.nodes, &space.node_of, &contexts);
        Ok(space)
    }

    fn add_nodes(&mut self, tree: &PseudoTree) {
        let plan = self.heuristic.plan();
        let is_searched = |var: Var| !plan.mini_buckets()[plan.bucket(var).start].is_exact;
        let mut sizes = vec![1; self.node_of.len()];
        for &var in plan.order().vars().iter().filter(|&&var| is_searched(var)) {
            if let Some(parent) = tree.parent(var) {
                sizes[parent] += sizes[var];
            }
        }
        let (mut parent, mut children) = (ROOT, Vec::new());
        while parent < self.nodes.len() {
            let all =
                if parent == ROOT { tree.roots() } else { tree.children(self.nodes[parent].var) };
            children.extend(all.iter().filter(|&&var| is_searched(var)));
            children.sort_by_key(|&var: &Var| sizes[var]);
            self.nodes[parent].children = self.nodes.len()..self.nodes.len() + children.len();
            for var in children.drain(..) {
                self.node_of[var] = self.nodes.len();
                let states = self.heuristic.factors().domains()[var];
                let is_map = self.heuristic.is_map()[var];
                let (row, parent_row) = (self.row_entries, self.parent_row_entries);
                self.row_entries += states;
                self.parent_row_entries += self.nodes[parent].states;
                self.nodes.push(Node {
                    var,
                    states,
                    is_map,
                    size: sizes[var],
                    parent,
                    row,
                    parent_row,
                    ..Node::default()
                });
            }
            parent += 1;
        }
    }

    fn add_lookups(&mut self) {
        let heuristic = self.heuristic;
        let (plan, minis) = (heuristic.plan(), heuristic.plan().mini_buckets());
        let (landing, passing) = self.route_messages();
        let mut lookup_of = vec![0; minis.len()];
        for node in 0..self.nodes.len() {
            let start = self.lookups.len();
            for factor in self.weight_tables(node) {
                self.add_lookup(node, factor);
            }
            self.nodes[node].weights = start..self.lookups.len();
            for child in self.nodes[node].children.clone() {
                let start = self.lookups.len();
                for &mini in &landing[child] {
                    lookup_of[mini] = self.lookups.len();
                    self.add_lookup(node, heuristic.message(mini));
                }
                self.nodes[child].landing = start..self.lookups.len();
            }
            let (lookups, states) = (self.lookups.len() - start, self.nodes[node].states);
            self.nodes[node].work = (50 + (lookups + 4) * (states + 12) / 3) as u64;
        }
        for (node, passing) in self.nodes.iter_mut().zip(passing).skip(1) {
            let start = self.lists.len();
            self.lists.extend(plan.bucket(node.var).map(|mini| lookup_of[mini]));
            node.sent = start..self.lists.len();
            self.lists.extend(passing.iter().map(|&mini| lookup_of[mini]));
            node.passing = node.sent.end..self.lists.len();
        }
    }

    /// The factors of a node, and the messages of its exact children.
    fn weight_tables(&self, node: usize) -> Vec<Factor<'a>> {
        let heuristic = self.heuristic;
        let (plan, minis) = (heuristic.plan(), heuristic.plan().mini_buckets());
        let message = |mini: usize| minis[mini].is_exact.then(|| heuristic.message(mini));
        if node == ROOT {
            let constants = heuristic.factors().factors().filter(|factor| factor.scope.is_empty());
            let roots = (0..minis.len()).filter(|&mini| minis[mini].receiver.is_none());
            return constants.chain(roots.filter_map(message)).collect();
        }
        let bucket = plan.bucket(self.nodes[node].var);
        let factors = bucket.clone().flat_map(|mini| plan.factors(mini));
        let senders = bucket.flat_map(|mini| plan.senders(mini));
        let factors = factors.map(|&factor| heuristic.factors().factor(factor));
        factors.chain(senders.filter_map(|&sender| message(sender))).collect()
    }

    /// For each node, the mini-buckets in its subtree whose messages land in its parent, and those
    /// that pass it. Jumping over last children makes each message's walk logarithmic.
    fn route_messages(&self) -> (Vec<Vec<usize>>, Vec<Vec<usize>>) {
        let (nodes, minis) = (&self.nodes, self.heuristic.plan().mini_buckets());
        let mut tops = vec![ROOT; nodes.len()];
        for (index, node) in nodes.iter().enumerate().skip(1) {
            let is_last = index + 1 == nodes[node.parent].children.end;
            tops[index] = if is_last { tops[node.parent] } else { index };
        }
        let mut landing = vec![Vec::new(); nodes.len()];
        let mut passing = vec![Vec::new(); nodes.len()];
        for (index, mini) in minis.iter().enumerate().filter(|(_, mini)| !mini.is_exact) {
            let target = mini.receiver.map_or(ROOT, |receiver| self.node_of[minis[receiver].var]);
            let mut top = tops[self.node_of[mini.var]];
            while top != tops[target] && nodes[top].parent != target {
                passing[top].push(index);
                top = tops[nodes[top].parent];
            }
            landing[if top == tops[target] { nodes[target].children.end - 1 } else { top }]
                .push(index);
        }
        (landing, passing)
    }

    fn add_lookup(&mut self, node: usize, factor: Factor<'a>) {
        let start = self.terms.len() as u32;
        let axes = factor.strides(self.heuristic.factors().domains()).skip(1);
        let term = |(var, stride)| Term { node: self.node_of[var] as u32, stride: stride as u64 };
        self.terms.extend(axes.map(term));
        let terms = start..self.terms.len() as u32;
        self.lookups.push(Lookup { table: factor.table, node: node as u32, terms });
    }

    /// The memory of one search in this space, before its caches.
    pub fn search_bytes(&self) -> f64 {
        let words = 4 * self.row_entries + self.parent_row_entries + self.lookups.len();
        (NODE_BYTES * self.nodes.len() + 8 * words) as f64
    }

    /// The lookups of a node: its edge weights, then the messages from each child.
    #[inline]
    pub fn lookups_of(&self, node: usize) -> &[Lookup<'a>] {
        let node = &self.nodes[node];
        let last = node.children.clone().last().map(|child| &self.nodes[child]);
        &self.lookups[node.weights.start..last.map_or(node.weights.end, |child| child.landing.end)]
    }

    #[inline(always)]
    pub fn terms_of(&self, lookup: &Lookup) -> &[Term] {
        &self.terms[lookup.terms.start as usize..lookup.terms.end as usize]
    }

    /// For each node and state, 0, or `-inf` if the heuristic has proved the state impossible.
    pub fn state_masks(&self) -> Vec<f64> {
        let mut masks = vec![0.0; self.row_entries];
        for node in &self.nodes[1..] {
            let shift = self.heuristic.shift(self.heuristic.plan().bucket(node.var).start);
            for (mask, &shift) in
                masks[node.row..].iter_mut().zip(shift.map_or(&[][..], |s| s.table))
            {
                *mask = if shift == LN_ZERO { LN_ZERO } else { 0.0 };
            }
        }
        masks
    }
}
