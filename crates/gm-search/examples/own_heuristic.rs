//! AOBB under a heuristic of one's own, beside no heuristic and beside mini-buckets.
//!
//! `cargo run --release -p gm-search --example own_heuristic`

use std::error::Error;

use gm_bounds::{Limit, MiniBucketPlan, MiniBuckets, Scheme};
use gm_core::math::{largest, ln_sum};
use gm_core::{Budget, Factor, Incumbent, LN_ZERO, Model, Problem, State, Stop, Var};
use gm_graph::{Constraint, min_fill};
use gm_search::{AndOrTree, Heuristic, aobb, aobb_with};

const TOLERANCE: f64 = 1e-6;

/// Forward checking: each bucket below is eliminated alone, and each of its factors chooses the best
/// states of the other variables that are still open.
struct ForwardChecking<'a>(&'a AndOrTree<'a>);

impl ForwardChecking<'_> {
    /// The peak of `factor` for each state of its deepest variable, given the ancestors of `top`.
    fn peaks(&self, factor: Factor, top: Var, assignment: &[State]) -> Vec<f64> {
        let (domains, order) = (self.0.problem().domains(), self.0.pseudo_tree().order());
        let states = factor.scope.last().map_or(1, |&deepest| domains[deepest]);
        let mut peaks = vec![LN_ZERO; states];
        for (at, &entry) in factor.table.iter().enumerate() {
            let agrees = factor.strides(domains).all(|(var, stride)| {
                let is_open = order.position(var) <= order.position(top);
                is_open || at / stride % domains[var] == assignment[var]
            });
            if agrees {
                peaks[at % states] = peaks[at % states].max(entry);
            }
        }
        peaks
    }
}

impl Heuristic for ForwardChecking<'_> {
    fn bound(&self, top: Var, assignment: &[State]) -> f64 {
        let (tree, problem) = (self.0, self.0.problem());
        let (mut bound, mut open) = (0.0, vec![top]);
        while let Some(var) = open.pop() {
            let mut weights = vec![0.0; problem.domains()[var]];
            for factor in tree.bucket(var) {
                let peaks = self.peaks(factor, top, assignment);
                weights.iter_mut().zip(peaks).for_each(|(weight, peak)| *weight += peak);
            }
            bound += if problem.is_map()[var] { largest(&weights) } else { ln_sum(&weights) };
            open.extend(tree.pseudo_tree().children(var));
        }
        bound
    }
}

/// A grid with uneven fields and couplings, of which all but the last row is maximised.
fn grid(side: usize) -> Result<Problem, Box<dyn Error>> {
    let mut model = Model::new(vec![2; side * side])?;
    for var in 0..side * side {
        let field = (var as f64).cos();
        model.add_ln_factor(&[var], &[field, -field])?;
        let left = (var % side > 0).then(|| var - 1);
        for other in left.into_iter().chain(var.checked_sub(side)) {
            let bond = ((var * other) as f64).sin();
            model.add_ln_factor(&[other, var], &[bond, -bond, -bond, bond])?;
        }
    }
    Ok(Problem::from_model(model, |var| var < side * (side - 1)))
}

fn show(name: &str, search: impl Fn(&Incumbent) -> Result<(), Stop>) -> Result<(), Box<dyn Error>> {
    let incumbent = Incumbent::default();
    search(&incumbent)?;
    incumbent.check()?;
    let best = incumbent.best();
    println!("{name:>16}: ln value {:.6} after {} nodes", best.value.lower, best.nodes);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let (problem, budget) = (grid(8)?, &Budget::new(1 << 30));
    let (order, _) = min_fill(&problem, Constraint::MapLast, 4, 0, budget)?;

    let tree = AndOrTree::new(&problem, &order, budget)?;
    let blind = |_: Var, _: &[State]| f64::INFINITY;
    show("no heuristic", |best| aobb_with(&tree, &blind, TOLERANCE, budget, best))?;
    let own = ForwardChecking(&tree);
    show("forward checking", |best| aobb_with(&tree, &own, TOLERANCE, budget, best))?;

    let plan = MiniBucketPlan::new(&problem, &order, Limit::Variables(4), budget)?;
    let buckets = MiniBuckets::new(&problem, plan, Scheme::MomentMatching, budget)?;
    show("mini-buckets", |best| aobb(&buckets, TOLERANCE, budget, best))
}
