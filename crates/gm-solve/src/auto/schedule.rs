//! Shares the effort between the proof and the search for good assignments.

use std::time::{Duration, Instant};

use gm_bounds::MiniBuckets;
use gm_core::{Budget, Progress, Stop};
use rayon::prelude::*;

use super::attempt::Attempt;
use super::dive::dive;
use super::join_tree::JoinTreeTurns;
use super::mass::light_states;
use super::part::Part;
use super::technique::omissions;
use super::{Settings, Technique, rivals};
use crate::anytime::Improver;

/// If exclusion leaves less than this share of the model, the same effort is worth another try.
const SHRINKAGE: f64 = 0.8;
/// Within this gap, in nats, the incumbent is good enough to exclude states.
const CLOSE_GAP: f64 = 1.5;
/// A proof is out of sight if the bound would have to fall this many times as far as it just did.
const HOPELESS_STEPS: f64 = 6.0;
/// The share of an attempt's effort that may go into excluding more states.
const PROBE_SHARE: f64 = 0.3;
/// Weighing states waits until attempts are this long, and then gets this multiple of their effort.
const WEIGHING_EFFORT: f64 = 3e7;
const WEIGHING_SHARE: f64 = 4.0;
/// Local search waits until attempts are this long, as its set-up would slow easy proofs down.
const LOCAL_SEARCH_EFFORT: f64 = 1e7;
/// With this many variables and such a gap, one attempt is enough to show that there is no proof.
const VAST: (usize, f64) = (50_000, 1000.0);

pub(super) struct Schedule<'a> {
    root: &'a Part<'a>,
    /// What the bounds have not ruled out of `root`.
    rest: Part<'a>,
    settings: Settings<'a>,
    budget: &'a Budget,
    attempt: Attempt,
    join_tree: JoinTreeTurns,
    improver: Improver<'a>,
    /// The value of the last incumbent that local search found.
    improver_best: f64,
    /// The lowest bound of any attempt, and by how much the last attempt lowered it.
    upper_bound: f64,
    last_fall: f64,
    failures: u32,
    /// Whether the problem has noisy-OR gates, without which masses are no cheaper than bounds.
    has_gates: bool,
}

