//! Join trees: clusters of variables, arranged so that those holding any one variable are connected.
//!
//! The clusters are the maximal cliques of an elimination order. A cluster with more than two
//! children gets extra clusters between it and them (Shenoy's binary join tree), because a message
//! to each of `k` neighbours that combines all the others would take time `k²`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gm_core::{Budget, Model, Stop, Var, table_entries};

use crate::{Order, PrimalGraph, PseudoTree};

/// What `malloc` takes for a cluster's four short lists, beyond their entries.
const LIST_BYTES: usize = 96;

/// A node of a [`JoinTree`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Cluster {
    /// Its variables, in increasing order.
    pub vars: Vec<Var>,
    /// Those that it shares with its parent, in increasing order.
    pub separator: Vec<Var>,
    /// The model's factors that are placed here.
    pub factors: Vec<usize>,
    /// The cluster above it, unless it is the root.
    pub parent: Option<usize>,
    /// At most two clusters below it.
    pub children: Vec<usize>,
}

impl Cluster {
    /// The variables that its parent does not have, in increasing order.
    pub fn own_vars(&self) -> Vec<Var> {
        self.vars.iter().copied().filter(|var| self.separator.binary_search(var).is_err()).collect()
    }
}

/// One tree over all variables with several states. Unconnected parts meet in empty clusters.
#[derive(Clone, Debug)]
pub struct JoinTree {
    order: Order,
    clusters: Vec<Cluster>,
}

impl JoinTree {
    /// The join tree of `order`, which need not be constrained.
    pub fn new(model: &Model, order: &Order, budget: &Budget) -> Result<Self, Stop> {
        order.check_for(model)?;
        let graph = PrimalGraph::new(model);
        let tree = PseudoTree::new(&graph, order);
        let contexts = tree.contexts(&graph, usize::MAX, budget)?;
        let context = |var: Var| contexts[var].as_deref().expect("contexts have no limit");

        // Cluster 0 is empty: it holds the constants and joins the components.
        let mut clusters = vec![Cluster::default()];
        let mut homes = vec![0; model.variable_count()];
        let is_isolated = |var: Var| context(var).is_empty() && tree.children(var).is_empty();
        for &var in order.vars() {
            if model.domains()[var] == 1 && is_isolated(var) {
                continue;
            }
            let below = tree.children(var).iter();
            let cover = below.clone().find(|&&child| context(child).len() > context(var).len());
            homes[var] = cover.map_or(clusters.len(), |&child| homes[child]);
            if cover.is_none() {
                let mut vars = [context(var), &[var]].concat();
                vars.sort_unstable();
                clusters.push(Cluster { vars, ..Cluster::default() });
            }
            let others = below.map(|&child| homes[child]).filter(|&home| home != homes[var]);
            clusters[homes[var]].children.extend(others);
            if tree.parent(var).is_none() {
                clusters[0].children.push(homes[var]);
            }
        }
        for (index, factor) in model.factors().enumerate() {
            let first = factor.scope.iter().min_by_key(|&&var| order.position(var));
            clusters[first.map_or(0, |&var| homes[var])].factors.push(index);
        }
        drop((graph, tree, contexts, homes));

        let joints: usize = clusters.iter().map(|top| top.children.len().saturating_sub(2)).sum();
        let arranged = (clusters.len() + joints) * (size_of::<Cluster>() + LIST_BYTES);
        let _memory = budget.reserve((arranged + joints * size_of::<Cluster>()) as f64)?;
        clusters.reserve_exact(joints);
        Ok(Self { order: order.clone(), clusters: arrange(clusters, 0, model.domains()) })
    }

    /// The memory that the tree holds.
    pub fn bytes(&self) -> usize {
        let of = |Cluster { vars, separator, factors, .. }: &Cluster| {
            let entries = vars.len() + separator.len() + factors.len();
            size_of::<Cluster>() + LIST_BYTES + size_of::<Var>() * entries
        };
        self.clusters.iter().map(of).sum()
    }

