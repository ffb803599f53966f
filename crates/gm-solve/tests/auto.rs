//! The default solver against enumeration, and against exact elimination on larger models.
//!
//! A tiny scale sends small problems through the bounds, dives and exclusions of large ones.
//! `GM_CASES=100000 cargo test --release -p gm-solve --test auto` is the long run.

use std::sync::Mutex;

use gm_core::testing::{
    assert_solved, assert_sound, at_most, close, nearly_separable_problem, random_problem,
    random_query,
};
use gm_core::{Best, Budget, Cancel, Incumbent, LN_ZERO, Model, Problem, Query, Rng, Stop, seeded};
use gm_graph::{Constraint, min_fill};
use gm_solve::auto::{Settings, Technique, solve};
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::ThreadPoolBuilder;

fn cases() -> u64 {
    std::env::var("GM_CASES").map_or(4000, |count| count.parse().expect("GM_CASES is a number"))
}

/// Solves with random options, and returns the tolerance with the result.
fn solve_somehow(
    problem: &Problem,
    rng: &mut Rng,
    budget: &Budget,
    incumbent: &Incumbent,
) -> (f64, Result<(), Stop>) {
    let share = [0.0, 0.2, 0.5][rng.random_range(0..3)];
    let without: Vec<_> =
        Technique::ALL.iter().copied().filter(|_| rng.random_bool(share)).collect();
    let tolerance = [0.0, 1e-6, 1e-6, 1e-6, 0.01, 0.7][rng.random_range(0..6)];
    let scale = 10f64.powf(rng.random_range(-5.0..-1.5));
    let settings = Settings::new(rng.random(), tolerance, &without).scaled(scale);
    (tolerance, solve(problem, settings, budget, incumbent))
}

/// A few dozen variables, in factors over neighbours in a band, so that elimination is cheap.
/// Some factors are noisy-ORs, copies or normalised, to give every simplification its turn.
fn banded_problem(rng: &mut Rng) -> Problem {
    let (most_states, reach) = [(2, 11), (3, 7), (9, 4)][rng.random_range(0..3)];
    let count = rng.random_range(15..50);
    let domains: Vec<usize> = (0..count).map(|_| rng.random_range(2..=most_states)).collect();
    let spread = [0.5, 2.0, 12.0][rng.random_range(0..3)];
    let mut model = Model::new(domains.clone()).unwrap();
    for last in (1..count).cycle().take(rng.random_range(count..4 * count)) {
        let nearby = last.saturating_sub(reach)..last;
        let mut scope = vec![rng.random_range(nearby.clone()), rng.random_range(nearby), last];
        scope.dedup();
        scope.drain(..usize::from(scope.len() == 3 && rng.random_bool(0.6)));
        let (states, kind) = (domains[last], rng.random_range(0..12));
        let mut table = Vec::new();
        for row in 0..scope.iter().map(|&var| domains[var]).product::<usize>() / states {
            let mut lns: Vec<f64> = (0..states).map(|_| -spread * rng.random::<f64>()).collect();
            match kind {
                0 => (0..states).filter(|&s| s != row % states).for_each(|s| lns[s] = LN_ZERO),
                1 if row == 0 => lns[1..].fill(LN_ZERO),
                _ => {}
            }
            let total = if kind < 5 { gm_core::math::ln_sum(&lns) } else { 0.0 };
            table.extend(lns.iter().map(|ln| ln - total));
        }
        model.add_ln_factor(&scope, &table).unwrap();
    }
    let (head, mut extra) = (rng.random_range(0..count), 0..3);
    let map = (0..count).filter(|&v| v < head || rng.random_bool(0.2) && extra.next().is_some());
    Problem::new(&model, &Query { map: map.collect(), ..Query::default() }).unwrap()
}

