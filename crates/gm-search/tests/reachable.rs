//! Frontier search over reachable states against enumeration.

use gm_core::testing::{
    assert_solved, assert_sound, random_directed_model, random_problem, random_query,
};
use gm_core::{Budget, Incumbent, LN_ZERO, Model, Problem, Rng, Stop, Var, seeded};
use gm_search::ReachableFrontier;
use rand::RngExt;
use rand::seq::SliceRandom;

/// Searches in growing turns until it is done, and checks what is claimed after each.
fn search(problem: &Problem, tolerance: f64, incumbent: &Incumbent, check: impl Fn()) -> bool {
    let mut search = ReachableFrontier::new(problem, tolerance).unwrap();
    (3..12).any(|turn| {
        let is_done = search.advance(8f64.powi(turn), &Budget::unlimited(), incumbent).unwrap();
        check();
        is_done
    })
}

#[test]
fn it_finds_the_optimum_however_often_it_is_stopped() {
    let mut abandoned = 0;
    for seed in 0..800 {
        let rng = &mut seeded(seed);
        let problem = if seed % 2 == 0 {
            random_problem(rng)
        } else {
            let model = random_directed_model(1.0, rng);
            Problem::new(&model, &random_query(&model, rng)).unwrap()
        };
        let tolerance = [0.0, 1e-9, 1e-6, 0.5][rng.random_range(0..4)];
        let incumbent = Incumbent::default();
        if search(&problem, tolerance, &incumbent, || {
            assert_sound(&problem, &incumbent.best(), seed)
        }) {
            assert_solved(&problem, &incumbent.best(), tolerance, seed);
        } else {
            let is_extreme = |ln: &f64| ln.is_finite() && ln.abs() > 100.0;
            assert!(
                problem.model().factors().any(|own| own.table.iter().any(is_extreme)),
                "{seed}"
            );
            abandoned += 1;
        }
    }
    assert!(abandoned < 40, "{abandoned}");
}

/// A conformant plan: each action moves a few states at random, or is forbidden there.
struct Plan {
    start: Vec<f64>,
    /// By action, state and next state.
    moves: Vec<Vec<Vec<f64>>>,
    goal: Vec<f64>,
    steps: usize,
}

impl Plan {
    fn random(rng: &mut Rng) -> Self {
        // More than 64 states need a second word, and are slow to check.
        let small = [(7, 3, 7), (12, 6, 4)][rng.random_range(0..2)];
        let (states, actions, steps) = if rng.random_bool(0.05) { (70, 4, 3) } else { small };
        let busy = [0.25, 0.9][rng.random_range(0..2)];
        let mut row = |state: usize| {
            let mut row = vec![0.0; states];
            let slip = [0.0, 0.25, rng.random()][rng.random_range(0..3)];
            let [to, astray] = [0; 2].map(|_| rng.random_range(0..states));
            if !rng.random_bool(busy) {
                row[state] = 1.0;
            } else if rng.random_bool(0.9) {
                row[to] += 1.0 - slip;
                row[astray] += slip;
            }
            row
        };
        let moves = (0..actions).map(|_| (0..states).map(&mut row).collect()).collect();
        let mut some = |share| (0..states).map(|_| f64::from(rng.random_bool(share))).collect();
        Self { start: some(0.9), moves, goal: some(0.2), steps }
    }

