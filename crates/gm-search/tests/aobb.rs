//! AOBB against enumeration, and against exact elimination on models too large for that.

use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme, eliminate_exactly};
use gm_core::testing::{assert_solved, at_most, close, grid_problem, random_problem};
use gm_core::{Best, Budget, Incumbent, Model, Problem, Query, Rng, Stop, seeded};
use gm_graph::{Constraint, Order, min_fill};
use gm_search::{aobb, evaluate};
use rand::RngExt;
use rand::seq::SliceRandom;

fn heuristic(problem: &Problem, order: &Order, ibound: usize, scheme: Scheme) -> MiniBuckets {
    let budget = Budget::unlimited();
    let plan = MiniBucketPlan::new(problem, order, Limit::Variables(ibound), &budget).unwrap();
    MiniBuckets::new(problem, plan, scheme, &budget).unwrap()
}

fn search(heuristic: &MiniBuckets, tolerance: f64, budget: &Budget) -> (Best, Result<(), Stop>) {
    let incumbent = Incumbent::default();
    let outcome = aobb(heuristic, tolerance, budget, &incumbent);
    (incumbent.best(), outcome)
}

fn order_of(problem: &Problem, constraint: Constraint) -> Order {
    min_fill(problem, constraint, 1, 0, &Budget::unlimited()).unwrap().0
}

/// Each variable meets the two before it. The query is strong, so that the search ends quickly.
fn band(count: usize, is_map: impl Fn(usize) -> bool, rng: &mut Rng) -> Problem {
    let mut model = Model::new(vec![2; count]).unwrap();
    for var in 2..count {
        for other in [var - 2, var - 1] {
            let table: [f64; 4] = std::array::from_fn(|_| rng.random_range(0.0..0.3));
            model.add_ln_factor(&[other, var], &table).unwrap();
        }
        model.add_ln_factor(&[var], &[0.0, rng.random_range(-3.0..3.0)]).unwrap();
    }
    let map = (0..count).filter(|&var| is_map(var)).collect();
    Problem::new(&model, &Query { map, ..Query::default() }).unwrap()
}

#[test]
fn it_is_exact_under_every_heuristic_and_order() {
    for seed in 0..4000 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let mut vars = order_of(&problem, Constraint::MapLast).vars().to_vec();
        if rng.random_bool(0.3) {
            vars.shuffle(rng);
        }
        let order = Order::new(vars).unwrap().constrained(problem.is_map());
        let schemes = [Scheme::Plain, Scheme::MomentMatching, Scheme::JoinGraph { iterations: 4 }];
        let scheme = schemes[rng.random_range(0..3)];
        let heuristic = heuristic(&problem, &order, rng.random_range(1..5), scheme);
        let tolerance = [0.0, 1e-6, 1e-6, 0.5][rng.random_range(0..4)];
        let (best, outcome) = search(&heuristic, tolerance, &Budget::unlimited());
        assert_eq!(outcome, Ok(()));
        assert_solved(&problem, &best, tolerance, seed);
    }
}

#[test]
fn contexts_wider_than_a_key_give_the_same_optimum() {
    for seed in 0..6 {
        // The sum variables form one component, so each context holds most MAP variables.
        let problem = band(240, |var| var % 3 == 0, &mut seeded(seed));
        let order = order_of(&problem, Constraint::MapLast);
        let values = [5, 8].map(|ibound| {
            let heuristic =
                heuristic(&problem, &order, ibound, Scheme::JoinGraph { iterations: 9 });
            let best = search(&heuristic, 1e-9, &Budget::unlimited()).0;
            let assignment = best.assignment.unwrap();
            let value = evaluate(&problem, &assignment, 0.0, &Budget::unlimited()).unwrap();
            assert!(close(value.lower, best.value.lower) && close(value.lower, best.upper_bound));
            value.lower
        });
        assert!(close(values[0], values[1]), "seed {seed}");
    }
}

