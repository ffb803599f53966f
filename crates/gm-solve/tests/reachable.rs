//! The default solver on models that are nearly all logic, against enumeration.

use gm_core::testing::{assert_solved, random_directed_model, random_query};
use gm_core::{Budget, Incumbent, Problem, seeded};
use gm_solve::auto::{Settings, solve};
use rand::RngExt;

#[test]
fn it_proves_the_optimum_however_short_the_turns_are() {
    let mut logical = 0;
    for seed in 0..2000 {
        let rng = &mut seeded(seed);
        let model = random_directed_model(1.0, rng);
        let problem = Problem::new(&model, &random_query(&model, rng)).unwrap();
        if gm_graph::determinism(problem.model()) < 0.8 {
            continue;
        }
        logical += 1;
        let settings =
            Settings::new(seed, 1e-6, &[]).scaled(10f64.powf(rng.random_range(-4.0..0.0)));
        let incumbent = Incumbent::default();
        solve(&problem, settings, &Budget::unlimited(), &incumbent).unwrap();
        assert_solved(&problem, &incumbent.best(), 1e-6, seed);
    }
    assert!(logical > 100, "{logical}");
}
