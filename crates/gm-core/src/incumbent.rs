//! The best of everything that solvers have reported, and the check that it is consistent.
//!
//! Every lower bound and every upper bound is a proof, so they can cross only by rounding. A wider
//! crossing is a bug in one of them. Moving the two together would turn it into a claim of
//! optimality, so it is kept as a [`Contradiction`] instead, and no upper bound is trusted again.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::{Contradiction, Interval, LN_ZERO, Model, Progress, Rivals, State};

/// All that is known about a problem's optimum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Best {
    /// The assignment with the highest proven value, indexed by variable.
    pub assignment: Option<Vec<State>>,
    /// Bounds on that assignment's log value. The lower one bounds the optimum too.
    pub value: Interval,
    /// An upper bound on the optimum.
    pub upper_bound: f64,
    /// The most by which any assignment's log value exceeds that assignment's. It is at most the gap
    /// of [`optimum`](Self::optimum), and less where [`Rivals`] are ruled out.
    pub regret: f64,
    /// The search nodes expanded.
    pub nodes: u64,
    /// The first bounds that crossed. From then on, both upper bounds here are infinite.
    pub contradiction: Option<Contradiction>,
}

impl Best {
    /// The bounds on the optimum.
    pub fn optimum(&self) -> Interval {
        Interval { lower: self.value.lower, upper: self.upper_bound }
    }
}

/// The standard [`Progress`]: it keeps the best of everything that it is told.
///
/// With debug assertions, as in tests, it panics at a [`Contradiction`]. Without them, see
/// [`check`](Self::check).
pub struct Incumbent<'a> {
    best: Mutex<Best>,
    /// The last report of [`Rivals`], whose assignment may become the best only later.
    rivals: Mutex<Option<(Vec<State>, Rivals)>>,
    lower_bits: AtomicU64,
    nodes: AtomicU64,
    on_change: &'a (dyn Fn(&Best) + Sync),
    model: Option<&'a Model>,
    /// The model's [`rounding`], which takes a pass over its tables and is all but never needed.
    rounding: OnceLock<f64>,
}

impl Default for Incumbent<'_> {
    fn default() -> Self {
        Self::watched(&|_| {})
    }
}

impl<'a> Incumbent<'a> {
    /// An empty incumbent that calls `on_change` after each improvement, one call at a time.
    pub fn watched(on_change: &'a (dyn Fn(&Best) + Sync)) -> Self {
        let best = Best {
            assignment: None,
            value: Interval::UNKNOWN,
            upper_bound: f64::INFINITY,
            regret: f64::INFINITY,
            nodes: 0,
            contradiction: None,
        };
        Self {
            best: Mutex::new(best),
            rivals: Mutex::default(),
            lower_bits: AtomicU64::new(LN_ZERO.to_bits()),
            nodes: AtomicU64::new(0),
            on_change,
            model: None,
            rounding: OnceLock::new(),
        }
    }

    /// Also allows for the rounding of `model`. Where huge logarithms cancel, that is far more
    /// than the size of the bounds suggests.
    #[must_use]
    pub fn for_model(self, model: &'a Model) -> Self {
        Self { model: Some(model), ..self }
    }

    /// A copy of what is known now.
    pub fn best(&self) -> Best {
        self.lock().clone()
    }

    /// The bounds on the optimum now.
    pub fn optimum(&self) -> Interval {
        self.lock().optimum()
    }

    /// Fails if any bounds have crossed by more than rounding.
    pub fn check(&self) -> Result<(), Contradiction> {
        self.lock().contradiction.map_or(Ok(()), Err)
    }

