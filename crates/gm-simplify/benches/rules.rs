//! The rules on a chain, which they solve, and on a grid, where they find next to nothing.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use gm_core::testing::grid_problem;
use gm_core::{Budget, Model, Problem, seeded};
use rand::RngExt;

fn chain(count: usize) -> Problem {
    let (mut model, mut rng) = (Model::new(vec![3; count]).unwrap(), seeded(0));
    for var in 1..count {
        model.add_factor(&[var - 1, var], &rng.random::<[f64; 9]>()).unwrap();
    }
    Problem::from_model(model, |var| var < count / 2)
}

fn rules(criterion: &mut Criterion) {
    let budget = Budget::unlimited();
    let mut group = criterion.benchmark_group("simplify");
    for (name, problem) in
        [("chain", chain(10_000)), ("grid", grid_problem(100, 3, &mut seeded(0)))]
    {
        group.throughput(Throughput::Elements(problem.model().factor_count() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| gm_simplify::simplify(&problem, &[], Some(1e-6), &budget).unwrap());
        });
    }
}

criterion_group!(benches, rules);
criterion_main!(benches);
