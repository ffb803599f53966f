//! Small random problems and their answers by enumeration, for property tests.
//!
//! The enumeration shares no code with the kernels or the solvers.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::math::ln_add;
use crate::{
    Best, Factor, LN_ZERO, Model, Odometer, Problem, Query, Rng, State, Var, table_entries,
};

/// The most joint states that a random model has, which keeps enumeration quick.
const MAX_JOINT_STATES: usize = 6000;

/// A model of up to 12 variables with 1 to 5 states each, and factors over 0 to 4 of them.
///
/// Each model draws its own share of zeros, its density, and whether its weights tie, are mild or
/// span thousands of orders of magnitude.
pub fn random_model(rng: &mut Rng) -> Model {
    let most_states = [2, 2, 3, 5][rng.random_range(0..4)];
    let mut domains: Vec<usize> = Vec::new();
    for _ in 0..rng.random_range(1..=12).max(rng.random_range(1..=12)) {
        let states = if rng.random_bool(0.05) { 1 } else { rng.random_range(2..=most_states) };
        if domains.iter().product::<usize>() * states <= MAX_JOINT_STATES {
            domains.push(states);
        }
    }
    let zeros = [0.0, 0.0, 0.03, 0.1, 0.3][rng.random_range(0..5)];
    let spread = [0.3, 1.0, 3.0, 3.0, 12.0, 23_000.0][rng.random_range(0..6)];
    let ties = rng.random_bool(0.25);
    let mut vars: Vec<Var> = (0..domains.len()).collect();
    let mut model = Model::new(domains).expect("small domains");
    for _ in 0..rng.random_range(0..=3 * vars.len()) {
        vars.shuffle(rng);
        let arity = [0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4][rng.random_range(0..12)].min(vars.len());
        let mut entry = |_| match (rng.random_bool(zeros), ties) {
            (true, _) => LN_ZERO,
            (false, true) => spread * f64::from(rng.random_range(-1..=1)),
            (false, false) => spread * rng.random_range(-1.0..1.0),
        };
        let entries = table_entries(model.domains(), &vars[..arity]) as usize;
        let table: Vec<f64> = (0..entries).map(&mut entry).collect();
        model.add_ln_factor(&vars[..arity], &table).expect("a well-formed factor");
    }
    model
}

/// A query with some evidence, in which anything from no variable to all of them is maximised.
pub fn random_query(model: &Model, rng: &mut Rng) -> Query {
    let map_share = [0.0, 0.3, 0.3, 0.5, 0.5, 0.7, 1.0][rng.random_range(0..7)];
    let mut query = Query::default();
    for (var, &states) in model.domains().iter().enumerate() {
        if rng.random_bool(0.08) {
            query.evidence.push((var, rng.random_range(0..states)));
        } else if rng.random_bool(map_share) {
            query.map.push(var);
        }
    }
    query
}

/// A [`random_model`] under a [`random_query`].
pub fn random_problem(rng: &mut Rng) -> Problem {
    let model = random_model(rng);
    Problem::new(&model, &random_query(&model, rng)).expect("a well-formed query")
}

/// A Bayesian network of up to 12 variables, with its variables, factors and scopes shuffled.
///
/// Each network draws its own share of deterministic rows, and each row sums to `row_sum`.
pub fn random_directed_model(row_sum: f64, rng: &mut Rng) -> Model {
    let mut model = Model::new(random_model(rng).domains().to_vec()).expect("small domains");
    let domains = model.domains().to_vec();
    let mut order: Vec<Var> = (0..domains.len()).collect();
    order.shuffle(rng);
    let mut positions: Vec<usize> = (0..order.len()).collect();
    positions.shuffle(rng);
    let certain = [0.0, 0.5, 0.9][rng.random_range(0..3)];
    for position in positions {
        let mut scope = order[..position].to_vec();
        scope.shuffle(rng);
        scope.truncate(rng.random_range(0..4));
        let (rows, states) = (table_entries(&domains, &scope) as usize, domains[order[position]]);
        let mut table = Vec::new();
        for _ in 0..rows {
            let only = rng.random_bool(certain).then(|| rng.random_range(0..states));
            let weight =
                |state| only.map_or(rng.random_range(0.01..1.0), |s| f64::from(s == state));
            let row: Vec<f64> = (0..states).map(weight).collect();
            table.extend(row.iter().map(|own| (row_sum * own / row.iter().sum::<f64>()).ln()));
        }
        scope.push(order[position]);
        let (mut axes, mut shuffled) = (scope.clone(), Vec::new());
        axes.shuffle(rng);
        Factor { scope: &scope, table: &table }.copy_onto(&domains, &axes, |_| 0, &mut shuffled);
        model.add_ln_factor(&axes, &shuffled).expect("a well-formed factor");
    }
    model
}

