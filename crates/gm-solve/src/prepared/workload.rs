//! How much planning the cases to come are worth.

use std::time::Duration;

use gm_circuit::PlanningLimit;

use super::constants::{LEAST_CASES, LEAST_CASES_OF_WORK, MOST_WORK, PLANNING_SHARE, TIME_SHARE};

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

    /// The limit for a plan, where a case that is solved afresh takes at least `case_work`.
    pub(super) fn limit(self, case_work: f64) -> PlanningLimit {
        let affordable =
            self.time.map_or(f64::INFINITY, |time| TIME_SHARE * 1e9 * time.as_secs_f64());
        let limit =
            PlanningLimit::within(affordable.min(MOST_WORK.max(LEAST_CASES_OF_WORK * case_work)));
        self.cases.map_or(limit, |count| limit.for_passes(PLANNING_SHARE * count as f64))
    }
}
