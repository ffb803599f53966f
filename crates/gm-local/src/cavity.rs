//! Belief propagation among the sum variables of an annealer, whose other variables have states.
//!
//! A *soft* variable `y` has no state. It adds to the scores of a neighbour `x` the message
//!
//! ```text
//! m(x) = ln Σ_y f(x, y) · exp( score(y) − what x contributes to score(y) )
//! ```
//!
//! so a change is credited with the freedom that it leaves to the sum, which MPE cannot see. A
//! message is recomputed only when its receiver is visited and its sender has changed since.

use gm_core::math::{exp_in_place, largest, ln_in_place};
use gm_core::{State, Var};

use crate::constants::{NEGLIGIBLE_BELIEF, SETTLED_MESSAGE};
use crate::edge::Edge;
use crate::potentials::Potentials;

/// The messages of the soft variables.
pub struct Cavity {
    messages: Vec<f32>,
    /// For each edge of a soft variable, whether its message is out of date.
    is_stale: Vec<bool>,
    beliefs: Vec<f64>,
    sums: Vec<f32>,
}

impl Cavity {
    /// Messages of zero, all out of date.
    pub fn new(potentials: &Potentials) -> Self {
        let (messages, is_stale) =
            (vec![0.0; potentials.message_entries], vec![true; potentials.edge_count()]);
        Self { messages, is_stale, beliefs: Vec::new(), sums: Vec::new() }
    }

    /// Notes that the scores of `var` have changed.
    #[inline(always)]
    pub fn touch(&mut self, potentials: &Potentials, var: Var) {
        self.is_stale[potentials.edge_range(var)].fill(true);
    }

    /// Brings the messages to `var` up to date in `scores`, and returns the work that took.
    #[inline(always)]
    pub fn refresh(
        &mut self,
        potentials: &Potentials,
        states: &[State],
        scores: &mut [f64],
        var: Var,
    ) -> f64 {
        let (mut work, mut moved) = (0.0, 0.0f64);
        for &out in potentials.edges(var) {
            work += 2.0;
            if !potentials.is_soft[out.other()] || !std::mem::take(&mut self.is_stale[out.back()]) {
                continue;
            }
            let theirs = &scores[potentials.states(out.other())];
            let own = if potentials.is_soft[var] {
                &self.messages[out.message()..]
            } else {
                potentials.row(out, states[var])
            };
            self.beliefs.clear();
            self.beliefs.extend(theirs.iter().zip(own).map(|(score, &own)| score - f64::from(own)));
            let incoming = potentials.edge(out.back());
            work += self.pass_through(potentials, incoming);
            let old = &mut self.messages[incoming.message()..];
            for ((score, old), &new) in
                scores[potentials.states(var)].iter_mut().zip(old).zip(&self.beliefs)
            {
                let step = f64::from(new as f32) - f64::from(*old);
                (*score, *old, moved) = (*score + step, new as f32, moved.max(step.abs()));
            }
        }
        if moved > SETTLED_MESSAGE {
            self.touch(potentials, var);
        }
        work
    }

    /// Turns `beliefs` from the sender's log weights into the edge's message, and returns the work.
    #[inline(always)]
    fn pass_through(&mut self, potentials: &Potentials, edge: Edge) -> f64 {
        let peak = largest(&self.beliefs);
        self.beliefs.iter_mut().for_each(|belief| *belief -= peak);
        exp_in_place(&mut self.beliefs);
        self.sums.clear();
        self.sums.resize(potentials.states(edge.other()).len(), f32::MIN_POSITIVE);
        let mut work = 90.0 + 4.0 * (self.beliefs.len() + self.sums.len()) as f64;
        for (state, &belief) in self.beliefs.iter().enumerate() {
            if belief > NEGLIGIBLE_BELIEF {
                let terms =
                    self.sums.iter_mut().zip(potentials.weights(edge, self.beliefs.len(), state));
                terms.for_each(|(sum, weight)| *sum += belief as f32 * weight);
                work += 4.0 + 0.15 * self.sums.len() as f64;
            }
        }
        let scale = 1.0 / f64::from(self.sums.iter().fold(0.0, |high: f32, &sum| high.max(sum)));
        self.beliefs.clear();
        self.beliefs.extend(self.sums.iter().map(|&sum| scale * f64::from(sum)));
        ln_in_place(&mut self.beliefs);
        work
    }
}