/// Running out of memory ends an optional step, not the solver.
pub(super) fn optional<T>(outcome: Result<T, Stop>) -> Result<Option<T>, Stop> {
    match outcome {
        Err(Stop::Memory { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl<'a> Schedule<'a> {
    pub fn new(
        root: &'a Part<'a>,
        settings: Settings<'a>,
        has_gates: bool,
        budget: &'a Budget,
    ) -> Self {
        let (omissions, scale) = (omissions(settings.without), settings.scale);
        Self {
            root,
            rest: Part::new(&root.problem, settings.uses(Technique::Simplification), root),
            settings,
            budget,
            attempt: Attempt {
                omissions,
                scale,
                ..Attempt::first(settings.seed, settings.tolerance)
            },
            join_tree: JoinTreeTurns::new(),
            improver: Improver::new(&root.problem, settings.seed),
            improver_best: f64::NAN,
            upper_bound: f64::INFINITY,
            last_fall: f64::INFINITY,
            failures: 0,
            has_gates,
        }
    }

    pub fn run(&mut self) -> Result<(), Stop> {
        loop {
            let (started, entries) = (Instant::now(), self.rest.problem.model().entry_count());
            let count = if self.attempt.is_close { rayon::current_num_threads() } else { 1 };
            let heuristics = match rivals::run(&mut self.attempt, count, &self.rest, self.budget) {
                Ok(heuristics) if heuristics.is_empty() => return Ok(()),
                Ok(heuristics) => heuristics,
                Err(stop) => return self.give_up(stop),
            };
            let (took, effort) = (started.elapsed(), self.attempt.effort);
            self.learn_from(heuristics)?;
            if self.rest.problem.model().entry_count() as f64 > SHRINKAGE * entries as f64 {
                self.attempt.escalate();
            }
            if !self.fit_the_deadline(took.div_f64(effort / 1e9)) && self.is_hopeless() {
                self.give_up(Stop::Interrupted).or_else(|_| self.budget.check())?;
            }
            if self.settings.uses(Technique::JoinTree) {
                let turn =
                    self.join_tree.take(&self.rest, &self.attempt, self.upper_bound, self.budget);
                if optional(turn)? == Some(true) {
                    return Ok(());
                }
            }
        }
    }

    fn gap(&self) -> f64 {
        self.upper_bound - self.root.lower_bound()
    }

    fn is_hopeless(&self) -> bool {
        self.is_vast() || self.gap() > CLOSE_GAP.max(HOPELESS_STEPS * self.last_fall)
    }

    fn is_vast(&self) -> bool {
        self.rest.problem.variable_count() > VAST.0 && self.gap() > VAST.1
    }

    /// Shortens the next attempt if it would not end in time, and tells whether it is still long.
    fn fit_the_deadline(&mut self, per_billion: Duration) -> bool {
        let Some(left) = self.budget.time_left() else { return true };
        let affordable = 0.8e9 * left.div_duration_f64(per_billion);
        let is_long = affordable > 0.5 * self.attempt.effort;
        self.attempt.effort = self.attempt.effort.min(affordable);
        is_long
    }

    /// Leaves the remaining time to local search. Without a deadline, that ends when it stalls.
    fn give_up(&mut self, stop: Stop) -> Result<(), Stop> {
        if matches!(stop, Stop::Memory { .. }) && self.budget.time_left().is_some() {
            tracing::warn!("only local search goes on, since the proof {stop}");
        }
        let mut work = self.attempt.effort;
        loop {
            let before = self.root.lower_bound();
            let is_limited = self.budget.time_left().is_some();
            if !self.improve(work)? || !is_limited && self.root.lower_bound() == before {
                return Err(stop);
            }
            work *= 2.0;
        }
    }

    /// Improves the incumbent, and excludes the states that cannot beat it.
    fn learn_from(&mut self, heuristics: Vec<MiniBuckets>) -> Result<(), Stop> {
        let heuristic = &heuristics[0];
        self.failures += 1;
        let fall = (self.upper_bound - heuristic.upper_bound()).max(0.0);
        self.last_fall = if self.failures > 2 { fall.max(0.5 * self.last_fall) } else { fall };
        self.upper_bound = self.upper_bound.min(heuristic.upper_bound());

        let improver_leads = self.is_vast() || self.improver_best >= self.root.lower_bound() - 0.01;
        let (is_hopeless, effort) = (self.is_hopeless(), self.attempt.effort);
        if effort >= self.settings.scale * LOCAL_SEARCH_EFFORT && self.gap() > CLOSE_GAP {
            let share = match (is_hopeless, improver_leads) {
                (true, true) => 5.0,
                (true, false) => 0.5,
                (false, _) => 0.15,
            };
            self.improve(share * effort)?;
        }
        let dive_is_due = !(is_hopeless && improver_leads) || self.failures.is_multiple_of(3);
        if self.settings.uses(Technique::Dives) && self.gap() > CLOSE_GAP && dive_is_due {
            let bounds = optional(heuristic.state_bounds(self.budget))?.unwrap_or_default();
            optional(dive(&self.rest, &bounds, self.attempt.clone(), self.budget))?;
        }

        if self.settings.uses(Technique::Exclusion) {
            optional(self.exclude(heuristics))?;
        }
        Ok(())
    }

    fn exclude(&mut self, heuristics: Vec<MiniBuckets>) -> Result<(), Stop> {
        let (budget, Attempt { effort, seed, scale, .. }) = (self.budget, &self.attempt);
        let floor = self.root.lower_bound() + 0.9 * self.settings.tolerance;
        let below =
            |heuristic: &MiniBuckets| heuristic.states_below(floor, PROBE_SHARE * effort, budget);
        let mut excluded =
            heuristics.par_iter().map(below).collect::<Result<Vec<_>, _>>()?.concat();
        let weighs = self.has_gates
            && self.settings.uses(Technique::Weighing)
            && *effort >= scale * WEIGHING_EFFORT
            && !self.attempt.is_close;
        if weighs {
            let (bounds, work) =
                (heuristics[0].state_bounds(budget)?, WEIGHING_SHARE * effort / scale.min(1.0));
            let light = optional(light_states(&self.rest, &bounds, floor, (work, *seed), budget))?;
            excluded.extend(light.unwrap_or_default());
        }
        drop(heuristics);
        if excluded.is_empty() {
            return Ok(());
        }
        let mut rest = self.rest.without(&excluded, budget)?;
        let mut uncertainties = rest.inherit(&self.attempt.uncertainties);
        // Gates that lost their inner MAP variables have grown together, and want a new order.
        if weighs && let Some(regrouped) = rest.regrouped(*seed, budget)? {
            rest = regrouped.without(&[], budget)?;
            uncertainties = rest.inherit(&regrouped.inherit(&uncertainties));
        }
        (self.rest, self.attempt.uncertainties) = (rest, uncertainties);
        Ok(())
    }

    /// Runs local search for a while. False if it is switched off or has no memory.
    fn improve(&mut self, work: f64) -> Result<bool, Stop> {
        self.budget.check()?;
        if !self.settings.uses(Technique::LocalSearch) {
            return Ok(false);
        }
        if let Some(assignment) = self.root.take_news() {
            self.improver.offer(&assignment);
        }
        let outcome = optional(self.improver.run(work as u64, self.budget, self.root))?;
        if self.root.take_news().is_some() {
            self.improver_best = self.root.lower_bound();
        }
        tracing::debug!(work, value = self.root.lower_bound(), "local search");
        Ok(outcome.is_some())
    }
}
