//! Join trees have the running intersection property, and hypergraph orders give shallow trees.

use gm_core::testing::random_problem;
use gm_core::{Budget, Model, seeded};
use gm_graph::{JoinTree, Order, PrimalGraph, PseudoTree, hypergraph_order};
use rand::seq::SliceRandom;

#[test]
fn join_trees_cover_each_factor_and_connect_each_variable() {
    for seed in 0..500 {
        let rng = &mut seeded(seed);
        let model = random_problem(rng).into_model();
        let mut vars: Vec<usize> = (0..model.variable_count()).collect();
        vars.shuffle(rng);
        let tree = JoinTree::new(&model, &Order::new(vars).unwrap(), &Budget::unlimited()).unwrap();
        let mut placed = Vec::new();
        let mut tops = vec![0; model.variable_count()];
        for (index, cluster) in tree.clusters().iter().enumerate() {
            assert!(cluster.children.len() <= 2);
            assert!(cluster.children.last().is_none_or(|&child| child + 1 == index));
            assert_eq!(cluster.parent.is_none(), index == tree.root());
            let above = cluster.parent.map_or(&[][..], |parent| &tree.clusters()[parent].vars);
            for var in &cluster.vars {
                assert_eq!(cluster.separator.contains(var), above.contains(var), "seed {seed}");
                tops[*var] += usize::from(!above.contains(var));
            }
            for &factor in &cluster.factors {
                assert!(model.factor(factor).scope.iter().all(|var| cluster.vars.contains(var)));
                placed.push(factor);
            }
        }
        placed.sort_unstable();
        assert!(placed.into_iter().eq(0..model.factor_count()), "seed {seed}");
        let expected = model.domains().iter().map(|&states| usize::from(states > 1));
        assert!(expected.eq(tops), "seed {seed}");
    }
}

fn dissected_grid_height(rows: usize, columns: usize) -> usize {
    let mut model = Model::new(vec![2; rows * columns]).unwrap();
    for var in 0..rows * columns {
        let right = (var % columns + 1 < columns).then_some(var + 1);
        let below = (var / columns + 1 < rows).then_some(var + columns);
        for other in right.into_iter().chain(below) {
            model.add_factor(&[var, other], &[1.0; 4]).unwrap();
        }
    }
    let order = hypergraph_order(&model, &mut seeded(1), &Budget::unlimited()).unwrap();
    PseudoTree::new(&PrimalGraph::new(&model), &order).height()
}

#[test]
fn hypergraph_orders_are_about_as_shallow_as_nested_dissection() {
    let (chain, grid) = (dissected_grid_height(1, 1023), dissected_grid_height(30, 30));
    assert!((10..=13).contains(&chain), "{chain}");
    assert!((30..=95).contains(&grid), "{grid}");
}
