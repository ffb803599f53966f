//! The resumable search: one worker for each thread, in rounds between which they report and meet.

use std::sync::Arc;

use gm_core::{Budget, Incidence, Interval, LN_ZERO, Problem, Progress, Reservation, State, Stop};

use rand::RngExt;
use rayon::prelude::*;

use super::anneal::Annealer;
use super::assignment_of;
use super::certificate::Certificate;
use super::climber::LEAST_GAIN;
use super::effort::Effort;
use super::feasible::Feasibility;
use super::first::{configuration_bytes, configure};
use super::objective::Objective;
use super::terrain::Terrain;
use super::worker::Worker;

/// The conditioned sum is planned again each time that the work has grown by this factor.
const STAGE_GROWTH: f64 = 3.0;
/// A round takes this share of the work so far, and at least `ROUND_FACTOR_WORK` for each factor.
const ROUND_SHARE: f64 = 0.03;
const ROUND_FACTOR_WORK: f64 = 300.0;
const LEAST_ROUND_WORK: f64 = 2e5;
/// The first certificate waits for this much work for each variable. Its tables may have this
/// share of that work as entries.
const CERTIFICATE_VARIABLE_WORK: f64 = 2e3;
const CERTIFICATE_CAP_SHARE: f64 = 0.1;

/// Local and large-neighbourhood search under the true objective, in slices of work.
///
/// A unit of work is about a nanosecond of one thread, and is counted from table entries and
/// steps. So the same calls with the same seed and number of threads give the same results.
pub struct Improver<'p> {
    problem: &'p Problem,
    /// The work done outside the workers.
    effort: Effort,
    /// The work that the caller has granted in all.
    granted: f64,
    /// Multiplies the work of the next attempt at a non-zero configuration.
    patience: f64,
    offered: Option<Vec<State>>,
    team: Option<Team<'p>>,
}

/// All that exists once there is a configuration to improve.
struct Team<'p> {
    terrain: Terrain<'p>,
    objective: Objective,
    workers: Vec<Worker>,
    /// The work that each worker has been told to reach, and at which the sum is planned again.
    pace: f64,
    next_stage: f64,
    next_certificate: f64,
    /// The best value that was reported, and the pace at that time.
    reported: f64,
    reported_at: f64,
    certified: f64,
    certificates: usize,
    _reservation: Reservation,
}

impl<'p> Improver<'p> {
    /// An improver that has done and allocated nothing yet.
    pub fn new(problem: &'p Problem, seed: u64) -> Self {
        let effort = Effort::new(&Budget::unlimited(), seed);
        Self { problem, effort, granted: 0.0, patience: 1.0, offered: None, team: None }
    }

    /// Hands over an assignment from elsewhere. The next [`run`](Self::run) continues from it if it
    /// is better, and else tries its parts.
    pub fn offer(&mut self, assignment: &[State]) {
        self.offered = Some(assignment.to_vec());
    }

    /// Whether the best value rose during the last two thirds of the work so far.
    pub fn is_improving(&self) -> bool {
        self.team.as_ref().is_none_or(|team| 3.0 * team.reported_at >= team.pace)
    }

    /// Searches for about `work` more units on each thread of the current pool, and reports each
    /// better assignment with proven bounds on its value.
    ///
    /// Work that one call overdraws is taken from the next. After a stop it can be called again.
    pub fn run(&mut self, work: u64, budget: &Budget, progress: &dyn Progress) -> Result<(), Stop> {
        self.granted += work as f64;
        self.effort.budget = budget.clone();
        let outcome = self.advance(progress);
        if outcome.is_err() {
            self.granted = self.spent();
        }
        outcome
    }

    fn spent(&self) -> f64 {
        self.effort.spent() + self.team.as_ref().map_or(0.0, |team| team.pace)
    }

    fn advance(&mut self, progress: &dyn Progress) -> Result<(), Stop> {
        while self.spent() < self.granted {
            let left = self.granted - self.spent();
            let Some(team) = &mut self.team else {
                if !self.start(progress)? {
                    break;
                }
                continue;
            };
            team.workers.iter_mut().for_each(|w| w.effort.budget = self.effort.budget.clone());
            let outcome = team.round(self.offered.take(), left, &mut self.effort);
            team.report(progress);
            outcome?;
        }
        Ok(())
    }

    /// One attempt at a non-zero configuration, and at a team around it. False if there is none.
    fn start(&mut self, progress: &dyn Progress) -> Result<bool, Stop> {
        let (problem, effort) = (self.problem, &mut self.effort);
        let mut reservation = effort.budget.reserve(2.0 * configuration_bytes(problem.model()))?;
        let incidence = Incidence::new(problem.model());
        let offered = self.offered.take().map(|offered| extend(problem, &offered, effort));
        let states = match offered.transpose()?.flatten() {
            Some(states) => states,
            None => match configure(problem.model(), &incidence, self.patience, effort)? {
                Feasibility::Found(states) => states,
                Feasibility::Impossible => {
                    progress.upper_bound(LN_ZERO);
                    return Ok(false);
                }
                Feasibility::OutOfWork => {
                    self.patience *= 2.0;
                    return Ok(true);
                }
            },
        };
        let mut objective = Objective::new(problem, effort)?;
        let threads = rayon::current_num_threads();
        let plan = objective.plan(problem, 0.0, threads, effort)?;
        let plan = Arc::new(plan.expect("the first plan is new"));
        let terrain = Terrain::new(problem, incidence, effort)?;
        reservation.grow(Worker::bytes(&terrain))?;
        // Further workers are a luxury, which must leave room for the other solvers.
        let spare = 0.25 * effort.budget.free_bytes() / Worker::bytes(&terrain);
        let helpers = (threads - 1).min(spare as usize);
        reservation.grow(helpers as f64 * Worker::bytes(&terrain))?;
        let efforts: Vec<Effort> =
            (0..=helpers).map(|_| Effort::new(&effort.budget, effort.rng.random())).collect();
        let workers = efforts
            .into_par_iter()
            .enumerate()
            .map(|(index, effort)| Worker::new(&terrain, &plan, &states, index, effort));
        let team = self.team.insert(Team {
            workers: workers.collect::<Result<_, _>>()?,
            terrain,
            objective,
            pace: 0.0,
            next_certificate: 0.0,
            next_stage: effort.spent(),
            reported: LN_ZERO,
            reported_at: 0.0,
            certified: LN_ZERO,
            certificates: 0,
            _reservation: reservation,
        });
        team.report(progress);
        Ok(true)
    }
}

