//! WMB-JG: backward messages, and the iteration that alternates them with forward passes.
//!
//! With `b` the belief of a receiver, its message to a sender of weight `w` is
//!
//! ```text
//! u = w · ln Σ exp(b / t)  −  the sender's own message
//! ```
//!
//! where `t` is the receiver's weight. For a MAP receiver `t` is a falling temperature, and between
//! two MAP variables the sum is a maximum. (The paper's listing has the mixed case reversed.)
//!
//! The paper's text gives 1/t for both the step and the temperature of pass t, which falls nats short
//! of its own Table 1. A step that shrinks only when the bound rises, with 1/√t, reproduces it.

use std::ops::Range;

use gm_core::kernel::{Elimination, MAX};
use gm_core::math::largest;
use gm_core::{Budget, Factor, LN_ZERO, Stop, Table};

use super::constants::{MAX_SHIFT_GROWTH, STEP_FALL, STEP_RISE};
use super::{MiniBucket, MiniBucketPlan, MiniBuckets};

/// A backward message for some mini-buckets. A sender's lies before its receiver's.
pub(super) struct Backward {
    ranges: Vec<Range<usize>>,
    tables: Table,
}

impl Backward {
    /// Has room for the mini-buckets that `is_wanted` accepts, which includes their receivers.
    pub fn new(
        plan: &MiniBucketPlan,
        is_wanted: impl Fn(&MiniBucket) -> bool,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut end = 0;
        let mut ranges = Vec::new();
        for mini in plan.mini_buckets() {
            let start = end;
            end += if is_wanted(mini) { mini.message.len() } else { 0 };
            ranges.push(start..end);
        }
        Ok(Self { ranges, tables: Table::zeroed(end as f64, budget)? })
    }

    pub fn message<'a>(&'a self, plan: &'a MiniBucketPlan, mini: usize) -> Factor<'a> {
        Factor { scope: plan.separator(mini), table: &self.tables[self.ranges[mini].clone()] }
    }
}

impl MiniBuckets {
    /// Continues after the first forward pass, and ends with the messages of the best one.
    pub(super) fn iterate(&mut self, iterations: usize, budget: &Budget) -> Result<(), Stop> {
        if iterations < 2 || self.plan.is_exact() {
            return Ok(());
        }
        let mut backward = Backward::new(&self.plan, |mini| !mini.is_exact, budget)?;
        let mut best = (self.upper_bound, self.shifts.clone());
        let (mut step, shift_limit) = (1.0, MAX_SHIFT_GROWTH * self.largest_shift().max(10.0));
        for done in 1..iterations {
            let last = self.upper_bound;
            if last == LN_ZERO {
                break;
            }
            self.backward(&mut backward, (done as f64).sqrt().recip(), budget)?;
            self.forward(step, Some(&backward), budget)?;
            if self.largest_shift() > shift_limit {
                break;
            }
            step = if self.upper_bound > last {
                STEP_FALL * step
            } else {
                (STEP_RISE * step).min(1.0)
            };
            if self.upper_bound <= best.0 {
                best = (self.upper_bound, self.shifts.clone());
            }
        }
        if best.1 != self.shifts {
            self.shifts = best.1;
            self.forward(0.0, None, budget)?;
        }
        Ok(())
    }

    fn largest_shift(&self) -> f64 {
        self.shifts.iter().filter(|shift| shift.is_finite()).fold(0.0, |most, s| most.max(s.abs()))
    }

    pub(super) fn backward(
        &self,
        all: &mut Backward,
        temperature: f64,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let is_wanted = |&mini: &usize| !all.ranges[mini].is_empty();
        let longest = all.ranges.iter().map(Range::len).max().unwrap_or(0);
        let mut scratch = Table::zeroed(longest as f64, budget)?;
        for receiver in (0..all.ranges.len()).rev().filter(is_wanted) {
            budget.check()?;
            let own = all.ranges[receiver].clone();
            let (before, rest) = all.tables.split_at_mut(own.start);
            let own = Factor { scope: self.plan.separator(receiver), table: &rest[..own.len()] };
            let belief = self.belief(receiver, Some(own));
            // A hub's many senders have few different separators, and each is eliminated once.
            let mut senders: Vec<usize> =
                self.plan.senders(receiver).iter().copied().filter(is_wanted).collect();
            senders.sort_by_key(|&sender| self.plan.separator(sender));
            let mut done = None;
            for sender in senders {
                let (weight, scale) = match (self.weights[sender], self.weights[receiver]) {
                    (0.0, _) => (MAX, 1.0),
                    (own, 0.0) => (temperature, own / temperature),
                    (own, other) => (other, own / other),
                };
                let out = &mut before[all.ranges[sender].clone()];
                let (axes, keep) = (self.plan.scope(receiver), self.plan.separator(sender));
                let marginal = &mut scratch[..out.len()];
                if done.replace((keep, weight)) != Some((keep, weight)) {
                    Elimination { axes, keep, weight }.run(
                        self.factors.domains(),
                        &belief,
                        marginal,
                        budget,
                    )?;
                }
                let peak = largest(marginal);
                for ((entry, &ln), &forward) in
                    out.iter_mut().zip(&*marginal).zip(self.message(sender).table)
                {
                    let is_possible = forward > LN_ZERO && ln > LN_ZERO;
                    *entry = if is_possible { scale * (ln - peak) - forward } else { LN_ZERO };
                }
            }
        }
        Ok(())
    }
}
