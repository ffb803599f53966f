//! A-B trees, and the weights of a distribution over them.
//!
//! A factor *crosses* if it has both MAP and sum variables. The sum part of an A-B tree is a forest
//! in which each connected set of sum variables meets at most one crossing factor. Each tree is
//! rooted at that factor's MAP variables, or anywhere if there is none. With
//!
//! ```text
//! ρ_f  = P(f is in the forest)     k_fp = P(and p is its parent)     k_i = P(i is a root)
//! ```
//!
//! `Σ k_i H(x_i) + Σ k_fp H(x_f | x_p) + Σ_crossing ρ_f H(x_f | x_MAP)` is concave, and at least
//! `H(x_sum | x_MAP)`. By Shearer's lemma that also holds for any fractional cover by factors.

use gm_core::{Budget, Meter, Rng, Stop, Var, seeded};
use petgraph::unionfind::UnionFind;
use rand::seq::SliceRandom;

use crate::FactorGraph;
use crate::constants::FORESTS;
use crate::graph::starts;

/// A distribution over the sum parts of A-B trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trees {
    /// Mix-TRW1: a spanning tree of each set of sum variables, with one of its crossing factors.
    Spanning,
    /// Mix-TRW2: half of those, and half stars, where each sum variable takes one crossing factor.
    SpanningAndStars,
}

impl FactorGraph {
    /// Whether this is a forest that stays one when the sum variables are eliminated.
    pub fn is_ab_tree(&self) -> bool {
        let (mut whole, mut sum_part) = (Components::new(self), Components::new(self));
        (0..self.factor_count()).all(|f| {
            let (maximised, summed) = self.split_scope(f);
            whole.join(self.factor(f).scope, false) && sum_part.join(summed, !maximised.is_empty())
        })
    }
}

/// The trees of a growing forest. One extra vertex, the ground, stands for all MAP variables.
struct Components {
    sets: UnionFind<usize>,
    ground: usize,
    roots: Vec<usize>,
}

impl Components {
    fn new(graph: &FactorGraph) -> Self {
        let ground = graph.is_map.len();
        Self { sets: UnionFind::new(ground + 1), ground, roots: Vec::new() }
    }

    /// Joins `vars`, and the ground if asked, unless that closes a cycle.
    fn join(&mut self, vars: &[Var], is_grounded: bool) -> bool {
        self.roots.clear();
        for &var in vars.iter().chain(is_grounded.then_some(&self.ground)) {
            let root = self.sets.find_mut(var);
            if self.roots.contains(&root) {
                return false;
            }
            self.roots.push(root);
        }
        self.roots.windows(2).all(|pair| self.sets.union(pair[0], pair[1]))
    }
}

/// How often each factor with a sum variable appears, and under which parent.
#[derive(Debug)]
pub struct Appearances {
    /// `ρ_f`, which is 0 only for factors without sum variables.
    pub factors: Vec<f64>,
    /// `k_fp` for each axis of each factor, end to end. It is 0 in crossing factors.
    parents: Vec<f64>,
    starts: Vec<usize>,
}

impl Appearances {
    pub fn new(
        graph: &FactorGraph,
        trees: Trees,
        seed: u64,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let starts = starts(graph.factors.factors().map(|factor| factor.scope.len()));
        let count = graph.factor_count();
        let mut tally =
            Self { factors: vec![0.0; count], parents: vec![0.0; starts[count]], starts };
        let with_sums = (0..count).filter(|&f| !graph.split_scope(f).1.is_empty());
        let missing =
            |tally: &Self| with_sums.clone().filter(|&f| tally.factors[f] == 0.0).collect();
        let rng = &mut seeded(seed);
        tally.add_forest(graph, true, rng, budget)?;
        let (mut drawn, mut left): (f64, Vec<usize>) = (1.0, missing(&tally));
        if !left.is_empty() {
            (1..FORESTS).try_for_each(|_| tally.add_forest(graph, false, rng, budget))?;
            (drawn, left) = (FORESTS as f64, missing(&tally));
        }
        if !left.is_empty() {
            tally.add_cover(graph, &left, 1.0);
            drawn += 1.0;
        }
        let crossing: Vec<usize> = with_sums.filter(|&f| crosses(graph, f)).collect();
        if trees == Trees::SpanningAndStars && !crossing.is_empty() {
            tally.add_cover(graph, &crossing, drawn);
            drawn *= 2.0;
        }
        tally.factors.iter_mut().chain(&mut tally.parents).for_each(|count| *count /= drawn);
        Ok(tally)
    }

    /// `k_fp` for each variable `p` of factor `f`.
    pub fn parents(&self, f: usize) -> &[f64] {
        &self.parents[self.starts[f]..self.starts[f + 1]]
    }

