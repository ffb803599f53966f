//! A configuration of non-zero weight, by backtracking that keeps the zeros arc consistent.
//!
//! A state stays *live* while each factor has a non-zero entry with it and other live states.
//! Search branches on `var = state` against `var ≠ state`. It takes first the variables with the most
//! conflicts for each live state, and restarts after a growing number of conflicts.

use std::collections::VecDeque;

use gm_core::{Factor, Incidence, Model, State, Stop, Var};
use rand::RngExt;

use super::effort::{Effort, FACTOR_WORK};
use super::lines::sum_lines;

const FIRST_RESTART_CONFLICTS: usize = 30;

/// How a search for a non-zero configuration ended.
pub enum Feasibility {
    Found(Vec<State>),
    /// Every configuration has the weight zero.
    Impossible,
    OutOfWork,
}

/// Searches until `effort` has spent `limit` in all.
///
/// Entries of factor `i` that are at most `floor(i)` count as zeros. States in `hint` go first.
pub fn search(
    model: &Model,
    incidence: &Incidence,
    floor: &dyn Fn(usize) -> f64,
    hint: Option<&[State]>,
    limit: f64,
    effort: &mut Effort,
) -> Result<Feasibility, Stop> {
    let mut search = Search::new(model, incidence, floor, hint);
    effort.spend(model.entry_count() as f64)?;
    if !search.propagate(effort)? {
        return Ok(Feasibility::Impossible);
    }

    let mut conflicts = FIRST_RESTART_CONFLICTS;
    loop {
        match search.descend(conflicts, limit, effort)? {
            Feasibility::OutOfWork if effort.spent() < limit => {}
            outcome => return Ok(outcome),
        }
        conflicts += conflicts / 3;
    }
}

struct Search<'a> {
    model: &'a Model,
    incidence: &'a Incidence,
    floor: &'a dyn Fn(usize) -> f64,
    hint: Option<&'a [State]>,
    /// Where each variable's states start in `is_live` and `is_supported`.
    starts: Vec<usize>,
    is_live: Vec<bool>,
    is_supported: Vec<bool>,
    /// The number of live states of each variable, and the state of those that have only one.
    counts: Vec<usize>,
    states: Vec<State>,
    /// The states that were removed, in order.
    trail: Vec<(Var, State)>,
    /// The factors to revise. Those without a zero count as queued for good.
    queue: VecDeque<usize>,
    is_queued: Vec<bool>,
    /// The conflicts that each variable was in, and the variables that were in any.
    conflicts: Vec<usize>,
    troubled: Vec<Var>,
    /// The entries that the current revision has read, and the live states that still lack support.
    visits: usize,
    unsupported: usize,
}

impl<'a> Search<'a> {
    fn new(
        model: &'a Model,
        incidence: &'a Incidence,
        floor: &'a dyn Fn(usize) -> f64,
        hint: Option<&'a [State]>,
    ) -> Self {
        let (domains, mut total) = (model.domains(), 0);
        let starts = domains.iter().map(|size| (total, total += size).0).collect();
        let has_zero = |&index: &usize| {
            let floor = floor(index);
            model.factor(index).table.iter().any(|&entry| entry <= floor)
        };
        Self {
            model,
            incidence,
            floor,
            hint,
            starts,
            is_live: vec![true; total],
            is_supported: vec![false; total],
            counts: domains.to_vec(),
            states: vec![0; domains.len()],
            trail: Vec::new(),
            queue: (0..model.factor_count()).filter(has_zero).collect(),
            is_queued: vec![true; model.factor_count()],
            conflicts: vec![0; domains.len()],
            troubled: Vec::new(),
            visits: 0,
            unsupported: 0,
        }
    }

    /// One run of depth-first search, which is undone if it runs out of conflicts or work.
    fn descend(
        &mut self,

        mut conflicts_left: usize,
        limit: f64,
        effort: &mut Effort,
    ) -> Result<Feasibility, Stop> {
        // Each decision with the length of the trail and the first open variable before it.
        let mut decisions: Vec<(Var, State, usize, usize)> = Vec::new();
        let (mut next, mut culprit, mut scores) = (0, None, Vec::new());
        loop {
            next += self.counts[next..].iter().take_while(|&&count| count == 1).count();
            // Retrying the variable that failed last finds the decision at fault soonest.
            let retry = culprit.filter(|&var: &Var| self.counts[var] > 1);
            let open = self.troubled.iter().copied().filter(|&var| self.counts[var] > 1);
            let worst = || open.max_by_key(|&var| self.conflicts[var] * 64 / self.counts[var]);
            effort.spend(2.0 * self.troubled.len() as f64)?;
            let Some(var) = retry.or_else(worst).or((next < self.counts.len()).then_some(next))
            else {
                return Ok(Feasibility::Found(self.states.clone()));
            };
            let state = self.choose_state(var, &mut scores, effort)?;
            decisions.push((var, state, self.trail.len(), next));
            self.remove_where(var, |_, other| other != state);
            if self.propagate(effort)? {
                culprit = None;
                continue;
            }
            culprit = Some(var);
            loop {
                let Some((var, state, trail, place)) = decisions.pop() else {
                    return Ok(Feasibility::Impossible);
                };
                self.undo(trail);
                next = place;
                self.remove_where(var, |_, other| other == state);
                if self.propagate(effort)? {
                    break;
                }
            }
            conflicts_left -= 1;
            if conflicts_left == 0 || effort.spent() >= limit {
                self.undo(decisions.first().map_or(self.trail.len(), |first| first.2));
                return Ok(Feasibility::OutOfWork);
            }
        }
    }

