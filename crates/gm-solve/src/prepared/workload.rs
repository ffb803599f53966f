//! How much planning the cases to come are worth.

use std::time::Duration;

use gm_circuit::Effort;

/// Planning stops short of this work, about a second, unless one case takes a tenth as much.
const MOST_WORK: f64 = 1e9;
const LEAST_CASES_OF_WORK: f64 = 10.0;

/// Compiling a large published network costs as much as 10 to 30 of its cases solved afresh.
const LEAST_CASES: usize = 16;

/// Planning may take this share of what the cases would cost afresh, which is about one unit of
/// work each for every term of a dense plan.
const PLANNING_SHARE: f64 = 0.5;

/// Planning and compiling may each take this share of the time that all the cases have.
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

    /// The effort for a plan, where a case that is solved afresh takes at least `case_work`.
    pub(super) fn effort(self, case_work: f64) -> Effort {
        let affordable =
            self.time.map_or(f64::INFINITY, |time| TIME_SHARE * 1e9 * time.as_secs_f64());
        let effort = Effort::within(affordable.min(MOST_WORK.max(LEAST_CASES_OF_WORK * case_work)));
        self.cases.map_or(effort, |count| effort.for_passes(PLANNING_SHARE * count as f64))
    }
}
