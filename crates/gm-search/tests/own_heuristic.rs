//! AOBB under heuristics from outside the crate, against enumeration.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gm_bounds::eliminate_exactly;
use gm_core::math::{largest, ln_sum};
use gm_core::testing::{assert_solved, assert_sound, close, grid_problem, random_problem};
use gm_core::{Best, Budget, Cancel, Incumbent, Problem, Rng, State, Var, seeded};
use gm_graph::{Constraint, Order, min_fill};
use gm_search::{AndOrTree, aobb_with};
use rand::RngExt;
use rand::seq::SliceRandom;

/// The value of a subproblem, straight from its definition in the trait's documentation.
fn value(tree: &AndOrTree, var: Var, states: &mut [State]) -> f64 {
    let (problem, children) = (tree.problem(), tree.pseudo_tree().children(var));
    let of_state = |state| {
        states[var] = state;
        let own: f64 = tree.bucket(var).map(|factor| factor.at(problem.domains(), states)).sum();
        own + children.iter().map(|&child| value(tree, child, states)).sum::<f64>()
    };
    let values: Vec<f64> = (0..problem.domains()[var]).map(of_state).collect();
    if problem.is_map()[var] { largest(&values) } else { ln_sum(&values) }
}

/// The true value plus a slack of up to `most`, which follows no rule. Some answers say nothing.
fn erratic<'a>(tree: &'a AndOrTree, most: f64) -> impl Fn(Var, &[State]) -> f64 + Sync + 'a {
    move |var, states| {
        let rng = &mut seeded(states.iter().fold(var, |seed, state| 3 * seed + state) as u64);
        match rng.random_range(0..20) {
            0 if most > 0.0 => f64::INFINITY,
            1 if most > 0.0 => f64::NAN,
            _ => value(tree, var, &mut states.to_vec()) + most * rng.random::<f64>(),
        }
    }
}

fn random_tree<'a>(problem: &'a Problem, rng: &mut Rng) -> AndOrTree<'a> {
    let mut vars: Vec<Var> = (0..problem.variable_count()).collect();
    vars.shuffle(rng);
    AndOrTree::new(problem, &Order::new(vars).unwrap(), &Budget::unlimited()).unwrap()
}

#[test]
fn any_admissible_heuristic_gives_the_optimum() {
    for seed in 0..2000 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let (tree, incumbent) = (random_tree(&problem, rng), Incumbent::default());
        let heuristic = erratic(&tree, [0.0, 0.3, 5.0][rng.random_range(0..3)]);
        let tolerance = [0.0, 1e-6, 0.5][rng.random_range(0..3)];
        aobb_with(&tree, &heuristic, tolerance, &Budget::unlimited(), &incumbent).unwrap();
        assert_solved(&problem, &incumbent.best(), tolerance, seed);
    }
}

#[test]
fn a_cancelled_search_claims_nothing_false() {
    for seed in 0..500 {
        let rng = &mut seeded(seed);
        let (problem, cancel) = (random_problem(rng), Cancel::default());
        let stop = |best: &Best| best.assignment.iter().for_each(|_| cancel.cancel());
        let (tree, incumbent) = (random_tree(&problem, rng), Incumbent::watched(&stop));
        let budget = Budget::unlimited().cancelled_by(&cancel);
        let outcome = aobb_with(&tree, &erratic(&tree, 2.0), 0.0, &budget, &incumbent);
        assert_sound(&problem, &incumbent.best(), (seed, outcome));
    }
}

#[test]
fn a_perfect_heuristic_leaves_only_the_path_to_the_optimum() {
    let problem = grid_problem(4, 1, &mut seeded(0));
    let (tree, incumbent) = (random_tree(&problem, &mut seeded(0)), Incumbent::default());
    aobb_with(&tree, &erratic(&tree, 0.0), 1e-6, &Budget::unlimited(), &incumbent).unwrap();
    assert_eq!(incumbent.best().nodes, 16);
}

#[test]
fn threads_share_a_heuristic() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for seed in 0..4 {
        let (problem, budget) = (grid_problem(7, 1, &mut seeded(seed)), &Budget::unlimited());
        let (order, _) = min_fill(&problem, Constraint::MapLast, 1, 0, budget).unwrap();
        let (exact, incumbent) = (Incumbent::default(), Incumbent::default());
        eliminate_exactly(&problem, &order, budget, &exact).unwrap();
        let tree = AndOrTree::new(&problem, &order, budget).unwrap();
        let is_small = |var| tree.pseudo_tree().order().position(var) < 20;
        let near_leaves = |var: Var, states: &[State]| match is_small(var) {
            true => value(&tree, var, &mut states.to_vec()),
            false => f64::INFINITY,
        };
        pool.install(|| aobb_with(&tree, &near_leaves, 0.0, budget, &incumbent)).unwrap();
        let weight = problem.model().ln_weight(&incumbent.best().assignment.unwrap());
        assert!(close(weight, exact.optimum().upper), "seed {seed}");
        assert!(close(weight, incumbent.optimum().upper), "seed {seed}");
    }
}

#[test]
fn a_bound_that_is_too_low_deep_in_the_tree_is_a_contradiction() {
    let problem = grid_problem(3, 1, &mut seeded(0));
    let (tree, incumbent) = (random_tree(&problem, &mut seeded(0)), Incumbent::default());
    let leaf = tree.pseudo_tree().order().vars()[0];
    let wrong = |var: Var, states: &[State]| {
        value(&tree, var, &mut states.to_vec()) - if var == leaf { 0.01 } else { -1.0 }
    };
    let search = || aobb_with(&tree, &wrong, 1e-6, &Budget::unlimited(), &incumbent);
    assert_eq!(catch_unwind(AssertUnwindSafe(search)).is_err(), cfg!(debug_assertions));
    assert!(incumbent.check().is_err());
}
