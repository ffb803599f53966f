//! Every method and the tree-reweighted bound, against enumeration.

mod common;

use common::random_tree;
use gm_core::testing::{assert_solved, assert_sound, at_most, optimum, random_problem};
use gm_core::{Best, Budget, Cancel, Incumbent, LN_ZERO, Model, Problem, Query, Rng, Stop, seeded};
use gm_variational::{
    DoubleLoop, FactorGraph, IterationSettings, Method, Options, Report, Rule, Trees, TruncatedTrw,
    solve,
};
use rand::RngExt;

const TREES: [Trees; 2] = [Trees::Spanning, Trees::SpanningAndStars];

fn run(problem: &Problem, options: &Options) -> (Best, Report) {
    let (incumbent, mut report) = (Incumbent::default(), Report::default());
    solve(problem, options, &Budget::unlimited(), &incumbent, &mut report).unwrap();
    (incumbent.best(), report)
}

fn restarting(method: Method, restarts: usize) -> Options {
    let mut options = Options::new(method);
    options.restarts = restarts;
    options
}

/// Binary variables with a random factor on each edge.
fn pairwise(count: usize, edges: &[[usize; 2]], map: Vec<usize>, rng: &mut Rng) -> Problem {
    let mut model = Model::new(vec![2; count]).unwrap();
    for edge in edges {
        model.add_ln_factor(edge, &[(); 4].map(|()| rng.random_range(-1.0..1.0))).unwrap();
    }
    Problem::new(&model, &Query { map, ..Query::default() }).unwrap()
}

fn complete_graph(count: usize, maximised: usize, rng: &mut Rng) -> Problem {
    let edges: Vec<_> = (0..count).flat_map(|a| (0..a).map(move |b| [a, b])).collect();
    pairwise(count, &edges, (0..maximised).collect(), rng)
}

#[test]
fn every_method_is_sound_under_random_options() {
    for seed in 0..1800 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let (name, method) = Method::ALL[seed as usize % Method::ALL.len()];
        let iterations = [0, 1, 3, 30, 300][rng.random_range(0..5)];
        let iteration = IterationSettings::at_most(iterations).damped(rng.random_range(0.0..0.9));
        let restarts = rng.random_range(0..3);
        let mut options = restarting(method, restarts);
        (options.iteration, options.seed) = (iteration.unwrap(), seed);
        let (best, report) = run(&problem, &options);
        assert_sound(&problem, &best, (seed, name));
        assert!(best.assignment.is_none() || best.value.gap() < 1e-9, "{seed} {name}: {best:?}");
        let starts = if report.is_ab_tree { 1 } else { restarts + 1 };
        assert!(report.starts == starts || best.upper_bound == LN_ZERO, "{seed} {name}");
    }
}

#[test]
fn a_damping_under_which_messages_could_diverge_is_refused() {
    for damping in [-0.1, 1.0, f64::INFINITY, f64::NAN] {
        assert_eq!(IterationSettings::default().damped(damping), None);
    }
}

#[test]
fn the_trw_bound_holds_for_any_messages_and_after_every_round() {
    let budget = Budget::unlimited();
    for seed in 0..1500 {
        let rng = &mut seeded(seed);
        // Dense graphs leave factors that no drawn forest covers.
        let problem = if seed % 100 < 2 { dense_triples(rng) } else { random_problem(rng) };
        let graph = FactorGraph::new(&problem, &budget).unwrap();
        if graph.is_infeasible() {
            continue;
        }
        let best = optimum(&problem);
        let mut trw = TruncatedTrw::new(&graph, TREES[seed as usize % 2], seed, &budget).unwrap();
        let rule = [Rule::Sum, Rule::Max, Rule::Mixed][rng.random_range(0..3)];
        let mut engine = trw.engine(rule, &budget).unwrap();
        for step in 0..3 {
            let bound = trw.upper_bound(&mut engine, &budget).unwrap();
            assert!(at_most(best, bound), "{seed}: {bound} is below {best} at step {step}");
            if step == 0 { engine.randomize(rng) } else { _ = engine.sweep(0.0, &budget) }
        }
        let mut rounds = DoubleLoop::new(trw.engine(Rule::Sum, &budget).unwrap(), &budget).unwrap();
        for round in 0..12 {
            rounds.round(0.5, &budget).unwrap();
            let bound = trw.upper_bound(rounds.engine(), &budget).unwrap();
            assert!(at_most(best, bound), "{seed}: {bound} is below {best} in round {round}");
        }
    }
}

/// A weak factor on every three of eight variables, so that the bound is nearly tight.
fn dense_triples(rng: &mut Rng) -> Problem {
    let mut model = Model::new(vec![2; 8]).unwrap();
    for set in (0..256u32).filter(|set| set.count_ones() == 3) {
        let scope: Vec<usize> = (0..8).filter(|var| set >> var & 1 == 1).collect();
        model.add_ln_factor(&scope, &[(); 8].map(|()| rng.random_range(-0.01..0.01))).unwrap();
    }
    Problem::new(&model, &Query { map: vec![0, 1], ..Query::default() }).unwrap()
}

