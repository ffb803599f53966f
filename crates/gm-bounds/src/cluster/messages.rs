//! Plans messages along the edges of a join tree, and remembers the latest one in each direction.

use gm_core::{Budget, Reservation, Stop, Var};
use gm_graph::JoinTree;

use super::program::Program;
use super::steps::{Id, append};

/// A list of functions for each cluster, all in one allocation.
#[derive(Debug)]
pub(super) struct Lists {
    /// The start and the length of each list.
    spans: Vec<[u32; 2]>,
    ids: Vec<Id>,
}

impl Lists {
    fn new(clusters: usize) -> Self {
        Self { spans: vec![[0; 2]; clusters], ids: Vec::new() }
    }

    #[inline]
    pub fn of(&self, cluster: usize) -> &[Id] {
        let [start, length] = self.spans[cluster];
        &self.ids[start as usize..][..length as usize]
    }

    /// The list of the last cluster.
    pub fn of_root(&self) -> &[Id] {
        self.of(self.spans.len() - 1)
    }

    pub fn set(&mut self, cluster: usize, ids: Vec<Id>) {
        self.spans[cluster] = [self.ids.len() as u32, ids.len() as u32];
        append(&mut self.ids, ids);
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.spans) + size_of::<Id>() * self.ids.capacity()
    }
}

pub(super) struct Messages<'a, 't> {
    pub program: Program<'a>,
    tree: &'t JoinTree,
    /// Each cluster's own functions.
    locals: Lists,
    /// The message from each cluster to its parent, and the one back.
    pub upward: Lists,
    downward: Lists,
    /// For these lists and for the tree, which has no reservation of its own.
    memory: Reservation,
    tree_bytes: usize,
}

impl<'a, 't> Messages<'a, 't> {
    pub fn new(
        mut program: Program<'a>,
        tree: &'t JoinTree,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut is_used = vec![false; program.model.variable_count()];
        program.model.factors().flat_map(|factor| factor.scope).for_each(|&v| is_used[v] = true);
        let [mut locals, upward, downward] = [tree.clusters().len(); 3].map(Lists::new);
        for (index, cluster) in tree.clusters().iter().enumerate() {
            // A variable in no factor still multiplies the sum by its number of states.
            let unused = cluster.vars.iter().filter(|&&var| !is_used[var]);
            let ones = unused.map(|&var| program.product(Vec::new(), &[var]));
            locals.set(index, cluster.factors.iter().copied().chain(ones).collect());
        }
        let (memory, tree_bytes) = (budget.reserve(0.0)?, tree.bytes());
        Ok(Self { program, tree, locals, upward, downward, memory, tree_bytes })
    }

    /// Checks the budget, and pays for all that is planned so far.
    pub fn pay(&mut self, budget: &Budget) -> Result<(), Stop> {
        budget.check()?;
        let lists = self.locals.bytes() + self.upward.bytes() + self.downward.bytes();
        self.memory.cover(self.tree_bytes + lists)?;
        self.program.pay()
    }

    /// A cluster's functions and the messages into it, but for the one from `except`.
    pub fn gather(&self, at: usize, except: Option<usize>) -> Vec<Id> {
        let cluster = &self.tree.clusters()[at];
        let mut functions = self.locals.of(at).to_vec();
        for &child in cluster.children.iter().filter(|&&child| Some(child) != except) {
            functions.extend(self.upward.of(child));
        }
        if cluster.parent != except {
            functions.extend(self.downward.of(at));
        }
        functions
    }

    /// Plans the message between two neighbours.
    pub fn send(&mut self, from: usize, to: usize, budget: &Budget) -> Result<(), Stop> {
        self.pay(budget)?;
        let separator = &self.tree.clusters()[from.min(to)].separator;
        let message = self.program.eliminate(&self.gather(from, Some(to)), separator);
        let lists = if from < to { &mut self.upward } else { &mut self.downward };
        lists.set(from.min(to), message);
        Ok(())
    }

    /// Plans the messages on the way between two clusters.
    pub fn walk(&mut self, from: usize, to: usize, budget: &Budget) -> Result<(), Stop> {
        self.tree.path(from, to).windows(2).try_for_each(|edge| self.send(edge[0], edge[1], budget))
    }

    /// Plans all messages that point towards `sink`.
    pub fn collect(&mut self, sink: usize, budget: &Budget) -> Result<(), Stop> {
        let spine = self.tree.path(sink, self.tree.root());
        for (index, cluster) in self.tree.clusters().iter().enumerate() {
            if let (Some(parent), Err(_)) = (cluster.parent, spine.binary_search(&index)) {
                self.send(index, parent, budget)?;
            }
        }
        self.walk(self.tree.root(), sink, budget)
    }

    /// Functions of the sorted variables `keep` alone, from a cluster that has all its messages.
    pub fn belief(&mut self, at: usize, keep: &[Var]) -> Vec<Id> {
        self.program.eliminate(&self.gather(at, None), keep)
    }
}
