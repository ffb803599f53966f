//! The resumable search: it finds a configuration to start from, and hands out slices of work.

use gm_core::{Budget, Incidence, LN_ZERO, Problem, Progress, State, Stop};

use crate::context::Context;
use crate::feasible::Feasibility;
use crate::greedy::{configuration_bytes, configure, extend};
use crate::team::Team;

/// Local and large-neighbourhood search under the true objective, in slices of work.
///
/// A unit of work is about a nanosecond of one thread, and is counted from table entries and
/// steps. So the same calls with the same seed and number of threads give the same results.
pub struct Improver<'p> {
    problem: &'p Problem,
    /// The work done outside the workers.
    context: Context,
    /// The work that the caller has granted in all.
    granted: f64,
    /// Multiplies the work of the next attempt at a non-zero configuration.
    patience: f64,
    offered: Option<Vec<State>>,
    team: Option<Team<'p>>,
}

impl<'p> Improver<'p> {
    /// An improver that has done and allocated nothing yet.
    pub fn new(problem: &'p Problem, seed: u64) -> Self {
        let context = Context::new(&Budget::unlimited(), seed);
        Self { problem, context, granted: 0.0, patience: 1.0, offered: None, team: None }
    }

    /// Hands over an assignment from elsewhere. The next [`run`](Self::run) continues from it if it
    /// is better, and else tries its parts. If it does not fit the problem, that run drops it and
    /// fails with [`Stop::Invalid`].
    pub fn offer(&mut self, assignment: &[State]) {
        self.offered = Some(assignment.to_vec());
    }

    /// Whether the best value rose during the last two thirds of the work so far.
    pub fn is_improving(&self) -> bool {
        self.team.as_ref().is_none_or(Team::is_improving)
    }

    /// Searches for about `work` more units on each thread of the current pool, and reports each
    /// better assignment with proven bounds on its value.
    ///
    /// Work that one call overdraws is taken from the next. After a stop it can be called again.
    pub fn run(&mut self, work: u64, budget: &Budget, progress: &dyn Progress) -> Result<(), Stop> {
        if let Some(offered) = self.offered.take() {
            self.problem.check_assignment(&offered)?;
            self.offered = Some(offered);
        }
        self.granted += work as f64;
        self.context.meter.resume_under(budget.clone());
        let outcome = self.advance(progress);
        if outcome.is_err() {
            self.granted = self.spent();
        }
        outcome
    }

    fn spent(&self) -> f64 {
        self.context.spent() + self.team.as_ref().map_or(0.0, Team::work)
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
            let outcome = team.round(self.offered.take(), left, &mut self.context);
            team.report(progress);
            outcome?;
        }
        Ok(())
    }

    /// One attempt at a non-zero configuration, and at a team around it. False if there is none.
    fn start(&mut self, progress: &dyn Progress) -> Result<bool, Stop> {
        let (problem, context) = (self.problem, &mut self.context);
        let reservation = context.budget().reserve(2.0 * configuration_bytes(problem.model()))?;
        let incidence = Incidence::new(problem.model());
        let offered = self.offered.take().map(|offered| extend(problem, &offered, context));
        let states = match offered.transpose()?.flatten() {
            Some(states) => states,
            None => match configure(problem.model(), &incidence, self.patience, context)? {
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
        let team = Team::new(problem, incidence, &states, reservation, context)?;
        self.team.insert(team).report(progress);
        Ok(true)
    }
}
