//! The engine, its decoder and mean field, against enumeration.

mod common;

use common::random_tree;
use gm_core::testing::{all_values, at_most, optimum, random_problem, value_of};
use gm_core::{Budget, LN_ZERO, Odometer, Problem, State, seeded};
use gm_variational::{
    Decoding, Engine, FactorGraph, IterationSettings, MeanField, Rule, marginals,
};
use rand::RngExt;

const RULES: [Rule; 4] = [Rule::Sum, Rule::Max, Rule::Mixed, Rule::Hybrid];

fn with_map(problem: &Problem, is_map: impl Fn(usize) -> bool) -> Problem {
    Problem::from_model(problem.model().clone(), is_map)
}

fn random_states(problem: &Problem, rng: &mut gm_core::Rng) -> Vec<State> {
    problem.domains().iter().map(|&size| rng.random_range(0..size)).collect()
}

#[test]
fn beliefs_reparameterise_the_model_under_any_weights() {
    let budget = Budget::unlimited();
    for seed in 0..600 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let graph = FactorGraph::new(&problem, &budget).unwrap();
        if graph.is_infeasible() {
            assert_eq!(optimum(&problem), LN_ZERO, "{seed}");
            continue;
        }
        let weights: Vec<f64> =
            (0..graph.factor_count()).map(|_| rng.random_range(0.05..1.0)).collect();
        let rule = RULES[seed as usize % 4];
        let mut engine = Engine::weighted(&graph, rule, |f| weights[f], &budget).unwrap();
        engine.randomize(rng);
        for _ in 0..rng.random_range(0..6) {
            assert!(engine.sweep(rng.random_range(0.0..0.9), &budget).unwrap().is_finite());
        }
        let tables: Vec<Vec<f64>> = (0..weights.len()).map(|f| engine.factor_belief(f)).collect();
        for _ in 0..20 {
            let states = random_states(&problem, rng);
            let belief = |var: usize| engine.belief(var)[states[var]];
            let mut sum = graph.constant() + (0..states.len()).map(belief).sum::<f64>();
            for (f, table) in tables.iter().enumerate() {
                let scope = graph.factor(f).scope;
                let joint = gm_core::Factor { scope, table }.at(problem.domains(), &states);
                if sum > LN_ZERO {
                    sum += weights[f] * (joint - scope.iter().map(|&var| belief(var)).sum::<f64>());
                }
            }
            let weight = problem.model().ln_weight(&states);
            assert!(sum == weight || (sum - weight).abs() < 1e-7, "{seed}: {sum} for {weight}");
        }
    }
}

#[test]
fn sum_product_gives_the_marginals_of_a_tree() {
    for seed in 0..150 {
        let problem = random_tree(&mut seeded(seed), false);
        let total = optimum(&with_map(&problem, |_| false));
        let found =
            marginals(&problem, &IterationSettings::default(), &Budget::unlimited()).unwrap();
        assert_eq!(found.is_none(), total == LN_ZERO, "{seed}");
        let Some(found) = found else { continue };
        assert!(found.convergence.converged && found.convergence.iterations <= 3, "{seed}");
        for (var, probabilities) in found.probabilities.iter().enumerate() {
            for (states, value) in all_values(&with_map(&problem, |other| other == var)) {
                assert!(
                    (probabilities[states[var]] - (value - total).exp()).abs() < 1e-6,
                    "{seed}"
                );
            }
        }
    }
}

#[test]
fn max_product_finds_the_heaviest_state_of_a_tree() {
    for seed in 0..300 {
        let problem = with_map(&random_tree(&mut seeded(seed), false), |_| true);
        let budget = Budget::unlimited();
        let graph = FactorGraph::new(&problem, &budget).unwrap();
        let mut weight = LN_ZERO;
        if !graph.is_infeasible() {
            let mut engine = Engine::new(&graph, Rule::Max, &budget).unwrap();
            engine.converge(&IterationSettings::at_most(20), &budget).unwrap();
            let states = engine.decode(Decoding::Conditional, &budget).unwrap();
            weight = problem.model().ln_weight(&states);
        }
        assert!(at_most(optimum(&problem), weight), "{seed}");
    }
}

