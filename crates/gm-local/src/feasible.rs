//! A configuration of non-zero weight, by backtracking that keeps the zeros arc consistent.
//!
//! Search branches on `var = state` against `var ≠ state`. It takes first the variables with the most
//! conflicts for each live state, and restarts after a growing number of conflicts.

use gm_core::{Factor, Incidence, Model, State, Stop, Var};
use gm_simplify::ArcConsistency;
use rand::RngExt;

use crate::constants::FIRST_RESTART_CONFLICTS;
use crate::context::Context;
use crate::lines::sum_lines;
use crate::work::FACTOR_WORK;

/// How a search for a non-zero configuration ended.
pub enum Feasibility {
    Found(Vec<State>),
    /// Every configuration has the weight zero.
    Impossible,
    OutOfWork,
}

/// Searches until `context` has spent `limit` in all.
///
/// Entries of factor `i` that are at most `floor(i)` count as zeros. States in `hint` go first.
pub fn search(
    model: &Model,
    incidence: &Incidence,
    floor: &dyn Fn(usize) -> f64,
    hint: Option<&[State]>,
    limit: f64,
    context: &mut Context,
) -> Result<Feasibility, Stop> {
    let has_zero = |index| {
        let floor = floor(index);
        model.factor(index).table.iter().any(|&entry| entry <= floor)
    };
    let mut live = ArcConsistency::new(model, incidence, floor, has_zero);
    live.queue_all();
    let conflicts = vec![0; model.variable_count()];
    let mut search = Search { model, incidence, hint, live, conflicts, troubled: Vec::new() };
    context.spend(model.entry_count() as f64)?;
    if !search.propagate(context)? {
        return Ok(Feasibility::Impossible);
    }

    let mut conflicts = FIRST_RESTART_CONFLICTS;
    loop {
        match search.descend(conflicts, limit, context)? {
            Feasibility::OutOfWork if context.spent() < limit => {}
            outcome => return Ok(outcome),
        }
        conflicts += conflicts / 3;
    }
}

struct Search<'a> {
    model: &'a Model,
    incidence: &'a Incidence,
    hint: Option<&'a [State]>,
    live: ArcConsistency<'a>,
    /// The conflicts that each variable was in, and the variables that were in any.
    conflicts: Vec<usize>,
    troubled: Vec<Var>,
}

impl Search<'_> {
    /// One run of depth-first search, which is undone if it runs out of conflicts or work.
    fn descend(
        &mut self,
        mut conflicts_left: usize,
        limit: f64,
        context: &mut Context,
    ) -> Result<Feasibility, Stop> {
        // Each decision with the length of the trail and the first open variable before it.
        let mut decisions: Vec<(Var, State, usize, usize)> = Vec::new();
        let (mut next, mut culprit, mut scores) = (0, None, Vec::new());
        loop {
            let counts = self.live.counts();
            next += counts[next..].iter().take_while(|&&count| count == 1).count();
            // Retrying the variable that failed last finds the decision at fault soonest.
            let retry = culprit.filter(|&var: &Var| counts[var] > 1);
            let open = self.troubled.iter().copied().filter(|&var| counts[var] > 1);
            let worst = || open.max_by_key(|&var| self.conflicts[var] * 64 / counts[var]);
            context.spend(2.0 * self.troubled.len() as f64)?;
            let Some(var) = retry.or_else(worst).or((next < counts.len()).then_some(next)) else {
                return Ok(Feasibility::Found(self.live.states().to_vec()));
            };
            let state = self.choose_state(var, &mut scores, context)?;
            decisions.push((var, state, self.live.trail().len(), next));
            self.live.remove_where(var, |other| other != state);
            if self.propagate(context)? {
                culprit = None;
                continue;
            }
            culprit = Some(var);
            loop {
                let Some((var, state, trail, place)) = decisions.pop() else {
                    return Ok(Feasibility::Impossible);
                };
                self.live.undo(trail);
                next = place;
                self.live.remove_where(var, |other| other == state);
                if self.propagate(context)? {
                    break;
                }
            }
            conflicts_left -= 1;
            if conflicts_left == 0 || context.spent() >= limit {
                self.live.undo(decisions.first().map_or(self.live.trail().len(), |first| first.2));
                return Ok(Feasibility::OutOfWork);
            }
        }
    }

    /// The hinted state if it is live, else the one that the otherwise decided factors like best.
    fn choose_state(
        &self,
        var: Var,
        scores: &mut Vec<f64>,
        context: &mut Context,
    ) -> Result<State, Stop> {
        let factors = self.incidence.of(var).iter().map(|&index| self.model.factor(index));
        let is_decided = |factor: &Factor| {
            factor.scope.iter().all(|&other| other == var || self.live.counts()[other] == 1)
        };
        sum_lines(
            factors.filter(is_decided),
            self.model.domains(),
            self.live.states(),
            var,
            scores,
        );
        context.spend((FACTOR_WORK + scores.len() as f64) * self.incidence.of(var).len() as f64)?;
        scores.iter_mut().for_each(|score| *score += 1e-6 * context.rng.random::<f64>());
        if let Some(hint) = self.hint {
            scores[hint[var]] = f64::INFINITY;
        }
        let live = (0..scores.len()).filter(|&state| self.live.is_live(var, state));
        Ok(live.max_by(|&a, &b| scores[a].total_cmp(&scores[b])).expect("a live state"))
    }

    /// Propagates the removals. False at a conflict, which counts against its factor's variables.
    fn propagate(&mut self, context: &mut Context) -> Result<bool, Stop> {
        let Some(index) = self.live.propagate(&mut context.meter)? else { return Ok(true) };
        for &var in self.model.factor(index).scope {
            self.troubled.extend((self.conflicts[var] == 0).then_some(var));
            self.conflicts[var] += 1;
        }
        Ok(false)
    }
}
