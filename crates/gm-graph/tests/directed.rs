//! What is recovered from the tables of a directed model.

use gm_core::testing::{at_most, optimum, random_directed_model, random_problem, random_query};
use gm_core::{Budget, Problem, seeded};
use gm_graph::directed_bound;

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
