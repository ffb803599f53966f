//! One sweep through the stages, which builds the set of messages after each.
//!
//! A message is the exact mass on each state after some decisions, times the state's bound. Every
//! extension is bounded first, and only the best are computed, until the set is full.

use gm_core::math::larger;
use gm_core::{Budget, Meter, Reservation, Stop};

use super::constants::{COMPARISONS_PER_WORK, ENTRY_WORK, LEAST_SHARE, MOVE_WORK, OFFER_WORK};
use super::interner::Lists;
use super::rivals::Rivals;
use super::stages::{Stage, runs, total_share};
use crate::frontier::pool::Rules;

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub state: u32,
    pub mass: f64,
}

/// How a message was made.
#[derive(Clone, Copy, Debug)]
struct Origin {
    parent: u32,
    decision: u32,
}

/// A message that is not computed yet.
#[derive(Clone, Copy, Debug)]
struct Offer {
    bound: f64,
    origin: Origin,
}

/// A sweep under way. Its threshold and its bounds are plain shares of the root's bound.
pub(super) struct Sweep {
    rules: Rules,
    messages: Lists<Entry>,
    /// For each stage that is done.
    origins: Vec<Vec<Origin>>,
    /// The highest bound of a message for which there was no room.
    pub dropped: f64,
    pub kept: u64,
    memory: Reservation,
    message_memory: Reservation,
}

impl Sweep {
    /// A sweep from one state of the first stage.
    pub fn new(state: u32, rules: Rules, budget: &Budget) -> Result<Self, Stop> {
        let mut messages = Lists::default();
        messages.push(&[Entry { state, mass: 1.0 }]);
        let (memory, message_memory) = (budget.reserve(0.0)?, budget.reserve(0.0)?);
        Ok(Self {
            rules,
            messages,
            origins: Vec::new(),
            dropped: 0.0,
            kept: 0,
            memory,
            message_memory,
        })
    }

    /// Goes on to the end. If the meter stops it, it can go on later from the same stage.
    ///
    /// `observe` gets the number of stages that are done, and the messages after them.
    pub fn run(
        &mut self,
        stages: &[Stage],
        scratch: &mut Scratch,
        meter: &mut Meter,
        mut observe: impl FnMut(usize, &Lists<Entry>),
    ) -> Result<(), Stop> {
        while let Some(stage) = stages.get(self.origins.len()).filter(|_| self.messages.len() > 0) {
            let mut memory = meter.budget().reserve(0.0)?;
            let offers = self.offers(stage, scratch, &mut memory, meter)?;
            self.accept(stage, &offers, scratch, meter)?;
            observe(self.origins.len(), &self.messages);
        }
        Ok(())
    }

    /// After the last stage: the best value above the threshold, and its decisions from the last on.
    pub fn best(&self) -> Option<(f64, impl Iterator<Item = u32>)> {
        let value = |number: &u32| self.messages.get(*number)[0].mass;
        let best = (0..self.messages.len() as u32).max_by(|a, b| value(a).total_cmp(&value(b)))?;
        let decisions = self.origins.iter().rev().scan(best, |number, origins| {
            let Origin { parent, decision } = origins[*number as usize];
            *number = parent;
            Some(decision)
        });
        Some((value(&best), decisions))
    }

