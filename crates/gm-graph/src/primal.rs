//! The primal graph: an edge joins two variables that share a factor.

use gm_core::{Model, Problem, Var};
use petgraph::csr::Csr;
use petgraph::unionfind::UnionFind;

/// Which variables interact directly.
#[derive(Clone, Debug)]
pub struct PrimalGraph {
    /// Holds each edge in both directions.
    adjacency: Csr,
}

impl PrimalGraph {
    /// The graph of the model's factors.
    pub fn new(model: &Model) -> Self {
        Self::from_scopes(model.variable_count(), model.factors().map(|factor| factor.scope))
    }

    /// The graph on `count` variables in which each scope is a clique.
    pub fn from_scopes<'a>(count: usize, scopes: impl Iterator<Item = &'a [Var]>) -> Self {
        let mut arcs = Vec::new();
        for scope in scopes {
            for &a in scope {
                arcs.extend(scope.iter().filter(|&&b| b != a).map(|&b| (a as u32, b as u32)));
            }
        }
        arcs.sort_unstable_by_key(|&(a, b)| u64::from(a) << 32 | u64::from(b));
        arcs.dedup();
        let mut adjacency =
            Csr::from_sorted_edges(&arcs).expect("the arcs are sorted and distinct");
        while adjacency.node_count() < count {
            adjacency.add_node(());
        }
        Self { adjacency }
    }

    /// The number of variables.
    pub fn variable_count(&self) -> usize {
        self.adjacency.node_count()
    }

    /// The variables next to `var`, in increasing order.
    #[inline]
    pub fn neighbours(&self, var: Var) -> impl ExactSizeIterator<Item = Var> + Clone + '_ {
        self.adjacency.neighbors_slice(var as u32).iter().map(|&other| other as Var)
    }
}

/// The most MAP variables next to one connected set of sum variables. Summing joins them into a
/// clique, so no order with the MAP variables last is narrower.
pub fn widest_boundary(problem: &Problem) -> usize {
    let count = problem.variable_count();
    let summed = |scope: &[Var]| scope.iter().copied().find(|&var| !problem.is_map()[var]);
    let mut components = UnionFind::<Var>::new(count);
    let mut contacts = Vec::new();
    for factor in problem.model().factors() {
        let Some(first) = summed(factor.scope) else { continue };
        for &var in factor.scope {
            if problem.is_map()[var] {
                contacts.push((first, var));
            } else {
                components.union(first, var);
            }
        }
    }
    contacts.iter_mut().for_each(|contact| contact.0 = components.find_mut(contact.0));
    contacts.sort_unstable();
    contacts.dedup();
    contacts.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).max().unwrap_or(0)
}
