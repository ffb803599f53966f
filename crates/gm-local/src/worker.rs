//! One thread of search: it takes turns among the moves, and feeds their results to a climber.
//!
//! When the climb stalls, the worker archives its configuration and climbs from the best rival that
//! it had turned down. When that stalls too, it fuses the two and goes on from there.

use std::sync::Arc;

use gm_core::{LN_ZERO, Problem, State, Stop, Var};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::anneal::{Annealer, Target};
use crate::climber::{Candidate, Climber};
use crate::constants::{
    LEAST_GAIN, MEAN_FIELD_RATIO, MOST_REFUSED, NEXT_TO_NOTHING, STALL_EVALUATIONS, STALL_SHARE,
    STALL_VARIABLE_WORK,
};
use crate::context::Context;
use crate::fusion::Tournament;
use crate::indexed::IndexedProblem;
use crate::mean_field::StructuredMeanField;
use crate::moves::Move;
use crate::polish::Polisher;
use crate::portfolio::Portfolio;
use crate::propagate::propagate;
use crate::region::Region;
use crate::repair::ConstraintRepair;
use crate::selection::Centre;
use crate::shape::{Shape, expansion_shape, scan_shape, window_shape};
use crate::sum_plan::SumPlan;
use crate::window;

pub struct Worker {
    pub context: Context,
    climber: Climber,
    /// The best configuration, while the climber is away from it.
    archived: Option<Candidate>,
    /// The best rival that was turned down since the last excursion.
    runner_up: Option<Candidate>,
    /// The value and the work at the climb's last gain of note.
    milestone: (f64, f64),
    /// The fixed variables that have a choice.
    movable: Vec<Var>,
    /// How many flips and how many runs of message passing there have been.
    flips: usize,
    propagations: usize,
    annealers: [Option<Annealer>; 3],
    tournament: Tournament,
    polisher: Polisher,
    repair: ConstraintRepair,
    region: Region,
    /// The bound in the making, for a sum that is too wide.
    pub mean_field: Option<StructuredMeanField>,
    /// A mean-field bound takes its next step once the moves have paid this up to 0.
    bounding_credit: f64,
    portfolio: Portfolio<Move>,
}

impl Worker {
    /// The `index`-th worker of a team, at a configuration of non-zero weight.
    pub fn new(
        indexed: &IndexedProblem,
        plan: &Arc<SumPlan>,
        states: &[State],
        index: usize,
        mut context: Context,
    ) -> Result<Self, Stop> {
        let movable = movable(indexed, plan);
        Ok(Self {
            climber: Climber::new(indexed, plan, states.to_vec(), &mut context)?,
            archived: None,
            runner_up: None,
            milestone: (LN_ZERO, 0.0),
            flips: context.rng.random_range(0..=movable.len()),
            propagations: index,
            movable,
            annealers: Default::default(),
            tournament: Tournament::default(),
            polisher: Polisher::default(),
            repair: ConstraintRepair::default(),
            region: Region::new(states.len()),
            mean_field: None,
            bounding_credit: 0.0,
            portfolio: Portfolio::new(Move::ALL),
            context,
        })
    }

    /// The memory of a worker, apart from the messages of its sum.
    pub fn bytes(indexed: &IndexedProblem) -> f64 {
        let potentials = &indexed.potentials;
        let words =
            (2 * Tournament::RUNGS + 17) * indexed.all_fixed.len() + 3 * potentials.unary.len();
        (8 * (words + potentials.message_entries + 2 * MOST_REFUSED) + 2 * potentials.edge_count())
            as f64
    }

    /// Whether its values are the true ones, rather than lower bounds.
    pub fn is_exact(&self, problem: &Problem) -> bool {
        self.climber.plan().is_fixed == problem.is_map()
    }

    pub fn is_bounding(&self) -> bool {
        self.mean_field.as_ref().is_some_and(|mean_field| !mean_field.is_finished())
    }

    /// The best configuration so far, with its value summed afresh. Only its fixed variables count.
    pub fn best(&mut self, indexed: &IndexedProblem) -> &Candidate {
        self.climber.resum(indexed);
        self.leader()
    }

    /// The best configuration so far, with likely states for its summed variables.
    pub fn best_completed(&mut self, indexed: &IndexedProblem) -> Result<Vec<State>, Stop> {
        self.climber.complete(indexed, 0.0, &mut self.context)?;
        Ok(self.leader().states.clone())
    }