    /// The extensions whose bound is above the threshold, the best first. Of the decisions that no
    /// state of a message lists, one stands for all.
    fn offers(
        &self,
        stage: &Stage,
        gains: &mut Scratch,
        memory: &mut Reservation,
        meter: &mut Meter,
    ) -> Result<Vec<Offer>, Stop> {
        let count = stage.decisions.len();
        let mut offers = Vec::new();
        for parent in 0..self.messages.len() as u32 {
            let (message, mut base, mut moves) = (self.messages.get(parent), 0.0, 0);
            for &Entry { state, mass } in message {
                let (listed, usual) = stage.moves_of(state);
                let usual = total_share(usual);
                base += mass * usual;
                for run in runs(listed) {
                    gains.add(run[0].decision, mass * (total_share(run) - usual));
                }
                moves += 1 + listed.len() as u64;
            }
            // The gains cancel against the base, and so may round by this much.
            base *= 1.0 + 4.0 * f64::EPSILON * moves as f64;
            if let Some(unlisted) = (0..count as u32).find(|&decision| !gains.has(decision)) {
                gains.add(unlisted, 0.0);
            }
            let before = offers.len();
            let offer = |(decision, gain)| Offer {
                bound: base + gain,
                origin: Origin { parent, decision },
            };
            offers.extend(gains.drain().map(offer).filter(|own| own.bound > self.rules.threshold));
            meter.spend(MOVE_WORK * moves + OFFER_WORK * (offers.len() - before) as u64)?;
            memory.cover(2 * size_of::<Offer>() * offers.capacity())?;
        }
        offers.sort_unstable_by(|a, b| b.bound.total_cmp(&a.bound));
        Ok(offers)
    }

    /// Computes the offers in turn, and keeps those that nothing dominates while there is room.
    fn accept(
        &mut self,
        stage: &Stage,
        offers: &[Offer],
        masses: &mut Scratch,
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        let Rules { threshold, width, slack } = self.rules;
        let (mut messages, mut origins) = (Lists::default(), Vec::new());
        let mut message = Vec::new();
        let mut rivals = Rivals::new(threshold, slack);
        let mut memory = meter.budget().reserve(0.0)?;
        for &Offer { bound, origin } in offers {
            let parent = self.messages.get(origin.parent);
            for &Entry { state, mass } in parent {
                for own in stage.moves_under(state, origin.decision) {
                    if own.share() > 0.0 {
                        masses.add(own.to, mass * own.share());
                    }
                }
            }
            message.clear();
            let entry = |(state, mass)| Entry { state, mass: larger(mass, LEAST_SHARE) };
            message.extend(masses.drain().map(entry));
            let total: f64 = message.iter().map(|entry| entry.mass).sum();
            let is_needed = total > threshold && rivals.admit(&message, total);
            let compared = std::mem::take(&mut rivals.compared) / COMPARISONS_PER_WORK;
            meter.spend(OFFER_WORK + ENTRY_WORK * parent.len() as u64 + compared as u64)?;
            if is_needed && origins.len() == width {
                self.dropped = self.dropped.max(bound);
                break;
            } else if is_needed {
                messages.push(&message);
                origins.push(origin);
                memory.cover(2 * messages.bytes() + rivals.bytes)?;
            }
        }
        tracing::trace!(offers = offers.len(), kept = origins.len(), "extended");
        self.memory.grow((origins.capacity() * size_of::<Origin>()) as f64)?;
        drop((rivals, memory));
        self.message_memory = meter.budget().reserve(0.0)?;
        self.message_memory.cover(messages.bytes())?;
        self.kept += origins.len() as u64;
        self.origins.push(origins);
        self.messages = messages;
        Ok(())
    }
}

/// Scratch by number, of which few are in use at a time.
pub(super) struct Scratch {
    sums: Vec<Option<f64>>,
    used: Vec<u32>,
    _memory: Reservation,
}

impl Scratch {
    /// With room for the states and for the decisions of every stage.
    pub fn new(stages: &[Stage], budget: &Budget) -> Result<Self, Stop> {
        let sizes = stages.iter().map(|stage| stage.moves.len().max(stage.decisions.len()));
        let count = sizes.fold(1, usize::max);
        let memory = budget.reserve((count * 4 * size_of::<Entry>()) as f64)?;
        Ok(Self { sums: vec![None; count], used: Vec::new(), _memory: memory })
    }

    fn has(&self, number: u32) -> bool {
        self.sums[number as usize].is_some()
    }

    #[inline]
    fn add(&mut self, number: u32, term: f64) {
        *self.sums[number as usize].get_or_insert_with(|| {
            self.used.push(number);
            0.0
        }) += term;
    }

    fn drain(&mut self) -> impl Iterator<Item = (u32, f64)> {
        self.used.drain(..).map(|number| (number, self.sums[number as usize].take().unwrap_or(0.0)))
    }
}
