//! The join-tree and MCTE bounds, and exact marginals, against enumeration.

use gm_bounds::{FullPlan, IncrementalBounds, IncrementalPlan, Limit, cluster_bound, marginals};
use gm_core::testing::{all_values, at_most, close, optimum, random_problem};
use gm_core::{Budget, LN_ZERO, Model, Problem, Rng, State, Stop, Var, seeded};
use gm_graph::{JoinTree, Order};
use rand::RngExt;
use rand::seq::SliceRandom;

fn random_case(rng: &mut Rng) -> (Problem, Order, Limit) {
    let problem = random_problem(rng);
    let mut vars: Vec<Var> = (0..problem.variable_count()).collect();
    vars.shuffle(rng);
    let limits = [Limit::None, Limit::Variables(rng.random_range(1..5)), Limit::Entries(12.0)];
    (problem, Order::new(vars).unwrap(), limits[rng.random_range(0..3)])
}

/// The best value among the assignments that agree with `states` on `vars`.
fn best_given(values: &[(Vec<State>, f64)], vars: &[Var], states: &[State]) -> f64 {
    let agrees = |own: &[State]| vars.iter().all(|&var| own[var] == states[var]);
    values.iter().filter(|own| agrees(&own.0)).map(|own| own.1).fold(LN_ZERO, f64::max)
}

