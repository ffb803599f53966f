//! The searches on join trees against enumeration.

use gm_bounds::{Limit, eliminate_exactly};
use gm_core::testing::{assert_solved, assert_sound, close, random_problem};
use gm_core::{Best, Budget, Cancel, Incumbent, Model, Problem, Rng, Var, seeded};
use gm_graph::{Constraint, Order, min_fill};
use gm_search::{BbtOptions, Branching, Frontier, FrontierPlan, bbt};
use rand::RngExt;
use rand::seq::SliceRandom;

fn random_order(problem: &Problem, rng: &mut Rng) -> Order {
    let mut vars: Vec<Var> = (0..problem.variable_count()).collect();
    vars.shuffle(rng);
    Order::new(vars).unwrap()
}

fn random_options(rng: &mut Rng) -> BbtOptions {
    BbtOptions::new(
        [Branching::Static, Branching::Dynamic][rng.random_range(0..2)],
        [Limit::None, Limit::Variables(rng.random_range(1..5))][rng.random_range(0..2)],
        [1e-9, 1e-9, 0.5][rng.random_range(0..3)],
    )
}

#[test]
fn bbt_finds_the_optimum() {
    for seed in 0..1500 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let (order, options) = (random_order(&problem, rng), random_options(rng));
        let incumbent = Incumbent::default();
        bbt(&problem, &order, options, &Budget::unlimited(), &incumbent).unwrap();
        assert_solved(&problem, &incumbent.best(), options.tolerance, seed);
    }
}

#[test]
fn an_interrupted_bbt_claims_nothing_false() {
    for seed in 0..500 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let (order, options) = (random_order(&problem, rng), random_options(rng));
        let cancel = Cancel::default();
        let stop = |best: &Best| best.assignment.iter().for_each(|_| cancel.cancel());
        let incumbent = Incumbent::watched(&stop);
        let budget = Budget::unlimited().cancelled_by(&cancel);
        let outcome = bbt(&problem, &order, options, &budget, &incumbent);
        assert_sound(&problem, &incumbent.best(), (seed, outcome));
    }
}

#[test]
fn frontier_search_finds_the_optimum_however_often_it_is_stopped() {
    let budget = Budget::unlimited();
    for seed in 0..1500 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let tolerance = [0.0, 1e-9, 1e-6, 0.5][rng.random_range(0..4)];
        let plan = FrontierPlan::new(&problem, &random_order(&problem, rng), &budget).unwrap();
        let mut search = Frontier::new(plan, tolerance, &budget).unwrap();
        let incumbent = Incumbent::default();
        let mut work = rng.random_range(1e2..1e4);
        while !search.advance(work, &budget, &incumbent).unwrap() {
            work *= 1.5;
        }
        assert_solved(&problem, &incumbent.best(), tolerance, seed);
    }
}

/// A tree of strongly coupled hidden variables, each with a MAP child. The join-tree bound is loose
/// here, so that sets fill up and dominance decides.
fn hidden_tree(rng: &mut Rng) -> Problem {
    let (hidden, states, reach) = (11, rng.random_range(2..5), rng.random_range(1..5));
    let mut model = Model::new([vec![2; hidden], vec![states; hidden]].concat()).unwrap();
    for node in 0..hidden {
        let parent = rng.random_range(node.saturating_sub(reach)..node.max(1));
        let scopes = [[hidden + node, node], [hidden + parent, hidden + node]];
        for scope in scopes.into_iter().filter(|scope| scope[0] != scope[1]) {
            let width = model.domains()[scope[1]];
            let mut table: Vec<f64> =
                (0..states * width).map(|_| rng.random::<f64>().powi(3)).collect();
            for row in table.chunks_mut(width) {
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|weight| *weight /= total);
            }
            model.add_factor(&scope, &table).unwrap();
        }
    }
    Problem::from_model(model, |var| var < hidden)
}

#[test]
fn dominance_never_loses_the_optimum() {
    let budget = Budget::unlimited();
    for seed in 0..300 {
        let problem = hidden_tree(&mut seeded(seed));
        let order = |constraint| min_fill(&problem, constraint, 1, seed, &budget).unwrap().0;
        let (exact, found) = (Incumbent::default(), Incumbent::default());
        eliminate_exactly(&problem, &order(Constraint::MapLast), &budget, &exact).unwrap();
        let plan = FrontierPlan::new(&problem, &order(Constraint::None), &budget).unwrap();
        let mut search = Frontier::new(plan, 1e-10, &budget).unwrap();
        assert!(search.advance(f64::INFINITY, &budget, &found).unwrap());
        let (optimum, found) = (exact.optimum().lower, found.optimum());
        assert!(close(found.lower, optimum) && close(found.upper, optimum), "seed {seed}");
    }
}

/// A hidden chain with one MAP variable on each link. All want state 1.
fn long_chain(links: usize) -> (Problem, Order) {
    let mut model = Model::new(vec![2; 2 * links]).unwrap();
    for link in 0..links {
        model.add_factor(&[2 * link, 2 * link + 1], &[0.1, 0.2, 0.9, 0.8]).unwrap();
        if link > 0 {
            model.add_factor(&[2 * link - 1, 2 * link + 1], &[0.7, 0.3, 0.4, 0.6]).unwrap();
        }
    }
    let is_map: Vec<bool> = (0..2 * links).map(|var| var % 2 == 0).collect();
    (Problem::from_model(model, |var| is_map[var]), Order::new((0..2 * links).collect()).unwrap())
}

#[test]
fn depth_needs_no_call_stack() {
    let (problem, order) = long_chain(20_000);
    let options = BbtOptions::new(Branching::Static, Limit::None, 1e-6);
    let incumbent = Incumbent::default();
    bbt(&problem, &order, options, &Budget::unlimited(), &incumbent).unwrap();
    assert!(incumbent.optimum().gap() <= 1e-6);
    assert!(incumbent.best().assignment.unwrap().iter().step_by(2).all(|&state| state == 1));
}
