//! What is recovered from the tables of a directed model.

use gm_core::testing::{at_most, optimum, random_directed_model, random_problem, random_query};
use gm_core::{Budget, Meter, Model, Problem, Var, seeded};
use gm_graph::{directed_bound, sweep_order};
use rand::seq::SliceRandom;

#[test]
fn the_bound_holds_for_any_model_and_memory() {
    for seed in 0..1500 {
        let problem = random_problem(&mut seeded(seed));
        let [ample, starved] =
            [1 << 20, 0].map(|bytes| directed_bound(&problem, &Budget::new(bytes)));
        assert!(at_most(optimum(&problem), ample) && at_most(ample, starved), "seed {seed}");
    }
}

#[test]
fn no_probability_is_bounded_above_one_but_for_the_excess_of_its_rows() {
    for seed in 0..1500 {
        let rng = &mut seeded(seed);
        let row_sum = [1.0, 0.9, 1.001][seed as usize % 3];
        let model = random_directed_model(row_sum, rng);
        let problem = Problem::new(&model, &random_query(&model, rng)).unwrap();
        let bound = directed_bound(&problem, &Budget::unlimited());
        assert!(at_most(optimum(&problem), bound), "seed {seed}");
        let excess = (model.variable_count() as f64 * row_sum.ln() * (1.0 + 1e-9)).max(0.0);
        assert!(bound <= excess, "seed {seed}: {bound}");
    }
}

#[test]
fn a_shuffled_plan_is_swept_one_step_at_a_time() {
    const ACTIONS: usize = 6;
    const STRIDE: usize = 3 * ACTIONS;
    // Their axes are an action, the last link of a chain and the next.
    let at_most_one = [1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0];
    let effect = [1.0, 0.0, 0.0, 1.0, 0.25, 0.75, 0.5, 0.5];
    for seed in 0..200 {
        let rng = &mut seeded(seed);
        let mut names: Vec<Var> = (0..=8 * STRIDE).collect();
        names.shuffle(rng);
        let mut factors: Vec<(Vec<usize>, &[f64])> = vec![(vec![0], &[0.5, 0.5])];
        for (step, action) in (0..8).flat_map(|step| (0..ACTIONS).map(move |own| (step, own))) {
            let flag = 1 + step * STRIDE + 3 * action;
            factors.push((vec![flag, flag - 1, flag + 2], &effect));
            factors.push(match action {
                0 => (vec![flag, flag + 1], &[1.0, 0.0, 0.0, 1.0]),
                _ => (vec![flag, flag - 2, flag + 1], &at_most_one),
            });
            factors.extend((seed % 2 == 0).then_some((vec![flag], &[1.0, 1.0][..])));
        }
        factors.shuffle(rng);
        let mut model = Model::new(vec![2; names.len()]).unwrap();
        for (scope, table) in factors {
            model
                .add_factor(&scope.iter().map(|&at| names[at]).collect::<Vec<_>>(), table)
                .unwrap();
        }
        let order = sweep_order(&model, &mut Meter::new(&Budget::unlimited())).unwrap();
        let places = order.iter().map(|var| names.iter().position(|name| name == var).unwrap());
        let effects: Vec<usize> = places.clone().filter(|at| at % 3 == 0).collect();
        assert!(effects.is_sorted() && order.len() == names.len(), "seed {seed}");
        let steps = places.filter(|&at| at > 0).map(|at| (at - 1) / STRIDE);
        assert!(steps.is_sorted(), "seed {seed}");
    }
}
