//! Sweeps allocate nothing. The counts are the whole process's, so this file has one test.

use std::alloc::System;

use gm_core::testing::random_problem;
use gm_core::{Budget, seeded};
use gm_variational::{DoubleLoop, Engine, FactorGraph, MeanField, Rule};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn sweeps_and_rounds_allocate_nothing() {
    let budget = Budget::unlimited();
    let mut allocating = Vec::new();
    for seed in 0..200 {
        let problem = random_problem(&mut seeded(seed));
        let graph = FactorGraph::new(&problem, &budget).unwrap();
        if graph.is_infeasible() {
            continue;
        }
        let engine = |rule| Engine::new(&graph, rule, &budget).unwrap();
        let count = || {
            let mut engines = [Rule::Sum, Rule::Max, Rule::Mixed, Rule::Hybrid].map(engine);
            let mut rounds = DoubleLoop::new(engine(Rule::Sum), &budget).unwrap();
            let mut field =
                MeanField::new(&graph, &vec![0; problem.variable_count()], &budget).unwrap();
            let region = Region::new(ALLOCATOR);
            for damping in [0.0, 0.5] {
                engines.iter_mut().for_each(|engine| _ = engine.sweep(damping, &budget).unwrap());
                rounds.round(damping, &budget).unwrap();
                field.sweep(&budget).unwrap();
            }
            region.change().allocations + region.change().reallocations
        };
        // The test harness allocates on its own thread now and then, but not on every try.
        allocating.extend((0..3).all(|_| count() > 0).then_some(seed));
    }
    assert_eq!(allocating, []);
}
