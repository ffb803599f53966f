//! A sum by bucket elimination that keeps its messages, so that a change to a few fixed variables
//! recomputes only the buckets between their factors and the roots.
//!
//! Each message has two slots. A trial writes to the spare ones, so taking it back copies nothing.

use std::sync::Arc;

use gm_core::kernel::{Plan, SUM};
use gm_core::math::argmax;
use gm_core::{Factor, Incidence, Model, State, Stop, Table, Var};

use crate::context::{Context, gumbel};
use crate::lines::sum_lines;
use crate::sum_plan::SumPlan;
use crate::work::{BUCKET_WORK, FACTOR_WORK};

/// The messages of a [`SumPlan`] for one configuration of its fixed variables.
pub struct CachedSum {
    pub plan: Arc<SumPlan>,
    messages: Table,
    /// Whether each bucket's message is in its second slot.
    is_second: Vec<bool>,
    is_stale: Vec<bool>,
    /// The buckets that the last trial recomputed.
    recomputed: Vec<usize>,
    kernel: Plan,
}

impl CachedSum {
    /// A sum without messages yet: call [`evaluate`](Self::evaluate) first.
    pub fn new(plan: Arc<SumPlan>, context: &Context) -> Result<Self, Stop> {
        let count = plan.is_fixed.len();
        Ok(Self {
            messages: Table::zeroed(plan.slot_entries() as f64, context.budget())?,
            is_second: vec![false; count],
            is_stale: vec![false; count],
            recomputed: Vec::new(),
            kernel: Plan::default(),
            plan,
        })
    }

    /// The log of the sum with the fixed variables at `states`. It can be [taken back](Self::undo).
    pub fn evaluate(
        &mut self,
        model: &Model,
        states: &[State],
        context: &mut Context,
    ) -> Result<f64, Stop> {
        self.recomputed.clear();
        self.recomputed.extend(self.plan.summed());
        self.recompute(model, states, context)?;
        context.spend(FACTOR_WORK * model.factor_count() as f64)?;
        Ok(self.value(model, states))
    }

    /// The log of the sum, from the messages as they are.
    pub fn value(&self, model: &Model, states: &[State]) -> f64 {
        let constants = model.factors().zip(&self.plan.homes).filter(|(_, home)| home.is_none());
        let roots = self.plan.summed().filter(|&bucket| self.plan.parent(bucket).is_none());
        constants.map(|(factor, _)| factor.at(model.domains(), states)).sum::<f64>()
            + roots.map(|root| self.message(root).table[0]).sum::<f64>()
    }

    /// Swaps the states in `change` with those in `states`, and returns what the log of the sum,
    /// which must not be zero, gains. A stop leaves the messages as they were.
    pub fn try_change(
        &mut self,
        model: &Model,
        incidence: &Incidence,
        states: &mut [State],
        change: &mut [(Var, State)],
        context: &mut Context,
    ) -> Result<f64, Stop> {
        let mut constants = incidence.around(change.iter().map(|&(var, _)| var));
        let factors = constants.len();
        self.recomputed.clear();
        constants.retain(|&index| {
            let mut next = self.plan.homes[index].map(|home| home as usize);
            while let Some(bucket) = next.filter(|&bucket| !self.is_stale[bucket]) {
                self.is_stale[bucket] = true;
                self.recomputed.push(bucket);
                next = self.plan.parent(bucket);
            }
            self.plan.homes[index].is_none()
        });
        self.recomputed.sort_unstable();
        self.recomputed.iter().for_each(|&bucket| self.is_stale[bucket] = false);
        let affected = |sum: &Self, states: &[State]| {
            let roots = sum.recomputed.iter().filter(|&&bucket| sum.plan.parent(bucket).is_none());
            constants.iter().map(|&i| model.factor(i).at(model.domains(), states)).sum::<f64>()
                + roots.map(|&root| sum.message(root).table[0]).sum::<f64>()
        };
        let before = affected(self, states);
        swap(states, change);
        let outcome = context.spend(BUCKET_WORK + 2.0 * FACTOR_WORK * factors as f64);
        outcome
            .and_then(|()| self.recompute(model, states, context))
            .inspect_err(|_| swap(states, change))?;
        Ok(affected(self, states) - before)
    }

