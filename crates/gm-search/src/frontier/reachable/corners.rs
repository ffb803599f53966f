//! Tightens the bound of single states, by searching from them.
//!
//! The first bound lets every decision see the state. A sweep that starts from one state bounds its
//! value without that help, and no message is worth more than its states would be apart: these are
//! the corner points of a POMDP's value function. Going from the last stage to the first, each such
//! sweep runs under bounds that are tight already, as in Russian doll search (Verfaillie, Lemaître
//! and Schiex 1996). A state gets a width in proportion to its part in the last sweep from the root.

use gm_core::{Meter, Reservation, Stop};

use super::constants::{CORNER_SHARE, CORNER_SLACK, LEAST_DISCOUNT, MOVE_WORK};
use super::interner::Lists;
use super::stages::Stage;
use super::sweep::{Entry, Scratch, Sweep};
use crate::frontier::constants::{FIRST_WIDTH, WIDTH_GROWTH};
use crate::frontier::pool::Rules;

#[derive(Clone, Copy, Debug)]
struct Corner {
    /// The number of messages that it stood for in the last sweep from the root.
    demand: f64,
    /// The width of its next sweep, unless its value is known.
    width: Option<usize>,
    /// Bounds on its value, as shares of the bound that its moves are scaled by.
    lower: f64,
    upper: f64,
    /// That bound, as a share of its first.
    discount: f64,
}

pub(super) struct Corners {
    /// For each stage, the states that it starts from.
    corners: Vec<Vec<Corner>>,
    /// The stages before this one have yet to be tightened.
    pending: usize,
    _memory: Reservation,
}

impl Corners {
    pub fn new(stages: &[Stage], meter: &Meter) -> Result<Self, Stop> {
        let states: usize = stages.iter().map(|stage| stage.moves.len()).sum();
        let memory = meter.budget().reserve((states * (size_of::<Corner>() + 8)) as f64)?;
        let width = Some(FIRST_WIDTH);
        let new = Corner { demand: 0.0, width, lower: 0.0, upper: 1.0, discount: 1.0 };
        let corners = stages.iter().map(|stage| vec![new; stage.moves.len()]).collect();
        Ok(Self { corners, pending: 0, _memory: memory })
    }

    /// Notes the messages with which a sweep from the root enters a stage.
    pub fn note(&mut self, stage: usize, messages: &Lists<Entry>) {
        let Some(corners) = self.corners.get_mut(stage) else { return };
        for message in (0..messages.len() as u32).map(|number| messages.get(number)) {
            let total: f64 = message.iter().map(|entry| entry.mass).sum();
            message.iter().for_each(|own| corners[own.state as usize].demand += own.mass / total);
        }
    }

    /// Asks for a pass over all stages.
    pub fn begin(&mut self) {
        self.pending = self.corners.len();
    }

    /// Goes on with the pass, if there is one. Returns the share to which the root's bound fell.
    pub fn tighten(
        &mut self,
        stages: &mut [Stage],
        scratch: &mut Scratch,
        meter: &mut Meter,
    ) -> Result<f64, Stop> {
        let mut root = 1.0;
        while let Some(index) = self.pending.checked_sub(1) {
            let (earlier, later) = stages.split_at_mut(index);
            let corners = &mut self.corners[index];
            for (state, corner) in (0..).zip(corners.iter_mut()) {
                corner.search(state, later, scratch, meter)?;
            }
            meter.spend(3 * MOVE_WORK * later[0].moves.items().len() as u64)?;
            let fall =
                |(state, corner): (u32, &mut Corner)| corner.fall_to(later[0].best_share(state));
            let falls: Vec<f64> = (0..).zip(corners).map(fall).collect();
            later[0].scale(|from, _| 1.0 / falls[from as usize]);
            match earlier.last_mut() {
                Some(stage) => stage.scale(|_, to| falls[to as usize]),
                None => root = falls[0],
            }
            self.pending = index;
        }
        Ok(root)
    }
}

impl Corner {
    /// Sweeps from this state, ever wider, for as long as its demand pays for that.
    fn search(
        &mut self,
        state: u32,
        stages: &[Stage],
        scratch: &mut Scratch,
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        while let Some(width) = self.width.filter(|&own| own as f64 <= CORNER_SHARE * self.demand) {
            let slack = CORNER_SLACK / stages.len() as f64;
            let rules = Rules { threshold: self.lower * (1.0 + CORNER_SLACK), width, slack };
            let mut sweep = Sweep::new(state, rules, meter.budget())?;
            sweep.run(stages, scratch, meter, |_, _| {})?;
            self.lower = sweep.best().map_or(self.lower, |(value, _)| value);
            let settled = self.lower.max(rules.threshold);
            self.upper = self.upper.min(settled.max(sweep.dropped) * CORNER_SLACK.exp());
            self.width = (sweep.dropped > settled).then_some(width * WIDTH_GROWTH);
        }
        Ok(())
    }

    /// Takes the lower of its own bound and `share` as the new unit, and returns that.
    fn fall_to(&mut self, share: f64) -> f64 {
        let fall = self.upper.min(share).max(LEAST_DISCOUNT / self.discount);
        (self.lower, self.upper) = (self.lower / fall, 1.0);
        (self.discount, self.demand) = (self.discount * fall, 0.0);
        fall
    }
}
