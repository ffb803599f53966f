//! Each bound on one thread, on a grid with a third of its variables maximised.

use criterion::{Criterion, criterion_group, criterion_main};
use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme, cluster_bound};
use gm_core::testing::grid_problem;
use gm_core::{Budget, seeded};
use gm_graph::{Constraint, min_fill};

const LIMIT: Limit = Limit::Variables(10);

fn bounds(criterion: &mut Criterion) {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let (problem, budget) = (&grid_problem(24, 3, &mut seeded(0)), &Budget::unlimited());
    let (order, _) = min_fill(problem, Constraint::None, 1, 0, budget).unwrap();
    let mut group = criterion.benchmark_group("bound");
    group.sample_size(20);
    for (name, scheme) in [
        ("mbe", Scheme::Plain),
        ("wmb-mm", Scheme::MomentMatching),
        ("wmb-jg", Scheme::JoinGraph { iterations: 10 }),
        ("tuned", Scheme::Tuned { sweeps: 20 }),
    ] {
        let bound = || {
            let plan = MiniBucketPlan::new(problem, &order, LIMIT, budget).unwrap();
            MiniBuckets::new(problem, plan, scheme, budget).unwrap().upper_bound()
        };
        group.bench_function(name, |bencher| bencher.iter(bound));
    }
    group.bench_function("mcte", |bencher| {
        bencher.iter(|| cluster_bound(problem, &order, LIMIT, budget).unwrap());
    });
}

criterion_group!(benches, bounds);
criterion_main!(benches);