/// Noisy-OR gates over a few causes, as chains of links or whole tables, with either state as off.
fn diagnosis_problem(rng: &mut Rng) -> Problem {
    let mut model = Model::new((0..4).map(|_| rng.random_range(2..4)).collect()).unwrap();
    for cause in 0..4 {
        let prior: Vec<f64> = (0..model.domains()[cause]).map(|_| rng.random()).collect();
        model.add_factor(&[cause], &prior).unwrap();
    }
    let mut carried: Option<(usize, usize)> = None;
    while model.variable_count() < 11 {
        let mut causes: Vec<(usize, Vec<f64>)> = Vec::new();
        if let Some((var, off)) = carried.filter(|_| rng.random_bool(0.8)) {
            causes.push((var, (0..2).map(|state| f64::from(state == off)).collect()));
        }
        for _ in 0..rng.random_range(1..4) {
            let among = if rng.random_bool(0.85) { 4 } else { model.variable_count() };
            let var = rng.random_range(0..among);
            let miss = |_| [0.0, 1.0, 1.0, rng.random(), rng.random()][rng.random_range(0..5)];
            let misses = (0..model.domains()[var]).map(miss).collect();
            if causes.iter().all(|cause| cause.0 != var) {
                causes.push((var, misses));
            }
        }
        let mut offs = vec![if rng.random_bool(0.5) { 1.0 } else { rng.random() }];
        for (_, misses) in &causes {
            offs = offs.iter().flat_map(|off| misses.iter().map(move |miss| off * miss)).collect();
        }
        let (output, off) = (model.add_variable(2).unwrap(), rng.random_range(0..2));
        let row = |&p: &f64| if off == 0 { [p, 1.0 - p] } else { [1.0 - p, p] };
        let scope: Vec<usize> = causes.iter().map(|cause| cause.0).chain([output]).collect();
        model.add_factor(&scope, &offs.iter().flat_map(row).collect::<Vec<_>>()).unwrap();
        carried = Some((output, off));
    }
    let mut query = random_query(&model, rng);
    query.likelihoods.push((10, vec![rng.random(), rng.random()]));
    Problem::new(&model, &query).unwrap()
}

/// A few variables with many states, of which most are unlikely or clash with a neighbour's.
fn packing_problem(rng: &mut Rng) -> Problem {
    let domains: Vec<usize> = (0..5).map(|_| rng.random_range(3..7)).collect();
    let mut model = Model::new(domains.clone()).unwrap();
    let clash = [-5.0, -9.0, -14.0, LN_ZERO][rng.random_range(0..4)];
    for (second, first) in (0..5).flat_map(|second| (0..=second).map(move |first| (second, first)))
    {
        let mut scope = vec![first, second];
        scope.dedup();
        let (share, noise) = if first == second { (0.4, 2.0) } else { (0.15, 0.1) };
        let entry = |_| if rng.random_bool(share) { clash } else { -noise * rng.random::<f64>() };
        let table: Vec<f64> =
            (0..scope.iter().map(|&var| domains[var]).product()).map(entry).collect();
        model.add_ln_factor(&scope, &table).unwrap();
    }
    Problem::from_model(model, |var| var == 0 || var > 2 && rng.random_bool(0.5))
}

fn eliminated(problem: &Problem) -> f64 {
    let (budget, exact) = (Budget::unlimited(), Incumbent::default());
    let (order, _) = min_fill(problem, Constraint::MapLast, 4, 0, &budget).unwrap();
    gm_bounds::eliminate_exactly(problem, &order, &budget, &exact).unwrap();
    exact.best().upper_bound
}

#[test]
fn it_proves_the_optimum_with_any_options() {
    for seed in 0..cases() {
        let rng = &mut seeded(seed);
        let problem = if seed % 4 == 0 { diagnosis_problem(rng) } else { random_problem(rng) };
        let incumbent = Incumbent::default();
        let (tolerance, outcome) = solve_somehow(&problem, rng, &Budget::unlimited(), &incumbent);
        assert_eq!(outcome, Ok(()), "seed {seed}");
        assert_solved(&problem, &incumbent.best(), tolerance, seed);
    }
}

#[test]
fn it_is_sound_when_cancelled_or_short_of_memory() {
    for seed in 0..cases() / 4 {
        let rng = &mut seeded(seed);
        let (problem, cancel) = (random_problem(rng), Cancel::default());
        let changes = std::sync::atomic::AtomicU32::new(rng.random_range(0..12));
        let count_down = |_: &Best| {
            if changes.fetch_sub(1, std::sync::atomic::Ordering::Relaxed) == 0 {
                cancel.cancel();
            }
        };
        let incumbent = Incumbent::watched(&count_down);
        let budget = Budget::new(1 << rng.random_range(11..21)).cancelled_by(&cancel);
        match solve_somehow(&problem, rng, &budget, &incumbent) {
            (tolerance, Ok(())) => assert_solved(&problem, &incumbent.best(), tolerance, seed),
            (_, Err(_)) => assert_sound(&problem, &incumbent.best(), seed),
        }
    }
}

