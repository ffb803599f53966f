//! Attempts with sparse sums against exact elimination, on grids too wide for their bounds.

use gm_bounds::eliminate_exactly;
use gm_core::testing::{at_most, grid_problem};
use gm_core::{Budget, Factor, Incumbent, Problem, seeded};
use gm_graph::{Constraint, min_fill};
use rand::RngExt;

use super::super::settings::Settings;
use super::Attempt;

fn eliminated(problem: &Problem) -> f64 {
    let (budget, exact) = (Budget::unlimited(), Incumbent::default());
    let (order, _) = min_fill(problem, Constraint::MapLast, 4, 0, &budget).unwrap();
    eliminate_exactly(problem, &order, &budget, &exact).unwrap();
    exact.best().upper_bound
}

#[test]
fn skipped_mass_counts_in_the_bounds() {
    let mut inexact = 0;
    for seed in 0..24 {
        let rng = &mut seeded(seed);
        let map_every = [29, 1000][seed as usize % 2];
        let mut model = grid_problem(13, map_every, rng).into_model();
        // Strong fields concentrate the mass, so that there is something to skip.
        for var in 0..model.variable_count() {
            model.push(Factor { scope: &[var], table: &[0.0, rng.random_range(4.0..12.0)] });
        }
        let problem = Problem::from_model(model, |var| var % map_every == 0);
        let (optimum, incumbent) = (eliminated(&problem), Incumbent::default());
        let tolerance = [1e-6, 1e-3, 0.1][seed as usize % 3];
        let mut attempt = Attempt::first(Settings::new(seed, tolerance, &[]).scaled(0.01));
        while attempt.run(&problem, &Budget::unlimited(), &incumbent).unwrap().is_some() {
            let bounds = incumbent.optimum();
            assert!(
                at_most(bounds.lower, optimum) && at_most(optimum, bounds.upper),
                "seed {seed}"
            );
            attempt.escalate();
        }
        let best = incumbent.best();
        let value = eliminated(&problem.conditioned_on(best.assignment.as_ref().unwrap()));
        assert!(
            at_most(best.value.lower, value) && at_most(value, best.value.upper),
            "seed {seed}"
        );
        assert!(at_most(optimum, best.upper_bound) && best.optimum().gap() <= tolerance);
        inexact += u32::from(best.value.gap() > 1e-12);
    }
    assert!(inexact >= 8, "only {inexact} sums skipped anything");
}
