//! How much planning the cases to come are worth.

use std::time::Duration;

/// Planning stops short of this work, about a second, unless one case takes a tenth as much.
const MOST_WORK: f64 = 1e9;
const LEAST_CASES_OF_WORK: f64 = 10.0;

/// Ordering the whole model costs as much as a case or two, which fewer cases than this never repay.
const LEAST_CASES: usize = 4;

/// Planning and compiling may each take this share of what the cases would cost without them, and
/// of the time that all of them have.
const SHARE: f64 = 0.5;
const TIME_SHARE: f64 = 0.15;

/// What a prepared question will be used for. The default is many cases, with no hurry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Workload {
    cases: Option<usize>,
    time: Option<Duration>,
}

impl Workload {
    /// About this many cases.
    pub fn cases(count: usize) -> Self {
        Self { cases: Some(count), time: None }
    }

    /// The same, where preparing and all the cases together have this long.
    pub fn within(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    pub(super) fn is_tiny(self) -> bool {
        self.cases.is_some_and(|count| count < LEAST_CASES)
    }

    /// The work for a plan, where a case that is solved afresh takes `case_work`.
    pub(super) fn planning_work(self, case_work: f64) -> f64 {
        let saved = self.cases.map_or(f64::INFINITY, |count| SHARE * count as f64 * case_work);
        let affordable =
            self.time.map_or(f64::INFINITY, |time| TIME_SHARE * 1e9 * time.as_secs_f64());
        saved.min(affordable).min(MOST_WORK.max(LEAST_CASES_OF_WORK * case_work))
    }
}