    fn leader(&self) -> &Candidate {
        let current = &self.climber.current;
        self.archived.as_ref().filter(|old| old.value > current.value).unwrap_or(current)
    }

    /// Starts a stage: the moves' record counts for less, and a new plan takes over.
    pub fn begin_stage(
        &mut self,
        indexed: &IndexedProblem,
        plan: Option<&Arc<SumPlan>>,
    ) -> Result<(), Stop> {
        self.portfolio.age();
        if let Some(plan) = plan {
            let states = self.best_completed(indexed)?;
            self.climber = Climber::new(indexed, plan, states, &mut self.context)?;
            (self.archived, self.runner_up) = (None, None);
            self.movable = movable(indexed, plan);
            self.mark_milestone();
        }
        Ok(())
    }

    /// Searches until `limit` has been spent in all.
    pub fn run(&mut self, indexed: &IndexedProblem, limit: f64) -> Result<(), Stop> {
        if self.movable.is_empty() {
            return self.context.spend((limit - self.context.spent()).max(0.0));
        }
        while self.context.spent() < limit {
            let (spent, best) = (self.context.spent(), self.leader().value);
            // A mean-field bound is worth nothing before its first sweep ends, so that one does not
            // wait.
            let is_due =
                |c: &StructuredMeanField| self.bounding_credit >= 0.0 || c.bound == LN_ZERO;
            if let Some(mean_field) =
                self.mean_field.as_mut().filter(|c| !c.is_finished() && is_due(c))
            {
                match mean_field.step(indexed, &mut self.region, &mut self.context) {
                    Err(Stop::Memory { .. }) => self.mean_field = None,
                    outcome => outcome?,
                }
                self.bounding_credit -= self.context.spent() - spent;
                self.milestone.1 += self.context.spent() - spent;
                continue;
            }
            // A move's turn lasts until all that it proposed has been tried.
            if let Some(change) = self.climber.pending.pop() {
                self.climber.try_change(indexed, change, &mut self.context)?;
            } else if self.has_stalled() {
                self.change_course(indexed)?;
                continue;
            } else {
                let is_idle = |kind| kind == Move::Polish && !self.polisher.has_work();
                let kind = self.portfolio.next(|kind| kind.suits(indexed, spent) && !is_idle(kind));
                match self.make(indexed, kind) {
                    Ok(()) | Err(Stop::Memory { .. }) => self.context.spend(100.0)?,
                    Err(stop) => return Err(stop),
                }
            }
            self.portfolio.record(self.context.spent() - spent, self.leader().value - best);
            self.bounding_credit =
                (self.bounding_credit + MEAN_FIELD_RATIO * (self.context.spent() - spent)).min(0.0);
            if self.climber.current.value > self.milestone.0 + NEXT_TO_NOTHING {
                self.mark_milestone();
            }
        }
        Ok(())
    }

    fn make(&mut self, indexed: &IndexedProblem, kind: Move) -> Result<(), Stop> {
        let context = &mut self.context;
        match kind {
            Move::Anneal(target) => self.anneal(indexed, target)?,
            Move::Propagate => {
                self.propagations += 1;
                if let Some(states) = propagate(indexed, self.propagations - 1, context)? {
                    self.polisher.submit(kind, &states);
                    self.merge(indexed, states)?;
                }
            }
            Move::Polish => {
                if let Some(states) = self.polisher.step(indexed, &mut self.region, context)? {
                    self.merge(indexed, states)?;
                }
            }
            Move::Repair => {
                let current = &self.climber.current.states;
                if let Some(states) = self.repair.attempt(indexed, current, context)? {
                    self.merge(indexed, states)?;
                }
            }
            Move::Scan => {
                let shape = scan_shape(&mut context.rng);
                self.solve_window(indexed, shape, true)?;
            }
            Move::Flip => {
                self.flips += 1;
                let var = self.movable[self.flips % self.movable.len()];
                let size = indexed.problem.domains()[var];
                let state = self.climber.current.states[var] + context.rng.random_range(1..size);
                self.climber.pending.push(vec![(var, state % size)]);
            }
            Move::Window(cap) => {
                let shape = window_shape(cap, &mut context.rng);
                self.solve_window(indexed, shape, false)?;
            }
            Move::Expansion(cap) => {
                let shape = expansion_shape(cap, &mut context.rng);
                self.solve_window(indexed, shape, false)?;
            }
        }
        Ok(())
    }

