//! Draws elimination orders under which maximising over each decision is an upper bound.
//!
//! That holds if a decision goes before all that it observes: it then chooses knowing its whole
//! separator, which includes its observations. Each chance variable that goes before it is one that
//! it cannot know, so the bound tightens as the tables grow, up to perfect recall and beyond.

use gm_core::{Meter, Rng, Stop, Var};
use rand::RngExt;

use super::constants::{FILL_NOISE, NEIGHBOUR_WORK};
use super::diagram::Diagram;

/// A set of positions in the diagram's list of variables.
#[derive(Clone)]
struct Set(Vec<u64>);

impl Set {
    fn of(count: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut words = vec![0; count.div_ceil(64)];
        members.into_iter().for_each(|at| words[at / 64] |= 1 << (at % 64));
        Self(words)
    }

    fn has(&self, at: usize) -> bool {
        self.0[at / 64] >> (at % 64) & 1 == 1
    }

    fn remove(&mut self, at: usize) {
        self.0[at / 64] &= !(1 << (at % 64));
    }

    fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    fn count_outside(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(own, other)| (own & !other).count_ones()).sum()
    }

    fn members(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&it| it != 0).map(move |it| 64 * index + it.trailing_zeros() as usize)
        })
    }
}

pub(super) struct Orders {
    vars: Vec<Var>,
    ln_sizes: Vec<f64>,
    /// Each variable with its neighbours.
    cliques: Vec<Set>,
    /// For a decision, what it observes and its descendants.
    decisions: Vec<Option<(Vec<usize>, Set)>>,
}

impl Orders {
    pub fn new(diagram: &Diagram) -> Self {
        let (vars, count) = (diagram.vars.clone(), diagram.vars.len());
        let place = |&var: &Var| vars.partition_point(|&other| other < var);
        let mut cliques: Vec<Set> = (0..count).map(|at| Set::of(count, [at])).collect();
        let mut children = vec![Vec::new(); count];
        let heads = diagram.potentials.iter().map(|potential| potential.child);
        let heads = heads.chain(diagram.decisions.iter().map(|decision| Some(decision.var)));
        for (scope, child) in diagram.scopes().zip(heads) {
            let clique = Set::of(count, scope.iter().map(place));
            for at in clique.members() {
                cliques[at].add_all(&clique);
                children[at].extend(child.iter().map(place));
            }
        }
        let mut decisions = vec![None; count];
        for decision in &diagram.decisions {
            let (mut reached, mut seen) = (vec![place(&decision.var)], vec![false; count]);
            seen[reached[0]] = true;
            let mut next = 0;
            while let Some(&at) = reached.get(next) {
                let is_new = |&&child: &&usize| !std::mem::replace(&mut seen[child], true);
                reached.extend(children[at].iter().filter(is_new));
                next += 1;
            }
            let observed = decision.observed.iter().map(place).collect();
            decisions[reached[0]] = Some((observed, Set::of(count, reached[1..].iter().copied())));
        }
        let ln_sizes = vars.iter().map(|&var| (diagram.domains[var] as f64).ln()).collect();
        Self { vars, ln_sizes, cliques, decisions }
    }

    /// A randomised min-fill order that puts off each decision for as long as some chance variable
    /// has a table within `ln_entries`. There is none if decisions observe each other in a circle.
    pub fn draw(
        &self,
        ln_entries: f64,
        rng: &mut Rng,
        meter: &mut Meter,
    ) -> Result<Option<Vec<Var>>, Stop> {
        let count = self.vars.len();
        let (mut cliques, mut gone) = (self.cliques.clone(), Set::of(count, []));
        let mut observers = vec![0; count];
        self.decisions.iter().flatten().flat_map(|it| &it.0).for_each(|&at| observers[at] += 1);
        let mut order = Vec::with_capacity(count);
        while order.len() < count {
            let mut best: Option<((u8, f64), usize)> = None;
            for at in (0..count).filter(|&at| !gone.has(at) && observers[at] == 0) {
                let (mut fill, mut ln_size, mut degree) = (0, 0.0, 0);
                for other in cliques[at].members() {
                    fill += cliques[at].count_outside(&cliques[other]);
                    ln_size += self.ln_sizes[other];
                    degree += 1;
                }
                meter.spend(NEIGHBOUR_WORK * degree)?;
                // A decision that knew its own consequences would make the bound useless.
                let rank = match &self.decisions[at] {
                    Some((_, descendants)) => 1 + u8::from(descendants.count_outside(&gone) > 0),
                    None => u8::from(ln_size > ln_entries),
                };
                let score = (rank, f64::from(fill / 2) + FILL_NOISE * rng.random::<f64>());
                if best.is_none_or(|(least, _)| score < least) {
                    best = Some((score, at));
                }
            }
            let Some((_, at)) = best else { return Ok(None) };
            let clique = cliques[at].clone();
            for other in clique.members() {
                cliques[other].add_all(&clique);
                cliques[other].remove(at);
            }
            self.decisions[at].iter().flat_map(|it| &it.0).for_each(|&seen| observers[seen] -= 1);
            gone.add_all(&Set::of(count, [at]));
            order.push(self.vars[at]);
        }
        Ok(Some(order))
    }
}
