//! Generated queries and networks have the promised shape.

use gm_core::testing::{random_model, random_query};
use gm_core::{Budget, Network, Problem, Query, seeded};
use gm_generate::{Difficulty, Family, QueryRecipe};
use gm_graph::{Constraint, min_fill};

const FAMILIES: [Family; 3] = [Family::Promedas, Family::Protein, Family::Segbin];

#[test]
fn a_query_is_its_share_of_the_unobserved_variables() {
    for seed in 0..300 {
        let rng = &mut seeded(seed);
        let model = random_model(rng);
        let evidence = Query { map: Vec::new(), ..random_query(&model, rng) };
        let domains = Problem::new(&model, &evidence).unwrap().domains().to_vec();
        let free = domains.iter().filter(|&&states| states > 1).count();
        let network = Network::from(model);
        for (difficulty, tenths) in [Difficulty::Easy, Difficulty::Hard].into_iter().zip([3, 10]) {
            let recipe = QueryRecipe { difficulty, fraction: tenths as f64 / 10.0, seed };
            let vars = recipe.draw(&network, &evidence).unwrap();
            assert_eq!(vars.len(), free * tenths / 10);
            assert!(vars.is_sorted_by(|a, b| a < b) && vars.iter().all(|&var| domains[var] > 1));
        }
    }
}

#[test]
fn easy_queries_are_much_narrower_than_hard_ones() {
    for family in FAMILIES {
        let network = Network::from(family.model(family.typical_variables(), 1));
        let [easy, hard] = [Difficulty::Easy, Difficulty::Hard].map(|difficulty| {
            let recipe = QueryRecipe { difficulty, fraction: 0.3, seed: 1 };
            let map = recipe.draw(&network, &Query::default()).unwrap();
            let problem = network.problem(&Query { map, ..Query::default() }).unwrap();
            min_fill(&problem, Constraint::MapLast, 4, 0, &Budget::unlimited()).unwrap().1.width
        });
        assert!(3 * easy <= 2 * hard, "{family:?}: {easy} against {hard}");
    }
}

#[test]
fn a_seed_gives_one_network_of_any_size() {
    for family in FAMILIES {
        (0..40).for_each(|size| assert_eq!(family.model(size, 0).variable_count(), size));
        assert_eq!(family.model(50, 1), family.model(50, 1));
        assert_ne!(family.model(50, 1), family.model(50, 2));
    }
}
