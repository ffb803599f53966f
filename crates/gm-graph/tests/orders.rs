//! Orders and pseudo trees against elimination on plain sets.

use std::collections::BTreeSet;

use gm_core::testing::random_problem;
use gm_core::{Budget, Model, Problem, Query, Var, seeded};
use gm_graph::{Constraint, Order, OrderError, PrimalGraph, PseudoTree, min_fill};
use rand::RngExt;

type Adjacency = Vec<BTreeSet<Var>>;

fn adjacency(problem: &Problem) -> Adjacency {
    let graph = PrimalGraph::new(problem.model());
    (0..graph.variable_count()).map(|var| graph.neighbours(var).collect()).collect()
}

fn eliminate(adjacent: &mut Adjacency, var: Var) -> BTreeSet<Var> {
    let clique = std::mem::take(&mut adjacent[var]);
    for &a in &clique {
        adjacent[a].remove(&var);
        adjacent[a].extend(clique.iter().filter(|&&b| b != a));
    }
    clique
}

fn binary_problem(count: usize, edges: impl Iterator<Item = [Var; 2]>, map: Vec<Var>) -> Problem {
    let mut model = Model::new(vec![2; count]).unwrap();
    edges.filter(|[a, b]| a != b).for_each(|edge| model.add_factor(&edge, &[1.0; 4]).unwrap());
    Problem::new(&model, &Query { map, ..Query::default() }).unwrap()
}

#[test]
fn contexts_and_widths_equal_plain_elimination() {
    let budget = Budget::unlimited();
    for seed in 0..500 {
        let problem = random_problem(&mut seeded(seed));
        let (order, cost) = min_fill(&problem, Constraint::MapLast, 6, seed, &budget).unwrap();
        assert!(order.is_constrained(problem.is_map()));
        let graph = PrimalGraph::new(problem.model());
        let tree = PseudoTree::new(&graph, &order);
        let contexts = tree.contexts(&graph, usize::MAX, &budget).unwrap();
        let mut adjacent = adjacency(&problem);
        for &var in order.vars() {
            let context = contexts[var].as_deref().unwrap();
            assert_eq!(eliminate(&mut adjacent, var), context.iter().copied().collect());
            assert_eq!(tree.parent(var), context.last().copied());
            assert!(tree.children(var).iter().all(|&child| tree.parent(child) == Some(var)));
        }
        assert_eq!(tree.width(&graph, usize::MAX, &budget), Ok(Some(cost.width)));
    }
}

#[test]
fn the_first_trial_always_takes_a_variable_of_least_fill() {
    for seed in 0..20 {
        let rng = &mut seeded(seed);
        let edges = (0..220).map(|_| [rng.random_range(0..150), rng.random_range(0..150)]);
        let problem = binary_problem(150, edges, (0..150).step_by(3).collect());
        let found = min_fill(&problem, Constraint::MapLast, 1, seed, &Budget::unlimited());
        let (order, mut adjacent) = (found.unwrap().0, adjacency(&problem));
        for (position, &var) in order.vars().iter().enumerate() {
            let fill = |v: Var| -> usize {
                adjacent[v].iter().map(|&a| adjacent[v].difference(&adjacent[a]).count() - 1).sum()
            };
            let rivals = order.vars()[position..].iter();
            let mut rivals = rivals.filter(|&&v| problem.is_map()[v] == problem.is_map()[var]);
            assert!(rivals.all(|&rival| fill(var) <= fill(rival)), "seed {seed}");
            eliminate(&mut adjacent, var);
        }
    }
}

#[test]
fn large_graphs_get_their_true_width() {
    let (count, budget) = (30_000, Budget::unlimited());
    let two_hubs = binary_problem(count, (2..count).flat_map(|v| [[0, v], [1, v]]), vec![]);
    let ladder = binary_problem(count, (3..count).flat_map(|v| [[v - 3, v], [v - 1, v]]), vec![]);
    for (problem, width) in [(two_hubs, 2), (ladder, 3)] {
        let (order, cost) = min_fill(&problem, Constraint::None, 1, 0, &budget).unwrap();
        let graph = PrimalGraph::new(problem.model());
        assert_eq!((cost.width, cost.is_complete), (width, true));
        assert_eq!(PseudoTree::new(&graph, &order).width(&graph, 9, &budget), Ok(Some(width)));
    }
}

#[test]
fn an_order_must_be_a_permutation() {
    assert_eq!(Order::new(vec![0, 0]), Err(OrderError::Repeated { var: 0 }));
    assert_eq!(Order::new(vec![0, 2]), Err(OrderError::OutOfRange { var: 2, count: 2 }));
}
