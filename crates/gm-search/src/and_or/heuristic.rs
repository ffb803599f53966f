//! The seam for a heuristic from outside: the tree that AOBB searches, and a bound on its subtrees.

use gm_core::math::largest;
use gm_core::{Budget, Factor, Model, Problem, Reservation, State, Stop, Var};
use gm_graph::{Order, PrimalGraph, PseudoTree};

/// The memory of a tree for each variable, apart from its copy of the model.
const VARIABLE_BYTES: usize = 120;

/// An upper bound on the subproblems of an [`AndOrTree`], for [`aobb_with`](crate::aobb_with).
///
/// The *subproblem* of a variable `X` is made of the [buckets](AndOrTree::bucket) of `X` and of all
/// variables below it. Its value, given the states of the ancestors of `X`, is
///
/// ```text
/// v(X) = op_x ( Σ bucket(X) + Σ_children v(child) )
/// ```
///
/// in logarithms, where `op` is the maximum for a MAP variable, and `ln Σ exp` for a sum variable.
///
/// Any `Fn(Var, &[State]) -> f64` that threads can share is a heuristic.
pub trait Heuristic: Sync {
    /// At least `v(var)`, with each ancestor of `var` at its entry of `assignment`. The other
    /// entries are arbitrary states. Infinity says nothing, and `-inf` that the weight is zero.
    ///
    /// It need not be consistent. If it is ever too low, the search proves nothing; where that shows,
    /// it is reported as a [`Contradiction`](gm_core::Contradiction).
    fn bound(&self, var: Var, assignment: &[State]) -> f64;
}

impl<F: Fn(Var, &[State]) -> f64 + Sync> Heuristic for F {
    fn bound(&self, var: Var, assignment: &[State]) -> f64 {
        self(var, assignment)
    }
}

/// A problem laid out for AND/OR search: a pseudo tree with the MAP variables on top, and each factor
/// in the bucket of its deepest variable.
#[derive(Debug)]
pub struct AndOrTree<'a> {
    problem: &'a Problem,
    pub(super) graph: PrimalGraph,
    tree: PseudoTree,
    /// The problem's factors, each with its deepest variable as the fastest axis.
    pub(super) model: Model,
    buckets: Vec<Vec<usize>>,
    /// For each subproblem: every factor at its peak, in every term of the sum.
    trivial_bounds: Vec<f64>,
    _reservation: Reservation,
}

impl<'a> AndOrTree<'a> {
    /// The tree of an elimination order. The MAP variables go last, wherever `order` has them.
    pub fn new(problem: &'a Problem, order: &Order, budget: &Budget) -> Result<Self, Stop> {
        order.check_for(problem.model())?;
        let (order, count) = (order.constrained(problem.is_map()), problem.variable_count());
        let bytes = 2.0 * problem.model().bytes() as f64 + (VARIABLE_BYTES * count) as f64;
        let _reservation = budget.reserve(bytes)?;
        let model = order.sort_axes(problem.model(), budget)?;
        let graph = PrimalGraph::new(&model);
        let tree = PseudoTree::new(&graph, &order);
        let (mut buckets, mut trivial_bounds) = (vec![Vec::new(); count], vec![0.0; count]);
        for (index, factor) in model.factors().enumerate() {
            if let Some(&deepest) = factor.scope.last() {
                buckets[deepest].push(index);
                trivial_bounds[deepest] += largest(factor.table);
            }
        }
        for &var in order.vars() {
            if !problem.is_map()[var] {
                trivial_bounds[var] += (problem.domains()[var] as f64).ln();
            }
            if let Some(parent) = tree.parent(var) {
                trivial_bounds[parent] += trivial_bounds[var];
            }
        }
        Ok(Self { problem, graph, tree, model, buckets, trivial_bounds, _reservation })
    }

    /// The problem.
    pub fn problem(&self) -> &'a Problem {
        self.problem
    }

    /// Which variable is below which.
    pub fn pseudo_tree(&self) -> &PseudoTree {
        &self.tree
    }

    /// The factors whose deepest variable is `var`. It is last in their scopes, and all others are
    /// its ancestors.
    pub fn bucket(&self, var: Var) -> impl Iterator<Item = Factor<'_>> + Clone {
        self.buckets[var].iter().map(|&index| self.model.factor(index))
    }

    /// What `heuristic` says, unless the trivial bound is lower. So it is never NaN or infinity.
    pub(super) fn bound(&self, heuristic: &dyn Heuristic, var: Var, assignment: &[State]) -> f64 {
        heuristic.bound(var, assignment).min(self.trivial_bounds[var])
    }
}
