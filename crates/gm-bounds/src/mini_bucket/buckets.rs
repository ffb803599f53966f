//! The tables of a mini-bucket bound, and what can be read from them.

use gm_core::math::argmax;
use gm_core::{Budget, Factor, Model, Problem, Reservation, State, Stop, Table, Var};

use super::constants::UNTUNED_UNCERTAINTY;
use super::plan::{MiniBucket, MiniBucketPlan};
use super::scheme::Scheme;

/// A plan with its messages: an upper bound, and a heuristic for search along the same order.
#[derive(Debug)]
pub struct MiniBuckets {
    pub(super) plan: MiniBucketPlan,
    /// The problem's factors, with their axes sorted by the order.
    pub(super) factors: Model,
    pub(super) uncertainties: Vec<f64>,
    pub(super) weights: Vec<f64>,
    pub(super) shifts: Vec<f64>,
    pub(super) messages: Table,
    pub(super) upper_bound: f64,
    _reservation: Reservation,
}

impl MiniBuckets {
    pub(super) fn allocate(
        problem: &Problem,
        plan: MiniBucketPlan,
        scheme: Scheme,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let _reservation = budget.reserve(plan.bookkeeping_bytes)?;
        let messages = Table::zeroed(plan.message_entries, budget)?;
        let domains = problem.domains();
        let factors = plan.order().sort_axes(problem.model(), budget)?;
        let weight = |(index, mini): (usize, &MiniBucket)| {
            let bucket = plan.bucket(mini.var);
            match scheme {
                _ if problem.is_map()[mini.var] => 0.0,
                Scheme::Plain => f64::from(index == bucket.start),
                _ => 1.0 / bucket.len() as f64,
            }
        };
        Ok(Self {
            weights: plan.mini_buckets().iter().enumerate().map(weight).collect(),
            shifts: vec![0.0; plan.shift_entries],
            uncertainties: domains
                .iter()
                .map(|&states| UNTUNED_UNCERTAINTY * (states as f64).ln())
                .collect(),
            upper_bound: f64::INFINITY,
            plan,
            factors,
            messages,
            _reservation,
        })
    }

    /// A proven upper bound on the optimum. It is the optimum if no bucket is split.
    pub fn upper_bound(&self) -> f64 {
        self.upper_bound
    }

    /// For each variable, roughly the logarithm of the number of its states that matter.
    ///
    /// It comes from the beliefs of [`Scheme::Tuned`], and otherwise from the domain's size.
    pub fn uncertainties(&self) -> &[f64] {
        &self.uncertainties
    }

    /// The structure behind the messages.
    pub fn plan(&self) -> &MiniBucketPlan {
        &self.plan
    }

    /// The problem's factors, each with its first eliminated variable as the fastest axis.
    pub fn factors(&self) -> &Model {
        &self.factors
    }

    /// For each variable, whether it is maximised.
    pub fn is_map(&self) -> &[bool] {
        &self.plan.is_map
    }

    /// The message of a mini-bucket, with its receiver's variable as the fastest axis.
    ///
    /// Messages inside an exact summation are not kept: see [`MiniBucket::is_transient`].
    #[inline]
    pub fn message(&self, mini: usize) -> Factor<'_> {
        let table = &self.messages[self.plan.mini_buckets()[mini].message.clone()];
        Factor { scope: self.plan.separator(mini), table }
    }

    /// The shift of a mini-bucket in a split bucket. `-inf` marks a state proved impossible.
    pub fn shift(&self, mini: usize) -> Option<Factor<'_>> {
        self.plan.shift_of(mini, &self.shifts)
    }

    /// The factors and messages in a mini-bucket.
    pub(super) fn inputs(&self, mini: usize) -> impl Iterator<Item = Factor<'_>> {
        let factors = self.plan.factors(mini).iter().map(|&factor| self.factors.factor(factor));
        factors.chain(self.plan.senders(mini).iter().map(|&sender| self.message(sender)))
    }

    /// The assignment that follows the messages greedily. It is optimal if no bucket is split.
    pub fn decode(&self) -> Vec<State> {
        let mut assignment = vec![0; self.plan.is_map.len()];
        self.complete(&mut assignment, |_| true);
        assignment
    }

    /// Decodes the MAP variables for which `is_open` holds, given the states of those above them.
    #[doc(hidden)]
    pub fn complete(&self, assignment: &mut [State], is_open: impl Fn(Var) -> bool) {
        let domains = self.factors.domains();
        let mut scores = Vec::new();
        for &var in self.plan.order().vars().iter().rev() {
            if !self.plan.is_map[var] || !is_open(var) {
                continue;
            }
            scores.clear();
            scores.resize(domains[var], 0.0);
            for input in self.plan.bucket(var).flat_map(|mini| self.inputs(mini)) {
                for (state, score) in scores.iter_mut().enumerate() {
                    assignment[var] = state;
                    *score += input.at(domains, assignment);
                }
            }
            assignment[var] = argmax(&scores);
        }
    }
}
