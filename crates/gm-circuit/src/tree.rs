//! Variable elimination as a binary contraction tree.
//!
//! An inner node multiplies two tables and eliminates the variables that no other table has. Sums
//! lie below all maxima, so the tree computes marginal MAP exactly.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gm_core::{Budget, Model, Stop, Var, table_entries};
use gm_graph::Order;

/// A node's index. Indicators come first, under the indices of their variables.
pub(crate) type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Sum,
    Max,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    Indicator,
    Factor(usize),
    /// The constant 1, which partners an indicator that meets no other table.
    One,
    Gate(Operator, [NodeId; 2]),
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub role: Role,
    /// In increasing order.
    pub scope: Vec<Var>,
}

#[derive(Clone, Debug)]
pub(crate) struct Tree<'a> {
    pub model: &'a Model,
    /// The leaves, then the gates. The root is last.
    pub nodes: Vec<Node>,
}

impl<'a> Tree<'a> {
    /// The tree of bucket elimination along `order`, which has the MAP variables last.
    pub fn new(
        model: &'a Model,
        is_map: &[bool],
        order: &Order,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let count = model.variable_count();
        let mut tree = Self { model, nodes: Vec::new() };
        (0..count).for_each(|var| _ = tree.add(Role::Indicator, vec![var]));
        let mut smallest_factor: Vec<Option<usize>> = vec![None; count];
        for (index, factor) in model.factors().enumerate() {
            let mut scope = factor.scope.to_vec();
            scope.sort_unstable();
            for &var in &scope {
                let is_smaller = |other| factor.table.len() < model.factor(other).table.len();
                if smallest_factor[var].is_none_or(is_smaller) {
                    smallest_factor[var] = Some(index);
                }
            }
            tree.add(Role::Factor(index), scope);
        }
        let lone = (0..count).filter(|&var| smallest_factor[var].is_none());
        let ones: Vec<_> = lone.map(|var| (var, tree.add(Role::One, Vec::new()))).collect();
        // Two more make the root a gate even in an empty model.
        let mut constants = vec![tree.add(Role::One, Vec::new()), tree.add(Role::One, Vec::new())];

        // An indicator joins a constant table first, so that its gate rests while it is unobserved.
        let mut tables: Vec<NodeId> = (count..count + model.factor_count()).collect();
        let mut buckets = vec![Vec::new(); count];
        for var in 0..count {
            match smallest_factor[var].filter(|_| !is_map[var]) {
                Some(factor) => tables[factor] = tree.join(Operator::Sum, [tables[factor], var]),
                None => buckets[var].push(var),
            }
        }
        ones.into_iter().for_each(|(var, one)| buckets[var].push(one));
        let mut place = |tree: &Self, buckets: &mut [Vec<NodeId>], node: NodeId| {
            let first = tree.nodes[node].scope.iter().min_by_key(|&&var| order.position(var));
            first.map_or(&mut constants, |&var| &mut buckets[var]).push(node);
        };
        tables.into_iter().for_each(|table| place(&tree, &mut buckets, table));
        let operator = |is_max| if is_max { Operator::Max } else { Operator::Sum };
        for (position, &var) in order.vars().iter().enumerate() {
            if position % 1024 == 1023 {
                budget.check()?;
            }
            let top = tree.join_all(operator(is_map[var]), std::mem::take(&mut buckets[var]));
            tree.nodes[top].scope.retain(|&other| other != var);
            place(&tree, &mut buckets, top);
        }
        tree.join_all(operator(is_map.contains(&true)), constants);
        tree.eliminate_early();
        Ok(tree)
    }

    fn add(&mut self, role: Role, scope: Vec<Var>) -> NodeId {
        self.nodes.push(Node { role, scope });
        self.nodes.len() - 1
    }

    fn join(&mut self, operator: Operator, inputs: [NodeId; 2]) -> NodeId {
        let scope = union(&self.nodes[inputs[0]].scope, &self.nodes[inputs[1]].scope).collect();
        self.add(Role::Gate(operator, inputs), scope)
    }