impl Team<'_> {
    /// Lets every worker search for a while, but for no more than `left`.
    fn round(
        &mut self,
        offered: Option<Vec<State>>,
        left: f64,
        effort: &mut Effort,
    ) -> Result<(), Stop> {
        if self.pace >= self.next_stage && !self.workers[0].is_certifying() {
            self.next_stage = STAGE_GROWTH * self.pace;
            self.replan(effort)?;
        }
        self.certify(effort)?;
        let (terrain, problem) = (&self.terrain, self.terrain.problem);
        if let Some(offered) = offered
            && !self.workers.iter_mut().any(|w| {
                assignment_of(problem, &w.best(terrain).states) == assignment_of(problem, &offered)
            })
            && let Some(states) = extend(problem, &offered, effort)?
        {
            self.workers[0].merge(terrain, states)?;
        }
        let least = LEAST_ROUND_WORK + ROUND_FACTOR_WORK * problem.model().factor_count() as f64;
        self.pace += least.max(ROUND_SHARE * self.pace).min(left.max(1.0));
        self.workers.par_iter_mut().try_for_each(|worker| worker.run(terrain, self.pace))?;
        if self.workers.len() > 1 {
            let count = self.workers.len();
            let giver = effort.rng.random_range(0..count);
            let gift = self.workers[giver].best_completed(terrain)?;
            self.workers[(giver + effort.rng.random_range(1..count)) % count]
                .borrow_from(terrain, &gift)?;
        }
        Ok(())
    }

    /// Starts a certificate for the best assignment, if its sum is cut and one is due.
    fn certify(&mut self, effort: &mut Effort) -> Result<(), Stop> {
        let (terrain, worker) = (&self.terrain, &mut self.workers[0]);
        let count = terrain.all_fixed.len() as f64;

        if worker.is_certifying()
            || worker.is_exact(terrain.problem)
            || self.pace < self.next_certificate.max(CERTIFICATE_VARIABLE_WORK * count)
            || !self.objective.is_out_of_reach(self.pace)
        {
            return Ok(());
        }
        self.next_certificate = STAGE_GROWTH * self.pace;
        let cap = (CERTIFICATE_CAP_SHARE * self.pace / count).clamp(1024.0, 4e6);
        let mut states = worker.best_completed(terrain)?;
        // A cut sum favours assignments that suit the states of its cutset. Belief propagation
        // lacks that bias but can fail in ways of its own, so certificates take turns.
        self.certificates += 1;
        if self.certificates % 2 == 1 {
            let settled = Annealer::settle(terrain, &states, effort)?;
            if terrain.problem.model().ln_weight(&settled) > LN_ZERO {
                states = settled;
            }
        }
        worker.certificate = Certificate::new(terrain, states, cap, effort).ok();
        Ok(())
    }

    fn replan(&mut self, effort: &mut Effort) -> Result<(), Stop> {
        let (terrain, workers) = (&self.terrain, &mut self.workers);
        let outcome = self
            .objective
            .plan(terrain.problem, self.pace, workers.len(), effort)
            .and_then(|plan| {
                let plan = plan.map(Arc::new);
                workers
                    .par_iter_mut()
                    .try_for_each(|worker| worker.begin_stage(terrain, plan.as_ref()))
            });
        // Without the memory for a better plan, the old one still serves.
        if matches!(outcome, Err(Stop::Memory { .. })) { Ok(()) } else { outcome }
    }

    fn report(&mut self, progress: &dyn Progress) {
        let problem = self.terrain.problem;
        if let Some(certificate) =
            self.workers[0].certificate.as_ref().filter(|c| c.bound > self.certified)
        {
            self.certified = certificate.bound;
            tracing::debug!(certificate.bound, self.pace, "certified");
            let value = Interval { lower: certificate.bound, upper: f64::INFINITY };
            progress.solution(&assignment_of(problem, &certificate.states), value);
        }
        for worker in &mut self.workers {
            let is_exact = worker.is_exact(problem);
            let best = worker.best(&self.terrain);
            if best.value > self.reported + LEAST_GAIN {
                let upper = if is_exact { best.value } else { f64::INFINITY };
                progress.solution(
                    &assignment_of(problem, &best.states),
                    Interval { lower: best.value, upper },
                );
                (self.reported, self.reported_at) = (best.value, self.pace);
            }
        }
    }
}

/// A non-zero configuration that agrees with `assignment`, if one is easily found.
fn extend(
    problem: &Problem,
    assignment: &[State],
    effort: &mut Effort,
) -> Result<Option<Vec<State>>, Stop> {
    let _reservation = effort
        .budget
        .reserve(problem.model().bytes() as f64 + configuration_bytes(problem.model()))?;
    let sum = problem.conditioned_on(assignment).into_model();
    let Feasibility::Found(mut states) = configure(&sum, &Incidence::new(&sum), 1.0, effort)?
    else {
        return Ok(None);
    };
    problem.map_variables().for_each(|var| states[var] = assignment[var]);
    Ok(Some(states))
}
