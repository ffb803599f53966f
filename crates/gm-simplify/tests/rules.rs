//! Simplification against enumeration.

use gm_core::testing::{
    all_values, at_most, close, nearly_separable_problem, optimum, random_problem, value_of,
};
use gm_core::{Budget, LN_ZERO, Model, Problem, Stop, seeded};
use gm_simplify::{Lift, simplify};
use rand::RngExt;

/// Each value of `rest` is that of its lifted assignment, or above it by at most the error.
fn assert_values_carry_over(problem: &Problem, rest: &Problem, lift: &Lift, seed: u64) {
    for (states, value) in all_values(rest).into_iter().filter(|(_, value)| *value > LN_ZERO) {
        let truth = value_of(problem, &lift.assignment(&states));
        let is_within = at_most(truth, value) && at_most(value, truth + lift.error());
        assert!(is_within, "seed {seed}: {value} for {truth}, with the error {}", lift.error());
    }
}

#[test]
fn the_optimum_of_the_states_that_are_left_stays() {
    for seed in 0..1500 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let state = |var: usize| {
            rng.random_bool(0.2).then(|| (var, rng.random_range(0..problem.domains()[var])))
        };
        let excluded: Vec<_> = problem.map_variables().filter_map(state).collect();
        let rewrites = rng.random_bool(0.8).then_some(0.0);
        let (rest, lift) = simplify(&problem, &excluded, rewrites, &Budget::unlimited()).unwrap();
        let mut left = all_values(&problem);
        left.retain(|(states, _)| excluded.iter().all(|&(var, state)| states[var] != state));
        let expected = left.iter().map(|(_, value)| *value).fold(LN_ZERO, f64::max);
        assert!(close(optimum(&rest), expected) && lift.error() == 0.0, "seed {seed}");
        assert_values_carry_over(&problem, &rest, &lift, seed);
    }
}

#[test]
fn the_error_of_nearly_exact_splits_is_counted() {
    let mut inexact = 0;
    for seed in 0..600 {
        let rng = &mut seeded(seed);
        let allowance = [1e-6, 1e-4, 0.1][rng.random_range(0..3)];
        let problem = nearly_separable_problem(allowance * rng.random_range(0.01..0.1), rng);
        let (rest, lift) = simplify(&problem, &[], Some(allowance), &Budget::unlimited()).unwrap();
        assert_values_carry_over(&problem, &rest, &lift, seed);
        assert!(at_most(optimum(&problem), optimum(&rest)), "seed {seed}");
        assert!(lift.error() <= allowance, "seed {seed}");
        inexact += u32::from(!close(optimum(&problem), optimum(&rest)));
    }
    assert!(inexact > 300, "only {inexact} problems used the allowance");
}

#[test]
fn states_and_allowances_out_of_range_are_refused() {
    let problem = Problem::from_model(Model::new(vec![2, 2]).unwrap(), |_| true);
    let outcome = |excluded: &[_], allowance| {
        simplify(&problem, excluded, Some(allowance), &Budget::unlimited()).map(drop)
    };
    let outcomes = [
        outcome(&[(0, 2)], 0.0),
        outcome(&[(2, 0)], 0.0),
        outcome(&[], -1.0),
        outcome(&[], f64::NAN),
    ];
    assert!(
        outcomes.iter().all(|outcome| matches!(outcome, Err(Stop::Invalid(_)))),
        "{outcomes:?}"
    );
}
