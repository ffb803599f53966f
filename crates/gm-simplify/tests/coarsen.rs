//! Coarse problems against enumeration.

use gm_core::testing::{all_values, at_most, optimum, random_problem, value_of};
use gm_core::{Budget, Model, Problem, Rng, Stop, seeded};
use gm_simplify::{Coarse, Coarsener, Hint, Side};
use rand::RngExt;

fn coarse(problem: &Problem, side: Side, rng: &mut Rng) -> Coarse {
    let (count, mass) = (rng.random_range(0..5), 10f64.powf(rng.random_range(-4.0..0.5)));
    let mut state = |var: usize| {
        let is_hinted = problem.is_map()[var] && rng.random_bool(0.8);
        is_hinted.then(|| rng.random_range(0..problem.domains()[var]))
    };
    let hint = |_| (0..problem.variable_count()).map(&mut state).collect();
    let (hints, budget): (Vec<Hint>, _) = ((0..count).map(hint).collect(), Budget::unlimited());
    Coarsener::new(problem, &hints, &budget).unwrap().coarsen(side, mass, &budget).unwrap()
}

#[test]
fn no_value_is_above_that_of_its_group() {
    let mut looser = 0;
    for seed in 0..1000 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let above = coarse(&problem, Side::Upper, rng);
        for (mut states, value) in all_values(&problem) {
            for var in problem.map_variables() {
                let holds = |&group: &usize| above.members(var, group).contains(&states[var]);
                states[var] = (0..above.problem.domains()[var]).find(holds).unwrap();
            }
            assert!(at_most(value, value_of(&above.problem, &states)), "seed {seed}");
        }
        looser += u32::from(!at_most(optimum(&above.problem), optimum(&problem)));
    }
    assert!(looser > 100, "only {looser} problems were relaxed");
}

#[test]
fn no_value_from_below_is_above_the_true_one() {
    let mut looser = 0;
    for seed in 0..1000 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let below = coarse(&problem, Side::Lower, rng);
        for (states, value) in all_values(&below.problem) {
            assert!(at_most(value, value_of(&problem, &below.refined(&states))), "seed {seed}");
        }
        looser += u32::from(!at_most(optimum(&problem), optimum(&below.problem)));
    }
    assert!(looser > 100, "only {looser} problems were restricted");
}

#[test]
fn states_that_differ_only_towards_unlikely_ones_merge() {
    // States 0 to 2 are likely and 3 to 5 not. A pair that has an unlikely state is noise.
    let (rng, mut model) = (&mut seeded(0), Model::new(vec![6; 4]).unwrap());
    for var in 0..4 {
        model.add_factor(&[var], &[1.0, 2.0, 3.0, 1e-9, 1e-9, 1e-9]).unwrap();
        let weight = |at: usize| match (at / 6, at % 6) {
            (0, 0) => 0.1,
            (0..3, 0..3) => 1.0,
            _ => rng.random(),
        };
        model.add_factor(&[var, (var + 1) % 4], &(0..36).map(weight).collect::<Vec<_>>()).unwrap();
    }
    let (problem, budget) = (Problem::sum(model), Budget::unlimited());
    let coarsener = Coarsener::new(&problem, &[], &budget).unwrap();
    for side in [Side::Lower, Side::Upper] {
        let coarse = coarsener.coarsen(side, 1e-6, &budget).unwrap().problem;
        assert_eq!(coarse.domains(), [2; 4]);
        assert!((optimum(&coarse) - optimum(&problem)).abs() < 1e-6);
    }
}

#[test]
fn hints_that_do_not_fit_are_refused() {
    let problem = Problem::from_model(Model::new(vec![2, 2]).unwrap(), |_| true);
    for hint in [vec![None], vec![None, Some(2)]] {
        let outcome = Coarsener::new(&problem, &[hint], &Budget::unlimited()).map(drop);
        assert!(matches!(outcome, Err(Stop::Invalid(_))), "{outcome:?}");
    }
}
