//! Shares work between kinds of move, in favour of those that have lately paid.

use crate::constants::{LEAST_MOVE_WEIGHT, RECORD_DECAY};

struct Arm<M> {
    kind: M,
    share: f64,
    /// Its work, divided by the weight that it had at the time. The lowest goes next.
    turn: f64,
    work: f64,
    /// The roots of its gains, so that one lucky leap does not outweigh steady progress.
    reward: f64,
}

/// Kinds of move, with their record.
pub struct Portfolio<M> {
    arms: Vec<Arm<M>>,
    playing: usize,
}

impl<M: Copy + std::fmt::Debug> Portfolio<M> {
    /// Each kind comes with its share of the work, other things being equal.
    pub fn new(kinds: impl IntoIterator<Item = (M, f64)>) -> Self {
        let arm = |(kind, share)| Arm { kind, share, turn: 0.0, work: 1.0, reward: 0.0 };
        Self { arms: kinds.into_iter().map(arm).collect(), playing: 0 }
    }

    /// The kind whose turn it is among the allowed ones.
    pub fn next(&mut self, is_allowed: impl Fn(M) -> bool) -> M {
        let allowed = (0..self.arms.len()).filter(|&arm| is_allowed(self.arms[arm].kind));
        let soonest = allowed.min_by(|&a, &b| self.arms[a].turn.total_cmp(&self.arms[b].turn));
        self.playing = soonest.expect("an allowed move");
        let Arm { kind, turn, .. } = self.arms[self.playing];
        // A kind that had to wait is owed nothing for that time.
        self.arms.iter_mut().for_each(|arm| arm.turn = arm.turn.max(turn));
        kind
    }

    /// Books `work`, and what the best value gained by it, to the kind that went last.
    pub fn record(&mut self, work: f64, gain: f64) {
        let rate = |arm: &Arm<M>| arm.reward / arm.work;
        self.arms[self.playing].work += work;
        self.arms[self.playing].reward += gain.max(0.0).sqrt();
        let best = self.arms.iter().map(rate).fold(f64::MIN_POSITIVE, f64::max);
        let arm = &mut self.arms[self.playing];
        arm.turn +=
            work / (arm.share * (LEAST_MOVE_WEIGHT + (1.0 - LEAST_MOVE_WEIGHT) * rate(arm) / best));
    }

    /// Makes the record so far count for less.
    pub fn age(&mut self) {
        for arm in &mut self.arms {
            tracing::trace!(?arm.kind, arm.work, arm.reward, "record");
            (arm.work, arm.reward) = (RECORD_DECAY * arm.work + 1.0, RECORD_DECAY * arm.reward);
        }
    }
}