    fn solve_window(
        &mut self,
        indexed: &IndexedProblem,
        shape: Shape,
        is_scan: bool,
    ) -> Result<(), Stop> {
        let (climber, context) = (&mut self.climber, &mut self.context);
        if climber.may_redraw(context) {
            climber.complete(indexed, f64::from(context.rng.random_bool(0.5)), context)?;
        }
        let seed = *self.movable.choose(&mut context.rng).expect("a movable variable");
        let (is_fixed, states) = (&climber.plan().is_fixed, &climber.current.states);
        let centre = Centre { indexed, is_fixed, states };
        let changes = if is_scan {
            window::scan(&mut self.region, centre, seed, shape, context)?
        } else {
            vec![window::solve(&mut self.region, centre, seed, shape, context)?]
        };
        climber.pending.extend(changes);
        Ok(())
    }

    fn anneal(&mut self, indexed: &IndexedProblem, target: Target) -> Result<(), Stop> {
        let (model, context) = (indexed.problem.model(), &mut self.context);
        let current = &self.climber.current.states;
        let annealer = self.annealers[target as usize]
            .get_or_insert_with(|| Annealer::new(indexed, target, current, &mut context.rng));
        let Some(states) = annealer.sweep(indexed, current, context)? else {
            return Ok(());
        };
        let mut score = model.ln_weight(&states);
        if target != Target::Weight {
            self.polisher.submit(Move::Anneal(target), &states);
            score = self.merge(indexed, states)?;
        } else if let Some(states) =
            self.tournament.enter(model, &indexed.incidence, states, context)?
        {
            self.borrow_from(indexed, &states)?;
            self.polisher.submit(Move::Anneal(target), &states);
        }
        if let Some(annealer) = &mut self.annealers[target as usize] {
            annealer.restart(score, &mut self.context.rng);
        }
        Ok(())
    }

    /// Queues the parts in which another configuration differs.
    pub fn borrow_from(&mut self, indexed: &IndexedProblem, states: &[State]) -> Result<(), Stop> {
        self.climber.complete(indexed, 0.0, &mut self.context)?;
        self.climber.borrow_from(indexed, states, &mut self.context)
    }

    /// Continues from the better of `states` and the current configuration, and queues the parts
    /// of the other. Returns the value of `states`.
    pub fn merge(&mut self, indexed: &IndexedProblem, states: Vec<State>) -> Result<f64, Stop> {
        let floor = self.climber.current.value + LEAST_GAIN;
        let (value, other) = self.climber.jump(indexed, states, floor, &mut self.context)?;
        self.climber.borrow_from(indexed, &other.states, &mut self.context)?;
        let to_beat = self.runner_up.as_ref().map_or(LN_ZERO, |runner_up| runner_up.value);
        if to_beat < value && value < floor - NEXT_TO_NOTHING {
            self.runner_up = Some(other);
        }
        Ok(value)
    }

    fn mark_milestone(&mut self) {
        self.milestone = (self.climber.current.value, self.context.spent());
    }

    fn has_stalled(&self) -> bool {
        let patience = STALL_SHARE * self.context.spent()
            + STALL_VARIABLE_WORK * self.movable.len() as f64
            + STALL_EVALUATIONS * self.climber.plan().pass_work;
        self.context.spent() - self.milestone.1 > patience
    }

    /// Returns from an excursion, or sets out on one.
    fn change_course(&mut self, indexed: &IndexedProblem) -> Result<(), Stop> {
        if let Some(archived) = &self.archived {
            self.merge(indexed, archived.states.clone())?;
            (self.archived, self.runner_up) = (None, None);
        } else if let Some(runner_up) = self.runner_up.take() {
            let (_, left) =
                self.climber.jump(indexed, runner_up.states, LN_ZERO, &mut self.context)?;
            self.archived = Some(left);
        }
        self.mark_milestone();
        Ok(())
    }
}

fn movable(indexed: &IndexedProblem, plan: &SumPlan) -> Vec<Var> {
    let domains = indexed.problem.domains();
    (0..domains.len()).filter(|&var| plan.is_fixed[var] && domains[var] > 1).collect()
}
