//! Dominance by exchange against enumeration.

use gm_core::testing::{all_values, close, random_problem};
use gm_core::{Budget, LN_ZERO, Model, Problem, Rng, seeded};
use gm_local::dominated_states;
use rand::RngExt;
use rand::seq::index::sample;

/// Items that earn a little, with hard or soft conflicts. One state of each has none.
fn packing_problem(rng: &mut Rng) -> Problem {
    let count = rng.random_range(4..10);
    let domains: Vec<usize> = (0..count).map(|_| 2 + usize::from(rng.random_bool(0.2))).collect();
    let idle: Vec<usize> = domains.iter().map(|&states| rng.random_range(0..states)).collect();
    let mut model = Model::new(domains.clone()).unwrap();
    for var in 0..count {
        let mut weights = vec![1.0; domains[var]];
        weights[idle[var]] = [1.0, 0.95, 0.8, 0.6, 0.4][rng.random_range(0..5)];
        model.add_factor(&[var], &weights).unwrap();
    }
    let noise = [0.0, 0.0, 0.05][rng.random_range(0..3)];
    for _ in 0..rng.random_range(count..3 * count) {
        let arity = 2 + usize::from(rng.random_bool(0.3));
        let scope = sample(rng, count, arity).into_vec();
        let entries = scope.iter().map(|&var| domains[var]).product();
        let mut table: Vec<f64> = (0..entries).map(|_| 1.0 + noise * rng.random::<f64>()).collect();
        let conflict = scope.iter().fold(0, |at, &var| {
            at * domains[var] + (idle[var] + rng.random_range(1..domains[var])) % domains[var]
        });
        table[conflict] = [0.0, 1e-4, 0.5][rng.random_range(0..3)];
        model.add_factor(&scope, &table).unwrap();
    }
    Problem::from_model(model, |_| rng.random_bool(0.6))
}

#[test]
fn no_optimum_has_a_dominated_state() {
    let (mut complete, mut stopped) = (0, 0);
    for seed in 0..2000 {
        let rng = &mut seeded(seed);
        let problem = if seed % 4 == 0 { random_problem(rng) } else { packing_problem(rng) };
        let mut optima = all_values(&problem);
        let optimum = optima.iter().map(|(_, value)| *value).fold(LN_ZERO, f64::max);
        optima.retain(|&(_, value)| value > LN_ZERO && close(value, optimum));
        let all = dominated_states(&problem, 1e9, &Budget::unlimited()).unwrap();
        let work = all.work * rng.random_range(0.9..1.0);
        let some = dominated_states(&problem, work, &Budget::unlimited()).unwrap();
        for &(var, state) in all.states.iter().chain(&some.states) {
            assert!(optima.iter().all(|(states, _)| states[var] != state), "seed {seed}");
        }
        complete += u32::from(!all.states.is_empty());
        stopped += u32::from((1..all.states.len()).contains(&some.states.len()));
    }
    assert!(complete > 200 && stopped > 20, "only {complete} and {stopped} runs found a state");
}
