//! The time to draw a network and an easy query: `cargo bench -p gm-generate`.

use criterion::{Criterion, criterion_group, criterion_main};
use gm_core::{Network, Query};
use gm_generate::{Difficulty, Family, QueryRecipe};

fn instances(criterion: &mut Criterion) {
    for family in [Family::Promedas, Family::Protein, Family::Segbin] {
        let size = family.typical_variables();
        let network = Network::from(family.model(size, 0));
        let recipe = QueryRecipe { difficulty: Difficulty::Easy, fraction: 0.3, seed: 0 };
        let mut group = criterion.benchmark_group(format!("{family:?}"));
        group.sample_size(10);
        group.bench_function("network", |b| b.iter(|| family.model(size, 0)));
        group.bench_function("easy query", |b| b.iter(|| recipe.draw(&network, &Query::default())));
    }
}

criterion_group!(benches, instances);
criterion_main!(benches);
