//! One thread's contact with the outside: it reports nodes, and hears of incumbents and stops.

use gm_core::math::larger;
use gm_core::{Budget, Interval, LN_ZERO, Meter, Progress, Stop};

pub(crate) struct Monitor<'a> {
    pub budget: &'a Budget,
    pub progress: &'a dyn Progress,
    meter: Meter<'a>,
    /// Why the search is ending early. Running out of work counts as an interruption.
    pub stop: Option<Stop>,
    /// The incumbent's value at the last look.
    pub lower_bound: f64,
    unreported_nodes: u64,
}

impl<'a> Monitor<'a> {
    pub fn new(budget: &'a Budget, progress: &'a dyn Progress) -> Self {
        let meter = Meter::new(budget);
        Self { budget, progress, meter, stop: None, lower_bound: LN_ZERO, unreported_nodes: 0 }
    }

    /// Starts a new count, which stops at `max_work`.
    pub fn restart(&mut self, max_work: u64) {
        (self.meter, self.stop) = (Meter::new(self.budget).allowing(max_work), None);
    }

    /// Counts some nodes and their work, and tells whether to go on.
    #[inline(always)]
    pub fn count(&mut self, nodes: u64, work: u64) -> bool {
        self.unreported_nodes += nodes;
        if self.meter.count(work) {
            self.poll();
        }
        self.stop.is_none()
    }

    #[inline(always)]
    pub fn work(&self) -> u64 {
        self.meter.spent()
    }

    pub fn work_left(&self) -> u64 {
        self.meter.left()
    }

    /// Closes bounds that rounding has crossed. If it may be more than that, `progress` is told.
    #[inline(always)]
    pub fn reconcile(&self, bounds: Interval) -> Interval {
        // Bounds often cross in their last bits, and a branch on that would be mispredicted.
        if bounds.lower > bounds.upper + Interval::ROUNDING {
            self.report_crossing(bounds);
        }
        Interval { upper: larger(bounds.upper, bounds.lower), ..bounds }
    }

    #[cold]
    fn report_crossing(&self, bounds: Interval) {
        if bounds.is_crossed() {
            self.progress.crossed(bounds);
        }
    }

    #[cold]
    fn poll(&mut self) {
        self.flush();
        self.lower_bound = self.progress.lower_bound();
        self.stop = self.stop.or(self.meter.check().err());
    }

    pub fn flush(&mut self) {
        self.progress.nodes(std::mem::take(&mut self.unreported_nodes));
    }
}
