//! Compiling a grid, and its passes for one case and for a full vector of them.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use gm_circuit::{Case, Goal, LANES, Plan, PlanningLimit, Request, Workspace};
use gm_core::testing::grid_problem;
use gm_core::{Budget, Var, seeded};

fn passes(criterion: &mut Criterion) {
    let (model, budget) = (grid_problem(8, 1, &mut seeded(0)).into_model(), Budget::unlimited());
    let all: Vec<Var> = (0..model.variable_count()).collect();
    let observed: Vec<_> = (1..64).step_by(3).map(|var| (var, var % 2)).collect();
    let cases = [Case { observed: &observed, ..Case::default() }; LANES];
    for (name, goal) in [("best", Goal::Best(&[0, 9, 63])), ("marginals", Goal::Marginals(&all))] {
        let compile = || {
            let plan =
                Plan::new(&model, goal, PlanningLimit::within(1e8), 0, &budget).unwrap().unwrap();
            plan.compile(1e8, &budget).unwrap().unwrap()
        };
        let (mut group, circuit) = (criterion.benchmark_group(name), compile());
        group.bench_function("compile", |bencher| bencher.iter(compile));
        for cases in [&cases[..1], &cases] {
            let mut workspace = Workspace::default();
            group.throughput(Throughput::Elements((cases.len() * circuit.terms()) as u64));
            group.bench_function(format!("{} lanes", cases.len()), |bencher| {
                bencher.iter(|| workspace.evaluate(&circuit, cases, Request::default(), &budget));
            });
        }
    }
}

criterion_group!(benches, passes);
criterion_main!(benches);
