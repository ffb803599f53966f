//! The pseudo tree of an elimination order, which is also its bucket tree.
//!
//! Every edge of the primal graph joins a variable to one of its ancestors, so the subtrees below a
//! variable are independent once the path to it is assigned. Under an order with the MAP variables
//! last, they form a start tree: no sum variable is above any of them.

use gm_core::{Budget, Stop, Var};
use petgraph::unionfind::UnionFind;

use crate::{Order, PrimalGraph};

/// A forest over all variables, in which parents are eliminated after their children.
#[derive(Clone, Debug)]
pub struct PseudoTree {
    order: Order,
    parents: Vec<Option<Var>>,
    /// The children of variable `v` are `children[starts[v]..starts[v + 1]]`. The roots follow, as
    /// the children of one more variable.
    children: Vec<Var>,
    starts: Vec<usize>,
}

impl PseudoTree {
    /// Builds the tree in near-linear time, without the fill edges (Liu's elimination tree).
    ///
    /// # Panics
    ///
    /// If the order does not have the graph's number of variables.
    pub fn new(graph: &PrimalGraph, order: &Order) -> Self {
        let count = graph.variable_count();
        assert_eq!(order.vars().len(), count, "the order is of another graph");
        let mut parents = vec![None; count];
        let mut subtrees = UnionFind::<Var>::new(count);
        let mut tops: Vec<Var> = (0..count).collect();
        for &var in order.vars() {
            for below in graph.neighbours(var).filter(|&v| order.position(v) < order.position(var))
            {
                let top = tops[subtrees.find_mut(below)];
                if subtrees.union(below, var) {
                    parents[top] = Some(var);
                    tops[subtrees.find_mut(var)] = var;
                }
            }
        }
        let mut children = order.vars().to_vec();
        children.sort_by_key(|&var| parents[var].unwrap_or(count));
        let mut starts = vec![0; count + 2];
        parents.iter().for_each(|parent| starts[parent.unwrap_or(count) + 1] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        Self { order: order.clone(), parents, children, starts }
    }

    /// The order that the tree was built from.
    #[inline]
    pub fn order(&self) -> &Order {
        &self.order
    }

    /// The variable above `var`, unless it is a root.
    #[inline]
    pub fn parent(&self, var: Var) -> Option<Var> {
        self.parents[var]
    }

    /// The variables just below `var`, in elimination order.
    #[inline]
    pub fn children(&self, var: Var) -> &[Var] {
        &self.children[self.starts[var]..self.starts[var + 1]]
    }

    /// One variable for each connected component.
    pub fn roots(&self) -> &[Var] {
        self.children(self.parents.len())
    }

    /// The number of variables on the longest path from a root.
    pub fn height(&self) -> usize {
        self.depths().into_iter().max().unwrap_or(0)
    }

    /// For each variable, the number of variables on the path from its root to it.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.parents.len()];
        for &var in self.order.vars().iter().rev() {
            depths[var] = self.parents[var].map_or(0, |parent| depths[parent]) + 1;
        }
        depths
    }

    /// For each variable, the ancestors on which its subtree depends, from the root downwards.
    ///
    /// A context of more than `limit` variables is `None`, as are all above it. That keeps the
    /// memory linear on graphs whose contexts are too wide to be of use.
    pub fn contexts(
        &self,
        graph: &PrimalGraph,
        limit: usize,
        budget: &Budget,
    ) -> Result<Vec<Option<Box<[Var]>>>, Stop> {
        Stop::unless(self.is_tree_of(graph), "the pseudo tree is of another graph")?;
        let mut contexts: Vec<Option<Box<[Var]>>> = vec![None; self.parents.len()];
        let mut seen_by = vec![Var::MAX; self.parents.len()];
        let mut context = Vec::new();
        for (position, &var) in self.order.vars().iter().enumerate() {
            if position % 256 == 255 {
                budget.check()?;
            }
            let below = self.children(var).iter().map(|&child| contexts[child].as_deref());
            if below.clone().any(|context| context.is_none()) {
                continue;
            }
            context.clear();
            for other in below.flatten().flatten().copied().chain(graph.neighbours(var)) {
                if self.order.position(other) > position && seen_by[other] != var {
                    seen_by[other] = var;
                    context.push(other);
                }
            }
            if context.len() <= limit {
                // A stable sort merges the children's contexts, which are sorted already.
                context.sort_by_key(|&other| std::cmp::Reverse(self.order.position(other)));
                contexts[var] = Some(context.as_slice().into());
            }
        }
        Ok(contexts)
    }

    /// Whether every edge of `graph` joins a variable to one of its ancestors.
    fn is_tree_of(&self, graph: &PrimalGraph) -> bool {
        let count = self.parents.len();
        // Numbered depth first, each subtree is a range.
        let mut spans = vec![0..1; count];
        for &var in self.order.vars() {
            if let Some(parent) = self.parents[var] {
                spans[parent].end += spans[var].end;
            }
        }
        for above in std::iter::once(count).chain(self.order.vars().iter().rev().copied()) {
            let mut next = spans.get(above).map_or(0, |span| span.start + 1);
            for &child in self.children(above) {
                spans[child] = next..next + spans[child].len();
                next = spans[child].end;
            }
        }
        let is_below = |a: Var, b: Var| spans[b].contains(&spans[a].start);
        graph.variable_count() == count
            && (0..count).all(|a| graph.neighbours(a).all(|b| is_below(a, b) || is_below(b, a)))
    }

    /// The induced width of the order, unless it exceeds `limit`.
    pub fn width(
        &self,
        graph: &PrimalGraph,
        limit: usize,
        budget: &Budget,
    ) -> Result<Option<usize>, Stop> {
        let contexts = self.contexts(graph, limit, budget)?;
        Ok(contexts.iter().try_fold(0, |width, context| Some(context.as_ref()?.len().max(width))))
    }
}