/// Whether the solver proved an assignment while its value was open. Every report is checked, so
/// every moment at which it could have been stopped.
fn proves_the_assignment_first(
    seed: u64,
    solve: impl Fn(&Problem, &mut Rng, &Incumbent) -> f64,
) -> bool {
    let rng = &mut seeded(seed);
    let (problem, reports) = (packing_problem(rng), Mutex::new(Vec::new()));
    let keep = |best: &Best| reports.lock().unwrap().push(best.clone());
    let incumbent = Incumbent::watched(&keep);
    let tolerance = solve(&problem, rng, &incumbent);
    assert_solved(&problem, &incumbent.best(), tolerance, seed);
    let mut reports = reports.lock().unwrap();
    reports.retain(|best| best.regret < best.optimum().gap());
    reports.iter().for_each(|best| assert_sound(&problem, best, seed));
    reports.iter().any(|best| best.regret <= tolerance && best.value.gap() > tolerance + 1e-9)
}

#[test]
fn an_assignment_is_proved_before_its_value_with_any_options() {
    let somehow = |problem: &Problem, rng: &mut Rng, incumbent: &Incumbent| {
        let (tolerance, outcome) = solve_somehow(problem, rng, &Budget::unlimited(), incumbent);
        outcome.map(|()| tolerance).unwrap()
    };
    let early = (0..cases() / 8).filter(|&seed| proves_the_assignment_first(seed, somehow)).count();
    assert!(early as u64 > cases() / 200, "only {early} assignments were proved early");
}

#[test]
fn coarse_problems_alone_prove_assignments() {
    let without = [Technique::Exclusion, Technique::Simplification, Technique::LocalSearch];
    let coarsely = |problem: &Problem, rng: &mut Rng, incumbent: &Incumbent| {
        let settings = Settings::new(rng.random(), 1e-6, &without).scaled(1e-3);
        solve(problem, settings, &Budget::unlimited(), incumbent).map(|()| 1e-6).unwrap()
    };
    let early = (0..500).filter(|&seed| proves_the_assignment_first(seed, coarsely)).count();
    assert!(early > 12, "only {early} assignments were proved early");
}

#[test]
fn it_agrees_with_elimination_on_any_number_of_threads() {
    let pools = [1, 3].map(|count| ThreadPoolBuilder::new().num_threads(count).build().unwrap());
    // Under seed 668, exclusion leaves nothing while the incumbent's value is still loose.
    for seed in (0..cases() / 16).chain([668]) {
        let rng = &mut seeded(seed);
        let (problem, incumbent) = (banded_problem(rng), Incumbent::default());
        let run = || solve_somehow(&problem, rng, &Budget::unlimited(), &incumbent);
        let (tolerance, outcome) = pools[seed as usize % 2].install(run);
        let (best, optimum) = (incumbent.best(), eliminated(&problem));
        assert_eq!(outcome, Ok(()), "seed {seed}");
        assert!(at_most(optimum, best.upper_bound), "seed {seed}: {best:?}, {optimum}");
        assert!(at_most(best.upper_bound, best.value.lower + tolerance), "seed {seed}: {best:?}");
        if let Some(assignment) = &best.assignment {
            let value = eliminated(&problem.conditioned_on(assignment));
            let is_within = at_most(best.value.lower, value) && at_most(value, best.value.upper);
            assert!(is_within, "seed {seed}: {:?} is not {value}", best.value);
        }
    }
}

#[test]
fn rounded_probabilities_do_not_keep_barren_nodes_alive() {
    // Thirty tied roots, and a dense layer of children whose rows add up to 1 only within 1e-9.
    let rng = &mut seeded(0);
    let mut model = Model::new(vec![2; 120]).unwrap();
    for child in 30..120 {
        let mut scope = rand::seq::index::sample(rng, child, 4).into_vec();
        scope.push(child);
        let row = |_| {
            let first = rng.random_range(0.1..0.9);
            [first, 1.0 - first + rng.random_range(-1e-9..1e-9)]
        };
        model.add_factor(&scope, &(0..16).flat_map(row).collect::<Vec<_>>()).unwrap();
    }
    let problem = Problem::from_model(model, |var| var < 30);
    let (settings, incumbent) = (Settings::new(0, 1e-6, &[]), Incumbent::default());
    solve(&problem, settings, &Budget::new(1 << 24), &incumbent).unwrap();
    let optimum = incumbent.optimum();
    assert!(optimum.gap() <= 1e-6 && optimum.upper.abs() <= 1e-6, "{optimum:?}");
}