    /// Joins the two smallest tables until one is left.
    fn join_all(&mut self, operator: Operator, tables: Vec<NodeId>) -> NodeId {
        let key = |tree: &Self, node: NodeId| Reverse((tree.entries(node).to_bits(), node));
        let mut queue: BinaryHeap<_> = tables.into_iter().map(|node| key(self, node)).collect();
        loop {
            let Reverse((_, first)) = queue.pop().expect("a bucket has its indicator");
            let Some(Reverse((_, second))) = queue.pop() else { return first };
            let joint = self.join(operator, [first, second]);
            queue.push(key(self, joint));
        }
    }

    /// Drops each variable at the lowest gate that has all its tables.
    fn eliminate_early(&mut self) {
        for parent in (0..self.nodes.len()).rev() {
            let Role::Gate(_, [left, right]) = self.nodes[parent].role else { continue };
            for (child, sibling) in [(left, right), (right, left)] {
                if matches!(self.nodes[child].role, Role::Gate(..)) {
                    let mut scope = std::mem::take(&mut self.nodes[child].scope);
                    scope.retain(|&var| self.has(parent, var) || self.has(sibling, var));
                    self.nodes[child].scope = scope;
                }
            }
        }
    }

    pub fn has(&self, node: NodeId, var: Var) -> bool {
        self.nodes[node].scope.binary_search(&var).is_ok()
    }

    /// The entries of a node's table, zeros included.
    pub fn entries(&self, node: NodeId) -> f64 {
        table_entries(self.model.domains(), &self.nodes[node].scope)
    }

    /// The products that a gate computes, zeros included. A leaf has none.
    pub fn terms(&self, node: NodeId) -> f64 {
        let Role::Gate(_, [left, right]) = self.nodes[node].role else { return 0.0 };
        let joint = union(&self.nodes[left].scope, &self.nodes[right].scope);
        joint.map(|var| self.model.domains()[var] as f64).product()
    }

    pub fn total_terms(&self) -> f64 {
        (0..self.nodes.len()).map(|node| self.terms(node)).sum()
    }

    /// Renumbers the gates in post-order, all sums before all maxima. Of two inputs, the one with
    /// more gates below it goes first, so that few tables are waiting at any time.
    pub fn sort_gates(&mut self) {
        let mut sizes = vec![0; self.nodes.len()];
        for gate in self.post_order() {
            let Role::Gate(_, inputs) = &mut self.nodes[gate].role else { continue };
            inputs.sort_by_key(|&input| Reverse(sizes[input]));
            sizes[gate] = 1 + sizes[inputs[0]] + sizes[inputs[1]];
        }
        let mut gates = self.post_order();
        gates.sort_by_key(|&gate| matches!(self.nodes[gate].role, Role::Gate(Operator::Max, _)));
        let first_gate = self.nodes.len() - gates.len();
        let mut renamed: Vec<NodeId> = (0..self.nodes.len()).collect();
        gates.iter().zip(first_gate..).for_each(|(&old, new)| renamed[old] = new);
        let mut unsorted = self.nodes.split_off(first_gate);
        for old in gates {
            let Node { role: Role::Gate(operator, inputs), scope } =
                &mut unsorted[old - first_gate]
            else {
                continue;
            };
            let role = Role::Gate(*operator, inputs.map(|input| renamed[input]));
            self.nodes.push(Node { role, scope: std::mem::take(scope) });
        }
    }

    /// The gates, each after its first input's and then its second input's.
    fn post_order(&self) -> Vec<NodeId> {
        let (mut gates, mut stack) = (Vec::new(), vec![self.nodes.len() - 1]);
        while let Some(node) = stack.pop() {
            if let Role::Gate(_, inputs) = self.nodes[node].role {
                gates.push(node);
                stack.extend(inputs);
            }
        }
        gates.reverse();
        gates
    }
}

/// The variables of two sorted scopes, each once and in increasing order.
pub(crate) fn union<'s>(mut a: &'s [Var], mut b: &'s [Var]) -> impl Iterator<Item = Var> + 's {
    std::iter::from_fn(move || {
        let next = *a.first().into_iter().chain(b.first()).min()?;
        a = a.strip_prefix(&[next]).unwrap_or(a);
        b = b.strip_prefix(&[next]).unwrap_or(b);
        Some(next)
    })
}