    /// The hinted state if it is live, else the one that the otherwise decided factors like best.
    fn choose_state(
        &self,
        var: Var,
        scores: &mut Vec<f64>,
        effort: &mut Effort,
    ) -> Result<State, Stop> {
        let factors = self.incidence.of(var).iter().map(|&index| self.model.factor(index));
        let is_decided = |factor: &Factor| {
            factor.scope.iter().all(|&other| other == var || self.counts[other] == 1)
        };
        sum_lines(factors.filter(is_decided), self.model.domains(), &self.states, var, scores);
        effort.spend((FACTOR_WORK + scores.len() as f64) * self.incidence.of(var).len() as f64)?;
        scores.iter_mut().for_each(|score| *score += 1e-6 * effort.rng.random::<f64>());
        if let Some(hint) = self.hint {
            scores[hint[var]] = f64::INFINITY;
        }
        let live = (0..scores.len()).filter(|state| self.is_live[self.starts[var] + state]);
        Ok(live.max_by(|&a, &b| scores[a].total_cmp(&scores[b])).expect("a live state"))
    }

    fn remove_where(&mut self, var: Var, is_doomed: impl Fn(&Self, State) -> bool) {
        let before = self.counts[var];
        for state in 0..self.model.domains()[var] {
            if !self.is_live[self.starts[var] + state] {
                continue;
            }
            if is_doomed(self, state) {
                self.is_live[self.starts[var] + state] = false;
                self.counts[var] -= 1;
                self.trail.push((var, state));
            } else {
                self.states[var] = state;
            }
        }
        if self.counts[var] < before {
            for &factor in self.incidence.of(var) {
                if !std::mem::replace(&mut self.is_queued[factor], true) {
                    self.queue.push_back(factor);
                }
            }
        }
    }

    fn undo(&mut self, trail: usize) {
        for (var, state) in self.trail.drain(trail..) {
            self.is_live[self.starts[var] + state] = true;
            self.counts[var] += 1;
        }
    }

    /// Removes unsupported states until there is none. False if a factor has only zeros left.
    fn propagate(&mut self, effort: &mut Effort) -> Result<bool, Stop> {
        while let Some(index) = self.queue.pop_front() {
            let factor = self.model.factor(index);
            for &var in factor.scope {
                self.is_supported[self.starts[var]..][..self.model.domains()[var]].fill(false);
            }
            self.unsupported = factor.scope.iter().map(|&var| self.counts[var]).sum();
            self.visits = 0;
            let is_possible = self.mark_supports(factor.scope, factor.table, (self.floor)(index));
            effort.spend(2.0 * FACTOR_WORK + 3.0 * self.visits as f64)?;
            if !is_possible {
                for &var in factor.scope {
                    self.troubled.extend((self.conflicts[var] == 0).then_some(var));
                    self.conflicts[var] += 1;
                }
                self.queue.drain(..).chain([index]).for_each(|i| self.is_queued[i] = false);
                return Ok(false);
            }
            if self.unsupported > 0 {
                for &var in factor.scope {
                    let start = self.starts[var];
                    self.remove_where(var, |search, state| !search.is_supported[start + state]);
                }
            }
            self.is_queued[index] = false;
        }
        Ok(true)
    }

    /// Marks the states of the live non-zero entries of `table`, and tells whether there is one.
    fn mark_supports(&mut self, scope: &[Var], table: &[f64], floor: f64) -> bool {
        self.visits += 1;
        let Some((&var, rest)) = scope.split_first() else {
            return table[0] > floor;
        };
        let mut is_possible = false;
        for (state, part) in table.chunks_exact(table.len() / self.model.domains()[var]).enumerate()
        {
            let slot = self.starts[var] + state;
            if self.is_live[slot] && self.mark_supports(rest, part, floor) {
                is_possible = true;
                let was_supported = std::mem::replace(&mut self.is_supported[slot], true);
                self.unsupported -= usize::from(!was_supported);
                if self.unsupported == 0 {
                    break;
                }
            }
        }
        is_possible
    }
}