#[test]
fn caches_and_solutions_make_room_rather_than_fail() {
    for seed in 0..6 {
        let problem = grid_problem(8, 1, &mut seeded(seed));
        let (order, exact) = (order_of(&problem, Constraint::MapLast), Incumbent::default());
        eliminate_exactly(&problem, &order, &Budget::unlimited(), &exact).unwrap();
        let heuristic = heuristic(&problem, &order, 3, Scheme::Plain);
        // The least budget that it starts with leaves the caches next to nothing.
        let mut outcomes = (20..).map(|pages| search(&heuristic, 0.0, &Budget::new(4096 * pages)));
        let (best, _) = outcomes.find(|(best, _)| best.assignment.is_some()).unwrap();
        let value = problem.model().ln_weight(best.assignment.as_ref().unwrap());
        assert!(close(value, exact.best().upper_bound) && close(value, best.upper_bound), "{seed}");
    }
}

#[test]
fn a_cancelled_search_still_proves_its_bounds() {
    for seed in 0..6 {
        let problem = grid_problem(12, 1, &mut seeded(seed));
        let (order, exact) = (order_of(&problem, Constraint::MapLast), Incumbent::default());
        eliminate_exactly(&problem, &order, &Budget::unlimited(), &exact).unwrap();
        let (optimum, cancel) = (exact.best().upper_bound, gm_core::Cancel::default());
        let stop_at_first = |best: &Best| best.assignment.iter().for_each(|_| cancel.cancel());
        let incumbent = Incumbent::watched(&stop_at_first);
        let heuristic = heuristic(&problem, &order, 2, Scheme::Plain);
        let outcome = aobb(&heuristic, 0.0, &Budget::unlimited().cancelled_by(&cancel), &incumbent);
        let best = incumbent.best();
        assert_eq!(outcome, Err(Stop::Interrupted));
        assert!(close(best.value.lower, problem.model().ln_weight(&best.assignment.unwrap())));
        assert!(at_most(optimum, best.upper_bound), "seed {seed}");
    }
}

#[test]
fn any_number_of_threads_gives_the_optimum() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for (seed, (side, map_every)) in (0..8).zip([(9, 1), (6, 2)].into_iter().cycle()) {
        let problem = grid_problem(side, map_every, &mut seeded(seed));
        let (order, exact) = (order_of(&problem, Constraint::MapLast), Incumbent::default());
        eliminate_exactly(&problem, &order, &Budget::unlimited(), &exact).unwrap();
        let heuristic = heuristic(&problem, &order, 3, Scheme::Plain);
        let best = pool.install(|| search(&heuristic, 0.0, &Budget::unlimited()).0);
        let value = evaluate(&problem, &best.assignment.unwrap(), 0.0, &Budget::unlimited());
        for found in [value.unwrap().lower, best.value.lower, best.upper_bound] {
            assert!(close(found, exact.best().upper_bound), "seed {seed}");
        }
    }
}

#[test]
fn a_deep_search_needs_no_call_stack() {
    let count = 200_000;
    let mut model = Model::new(vec![2; count]).unwrap();
    for var in 2..count {
        for other in [var - 2, var - 1] {
            model.add_factor(&[other, var], &[1.0, 0.0, 0.0, 0.5]).unwrap();
        }
    }
    let query = Query { map: (count / 2..count).collect(), ..Query::default() };
    let problem = Problem::new(&model, &query).unwrap();
    let order = Order::new((0..count).collect()).unwrap();
    let heuristic = heuristic(&problem, &order, 2, Scheme::Plain);
    let (best, outcome) = search(&heuristic, 1e-6, &Budget::unlimited());
    assert_eq!(outcome, Ok(()));
    assert!(best.nodes > count as u64 - 10, "{} nodes", best.nodes);
    assert!(close(best.value.lower, 0.0) && best.upper_bound < 1e-6);
}