    /// Draws a maximal forest, preferring the factors that have appeared least.
    ///
    /// Crossing factors with one sum variable are not drawn: all those of a tree take turns as its
    /// root. One that never had a turn, since its tree was always rooted already, is drawn too.
    fn add_forest(
        &mut self,
        graph: &FactorGraph,
        is_first: bool,
        rng: &mut Rng,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let is_drawn = |&f: &usize| match graph.split_scope(f).1.len() {
            0 => false,
            1 => !is_first && self.factors[f] == 0.0,
            _ => true,
        };
        let mut candidates: Vec<usize> = (0..graph.factor_count()).filter(is_drawn).collect();
        candidates.shuffle(rng);
        candidates.sort_by_cached_key(|&f| self.factors[f].ceil() as u8);
        let mut meter = Meter::new(budget);
        let mut components = Components::new(graph);
        let mut is_link = vec![false; graph.factor_count()];
        let mut grounded = Vec::new();
        for f in candidates {
            meter.spend_entries(16)?;
            let summed = graph.split_scope(f).1;
            if components.join(summed, crosses(graph, f)) {
                self.factors[f] += 1.0;
                if crosses(graph, f) { grounded.extend(summed) } else { is_link[f] = true }
            }
        }
        let mut walk = Walk::new(graph, is_link);
        let free = graph.order.iter().filter(|&&var| !graph.is_map[var]);
        let roots = grounded.iter().map(|&var| (var, true)).chain(free.map(|&var| (var, false)));
        for (root, is_grounded) in roots {
            if walk.grow(root, &mut meter)? {
                self.orient(graph, &mut walk, is_grounded);
            }
        }
        Ok(())
    }

    /// Shares out the parents of one tree: each link points to the side where the root lies.
    fn orient(&mut self, graph: &FactorGraph, walk: &mut Walk<'_>, is_grounded: bool) {
        let Walk { vars, links, roots_below, .. } = walk;
        let leaves = |var: Var| {
            let factors = graph.incidence.of(var).iter().copied();
            factors.filter(move |&f| !is_grounded && graph.split_scope(f).1.len() == 1)
        };
        let share = (vars.iter().flat_map(|&var| leaves(var)).count() as f64).recip();
        for &var in vars.iter() {
            for f in leaves(var) {
                self.factors[f] += share;
                roots_below[var] += share;
            }
        }
        for &(f, above) in links.iter().rev() {
            let scope = graph.factor(f).scope;
            let others = scope.iter().filter(|&&var| var != above);
            let below: f64 = others.map(|&var| roots_below[var]).sum();
            for (parent, &var) in self.parents[self.starts[f]..].iter_mut().zip(scope) {
                *parent += if var == above { (1.0 - below).max(0.0) } else { roots_below[var] };
            }
            roots_below[above] += below;
        }
    }

    /// Adds `times` a fractional cover, in which the sum variables share themselves out evenly.
    fn add_cover(&mut self, graph: &FactorGraph, factors: &[usize], times: f64) {
        let mut degrees = vec![0.0; graph.is_map.len()];
        factors.iter().flat_map(|&f| graph.split_scope(f).1).for_each(|&var| degrees[var] += 1.0);
        for &f in factors {
            let summed = graph.split_scope(f).1;
            let share = times / summed.iter().map(|&var| degrees[var]).fold(1.0, f64::max);
            self.factors[f] += share;
            if !crosses(graph, f) {
                let parents = &mut self.parents[self.starts[f]..self.starts[f + 1]];
                parents.iter_mut().for_each(|parent| *parent += share / summed.len() as f64);
            }
        }
    }
}

/// Whether factor `f`, which has a sum variable, has a MAP variable too.
fn crosses(graph: &FactorGraph, f: usize) -> bool {
    graph.is_map[graph.factor(f).scope[0]]
}

/// Visits a forest one tree at a time.
struct Walk<'g> {
    graph: &'g FactorGraph,
    /// The forest's factors over sum variables alone that are yet to be visited.
    is_link: Vec<bool>,
    is_seen: Vec<bool>,
    /// The variables of the current tree, and its factors, each with the variable above it.
    vars: Vec<Var>,
    links: Vec<(usize, Var)>,
    /// The probability that the tree's root lies at or below each variable.
    roots_below: Vec<f64>,
}

impl<'g> Walk<'g> {
    fn new(graph: &'g FactorGraph, is_link: Vec<bool>) -> Self {
        let (is_seen, roots_below) =
            (vec![false; graph.is_map.len()], vec![0.0; graph.is_map.len()]);
        Self { graph, is_link, is_seen, vars: Vec::new(), links: Vec::new(), roots_below }
    }

    /// Lists the tree of `start` from there, unless it was visited before.
    fn grow(&mut self, start: Var, meter: &mut Meter<'_>) -> Result<bool, Stop> {
        self.vars.clear();
        self.links.clear();
        self.vars.extend((!self.is_seen[start]).then_some(start));
        let mut visited = 0;
        while let Some(&var) = self.vars.get(visited) {
            meter.spend_entries(16)?;
            (self.is_seen[var], visited) = (true, visited + 1);
            for &f in self.graph.incidence.of(var) {
                if std::mem::take(&mut self.is_link[f]) {
                    self.links.push((f, var));
                    self.vars
                        .extend(self.graph.factor(f).scope.iter().filter(|&&next| next != var));
                }
            }
        }
        Ok(visited > 0)
    }
}
