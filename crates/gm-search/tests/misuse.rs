//! Arguments that do not fit each other are repaired or refused. None gives a false proof.

use gm_bounds::{
    FullPlan, IncrementalPlan, Limit, MiniBucketPlan, MiniBuckets, Scheme, UpwardPlan,
    cluster_bound, eliminate_exactly, marginals,
};
use gm_core::testing::{assert_solved, at_most, close, optimum, random_problem};
use gm_core::{Budget, Incumbent, Model, Problem, State, Stop, Var, seeded};
use gm_graph::{Constraint, JoinTree, Order, OrderSearch, PrimalGraph, PseudoTree};
use gm_search::{
    AndOrTree, BbtOptions, Branching, Frontier, FrontierPlan, aobb, aobb_with, bbt, evaluate,
};
use rand::RngExt;
use rand::seq::SliceRandom;

#[track_caller]
fn assert_refused<T>(outcome: Result<T, Stop>) {
    let outcome = outcome.map(drop);
    assert!(matches!(outcome, Err(Stop::Invalid(_))), "{outcome:?}");
}

fn numbering(count: usize) -> Order {
    Order::new((0..count).collect()).unwrap()
}

/// The table 3 0 0 3 on each edge, with variable 0 maximised.
fn equalities(count: usize, edges: &[[Var; 2]]) -> Problem {
    let mut model = Model::new(vec![2; count]).unwrap();
    edges.iter().for_each(|edge| model.add_factor(edge, &[3.0, 0.0, 0.0, 3.0]).unwrap());
    Problem::from_model(model, |var| var == 0)
}

fn buckets(problem: &Problem, plan: MiniBucketPlan) -> Result<MiniBuckets, Stop> {
    MiniBuckets::new(problem, plan, Scheme::MomentMatching, &Budget::unlimited())
}

#[test]
fn a_maximum_is_never_taken_inside_a_sum() {
    let (problem, incumbent) = (equalities(2, &[[0, 1]]), Incumbent::default());
    eliminate_exactly(&problem, &numbering(2), &Budget::unlimited(), &incumbent).unwrap();
    let found = incumbent.optimum();
    assert!(close(found.lower, 3f64.ln()) && close(found.upper, 3f64.ln()), "{found:?}");
}

#[test]
fn any_order_gives_the_optimum() {
    let budget = &Budget::unlimited();
    for seed in 0..500 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let mut vars: Vec<Var> = (0..problem.variable_count()).collect();
        vars.shuffle(rng);
        let (order, limit) = (Order::new(vars).unwrap(), Limit::Variables(rng.random_range(0..9)));
        let (eliminated, searched) = (Incumbent::default(), Incumbent::default());
        eliminate_exactly(&problem, &order, budget, &eliminated).unwrap();
        assert_solved(&problem, &eliminated.best(), 0.0, seed);
        let plan = MiniBucketPlan::new(&problem, &order, limit, budget).unwrap();
        aobb(&buckets(&problem, plan).unwrap(), 0.0, budget, &searched).unwrap();
        assert_solved(&problem, &searched.best(), 0.0, seed);
    }
}

#[test]
fn a_senseless_limit_still_gives_a_bound() {
    let budget = &Budget::unlimited();
    for (seed, entries) in (0..90).zip([f64::NAN, -1.0, f64::INFINITY].into_iter().cycle()) {
        let (problem, limit) = (random_problem(&mut seeded(seed)), Limit::Entries(entries));
        let order = numbering(problem.variable_count());
        let plan = MiniBucketPlan::new(&problem, &order, limit, budget).unwrap();
        let of_clusters = cluster_bound(&problem, &order, limit, budget).unwrap();
        for bound in [buckets(&problem, plan).unwrap().upper_bound(), of_clusters] {
            assert!(at_most(optimum(&problem), bound), "seed {seed}");
        }
    }
}

#[test]
fn an_order_of_another_length_is_refused() {
    let (problem, budget) = (&equalities(3, &[[0, 1]]), &Budget::unlimited());
    let (progress, options) =
        (&Incumbent::default(), BbtOptions::new(Branching::Static, Limit::None, 0.0));
    for order in &[0, 2, 4].map(numbering) {
        assert_refused(eliminate_exactly(problem, order, budget, progress));
        assert_refused(MiniBucketPlan::new(problem, order, Limit::None, budget));
        assert_refused(cluster_bound(problem, order, Limit::None, budget));
        assert_refused(marginals(problem.model(), order, budget));
        assert_refused(bbt(problem, order, options, budget, progress));
        assert_refused(FrontierPlan::new(problem, order, budget));
        assert_refused(AndOrTree::new(problem, order, budget));
    }
    assert_eq!(progress.best(), Incumbent::default().best());
}