    /// Restores the messages from before the last trial or evaluation.
    pub fn undo(&mut self) {
        self.recomputed.drain(..).for_each(|bucket| self.is_second[bucket] ^= true);
    }

    fn recompute(
        &mut self,
        model: &Model,
        states: &[State],
        context: &mut Context,
    ) -> Result<(), Stop> {
        for done in 0..self.recomputed.len() {
            if let Err(stop) = self.send(model, states, self.recomputed[done], context) {
                self.recomputed.truncate(done);
                self.undo();
                return Err(stop);
            }
        }
        Ok(())
    }

    fn send(
        &mut self,
        model: &Model,
        states: &[State],
        bucket: usize,
        context: &mut Context,
    ) -> Result<(), Stop> {
        let (plan, buckets, domains) = (&*self.plan, &self.plan.buckets, model.domains());
        context.spend(plan.work(model, bucket))?;
        let (factors, senders) = (buckets.factors(bucket), buckets.senders(bucket));
        let scopes = factors.iter().map(|&index| model.factor(index).scope);
        let scopes = scopes.chain(senders.iter().map(|&sender| buckets.separator(sender)));
        self.kernel.compile(domains, buckets.scope(bucket), buckets.separator(bucket), scopes);
        let spare = plan.slot(bucket, !self.is_second[bucket]);
        let (below, out) = self.messages[..spare.end].split_at_mut(spare.start);
        let slice = |&index: &usize| {
            let factor = model.factor(index);
            let fixed = factor.strides(domains).filter(|&(var, _)| plan.is_fixed[var]);
            &factor.table[fixed.map(|(var, stride)| states[var] * stride).sum()..]
        };
        let message = |&sender: &usize| &below[plan.slot(sender, self.is_second[sender])];
        let tables: Vec<&[f64]> =
            factors.iter().map(slice).chain(senders.iter().map(message)).collect();
        self.kernel.run(&|input| tables[input], SUM, out, context.budget())?;
        self.is_second[bucket] ^= true;
        Ok(())
    }

    fn message(&self, bucket: usize) -> Factor<'_> {
        let table = &self.messages[self.plan.slot(bucket, self.is_second[bucket])];
        Factor { scope: self.plan.buckets.separator(bucket), table }
    }

    fn inputs<'a>(&'a self, model: &'a Model, bucket: usize) -> impl Iterator<Item = Factor<'a>> {
        let factors = self.plan.buckets.factors(bucket).iter().map(|&index| model.factor(index));
        factors.chain(self.plan.buckets.senders(bucket).iter().map(|&sender| self.message(sender)))
    }

    /// Gives the summed variables states of non-zero weight: an exact sample at temperature 1, and
    /// at temperature 0 the likeliest state of each given those before it.
    pub fn complete(
        &self,
        model: &Model,
        states: &mut [State],
        temperature: f64,
        context: &mut Context,
    ) -> Result<(), Stop> {
        let mut scores = Vec::new();
        for bucket in self.plan.summed().rev() {
            let var = self.plan.var(bucket);
            sum_lines(self.inputs(model, bucket), model.domains(), states, var, &mut scores);
            if temperature > 0.0 {
                scores
                    .iter_mut()
                    .for_each(|score| *score += temperature * gumbel(&mut context.rng));
            }
            states[var] = argmax(&scores);
            let inputs = self.plan.buckets.factors(bucket).len() + 2;
            context.spend(
                FACTOR_WORK * inputs as f64 + (10.0 + inputs as f64) * scores.len() as f64,
            )?;
        }
        Ok(())
    }
}

/// Makes a change, and turns it into the change that leads back.
pub fn swap(states: &mut [State], change: &mut [(Var, State)]) {
    change.iter_mut().for_each(|(var, state)| std::mem::swap(&mut states[*var], state));
}
