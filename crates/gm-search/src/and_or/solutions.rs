//! The best assignments of solved subproblems, as trees that share their subtrees.
//!
//! A cache entry holds only a handle, so the assignment survives the eviction of entries below it.

use std::collections::BTreeMap;

use gm_core::State;

use super::cache::CacheMemory;
use super::node::ROOT;
use super::space::Space;

/// An assignment of the MAP nodes of one subtree.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Solution(u32);

/// Each record is a state, followed by a handle for each child.
#[derive(Default)]
pub(crate) struct Solutions {
    records: Vec<u32>,
    /// How often they were compacted.
    pub compactions: u32,
}

impl Solutions {
    /// `None` if there is no memory for it.
    #[inline]
    pub fn record(
        &mut self,
        state: u32,
        children: impl ExactSizeIterator<Item = Solution>,
        memory: &mut CacheMemory,
    ) -> Option<Solution> {
        let (start, len) = (self.records.len(), 1 + children.len());
        if start + len > self.records.capacity() {
            let more = start.max(len).max(1024);
            if start + more > u32::MAX as usize || !memory.grant(4 * more) {
                return None;
            }
            self.records.reserve_exact(self.records.capacity() - start + more);
        }
        self.records.push(state);
        self.records.extend(children.map(|child| child.0));
        Some(Solution(start as u32))
    }

    /// Forgets all records but those that `roots`, each a solution with its node, still reach.
    pub fn compact(&mut self, space: &Space, roots: &mut [(usize, &mut Solution)]) {
        let mut live = BTreeMap::new();
        let mut open: Vec<_> = roots.iter().map(|(node, solution)| (*node, solution.0)).collect();
        while let Some((node, handle)) = open.pop() {
            if space.nodes[node].is_map && live.insert(handle, node).is_none() {
                let handles = self.records[handle as usize + 1..].iter().copied();
                open.extend(space.nodes[node].children.clone().zip(handles));
            }
        }
        // A record comes after those of its children, so one pass moves and relinks them all.
        let (mut moved, mut end) = (BTreeMap::new(), 0);
        for (handle, node) in live {
            let (start, children) = (handle as usize, space.nodes[node].children.clone());
            self.records.copy_within(start..=start + children.len(), end);
            moved.insert(handle, end as u32);
            end += 1;
            for child in children {
                self.records[end] =
                    if space.nodes[child].is_map { moved[&self.records[end]] } else { 0 };
                end += 1;
            }
        }
        self.compactions += 1;
        tracing::trace!(self.compactions, before = self.records.len(), after = end, "compacted");
        self.records.truncate(end);
        for (_, solution) in roots.iter_mut().filter(|(node, _)| space.nodes[*node].is_map) {
            solution.0 = moved[&solution.0];
        }
    }

    /// The bytes that the next growth needs.
    pub fn growth(&self) -> f64 {
        4.0 * self.records.len().max(1024) as f64
    }

    /// Writes the states of `solution`, which belongs to `node`, into `assignment`.
    pub fn unfold(&self, space: &Space, node: usize, solution: Solution, assignment: &mut [State]) {
        let mut open = vec![(node, solution.0)];
        while let Some((index, handle)) = open.pop() {
            let node = &space.nodes[index];
            if node.is_map {
                let record = &self.records[handle as usize..];
                if index != ROOT {
                    assignment[node.var] = record[0] as State;
                }
                open.extend(node.children.clone().zip(record[1..].iter().copied()));
            }
        }
    }
}
