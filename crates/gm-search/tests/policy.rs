//! Policy search against enumeration, on random influence diagrams and on near misses.

use gm_core::testing::{assert_solved, assert_sound, at_most, close, value_of};
use gm_core::{Budget, Incumbent, Model, Odometer, Problem, Query, Rng, Var, seeded};
use gm_search::{PolicySearch, strategy_value};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

/// Adds a factor with its axes in a random order.
fn add(model: &mut Model, mut scope: Vec<Var>, rng: &mut Rng, weight: impl Fn(&[usize]) -> f64) {
    scope.shuffle(rng);
    let (mut states, mut table) = (vec![0; model.variable_count()], Vec::new());
    loop {
        table.push(weight(&states));
        if !(Odometer { domains: model.domains(), scope: &scope }).advance(&mut states) {
            return model.add_factor(&scope, &table).unwrap();
        }
    }
}

fn row(domains: &[usize], scope: &[Var], states: &[usize]) -> usize {
    scope.iter().fold(0, |row, &var| row * domains[var] + states[var])
}

fn weights(count: usize, rng: &mut Rng) -> Vec<f64> {
    let is_coarse = rng.random_bool(0.3);
    let weight = |_| if is_coarse { f64::from(rng.random_range(0..3)) } else { rng.random() };
    (0..count).map(weight).collect()
}

fn random_diagram(rng: &mut Rng) -> Problem {
    let count = rng.random_range(3..7);
    let domains: Vec<usize> = (0..count).map(|_| 2 + usize::from(rng.random_bool(0.15))).collect();
    let (mut model, mut query) = (Model::new(domains.clone()).unwrap(), Query::default());
    let mut vars: Vec<Var> = (0..count).collect();
    vars.shuffle(rng);
    let some = |vars: &[Var], rng: &mut Rng| -> Vec<Var> {
        let amount = rng.random_range(1..3);
        vars.sample(rng, amount).copied().collect()
    };
    let mut strategies = 1;
    for (at, &var) in vars.iter().enumerate() {
        let parents = some(if rng.random_bool(0.05) { &vars[at + 1..] } else { &vars[..at] }, rng);
        let (rows, states) = (parents.iter().map(|&it| domains[it]).product(), domains[var]);
        let family = [&parents[..], &[var]].concat();
        if rng.random_bool(0.6) && strategies * states.pow(rows as u32) <= 300 {
            strategies *= states.pow(rows as u32);
            for context in usize::from(rng.random_bool(0.05))..rows {
                let (entry, shift) = (model.add_variable(states).unwrap(), rng.random_range(0..2));
                query.map.extend(rng.random_bool(0.98).then_some(entry));
                add(&mut model, [&family[..], &[entry]].concat(), rng, |it| {
                    let is_idle = row(&domains, &parents, it) != context;
                    f64::from(is_idle || it[entry] == (it[var] + shift) % states)
                });
            }
            continue;
        }
        let mut table = weights(rows * states, rng);
        if rng.random_bool(0.8) {
            for row in table.chunks_mut(states) {
                let sum = row.iter().sum::<f64>().max(1e-9);
                row.iter_mut().for_each(|weight| *weight /= sum);
            }
        }
        add(&mut model, family.clone(), rng, |it| table[row(&domains, &family, it)]);
        match rng.random_range(0..12) {
            0 => query.map.push(var),
            1 => query.evidence.push((var, 0)),
            _ => {}
        }
    }
    let terms = rng.random_range(1..4);
    let selector = model.add_variable(terms).unwrap();
    let prior = weights(terms, rng);
    add(&mut model, vec![selector], rng, |it| prior[it[selector]]);
    for term in 0..terms + usize::from(rng.random_bool(0.1)) {
        let (scope, table) = (some(&vars, rng), weights(9, rng));
        add(&mut model, [&scope[..], &[selector]].concat(), rng, |it| {
            if it[selector] == term % terms { table[row(&domains, &scope, it)] } else { 1.0 }
        });
    }
    Problem::new(&model, &query).unwrap()
}

#[test]
fn it_proves_the_optimum_and_is_sound_after_each_turn() {
    let (budget, mut proofs, mut searches) = (Budget::unlimited(), 0, 0);
    for seed in 0..800 {
        let rng = &mut seeded(seed);
        let (problem, incumbent) = (random_diagram(rng), Incumbent::default());
        let tolerance = [1e-9, 1e-6, 0.05][rng.random_range(0..3)];
        let Some(mut search) = PolicySearch::new(&problem, tolerance, seed, &budget).unwrap()
        else {
            continue;
        };
        for work in [rng.random_range(2e4..2e5), 5e5, 3e6] {
            if search.advance(work, &budget, &incumbent).unwrap() {
                assert_solved(&problem, &incumbent.best(), tolerance, seed);
                proofs += 1;
                searches += u32::from(incumbent.best().nodes > 3);
                break;
            }
            assert_sound(&problem, &incumbent.best(), seed);
        }
    }
    assert!(proofs > 400 && searches > 30, "only {proofs} proofs, {searches} by backtracking");
}

#[test]
fn a_strategy_has_the_value_of_its_assignment() {
    let mut exact = 0;
    for seed in 0..800 {
        let rng = &mut seeded(seed);
        let problem = random_diagram(rng);
        let states: Vec<_> = problem.domains().iter().map(|&it| rng.random_range(0..it)).collect();
        if let Some(value) = strategy_value(&problem, &states, &Budget::unlimited()).unwrap() {
            let truth = value_of(&problem, &states);
            assert!(close(value.lower, truth) && at_most(truth, value.upper), "seed {seed}");
            exact += u32::from(close(value.upper, truth));
        }
    }
    assert!(exact > 300, "only {exact} exact values");
}