/// The log value of `assignment`, by enumerating the sum variables.
pub fn value_of(problem: &Problem, assignment: &[State]) -> f64 {
    let summed: Vec<Var> = (0..assignment.len()).filter(|&var| !problem.is_map()[var]).collect();
    let mut states = assignment.to_vec();
    summed.iter().for_each(|&var| states[var] = 0);
    let odometer = Odometer { domains: problem.domains(), scope: &summed };
    let mut total = problem.model().ln_weight(&states);
    while odometer.advance(&mut states) {
        total = ln_add(total, problem.model().ln_weight(&states));
    }
    total
}

/// Every assignment of the MAP variables, with its log value.
pub fn all_values(problem: &Problem) -> Vec<(Vec<State>, f64)> {
    let maximised: Vec<Var> = problem.map_variables().collect();
    let odometer = Odometer { domains: problem.domains(), scope: &maximised };
    let mut states = vec![0; problem.variable_count()];
    let mut values = vec![(states.clone(), value_of(problem, &states))];
    while odometer.advance(&mut states) {
        values.push((states.clone(), value_of(problem, &states)));
    }
    values
}

/// The optimal log value, by enumeration.
pub fn optimum(problem: &Problem) -> f64 {
    all_values(problem).iter().map(|(_, value)| *value).fold(LN_ZERO, f64::max)
}

/// Whether `a <= b`, up to rounding. NaN is never at most anything.
pub fn at_most(a: f64, b: f64) -> bool {
    a <= b || (a - b).is_finite() && a - b <= 1e-9 + 1e-13 * a.abs()
}

/// Whether two logarithms are equal, up to rounding.
pub fn close(a: f64, b: f64) -> bool {
    at_most(a, b) && at_most(b, a)
}

/// Panics unless everything that `best` claims about `problem` is true.
#[track_caller]
pub fn assert_sound(problem: &Problem, best: &Best, case: impl std::fmt::Debug) {
    assert_eq!(best.contradiction, None, "{case:?}");
    let optimum = optimum(problem);
    assert!(at_most(optimum, best.upper_bound), "{case:?}: {best:?} is below {optimum}");
    if let Some(assignment) = &best.assignment {
        let value = value_of(problem, assignment);
        let within = at_most(best.value.lower, value) && at_most(value, best.value.upper);
        assert!(within, "{case:?}: {best:?} has the value {value}");
        assert!(at_most(optimum, value + best.regret), "{case:?}: {best:?} is beaten by {optimum}");
    }
}

/// Panics unless `best` is sound and proves the optimum to within `tolerance`.
#[track_caller]
pub fn assert_solved(problem: &Problem, best: &Best, tolerance: f64, case: impl std::fmt::Debug) {
    assert_sound(problem, best, &case);
    let proved = at_most(best.upper_bound, best.value.lower + tolerance);
    assert!(proved, "{case:?}: {best:?} leaves a gap");
}

/// A spin glass on a square grid, with every `map_every`-th variable maximised.
pub fn grid_problem(side: usize, map_every: usize, rng: &mut Rng) -> Problem {
    let mut model = Model::new(vec![2; side * side]).expect("binary variables");
    for var in 0..side * side {
        let field = rng.random_range(-1.0..1.0);
        model.push(Factor { scope: &[var], table: &[field, -field] });
        let left = (var % side > 0).then(|| var - 1);
        for other in left.into_iter().chain(var.checked_sub(side)) {
            let bond = rng.random_range(-1.0..1.0);
            model.push(Factor { scope: &[other, var], table: &[bond, -bond, -bond, bond] });
        }
    }
    Problem::from_model(model, |var| var % map_every == 0)
}

/// A small problem in which most tables are a product of one function for each axis, with each
/// logarithm off by up to `noise`, as in a file whose probabilities were rounded.
pub fn nearly_separable_problem(noise: f64, rng: &mut Rng) -> Problem {
    let domains: Vec<usize> = (0..rng.random_range(3..8)).map(|_| rng.random_range(2..4)).collect();
    let mut vars: Vec<Var> = (0..domains.len()).collect();
    let mut model = Model::new(domains.clone()).expect("small domains");
    // Without a spread, the noise alone decides which assignment is best.
    let spread = [0.0, 1.0][rng.random_range(0..2)];
    for _ in 0..rng.random_range(1..=2 * vars.len()) {
        vars.shuffle(rng);
        let (scope, mut table) = (&vars[..rng.random_range(2..4)], vec![0.0]);
        for &var in scope {
            let unary: Vec<f64> = (0..domains[var]).map(|_| spread * rng.random::<f64>()).collect();
            table = table.iter().flat_map(|ln| unary.iter().map(move |own| ln + own)).collect();
        }
        let noise = if rng.random_bool(0.8) { noise } else { spread };
        table.iter_mut().for_each(|ln| *ln += noise * rng.random_range(-1.0..1.0));
        model.add_ln_factor(scope, &table).expect("a well-formed factor");
    }
    Problem::new(&model, &random_query(&model, rng)).expect("a well-formed query")
}