#[test]
fn what_rounded_tables_cost_counts_in_the_bounds() {
    let mut inexact = 0;
    for seed in 0..cases() / 4 {
        let rng = &mut seeded(seed);
        let tolerance = [1e-6, 1e-4][rng.random_range(0..2)];
        let problem = nearly_separable_problem(tolerance * rng.random_range(0.005..0.05), rng);
        let settings = Settings::new(seed, tolerance, &[Technique::LocalSearch]).scaled(1e-5);
        let incumbent = Incumbent::default();
        solve(&problem, settings, &Budget::unlimited(), &incumbent).unwrap();
        assert_solved(&problem, &incumbent.best(), tolerance, seed);
        inexact += u64::from(incumbent.best().value.gap() > 0.01 * tolerance);
    }
    assert!(inexact > cases() / 8, "only {inexact} problems used the allowance");
}

#[test]
fn huge_logarithms_that_cancel_are_no_contradiction() {
    for seed in 0..cases() / 8 {
        let rng = &mut seeded(seed);
        let small = banded_problem(rng);
        let mut model = small.model().clone();
        for factor in small.model().factors().take(6) {
            let mut table: Vec<f64> =
                factor.table.iter().map(|_| 9e8 * rng.random::<f64>()).collect();
            model.add_ln_factor(factor.scope, &table).unwrap();
            table.iter_mut().for_each(|ln| *ln = -*ln);
            model.add_ln_factor(factor.scope, &table).unwrap();
        }
        let problem = Problem::from_model(model, |var| small.is_map()[var]);
        let incumbent = Incumbent::default().for_model(problem.model());
        let (settings, budget) = (Settings::new(seed, 1e-6, &[]).scaled(0.01), Budget::unlimited());
        solve(&problem, settings, &budget, &incumbent).unwrap();
        let (found, optimum) = (incumbent.optimum(), eliminated(&small));
        assert_eq!(incumbent.check(), Ok(()), "seed {seed}");
        assert!(found.upper == optimum || (found.upper - optimum).abs() < 1e-4, "seed {seed}");
    }
}

#[test]
fn crossed_chains_are_regrouped_until_they_can_be_summed() {
    // Four chains take 200 causes in different orders: the width is over 40, but need only be 5.
    let (rng, mut model) = (&mut seeded(0), Model::new(vec![2; 200]).unwrap());
    (0..200).for_each(|cause| model.add_factor(&[cause], &[0.99, 0.01]).unwrap());
    let mut query = Query::default();
    for _ in 0..4 {
        let mut causes: Vec<usize> = (0..200).collect();
        causes.shuffle(rng);
        let mut carried = model.add_variable(2).unwrap();
        model.add_factor(&[causes[0], carried], &[1.0, 0.0, 0.5, 0.5]).unwrap();
        for &cause in &causes[1..] {
            let output = model.add_variable(2).unwrap();
            let link = [1.0, 0.0, 0.5, 0.5, 0.0, 1.0, 0.0, 1.0];
            model.add_factor(&[carried, cause, output], &link).unwrap();
            carried = output;
        }
        query.evidence.push((carried, 1));
    }
    let (problem, incumbent) = (Problem::new(&model, &query).unwrap(), Incumbent::default());
    let settings = Settings::new(0, 1e-9, &[]);
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    solve(&problem, settings, &Budget::unlimited().until(deadline), &incumbent).unwrap();
    // Inclusion and exclusion over the number of chains that stay off.
    let term = |(count, ways): (i32, f64)| ways * (0.99 + 0.01 * 0.5f64.powi(count)).powi(200);
    let expected: f64 = (0..).zip([1.0, -4.0, 6.0, -4.0, 1.0]).map(term).sum();
    assert!(close(incumbent.best().value.lower, expected.ln()));
    assert_eq!(incumbent.best().nodes, 0);
}

#[test]
fn one_thread_and_one_seed_repeat_exactly() {
    let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for seed in 0..30 {
        let run = || {
            let (rng, incumbent) = (&mut seeded(seed), Incumbent::default());
            let problem = banded_problem(rng);
            solve_somehow(&problem, rng, &Budget::unlimited(), &incumbent).1.unwrap();
            incumbent.best()
        };
        assert_eq!(pool.install(run), pool.install(run), "seed {seed}");
    }
}
