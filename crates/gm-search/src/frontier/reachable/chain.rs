//! The bounded stages, and the ever wider sweeps from their root.

use gm_core::{Interval, LN_ZERO, Meter, Problem, Progress, Stop};

use super::constants::LEAST_VALUE;
use super::corners::Corners;
use super::listing::ListedStage;
use super::stages::{self, Stage};
use super::sweep::{Scratch, Sweep};
use crate::frontier::constants::{
    FIRST_WIDTH, LOSS_SHARE, MOST_WIDTH, PRUNING_SHARE, WIDTH_GROWTH,
};
use crate::frontier::pool::Rules;

pub(super) struct Chain {
    stages: Vec<Stage>,
    /// The log bound of the root, of which all values in a sweep are shares.
    pub ln_unit: f64,
    corners: Corners,
    scratch: Scratch,
    width: usize,
    /// The sweep under way, and its log threshold.
    sweep: Option<(Sweep, f64)>,
}

/// What one sweep proved.
pub(super) struct Round {
    pub upper_bound: f64,
    /// It left out nothing that could beat what it found.
    pub is_complete: bool,
    /// What it found, if anything, was large enough to be reported.
    pub is_precise: bool,
}

impl Chain {
    pub fn new(problem: &Problem, listed: Vec<ListedStage>, meter: &Meter) -> Result<Self, Stop> {
        let (stages, ln_bound) = stages::bound(listed, meter.budget())?;
        let constants = problem.model().factors().filter(|factor| factor.scope.is_empty());
        let ln_unit = ln_bound + constants.map(|own| own.table[0]).sum::<f64>();
        tracing::debug!(stages = stages.len(), work = meter.spent(), ln_unit, "listed");
        let (corners, scratch) =
            (Corners::new(&stages, meter)?, Scratch::new(&stages, meter.budget())?);
        Ok(Self { stages, ln_unit, corners, scratch, width: FIRST_WIDTH, sweep: None })
    }

    /// Tightens the bounds and makes one sweep. If the meter stops it, it can go on later.
    pub fn round(
        &mut self,
        problem: &Problem,
        tolerance: f64,
        meter: &mut Meter,
        progress: &dyn Progress,
    ) -> Result<Round, Stop> {
        let slack = LOSS_SHARE * tolerance;
        let (sweep, wanted) = match &mut self.sweep {
            Some(begun) => begun,
            none => {
                self.ln_unit +=
                    self.corners.tighten(&mut self.stages, &mut self.scratch, meter)?.ln();
                let wanted = progress.lower_bound() + PRUNING_SHARE * tolerance;
                let threshold = (wanted - self.ln_unit).exp();
                let slack = slack / self.stages.len() as f64;
                let rules = Rules { threshold, width: self.width, slack };
                none.insert((Sweep::new(0, rules, meter.budget())?, wanted))
            }
        };
        let note = |stage, messages: &_| self.corners.note(stage, messages);
        sweep.run(&self.stages, &mut self.scratch, meter, note)?;
        self.corners.begin();
        progress.nodes(sweep.kept);
        let (mut found, mut is_precise) = (LN_ZERO, true);
        if let Some((share, decisions)) = sweep.best() {
            (found, is_precise) = (self.ln_unit + share.ln(), share >= LEAST_VALUE);
            let mut states = vec![0; problem.variable_count()];
            for (stage, decision) in self.stages.iter().rev().zip(decisions) {
                stage.decisions.assign(decision, problem.domains(), &mut states);
            }
            if is_precise {
                progress.solution(&states, Interval::exact(found));
            }
        }
        let (settled, dropped) = (found.max(*wanted), self.ln_unit + sweep.dropped.ln());
        tracing::debug!(self.width, sweep.kept, settled, dropped, work = meter.spent(), "swept");
        (self.sweep, self.width) = (None, (self.width * WIDTH_GROWTH).min(MOST_WIDTH));
        Ok(Round {
            upper_bound: settled.max(dropped) + slack,
            is_complete: dropped <= settled,
            is_precise,
        })
    }
}