    /// Refuses a model for which this is no join tree: each of its factors needs a cluster that
    /// holds its scope, and each variable with several states a cluster.
    pub fn check_for(&self, model: &Model) -> Result<(), Stop> {
        const CAUSE: &str = "the join tree is of another model";
        self.order.check_for(model)?;
        let placed: usize = self.clusters.iter().map(|cluster| cluster.factors.len()).sum();
        Stop::unless(placed == model.factor_count(), CAUSE)?;
        let mut needs_home: Vec<bool> = model.domains().iter().map(|&states| states > 1).collect();
        for cluster in &self.clusters {
            let mut vars = cluster.factors.iter().flat_map(|&factor| model.factor(factor).scope);
            Stop::unless(vars.all(|var| cluster.vars.binary_search(var).is_ok()), CAUSE)?;
            cluster.vars.iter().for_each(|&var| needs_home[var] = false);
        }
        Stop::unless(!needs_home.contains(&true), CAUSE)
    }

    /// The order that the tree was built from.
    pub fn order(&self) -> &Order {
        &self.order
    }

    /// The clusters in post-order: each subtree is a run that ends with its top.
    #[inline]
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// The index of the last cluster.
    pub fn root(&self) -> usize {
        self.clusters.len() - 1
    }

    /// The clusters on the way from one to another, both included.
    pub fn path(&self, mut from: usize, mut to: usize) -> Vec<usize> {
        let (mut ascent, mut descent) = (Vec::new(), Vec::new());
        while from != to {
            let (lower, side) =
                if from < to { (&mut from, &mut ascent) } else { (&mut to, &mut descent) };
            side.push(*lower);
            *lower = self.clusters[*lower].parent.expect("the root is the last cluster");
        }
        ascent.push(from);
        ascent.extend(descent.iter().rev());
        ascent
    }
}

/// Hangs `clusters`, of which only the variables, factors and children are set, from `root`.
fn arrange(mut clusters: Vec<Cluster>, root: usize, domains: &[usize]) -> Vec<Cluster> {
    let mut visits = Vec::with_capacity(clusters.len());
    let mut stack = vec![root];
    while let Some(top) = stack.pop() {
        for child in clusters[top].children.clone() {
            let shared = |var: &Var| clusters[top].vars.binary_search(var).is_ok();
            clusters[child].separator =
                clusters[child].vars.iter().copied().filter(shared).collect();
        }
        pair_children(&mut clusters, top, domains);
        visits.push(top);
        stack.extend(&clusters[top].children);
    }
    let mut numbers = vec![0; clusters.len()];
    let mut arranged: Vec<Cluster> = Vec::with_capacity(visits.len());
    for &old in visits.iter().rev() {
        numbers[old] = arranged.len();
        let mut cluster = std::mem::take(&mut clusters[old]);
        for child in &mut cluster.children {
            *child = numbers[*child];
            arranged[*child].parent = Some(numbers[old]);
        }
        arranged.push(cluster);
    }
    arranged
}

/// Joins the two children with the smallest separators under a new cluster, until two are left.
fn pair_children(clusters: &mut Vec<Cluster>, top: usize, domains: &[usize]) {
    if clusters[top].children.len() <= 2 {
        return;
    }
    let key = |clusters: &[Cluster], child: usize| {
        Reverse((table_entries(domains, &clusters[child].separator).to_bits(), child))
    };
    let mut queue: BinaryHeap<_> =
        clusters[top].children.iter().map(|&child| key(clusters, child)).collect();
    while queue.len() > 2 {
        let pair = [(); 2].map(|()| queue.pop().expect("more than two are left").0.1);
        let mut vars = pair.map(|child| clusters[child].separator.as_slice()).concat();
        vars.sort_unstable();
        vars.dedup();
        let (separator, children) = (vars.clone(), pair.to_vec());
        clusters.push(Cluster { vars, separator, children, ..Cluster::default() });
        queue.push(key(clusters, clusters.len() - 1));
    }
    clusters[top].children = queue.into_sorted_vec().iter().map(|child| child.0.1).collect();
}