#[test]
fn a_plan_or_a_tree_of_another_problem_is_refused() {
    let (own, budget) = (equalities(3, &[[0, 1]]), &Budget::unlimited());
    let plan = MiniBucketPlan::new(&own, &numbering(3), Limit::None, budget).unwrap();
    let tree = JoinTree::new(own.model(), &numbering(3), budget).unwrap();
    let other_graphs =
        [equalities(3, &[[1, 2]]), equalities(3, &[[0, 1], [1, 2]]), equalities(4, &[[0, 1]])];
    for other in &other_graphs {
        assert_refused(buckets(other, plan.clone()));
        assert_refused(UpwardPlan::new(other, &tree, budget));
        assert_refused(IncrementalPlan::new(other, &tree, Limit::None, budget));
        let none = vec![false; other.variable_count()];
        assert_refused(FullPlan::new(other, &tree, Limit::None, &none, budget));
        let pseudo_tree = PseudoTree::new(&PrimalGraph::new(own.model()), &numbering(3));
        assert_refused(pseudo_tree.contexts(&PrimalGraph::new(other.model()), 9, budget));
    }
    let mut wider = Model::new(vec![2, 2, 3]).unwrap();
    wider.add_factor(&[0, 1], &[1.0; 4]).unwrap();
    assert_refused(buckets(&Problem::from_model(wider, |var| var == 0), plan.clone()));
    assert_refused(buckets(
        &Problem::from_model(own.model().clone(), |var| var == 1),
        plan.clone(),
    ));

    let mut other_numbers = Model::new(vec![2; 3]).unwrap();
    other_numbers.add_factor(&[0, 1], &[1.0, 2.0, 3.0, 4.0]).unwrap();
    let found = buckets(&Problem::from_model(other_numbers, |var| var == 0), plan).unwrap();
    assert!(close(found.upper_bound(), 14f64.ln()));
}

#[test]
fn a_tolerance_that_proves_nothing_is_refused() {
    let (problem, budget) = (&equalities(2, &[[0, 1]]), &Budget::unlimited());
    let (order, progress) = (&numbering(2), &Incumbent::default());
    let plan = MiniBucketPlan::new(problem, order, Limit::None, budget).unwrap();
    let heuristic = buckets(problem, plan).unwrap();
    let tree = AndOrTree::new(problem, order, budget).unwrap();
    for tolerance in [-1e-9, f64::NAN, f64::INFINITY] {
        assert_refused(aobb(&heuristic, tolerance, budget, progress));
        assert_refused(aobb_with(&tree, &|_: Var, _: &[State]| 9.0, tolerance, budget, progress));
        let options = BbtOptions::new(Branching::Dynamic, Limit::None, tolerance);
        assert_refused(bbt(problem, order, options, budget, progress));
        let plan = FrontierPlan::new(problem, order, budget).unwrap();
        assert_refused(Frontier::new(plan, tolerance, budget));
        assert_refused(evaluate(problem, &[0, 0], tolerance, budget));
    }
}

#[test]
fn lists_that_do_not_fit_the_variables_are_refused() {
    let (problem, budget) = (&equalities(2, &[[0, 1]]), &Budget::unlimited());
    let tree = JoinTree::new(problem.model(), &numbering(2), budget).unwrap();
    let plan = |is_fixed: &[bool]| FullPlan::new(problem, &tree, Limit::None, is_fixed, budget);
    for states in [&[][..], &[0], &[0, 0, 0], &[2, 0]] {
        assert_refused(evaluate(problem, states, 0.0, budget));
        assert_refused(plan(&[true, false]).unwrap().run(states, budget));
    }
    assert_refused(plan(&[true]));
    assert_refused(plan(&[false, true]));
    let graph = PrimalGraph::new(problem.model());
    assert_refused(OrderSearch::on_graph(&graph, &[2], &[false; 2], 0, budget));
    let mut search = OrderSearch::new(problem, Constraint::None, 0, budget).unwrap();
    assert_refused(search.reweigh(&[1.0], budget));
    assert_refused(search.reweigh(&[1.0, f64::NAN], budget));
}
