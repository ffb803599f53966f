//! The time of one sweep, by table entries: `cargo bench -p gm-variational`.

use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use gm_core::{Budget, Model, Problem, Query, seeded};
use gm_variational::{Engine, FactorGraph, MeanField, Rule};
use rand::RngExt;

/// A square grid with random tables, in which 30% of the variables are maximised.
fn grid(side: usize, states: usize) -> Problem {
    let rng = &mut seeded(0);
    let mut model = Model::new(vec![states; side * side]).unwrap();
    let mut table = vec![0.0; states * states];
    for var in 0..side * side {
        let right = (var % side + 1 < side).then_some(var + 1);
        let below = (var / side + 1 < side).then_some(var + side);
        for next in right.into_iter().chain(below) {
            table.fill_with(|| rng.random_range(-1.0..1.0));
            model.add_ln_factor(&[var, next], &table).unwrap();
        }
    }
    let map = (0..side * side).filter(|_| rng.random_bool(0.3)).collect();
    Problem::new(&model, &Query { map, ..Query::default() }).unwrap()
}

fn sweeps(criterion: &mut Criterion) {
    let budget = Budget::unlimited();
    for (side, states) in [(100, 2), (1000, 2), (100, 3), (10, 81)] {
        let problem = grid(side, states);
        let graph = FactorGraph::new(&problem, &budget).unwrap();
        let mut group = criterion.benchmark_group(format!("{side}x{side}, {states} states"));
        group.throughput(Throughput::Elements(problem.model().entry_count() as u64));
        group.sampling_mode(SamplingMode::Flat).sample_size(10);
        group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
        for rule in [Rule::Sum, Rule::Mixed, Rule::Max] {
            let mut engine = Engine::new(&graph, rule, &budget).unwrap();
            group.bench_function(format!("{rule:?}"), |b| b.iter(|| engine.sweep(0.5, &budget)));
        }
        let mut field = MeanField::new(&graph, &vec![0; side * side], &budget).unwrap();
        group.bench_function("MeanField", |b| b.iter(|| field.sweep(&budget)));
    }
}

criterion_group!(benches, sweeps);
criterion_main!(benches);
