//! The K best assignments, read from one maximising pass.
//!
//! An assignment picks one term at each maximising gate, from the root down. Its value is the
//! optimum less a *loss* for each gate at which that is not the best term: a *sidetrack* (Eppstein
//! 1998). Each assignment but the best is an earlier one with one more sidetrack below its last, so
//! one walk down the circuit decodes a rank and finds all the candidates that it gives rise to.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use gm_core::math::larger;
use gm_core::{Budget, LN_ZERO, State, Stop, Var};

use crate::arithmetic::Arithmetic;
use crate::pass::Pass;
use crate::tree::NodeId;
use crate::wiring::Term;

/// One of the best assignments.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranked {
    /// The state of each maximised variable, in increasing order of variables.
    pub assignment: Vec<(Var, State)>,
    /// The logarithm of its summed weight, evidence included.
    pub ln_value: f64,
}

/// An assignment: that of rank `parent`, until it takes `term` at `gate`.
#[derive(Clone, Copy, Debug)]
struct Sidetrack {
    /// Its log value less the optimum.
    loss: f64,
    parent: usize,
    gate: NodeId,
    term: Term,
}

impl Ord for Sidetrack {
    fn cmp(&self, other: &Self) -> Ordering {
        let place = |it: &Self| (it.parent, it.gate, it.term);
        other.loss.total_cmp(&self.loss).then_with(|| place(other).cmp(&place(self)))
    }
}

impl PartialOrd for Sidetrack {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Sidetrack {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Sidetrack {}

/// The best term of one entry of a gate, with its weight and that of the next best.
#[derive(Clone, Copy, Debug, Default)]
struct Choice {
    entry: u32,
    best: Term,
    most: f64,
    second: f64,
}

impl Choice {
    #[inline]
    fn among<A: Arithmetic>(entry: u32, terms: impl Iterator<Item = (Term, f64)>) -> Self {
        let none = Self { entry, best: [0; 2], most: A::ZERO, second: A::ZERO };
        terms.fold(none, |so_far, (term, weight)| match weight > so_far.most {
            true => Self { best: term, most: weight, second: so_far.most, ..so_far },
            false => Self { second: larger(weight, so_far.second), ..so_far },
        })
    }
}

/// The scratch of a ranking, which is kept from case to case.
#[derive(Debug, Default)]
pub(crate) struct Ranker {
    /// The entry that the walk has reached in each node.
    entries: Vec<u32>,
    /// What the last walk found at each maximising gate. The next one mostly passes the same way.
    choices: Vec<Choice>,
    listed: Vec<Sidetrack>,
    candidates: BinaryHeap<Sidetrack>,
    /// The sidetracks that the walk has yet to take, the next one last.
    route: Vec<Sidetrack>,
    /// Enough candidates lose at most this much.
    most_loss: f64,
}

impl Ranker {
    /// Its memory for each node of a circuit.
    pub const NODE_BYTES: usize = size_of::<u32>() + size_of::<Choice>();

    /// Up to `count` best assignments of a lane whose optimum is `ln_optimum`, and why it stopped.
    pub fn rank<A: Arithmetic, const N: usize>(
        &mut self,
        (pass, lane): (&Pass<A, N>, usize),
        ln_optimum: f64,
        count: usize,
        budget: &Budget,
    ) -> (Vec<Ranked>, Option<Stop>) {
        let (wiring, mut ranked) = (pass.wiring, Vec::with_capacity(count.min(16)));
        let needed = (16 * wiring.map_variables.len() + 256) as f64;
        // Whoever gets the list makes a copy or two of it.
        let affordable = if count > 1 { budget.free_bytes() / (3.0 * needed) } else { 1.0 };
        self.entries.resize(wiring.places.len(), 0);
        self.entries[wiring.root()] = 0;
        self.choices.resize(wiring.places.len() - wiring.first_max, Choice::default());
        self.listed.clear();
        self.candidates.clear();
        self.most_loss = f64::INFINITY;
        let best = Sidetrack { loss: 0.0, parent: 0, gate: wiring.places.len(), term: [0; 2] };
        let mut next = (ln_optimum > LN_ZERO && count > 0).then_some(best);
        while let Some(sidetrack) = next {
            if !ranked.is_empty() {
                let is_full = ranked.len() as f64 >= affordable;
                let no_room = is_full.then_some(Stop::Memory { needed, available: 0.0 });
                if let Some(stop) = no_room.or(budget.check().err()) {
                    return (ranked, Some(stop));
                }
            }
            self.listed.push(sidetrack);
            let wanted = count - self.listed.len();
            self.walk(pass, lane, wanted);
            let state = |&var: &Var| (var, self.entries[var] as State);
            let assignment = wiring.map_variables.iter().map(state).collect();
            ranked.push(Ranked { assignment, ln_value: ln_optimum - sidetrack.loss });
            next = self.candidates.pop().filter(|_| wanted > 0);
        }
        (ranked, None)
    }

    /// Decodes the last listed assignment, and keeps its sidetracks if more are `wanted`.
    fn walk<A: Arithmetic, const N: usize>(
        &mut self,
        pass: &Pass<A, N>,
        lane: usize,
        wanted: usize,
    ) {
        let (wiring, rank) = (pass.wiring, self.listed.len() - 1);
        let (own, mut ancestor) = (self.listed[rank], rank);
        while ancestor > 0 {
            self.route.push(self.listed[ancestor]);
            ancestor = self.listed[ancestor].parent;
        }
        // A term matters only if it is more than this share of its entry.
        let mut least_share = self.least_share::<A>(own.loss);
        for node in (wiring.first_max..wiring.places.len()).rev() {
            let (gate, entry) = (wiring.gate(node), self.entries[node]);
            let weighed = || {
                let weight = |&[a, b]: &Term| {
                    let (left, right) = (gate.inputs[0], gate.inputs[1]);
                    A::times(pass.at(left, a as usize, lane), pass.at(right, b as usize, lane))
                };
                wiring.terms_of(gate, entry as usize).iter().map(move |term| (*term, weight(term)))
            };
            let choice = &mut self.choices[node - wiring.first_max];
            if rank == 0 || choice.entry != entry {
                *choice = Choice::among::<A>(entry, weighed());
            }
            let Choice { best, most, second, .. } = *choice;
            if wanted > 0 && node < own.gate && second > A::times(most, least_share) {
                for (term, weight) in weighed() {
                    if term != best && weight > A::times(most, least_share) {
                        let loss = own.loss + A::ln_ratio(most, weight);
                        if self.offer(Sidetrack { loss, parent: rank, gate: node, term }, wanted) {
                            least_share = self.least_share::<A>(own.loss);
                        }
                    }
                }
            }
            let term = self.route.pop_if(|next| next.gate == node).map_or(best, |taken| taken.term);
            [self.entries[gate.inputs[0]], self.entries[gate.inputs[1]]] = term;
        }
    }

    fn least_share<A: Arithmetic>(&self, loss: f64) -> f64 {
        if self.most_loss.is_finite() { A::exp(loss - self.most_loss) } else { A::ZERO }
    }

    /// Adds a candidate. True if all but the `wanted` best were then dropped.
    fn offer(&mut self, candidate: Sidetrack, wanted: usize) -> bool {
        self.candidates.push(candidate);
        if self.candidates.len() / 2 < wanted {
            return false;
        }
        let mut kept = std::mem::take(&mut self.candidates).into_vec();
        self.most_loss = kept.select_nth_unstable_by(wanted - 1, |a, b| b.cmp(a)).1.loss;
        kept.truncate(wanted);
        self.candidates = kept.into();
        true
    }
}