    /// With one flag for each action, under a chain of gates that allows exactly one in a step.
    fn problem(&self, rng: &mut Rng) -> Problem {
        let (states, actions) = (self.start.len(), self.moves.len());
        let stride = 2 * actions + 1;
        let mut names: Vec<Var> = (0..=self.steps * stride).collect();
        names.shuffle(rng);
        let size = |at: usize| match at % stride {
            0 => states,
            own if own > actions => actions + 1,
            _ => 2,
        };
        let mut domains = vec![0; names.len()];
        names.iter().enumerate().for_each(|(at, &var)| domains[var] = size(at));
        let mut factors =
            vec![(vec![0], self.start.clone()), (vec![names.len() - 1], self.goal.clone())];
        for first in (0..self.steps).map(|step| step * stride) {
            for action in 0..actions {
                let (flag, chosen) = (first + 1 + action, first + 1 + actions + action);
                let mut table = Vec::new();
                for before in 0..if action == 0 { 1 } else { actions + 1 } {
                    table.extend((0..=actions).map(|after| f64::from(after == before)));
                    table.extend(
                        (0..=actions).map(|after| f64::from(before == 0 && after == action + 1)),
                    );
                }
                let scope = [chosen - 1, flag, chosen][usize::from(action == 0)..].to_vec();
                factors.push((scope, table));
            }
            let table = [vec![0.0; states * states], self.moves.concat().concat()].concat();
            factors.push((vec![first + stride - 1, first, first + stride], table));
        }
        factors.shuffle(rng);
        let mut model = Model::new(domains).unwrap();
        for (scope, table) in factors {
            model
                .add_factor(&scope.iter().map(|&at| names[at]).collect::<Vec<_>>(), &table)
                .unwrap();
        }
        let is_flag: Vec<bool> = model.domains().iter().map(|&states| states == 2).collect();
        Problem::from_model(model, |var| is_flag[var])
    }

    fn best_from(&self, belief: &[f64], steps: usize) -> f64 {
        if steps == 0 {
            return belief.iter().zip(&self.goal).map(|(mass, goal)| mass * goal).sum();
        }
        let after = |rows: &Vec<Vec<f64>>| -> Vec<f64> {
            let mass = |to: usize| belief.iter().zip(rows).map(|(mass, row)| mass * row[to]).sum();
            (0..belief.len()).map(mass).collect()
        };
        self.moves.iter().map(|rows| self.best_from(&after(rows), steps - 1)).fold(0.0, f64::max)
    }
}

#[test]
fn it_finds_the_best_of_all_plans() {
    let mut searched = 0;
    for seed in 0..300 {
        let rng = &mut seeded(seed);
        let plan = Plan::random(rng);
        let (problem, optimum) = (plan.problem(rng), plan.best_from(&plan.start, plan.steps).ln());
        let incumbent = Incumbent::default();
        assert!(search(&problem, 1e-9, &incumbent, || {}), "seed {seed}");
        let best = incumbent.best();
        assert!(best.upper_bound >= optimum - 1e-12, "seed {seed}");
        if optimum == LN_ZERO {
            assert_eq!(best.upper_bound, LN_ZERO, "seed {seed}");
            continue;
        }
        let assignment = best.assignment.unwrap();
        let value = gm_search::evaluate(&problem, &assignment, 0.0, &Budget::unlimited()).unwrap();
        for claimed in [best.value.lower, best.upper_bound, value.lower] {
            assert!((claimed - optimum).abs() < 2e-9, "seed {seed}: {claimed} for {optimum}");
        }
        searched += usize::from(best.nodes > 20 * plan.steps as u64);
    }
    assert!(searched > 20, "only {searched} needed a third sweep, under tightened bounds");
}

#[test]
fn a_want_of_memory_is_an_error_that_claims_nothing_false() {
    let mut refused = 0;
    for seed in 0..300 {
        let rng = &mut seeded(seed);
        let (problem, incumbent) = (random_problem(rng), Incumbent::default());
        let budget = Budget::new(rng.random_range(0..20_000));
        let free = budget.free_bytes();
        let mut search = ReachableFrontier::new(&problem, 1e-6).unwrap();
        if let Err(stop) = search.advance(1e12, &budget, &incumbent) {
            assert!(
                matches!(stop, Stop::Memory { .. }) && budget.free_bytes() == free,
                "seed {seed}"
            );
            refused += 1;
        }
        assert_sound(&problem, &incumbent.best(), seed);
    }
    assert!((30..270).contains(&refused), "{refused}");
}
