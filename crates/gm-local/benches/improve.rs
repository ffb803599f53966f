//! The time of a first assignment and of a slice of local search: `cargo bench -p gm-local`.

use criterion::{Criterion, criterion_group, criterion_main};
use gm_core::{Budget, Incumbent, Network, Query};
use gm_generate::{Difficulty, Family, QueryRecipe};
use gm_local::{Improver, first_assignment};

fn searches(criterion: &mut Criterion) {
    let budget = Budget::unlimited();
    for family in [Family::Promedas, Family::Protein, Family::Segbin] {
        let network = Network::from(family.model(4 * family.typical_variables(), 0));
        let recipe = QueryRecipe { difficulty: Difficulty::Hard, fraction: 0.3, seed: 0 };
        let map = recipe.draw(&network, &Query::default()).unwrap();
        let problem = network.problem(&Query { map, ..Query::default() }).unwrap();
        let mut group = criterion.benchmark_group(format!("{family:?}"));
        group.sample_size(10);
        group.bench_function("first assignment", |b| {
            b.iter(|| first_assignment(&problem, &budget, &Incumbent::default()));
        });
        group.bench_function("improver", |b| {
            b.iter(|| Improver::new(&problem, 0).run(50_000_000, &budget, &Incumbent::default()));
        });
    }
}

criterion_group!(benches, searches);
criterion_main!(benches);
