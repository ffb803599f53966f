//! Lists the rules of one decision whose bound is above a threshold.
//!
//! With the decisions before it fixed, a rule's bound is a sum with one term for each entry. So the
//! best rule takes the best action everywhere, and the others are counted like an odometer whose
//! fastest wheels lose least.

use gm_core::State;
use gm_core::math::larger;

use super::dual::Dual;

#[derive(Default)]
pub(super) struct Choices {
    /// The action of each entry.
    pub actions: Vec<State>,
    /// For each entry its actions, best first, each with what it loses against the best.
    ranked: Vec<(f64, State)>,
    count: usize,
    /// The entries that have a choice, each with the rank of its action.
    wheels: Vec<(usize, usize)>,
    /// The bound of the first rule.
    pub best: f64,
    is_fresh: bool,
}

impl Choices {
    /// Starts before the first rule. `bounds` has a row of `count` actions for each entry.
    pub fn reset(&mut self, bounds: &[Dual], count: usize) {
        (self.count, self.best, self.is_fresh) = (count, 0.0, true);
        self.ranked.clear();
        self.actions.clear();
        self.wheels.clear();
        for (entry, row) in bounds.chunks_exact(count).enumerate() {
            let best = row.iter().map(|bound| bound.utility).fold(0.0, larger);
            // An action that yields nothing is never better than another, so unreachable entries
            // cost no search.
            let loss = |it: &Dual| if it.utility > 0.0 { best - it.utility } else { f64::INFINITY };
            self.ranked.extend(row.iter().map(loss).zip(0..));
            let ranked = &mut self.ranked[entry * count..];
            ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            self.actions.push(ranked[0].1);
            self.wheels.extend(ranked[1].0.is_finite().then_some((entry, 0)));
            self.best += best;
        }
        let least_loss = |&(entry, _): &(usize, usize)| self.ranked[entry * count + 1].0;
        self.wheels.sort_unstable_by(|a, b| least_loss(a).total_cmp(&least_loss(b)));
    }

    /// Moves to the next rule with a bound above `threshold`, if there is one.
    pub fn advance(&mut self, threshold: f64) -> bool {
        if std::mem::take(&mut self.is_fresh) {
            return self.best > threshold;
        }
        let ranked = |entry: usize| &self.ranked[entry * self.count..][..self.count];
        let lost: f64 = self.wheels.iter().map(|&(entry, rank)| ranked(entry)[rank].0).sum();
        let mut bound = self.best - lost;
        for (entry, rank) in &mut self.wheels {
            let ranked = ranked(*entry);
            bound += ranked[*rank].0;
            let next = ranked.get(*rank + 1).filter(|(loss, _)| bound - loss > threshold);
            *rank = if next.is_some() { *rank + 1 } else { 0 };
            self.actions[*entry] = ranked[*rank].1;
            if next.is_some() {
                return true;
            }
        }
        false
    }

    /// Makes `table` the indicator of the current rule.
    pub fn write_rule(&self, table: &mut Vec<Dual>) {
        let row = |&action: &State| (0..self.count).map(move |it| f64::from(it == action));
        table.clear();
        table.extend(self.actions.iter().flat_map(row).map(Dual::mass));
    }
}
