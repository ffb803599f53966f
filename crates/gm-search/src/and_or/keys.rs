//! Exact cache keys for contexts of any width.
//!
//! A context that fits 64 bits is its own key. A wider one is cut at a *checkpoint*, a node on the
//! path: the whole path above it is replaced by an identifier, and only the rest is packed. The
//! identifier of a path is interned from that of the previous checkpoint and the states between.

use std::ops::Range;

use gm_core::Var;

use super::constants::{CHECKPOINT_SPACING, MAX_CLIMB};
use super::node::{Node, ROOT, Term};

/// The states below a checkpoint, packed into one number.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    /// `ROOT` if the terms say it all.
    pub checkpoint: usize,
    /// A range of `Keys::terms`.
    pub terms: Range<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Keys {
    /// For each node, the key of its subproblem, unless it is not worth caching.
    pub contexts: Vec<Option<Recipe>>,
    /// For each checkpoint that is in use, the key of the path to it.
    pub checkpoints: Vec<Option<Recipe>>,
    pub terms: Vec<Term>,
}

impl Keys {
    pub fn new(nodes: &[Node], node_of: &[usize], contexts: &[Option<Box<[Var]>>]) -> Self {
        // The last checkpoint at or above each node. Each topmost sum node is one.
        let mut latest = vec![ROOT; nodes.len()];
        let mut spans = vec![1u64; nodes.len()];
        for (index, node) in nodes.iter().enumerate().skip(1) {
            let parent = &nodes[node.parent];
            let span = spans[node.parent].saturating_mul(parent.states as u64);
            let is_checkpoint = parent.is_map && (!node.is_map || span >= CHECKPOINT_SPACING);
            (latest[index], spans[index]) =
                if is_checkpoint { (index, 1) } else { (latest[node.parent], span) };
        }
        let mut keys = Self {
            contexts: vec![None; nodes.len()],
            checkpoints: vec![None; nodes.len()],
            terms: Vec::new(),
        };
        let mut is_used = vec![false; nodes.len()];
        for (index, node) in nodes.iter().enumerate().skip(1).rev() {
            let parent = &nodes[node.parent];
            let context = contexts[node.var].as_deref();
            // A context that extends its parent's comes up again only when the parent's does.
            let extends_parent = node.parent != ROOT
                && context.map(<[Var]>::len) == contexts[parent.var].as_ref().map(|c| c.len() + 1);
            let starts_sum = parent.is_map && !node.is_map;
            if starts_sum || !extends_parent {
                let members = context.unwrap_or_default().iter().rev().map(|&var| node_of[var]);
                keys.contexts[index] = match context {
                    Some(_) => keys.cut_context(nodes, &latest, index, members),
                    None => starts_sum.then_some(Recipe { checkpoint: index, terms: 0..0 }),
                };
            }
            // A later run, against another threshold, comes along the same path again.
            if node.is_map && latest[index] == index && keys.contexts[index].is_none() {
                keys.contexts[index] = Some(Recipe { checkpoint: index, terms: 0..0 });
            }
            if let Some(recipe) = &keys.contexts[index] {
                is_used[recipe.checkpoint] = true;
            }
            if is_used[index] {
                let checkpoint = latest[node.parent];
                is_used[checkpoint] = true;
                let path = std::iter::successors(Some(node.parent), |&above| {
                    (above != checkpoint).then(|| nodes[above].parent)
                });
                keys.checkpoints[index] = Some(keys.pack(nodes, checkpoint, path));
            }
        }
        keys
    }

    /// Packs as much of a context as fits. `members` lists its nodes from the bottom up.
    fn cut_context(
        &mut self,
        nodes: &[Node],
        latest: &[usize],
        node: usize,
        members: impl Iterator<Item = usize> + Clone,
    ) -> Option<Recipe> {
        let mut span = Some(1u64);
        let overflow = members.clone().find(|&member| {
            span = span.and_then(|span| span.checked_mul(nodes[member].states as u64));
            span.is_none()
        });
        let mut checkpoint = ROOT;
        if let Some(overflow) = overflow {
            // Numbers grow downwards, so this finds the highest checkpoint below the overflow.
            let above = |&below: &usize| Some(latest[nodes[below].parent]);
            let candidates = std::iter::successors(Some(latest[node]), above);
            checkpoint = candidates.take_while(|&it| it > overflow).take(MAX_CLIMB).last()?;
        }
        Some(self.pack(nodes, checkpoint, members.take_while(|&member| member >= checkpoint)))
    }

    fn pack(
        &mut self,
        nodes: &[Node],
        checkpoint: usize,
        of: impl Iterator<Item = usize>,
    ) -> Recipe {
        let (start, mut stride) = (self.terms.len(), 1);
        for member in of {
            self.terms.push(Term { node: member as u32, stride });
            stride *= nodes[member].states as u64;
        }
        Recipe { checkpoint, terms: start..self.terms.len() }
    }
}