#[test]
fn full_propagation_bounds_every_value() {
    let budget = Budget::unlimited();
    for seed in 0..1000 {
        let rng = &mut seeded(seed);
        let (problem, order, limit) = random_case(rng);
        let values = all_values(&problem);
        let mut states = values[rng.random_range(0..values.len())].0.clone();
        let is_fixed: Vec<bool> = problem.is_map().iter().map(|&m| m && rng.random()).collect();
        let (fixed, mut open): (Vec<_>, Vec<_>) =
            problem.map_variables().partition(|&v| is_fixed[v]);
        open.retain(|&var| problem.domains()[var] > 1);
        let tree = JoinTree::new(problem.model(), &order, &budget).unwrap();
        let plan = FullPlan::new(&problem, &tree, limit, &is_fixed, &budget).unwrap();
        let found = plan.run(&states, &budget).unwrap();
        assert!(found.is_exact || limit != Limit::None);
        let holds = if found.is_exact && open.len() <= 1 { close } else { at_most };
        assert!(holds(best_given(&values, &fixed, &states), found.total), "seed {seed}");
        for &var in &open {
            for state in 0..problem.domains()[var] {
                states[var] = state;
                let best = best_given(&values, &[&fixed[..], &[var]].concat(), &states);
                assert!(holds(best, found.values[var][state]), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_constrained_order_makes_the_join_tree_exact() {
    for seed in 0..300 {
        let (problem, order, _) = random_case(&mut seeded(seed));
        let order = order.constrained(problem.is_map());
        let bound = cluster_bound(&problem, &order, Limit::None, &Budget::unlimited()).unwrap();
        assert!(close(bound, optimum(&problem)), "seed {seed}");
    }
}

#[test]
fn incremental_bounds_stay_valid_after_backtracking() {
    let budget = Budget::unlimited();
    for seed in 0..1000 {
        let rng = &mut seeded(seed);
        let (problem, order, limit) = random_case(rng);
        let values = all_values(&problem);
        let tree = JoinTree::new(problem.model(), &order, &budget).unwrap();
        let plan = IncrementalPlan::new(&problem, &tree, limit, &budget).unwrap();
        let mut bounds = IncrementalBounds::new(plan, &budget).unwrap();
        let vars = bounds.vars().to_vec();
        let (mut states, mut depth) = (vec![0; problem.variable_count()], 0);
        for _ in 0..3 * vars.len() {
            let mut found = Vec::new();
            bounds.expand(depth, &mut states, &mut found, &budget).unwrap();
            let is_last = depth + 1 == vars.len();
            let holds = if is_last && bounds.is_exact() { close } else { at_most };
            for (state, &bound) in found.iter().enumerate() {
                states[vars[depth]] = state;
                assert!(holds(best_given(&values, &vars[..=depth], &states), bound), "seed {seed}");
            }
            let changed = if is_last { rng.random_range(0..=depth) } else { depth };
            states[vars[changed]] = rng.random_range(0..problem.domains()[vars[changed]]);
            depth = (changed + 1) % vars.len();
        }
    }
}

#[test]
fn marginals_are_exact() {
    for seed in 0..300 {
        let (problem, order, _) = random_case(&mut seeded(seed));
        let found = marginals(problem.model(), &order, &Budget::unlimited()).unwrap();
        let count = problem.variable_count();
        let sum = Problem::sum(problem.into_model());
        assert!(close(found.total, optimum(&sum)), "seed {seed}");
        let var = seed as usize % count;
        let single = Problem::from_model(sum.into_model(), |other| other == var);
        let expected = all_values(&single);
        assert_eq!(found.values[var].len(), expected.len());
        assert!(found.values[var].iter().zip(expected).all(|(&a, b)| close(a, b.1)), "seed {seed}");
    }
}

/// Summing before maximising within each piece would give 1 here, instead of 2.
#[test]
fn mini_clusters_share_one_order() {
    let mut model = Model::new(vec![2; 4]).unwrap();
    for last in [2, 3] {
        model.add_factor(&[last, 0, 1], &[1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0]).unwrap();
    }
    model.add_factor(&[2, 3], &[1.0; 4]).unwrap();
    let problem = Problem::from_model(model, |var| var >= 2);
    let order = Order::new(vec![0, 1, 2, 3]).unwrap();
    let bound = cluster_bound(&problem, &order, Limit::Variables(3), &Budget::unlimited());
    assert!(at_most(2f64.ln(), bound.unwrap()));
}

#[test]
fn a_wide_tree_is_refused_before_it_is_allocated() {
    let mut model = Model::new(vec![2; 80]).unwrap();
    for (a, b) in (0..80).flat_map(|a| (0..a).map(move |b| (a, b))) {
        model.add_factor(&[a, b], &[1.0; 4]).unwrap();
    }
    let problem = Problem::from_model(model, |var| var % 3 == 0);
    let order = Order::new((0..80).collect()).unwrap();
    let bound = |limit| cluster_bound(&problem, &order, limit, &Budget::new(1 << 28));
    assert!(matches!(bound(Limit::None), Err(Stop::Memory { needed, .. }) if needed > 1e18));
    assert!(close(bound(Limit::Variables(6)).unwrap(), 53.0 * 2f64.ln()));
}

/// The tables of this star take under a megabyte. Its tree and its steps take far more.
#[test]
fn a_long_plan_is_paid_for() {
    let leaves = 20_000;
    let mut model = Model::new(vec![2; leaves + 1]).unwrap();
    (0..leaves).for_each(|leaf| model.add_factor(&[leaf, leaves], &[1.0; 4]).unwrap());
    let problem = Problem::from_model(model, |var| var % 2 == 1);
    let order = Order::new((0..=leaves).collect()).unwrap();
    let tree = |budget| JoinTree::new(problem.model(), &order, budget);
    let (small, large) = (Budget::new(4 << 20), Budget::new(32 << 20));
    assert!(matches!(tree(&small), Err(Stop::Memory { .. })));

    let (tree, open) = (tree(&large).unwrap(), vec![false; leaves + 1]);
    let plan = |budget| FullPlan::new(&problem, &tree, Limit::None, &open, budget);
    assert!(matches!(plan(&small), Err(Stop::Memory { .. })));
    let plan = plan(&large).unwrap();
    assert!(large.free_bytes() < f64::from(28 << 20));
    let found = plan.run(&vec![0; leaves + 1], &large).unwrap();
    assert!(close(found.total, 10_001.0 * 2f64.ln()));
    assert_eq!(large.free_bytes(), f64::from(32 << 20));
}