    fn lock(&self) -> MutexGuard<'_, Best> {
        let mut best = self.best.lock().unwrap_or_else(PoisonError::into_inner);
        best.nodes = self.nodes.load(Relaxed);
        best
    }

    /// Whether `bounds` can be believed. If they are the first that cannot, that is published.
    fn admit(&self, best: &mut Best, bounds: Interval) -> bool {
        let allowed = || *self.rounding.get_or_init(|| self.model.map_or(0.0, rounding));
        if !bounds.is_crossed() || bounds.lower - bounds.upper <= allowed() {
            return true;
        }
        if best.contradiction.is_none() {
            best.contradiction = Some(Contradiction(bounds));
            self.publish(best);
        }
        debug_assert!(!bounds.is_crossed(), "{}", Contradiction(bounds));
        false
    }

    /// What is still crossed here was admitted as rounding.
    fn publish(&self, best: &mut Best) {
        if best.contradiction.is_some() {
            (best.upper_bound, best.value.upper) = (f64::INFINITY, f64::INFINITY);
        }
        let rivals = self.rivals_of(best);
        let ceiling = rivals.bound.max(best.value.upper + rivals.lead);
        best.upper_bound = best.upper_bound.min(ceiling).max(best.value.lower);
        best.value.upper = best.value.upper.min(best.upper_bound).max(best.value.lower);
        let lead = (rivals.bound - best.value.lower).max(rivals.lead);
        best.regret = best.optimum().gap().min(lead);
        self.lower_bits.store(best.value.lower.to_bits(), Relaxed);
        (self.on_change)(best);
    }

    /// What is known of the rivals of the best assignment.
    fn rivals_of(&self, best: &Best) -> Rivals {
        let report = self.rivals.lock().unwrap_or_else(PoisonError::into_inner);
        let applies = |(assignment, _): &&(Vec<State>, Rivals)| {
            best.assignment.as_ref() == Some(assignment) && best.contradiction.is_none()
        };
        report.as_ref().filter(applies).map_or(Rivals::UNKNOWN, |&(_, rivals)| rivals)
    }
}

/// The most by which two computations of a value of `model` differ through rounding: each factor and
/// variable costs one rounding of the largest sum that can arise.
fn rounding(model: &Model) -> f64 {
    /// The shifts of a bound may be this many times the size of the tables.
    const SHIFT_GROWTH: usize = 1000;
    let magnitude = |table: &[f64]| {
        table.iter().filter(|ln| ln.is_finite()).fold(0.0, |most: f64, ln| most.max(ln.abs()))
    };
    let tables: f64 = model.factors().map(|factor| magnitude(factor.table)).sum();
    let terms: f64 = model.domains().iter().map(|&states| (states as f64).ln()).sum();
    let steps = model.factor_count() + model.variable_count() + SHIFT_GROWTH;
    f64::EPSILON * steps as f64 * (tables + terms)
}

impl Progress for Incumbent<'_> {
    fn solution(&self, assignment: &[State], value: Interval) {
        let best = &mut *self.lock();
        let is_known = best.assignment.as_deref() == Some(assignment);
        let joint = if is_known { best.value.intersect(value) } else { value };
        let with_bound = Interval { upper: best.upper_bound, ..joint };
        if ![value, joint, with_bound].into_iter().all(|bounds| self.admit(best, bounds)) {
            return;
        }
        let joint = Interval { upper: joint.upper.max(joint.lower), ..joint };
        if is_known && joint != best.value || joint.lower > best.value.lower {
            best.value = joint;
            if !is_known {
                best.assignment = Some(assignment.to_vec());
            }
            self.publish(best);
        }
    }

    fn upper_bound(&self, bound: f64) {
        let best = &mut *self.lock();
        let bounds = Interval { lower: best.value.lower, upper: bound };
        let is_admitted = self.admit(best, bounds) && best.contradiction.is_none();
        if is_admitted && bound.max(bounds.lower) < best.upper_bound {
            best.upper_bound = bound;
            self.publish(best);
        }
    }

    fn rivals(&self, assignment: &[State], rivals: Rivals) {
        let best = &mut *self.lock();
        let report = Some((assignment.to_vec(), rivals));
        let known = self.rivals_of(best);
        *self.rivals.lock().unwrap_or_else(PoisonError::into_inner) = report;
        if self.rivals_of(best) != known {
            self.publish(best);
        }
    }

    fn nodes(&self, count: u64) {
        self.nodes.fetch_add(count, Relaxed);
    }

    fn lower_bound(&self) -> f64 {
        f64::from_bits(self.lower_bits.load(Relaxed))
    }

    fn crossed(&self, bounds: Interval) {
        self.admit(&mut self.lock(), bounds);
    }
}
