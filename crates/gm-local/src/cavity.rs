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

use super::landscape::{Landscape, Link};

/// States less likely than this, against the likeliest, are left out of a message.
const NEGLIGIBLE: f64 = 1e-6;
/// A message that moves by less than this does not count as a change of its receiver.
const SETTLED: f64 = 0.01;

/// The messages of the soft variables.
pub struct Cavity {
    messages: Vec<f32>,
    /// For each link of a soft variable, whether its message is out of date.
    is_stale: Vec<bool>,
    beliefs: Vec<f64>,
    sums: Vec<f32>,
}

impl Cavity {
    /// Messages of zero, all out of date.
    pub fn new(land: &Landscape) -> Self {
        let (messages, is_stale) = (vec![0.0; land.message_entries], vec![true; land.link_count()]);
        Self { messages, is_stale, beliefs: Vec::new(), sums: Vec::new() }
    }

    /// Notes that the scores of `var` have changed.
    #[inline(always)]
    pub fn touch(&mut self, land: &Landscape, var: Var) {
        self.is_stale[land.link_range(var)].fill(true);
    }

    /// Brings the messages to `var` up to date in `scores`, and returns the work that took.
    #[inline(always)]
    pub fn refresh(
        &mut self,
        land: &Landscape,
        states: &[State],
        scores: &mut [f64],
        var: Var,
    ) -> f64 {
        let (mut work, mut moved) = (0.0, 0.0f64);
        for &out in land.links(var) {
            work += 2.0;
            if !land.is_soft[out.other()] || !std::mem::take(&mut self.is_stale[out.back()]) {
                continue;
            }
            let theirs = &scores[land.states(out.other())];
            let own = if land.is_soft[var] {
                &self.messages[out.message()..]
            } else {
                land.row(out, states[var])
            };
            self.beliefs.clear();
            self.beliefs.extend(theirs.iter().zip(own).map(|(score, &own)| score - f64::from(own)));
            let incoming = land.link(out.back());
            work += self.pass_through(land, incoming);
            let old = &mut self.messages[incoming.message()..];
            for ((score, old), &new) in
                scores[land.states(var)].iter_mut().zip(old).zip(&self.beliefs)
            {
                let step = f64::from(new as f32) - f64::from(*old);
                (*score, *old, moved) = (*score + step, new as f32, moved.max(step.abs()));
            }
        }
        if moved > SETTLED {
            self.touch(land, var);
        }
        work
    }

    /// Turns `beliefs` from the sender's log weights into the link's message, and returns the work.
    #[inline(always)]
    fn pass_through(&mut self, land: &Landscape, link: Link) -> f64 {
        let peak = largest(&self.beliefs);
        self.beliefs.iter_mut().for_each(|belief| *belief -= peak);
        exp_in_place(&mut self.beliefs);
        self.sums.clear();
        self.sums.resize(land.states(link.other()).len(), f32::MIN_POSITIVE);
        let mut work = 90.0 + 4.0 * (self.beliefs.len() + self.sums.len()) as f64;
        for (state, &belief) in self.beliefs.iter().enumerate() {
            if belief > NEGLIGIBLE {
                let terms = self.sums.iter_mut().zip(land.weights(link, self.beliefs.len(), state));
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