#[test]
fn ab_trees_are_recognised_and_proved() {
    for seed in 0..800 {
        let problem = random_tree(&mut seeded(seed), true);
        let (name, method) = Method::ALL[seed as usize % 4];
        let (best, report) = run(&problem, &Options::new(method));
        assert_solved(&problem, &best, 1e-8, (seed, name));
        assert!(report.is_ab_tree || best.upper_bound == LN_ZERO, "{seed} {name}");
    }
}

#[test]
fn a_tree_that_elimination_would_join_is_no_ab_tree() {
    let is_ab_tree = |edges: &[[usize; 2]], map: &[usize]| {
        let problem = pairwise(4, edges, map.to_vec(), &mut seeded(0));
        FactorGraph::new(&problem, &Budget::unlimited()).unwrap().is_ab_tree()
    };
    let path = [[0, 1], [1, 2], [2, 3]];
    assert!(is_ab_tree(&path, &[1, 2]) && is_ab_tree(&path, &[]) && is_ab_tree(&path, &[0]));
    assert!(!is_ab_tree(&path, &[0, 3]) && !is_ab_tree(&path, &[0, 2]));
    assert!(!is_ab_tree(&[[0, 1], [1, 2], [2, 0]], &[0, 1, 2]));
}

#[test]
fn a_hidden_chain_gets_the_weights_of_theory() {
    let edges = [[0, 1], [1, 2], [2, 3], [0, 4], [1, 5], [2, 6], [3, 7]];
    let problem = pairwise(8, &edges, vec![4, 5, 6, 7], &mut seeded(0));
    let budget = Budget::unlimited();
    let graph = FactorGraph::new(&problem, &budget).unwrap();
    for (trees, weights) in TREES.into_iter().zip([[1.0, 0.25], [0.5, 0.625]]) {
        let trw = TruncatedTrw::new(&graph, trees, 0, &budget).unwrap();
        let engine = trw.engine(Rule::Sum, &budget).unwrap();
        for f in 0..graph.factor_count() {
            assert_eq!(engine.weight(f), weights[usize::from(graph.factor(f).scope[0] >= 4)]);
        }
    }
}

#[test]
fn em_never_falls_where_both_steps_are_exact() {
    let mut gains = 0;
    for seed in 0..200 {
        let problem = random_tree(&mut seeded(seed), false);
        let value = |method| run(&problem, &restarting(method, 0)).0.value;
        let (start, end) = (value(Method::SumProduct).lower, value(Method::Em).lower);
        assert!(start - 1e-6 <= end, "{seed}: from {start} to {end}");
        gains += usize::from(end > start + 1e-6);
    }
    assert!(gains > 0);
}

#[test]
fn a_sum_too_wide_gets_a_lower_bound_and_no_value() {
    let problem = complete_graph(45, 3, &mut seeded(1));
    let (best, _) = run(&problem, &Options::new(Method::MixTrw(Trees::Spanning)));
    assert!(best.value.lower > 0.0 && best.value.gap() > 1.0 && best.upper_bound.is_finite());
}

#[test]
fn threads_and_scarce_memory_do_not_change_the_value() {
    let problem = complete_graph(14, 7, &mut seeded(2));
    let options = restarting(Method::MixBethe, 12);
    let on = |threads, bytes| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (incumbent, mut report) = (Incumbent::default(), Report::default());
        let budget = Budget::new(bytes);
        pool.install(|| solve(&problem, &options, &budget, &incumbent, &mut report))?;
        Ok::<_, Stop>((incumbent.best().value, report))
    };
    assert!(matches!(on(4, 1000), Err(Stop::Memory { .. })));
    assert_eq!(on(1, 1 << 30), on(4, 1 << 30));
    let least = (1..).map(|kib| kib << 10).find(|&bytes| on(1, bytes).is_ok()).unwrap();
    assert_eq!(on(4, least).unwrap().1.starts, 13);
}

#[test]
fn a_cancelled_run_keeps_its_best() {
    let problem = complete_graph(10, 5, &mut seeded(3));
    let cancel = Cancel::default();
    let stop = |_: &Best| cancel.cancel();
    let incumbent = Incumbent::watched(&stop);
    let options = restarting(Method::MixBethe, usize::MAX);
    let budget = Budget::unlimited().cancelled_by(&cancel);
    let outcome = solve(&problem, &options, &budget, &incumbent, &mut Report::default());
    assert_eq!(outcome, Err(Stop::Interrupted));
    assert!(incumbent.best().assignment.is_some());
    assert_sound(&problem, &incumbent.best(), "cancelled");
}
