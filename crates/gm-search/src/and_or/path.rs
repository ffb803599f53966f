//! The current path of a depth-first search, and what can be read off it.

use std::ops::Range;

use gm_core::{Budget, Stop};

use super::cache::{Cache, CacheMemory};
use super::keys::Recipe;
use super::node::{ROOT, Term};
use super::space::Space;

/// A path identifier and the packed states below its checkpoint.
pub(crate) type Key = (u64, u64);

pub(crate) struct Path<'a> {
    pub space: &'a Space<'a>,
    /// The state of each node on the path.
    pub states: Vec<u32>,
    pub memory: CacheMemory,
    /// For each lookup of a node on the path, where its current row starts.
    rows: Vec<usize>,
    masks: Vec<f64>,
    /// For each checkpoint on the path, the identifier of the path above it.
    path_ids: Vec<u64>,
    interned: Vec<Cache<Key, u64>>,
    last_id: u64,
}

#[inline(always)]
fn pack(states: &[u32], terms: &[Term]) -> u64 {
    terms.iter().map(|term| u64::from(states[term.node as usize]) * term.stride).sum()
}

impl<'a> Path<'a> {
    pub fn new(space: &'a Space<'a>, budget: &Budget) -> Result<Self, Stop> {
        let count = space.nodes.len();
        Ok(Self {
            space,
            states: vec![0; count],
            memory: CacheMemory::new(budget)?,
            rows: vec![0; space.lookups.len()],
            masks: space.state_masks(),
            path_ids: vec![0; count],
            interned: std::iter::repeat_with(Cache::default).take(count).collect(),
            last_id: 0,
        })
    }

    /// Makes `node` the end of the path, and returns its cache key if it has one.
    #[inline(always)]
    pub fn enter(&mut self, node: usize) -> Option<Key> {
        let keys = &self.space.keys;
        if let Some(recipe) = &keys.checkpoints[node] {
            self.identify(node, self.key(recipe));
        }
        keys.contexts[node].as_ref().map(|recipe| self.key(recipe))
    }

    #[inline(always)]
    fn key(&self, recipe: &Recipe) -> Key {
        let terms = &self.space.keys.terms[recipe.terms.clone()];
        (self.path_ids[recipe.checkpoint], pack(&self.states, terms))
    }

    fn identify(&mut self, checkpoint: usize, key: Key) {
        self.path_ids[checkpoint] = self.interned[checkpoint].get(&key).unwrap_or_else(|| {
            self.last_id += 1;
            self.interned[checkpoint].insert(key, self.last_id, &mut self.memory);
            self.last_id
        });
    }

    /// The states on the path to `node`, from the bottom up.
    pub fn states_above(&self, node: usize) -> Vec<u32> {
        let parent = |&node: &usize| (node != ROOT).then(|| self.space.nodes[node].parent);
        std::iter::successors(parent(&node), parent).map(|node| self.states[node]).collect()
    }

    /// For each state of `node`, 0, or `-inf` if it is known to be impossible.
    pub fn mask(&self, node: usize) -> &[f64] {
        let node = &self.space.nodes[node];
        &self.masks[node.row..node.row + node.states]
    }

    /// Writes the edge weight of each state of `node`.
    #[inline(always)]
    pub fn weigh(&mut self, node: usize, out: &mut [f64]) {
        let node = &self.space.nodes[node];
        out.copy_from_slice(&self.masks[node.row..node.row + out.len()]);
        self.add_rows(node.weights.clone(), out);
    }

    /// Adds the current rows of some lookups of one node to `out`.
    #[inline(always)]
    pub fn add_rows(&mut self, lookups: Range<usize>, out: &mut [f64]) {
        for (lookup, row) in self.space.lookups[lookups.clone()].iter().zip(&mut self.rows[lookups])
        {
            *row = pack(&self.states, self.space.terms_of(lookup)) as usize;
            let entries = &lookup.table[*row..*row + out.len()];
            out.iter_mut().zip(entries).for_each(|(sum, entry)| *sum += entry);
        }
    }

    /// The sum of the listed messages, which have landed on the path and were read there.
    #[inline(always)]
    pub fn sum_messages(&self, list: Range<usize>) -> f64 {
        let value = |&index: &usize| {
            let lookup = &self.space.lookups[index];
            lookup.table[self.rows[index] + self.states[lookup.node as usize] as usize]
        };
        self.space.lists[list].iter().map(value).sum()
    }
}