#[test]
fn mixed_product_is_exact_on_ab_trees() {
    let budget = Budget::unlimited();
    for seed in 0..500 {
        let problem = random_tree(&mut seeded(seed), true);
        let graph = FactorGraph::new(&problem, &budget).unwrap();
        let best = optimum(&problem);
        assert_eq!(graph.is_infeasible(), best == LN_ZERO, "{seed}");
        // A softened zero is outweighed on the models that span thousands of nats.
        let is_mild = best.abs() < 100.0
            && problem.model().factors().flat_map(|f| f.table).all(|&ln| ln < 10.0);
        let has_zeros = problem.model().factors().any(|factor| factor.table.contains(&LN_ZERO));
        let rule = if seed % 2 == 0 && (is_mild || !has_zeros) { Rule::Mixed } else { Rule::Tree };
        if !graph.is_infeasible() {
            let mut engine = Engine::new(&graph, rule, &budget).unwrap();
            assert!(
                engine.converge(&IterationSettings::default(), &budget).unwrap().converged,
                "{seed}"
            );
            let states = engine.decode(Decoding::Marginal, &budget).unwrap();
            assert!(at_most(best, value_of(&problem, &states)), "{seed}");
        }
    }
}

/// The sum part has to be a tree, so that its messages are exact once the MAP variables are fixed.
#[test]
fn no_single_change_improves_a_fixed_point_of_mixed_product() {
    let budget = Budget::unlimited();
    let mut fixed_points = 0;
    for seed in 0..600 {
        let rng = &mut seeded(seed);
        let problem = random_tree(rng, false);
        let graph = FactorGraph::new(&problem, &budget).unwrap();
        if graph.is_infeasible() {
            continue;
        }
        let mut engine = Engine::new(&graph, Rule::Mixed, &budget).unwrap();
        engine.randomize(rng);
        let settings = IterationSettings::default().until(1e-11);
        let converged = engine.converge(&settings, &budget).unwrap().converged;
        let is_decided = |var| {
            let high = gm_core::math::largest(engine.belief(var));
            engine.belief(var).iter().filter(|&&belief| belief > high - 1e-6).count() == 1
        };
        if !converged || !problem.map_variables().all(is_decided) {
            continue;
        }
        let mut states: Vec<State> = (0..problem.variable_count())
            .map(|var| gm_core::math::argmax(engine.belief(var)))
            .collect();
        let value = value_of(&problem, &states);
        if value == LN_ZERO {
            continue;
        }
        fixed_points += 1;
        for var in problem.map_variables() {
            let kept = std::mem::take(&mut states[var]);
            let odometer = Odometer { domains: problem.domains(), scope: &[var] };
            loop {
                assert!(value_of(&problem, &states) <= value + 1e-6, "{seed}: variable {var}");
                if !odometer.advance(&mut states) {
                    break;
                }
            }
            states[var] = kept;
        }
    }
    assert!(fixed_points > 300, "only {fixed_points} runs converged");
}

#[test]
fn mean_field_never_falls_and_stays_below_the_value() {
    let budget = Budget::unlimited();
    for seed in 0..500 {
        let rng = &mut seeded(seed);
        let problem = random_problem(rng);
        let graph = FactorGraph::new(&problem, &budget).unwrap();
        let start = random_states(&problem, rng);
        let mut field = MeanField::new(&graph, &start, &budget).unwrap();
        let mut before = problem.model().ln_weight(&start);
        for _ in 0..3 {
            field.sweep(&budget).unwrap();
            let bound = field.lower_bound();
            assert!(before - 1e-6 <= bound, "{seed}: from {before} to {bound}");
            assert!(at_most(bound, value_of(&problem, &field.states())), "{seed}");
            before = bound;
        }
    }
}
