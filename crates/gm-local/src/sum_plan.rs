//! The buckets of an exact sum, laid out so that every message can be kept.

use std::ops::Range;

use gm_bounds::{Limit, MiniBucketPlan};
use gm_core::{Model, Problem, Reservation, Stop, Var, table_entries};
use gm_graph::Order;

use crate::context::Context;
use crate::work::{BUCKET_WORK, ENTRY_WORK, FACTOR_WORK};

/// The buckets of a sum over some of a model's variables. The others are *fixed*.
pub struct SumPlan {
    pub is_fixed: Vec<bool>,
    /// The work of computing every message.
    pub pass_work: f64,
    pub buckets: MiniBucketPlan,
    /// The bucket of each factor, unless all its variables are fixed.
    pub homes: Vec<Option<u32>>,
    /// Where each bucket's pair of slots starts.
    starts: Vec<usize>,
    _reservation: Reservation,
}

impl SumPlan {
    pub fn new(
        model: &Model,
        is_fixed: Vec<bool>,
        order: &Order,
        context: &mut Context,
    ) -> Result<Self, Stop> {
        let count = model.variable_count();
        let _reservation =
            context.budget().reserve((400 * count + 16 * model.factor_count()) as f64)?;
        let buckets = {
            let _copy = context.budget().reserve(model.bytes() as f64)?;
            let model = model.clamp(|var| is_fixed[var].then_some(0));
            context.spend(
                2.0 * model.entry_count() as f64 + 4.0 * FACTOR_WORK * model.factor_count() as f64,
            )?;
            let sum = Problem::sum(model);
            MiniBucketPlan::new(&sum, order, Limit::None, context.budget())?
        };
        context.spend(BUCKET_WORK * count as f64)?;
        let mut plan = Self {
            is_fixed,
            pass_work: FACTOR_WORK * model.factor_count() as f64,
            buckets,
            homes: vec![None; model.factor_count()],
            starts: vec![0],
            _reservation,
        };
        for bucket in 0..count {
            let entries = table_entries(model.domains(), plan.buckets.separator(bucket));
            plan.starts.push(plan.starts[bucket] + 2 * entries as usize);
            plan.buckets.factors(bucket).iter().for_each(|&i| plan.homes[i] = Some(bucket as u32));
        }
        plan.pass_work += plan.summed().map(|bucket| plan.work(model, bucket)).sum::<f64>();
        Ok(plan)
    }

    pub fn var(&self, bucket: usize) -> Var {
        self.buckets.mini_buckets()[bucket].var
    }

    pub fn parent(&self, bucket: usize) -> Option<usize> {
        self.buckets.mini_buckets()[bucket].receiver
    }

    /// The buckets of the variables that are not fixed, children before parents.
    pub fn summed(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.is_fixed.len()).filter(|&bucket| !self.is_fixed[self.var(bucket)])
    }

    pub fn work(&self, model: &Model, bucket: usize) -> f64 {
        let inputs =
            (self.buckets.factors(bucket).len() + self.buckets.senders(bucket).len()) as f64;
        let entries = table_entries(model.domains(), self.buckets.scope(bucket));
        BUCKET_WORK + 2.0 * FACTOR_WORK * inputs + ENTRY_WORK * entries
    }

    /// Where one of the two slots of a bucket's message lies.
    pub fn slot(&self, bucket: usize, is_second: bool) -> Range<usize> {
        let len = (self.starts[bucket + 1] - self.starts[bucket]) / 2;
        let start = self.starts[bucket] + usize::from(is_second) * len;
        start..start + len
    }

    /// The entries of all slots.
    pub fn slot_entries(&self) -> usize {
        self.starts[self.is_fixed.len()]
    }
}
