//! One thread of search: it takes turns among the moves, and feeds their results to a climber.
//!
//! When the climb stalls, the worker archives its configuration and climbs from the best rival that
//! it had turned down. When that stalls too, it fuses the two and goes on from there.

use std::sync::Arc;

use gm_core::{LN_ZERO, Problem, State, Stop, Var};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::anneal::{Annealer, Target};
use super::certificate::Certificate;
use super::climber::{Candidate, Climber, LEAST_GAIN, MOST_REFUSED};
use super::effort::Effort;
use super::fusion::Tournament;
use super::harden::Hardener;
use super::moves::{Move, expansion_shape, scan_shape, window_shape};
use super::polish::Polisher;
use super::portfolio::Portfolio;
use super::propagate::propagate;
use super::region::Region;
use super::sum_plan::SumPlan;
use super::terrain::Terrain;
use super::window::{self, Scene, Shape};

/// A climb has stalled once it has gained next to nothing for this share of all work so far, plus
/// some for each variable and some whole evaluations.
const STALL_SHARE: f64 = 0.02;
const STALL_VARIABLE_WORK: f64 = 5e4;
const STALL_EVALUATIONS: f64 = 30.0;
const NEXT_TO_NOTHING: f64 = 0.01;
/// An unfinished certificate gets this much work for each unit that the moves get.
const CERTIFYING_RATIO: f64 = 3.0;

pub struct Worker {
    pub effort: Effort,
    climber: Climber,
    /// The best configuration, while the climber is away from it.
    archived: Option<Candidate>,
    /// The best rival that was turned down since the last excursion.
    understudy: Option<Candidate>,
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

    hardener: Hardener,
    region: Region,
    /// The bound in the making, for a sum that is too wide.
    pub certificate: Option<Certificate>,
    /// A certificate takes its next step once the moves have paid this up to 0.
    certifying_credit: f64,
    portfolio: Portfolio<Move>,
}

impl Worker {
    /// The `index`-th worker of a team, at a configuration of non-zero weight.
    pub fn new(
        terrain: &Terrain,
        plan: &Arc<SumPlan>,
        states: &[State],
        index: usize,
        mut effort: Effort,
    ) -> Result<Self, Stop> {
        let movable = movable(terrain, plan);
        Ok(Self {
            climber: Climber::new(terrain, plan, states.to_vec(), &mut effort)?,
            archived: None,
            understudy: None,
            milestone: (LN_ZERO, 0.0),
            flips: effort.rng.random_range(0..=movable.len()),
            propagations: index,
            movable,
            annealers: Default::default(),
            tournament: Tournament::default(),
            polisher: Polisher::default(),

            hardener: Hardener::default(),
            region: Region::new(states.len()),
            certificate: None,
            certifying_credit: 0.0,
            portfolio: Portfolio::new(Move::ALL),
            effort,
        })
    }

    /// The memory of a worker, apart from the messages of its sum.
    pub fn bytes(terrain: &Terrain) -> f64 {
        let land = &terrain.landscape;
        let words = (2 * Tournament::RUNGS + 17) * terrain.all_fixed.len() + 3 * land.unary.len();
        (8 * (words + land.message_entries + 2 * MOST_REFUSED) + 2 * land.link_count()) as f64
    }

    /// Whether its values are the true ones, rather than lower bounds.
    pub fn is_exact(&self, problem: &Problem) -> bool {
        self.climber.plan().is_fixed == problem.is_map()
    }

    pub fn is_certifying(&self) -> bool {
        self.certificate.as_ref().is_some_and(|certificate| !certificate.is_finished())
    }

    /// The best configuration so far, with its value summed afresh. Only its fixed variables count.
    pub fn best(&mut self, terrain: &Terrain) -> &Candidate {
        self.climber.resum(terrain);
        self.leader()
    }

    /// The best configuration so far, with likely states for its summed variables.
    pub fn best_completed(&mut self, terrain: &Terrain) -> Result<Vec<State>, Stop> {
        self.climber.complete(terrain, 0.0, &mut self.effort)?;
        Ok(self.leader().states.clone())
    }

    fn leader(&self) -> &Candidate {
        let current = &self.climber.current;
        self.archived.as_ref().filter(|old| old.value > current.value).unwrap_or(current)
    }

    /// Starts a stage: the moves' record counts for less, and a new plan takes over.
    pub fn begin_stage(
        &mut self,
        terrain: &Terrain,
        plan: Option<&Arc<SumPlan>>,
    ) -> Result<(), Stop> {
        self.portfolio.age();
        if let Some(plan) = plan {
            let states = self.best_completed(terrain)?;
            self.climber = Climber::new(terrain, plan, states, &mut self.effort)?;
            (self.archived, self.understudy) = (None, None);
            self.movable = movable(terrain, plan);
            self.mark_milestone();
        }
        Ok(())
    }

    /// Searches until `limit` has been spent in all.
    pub fn run(&mut self, terrain: &Terrain, limit: f64) -> Result<(), Stop> {
        if self.movable.is_empty() {
            return self.effort.spend((limit - self.effort.spent()).max(0.0));
        }
        while self.effort.spent() < limit {
            let (spent, best) = (self.effort.spent(), self.leader().value);
            // A certificate is worth nothing before its first sweep ends, so that one does not wait.
            let is_due = |c: &Certificate| self.certifying_credit >= 0.0 || c.bound == LN_ZERO;
            if let Some(certificate) =
                self.certificate.as_mut().filter(|c| !c.is_finished() && is_due(c))
            {
                match certificate.step(terrain, &mut self.region, &mut self.effort) {
                    Err(Stop::Memory { .. }) => self.certificate = None,
                    outcome => outcome?,
                }
                self.certifying_credit -= self.effort.spent() - spent;
                self.milestone.1 += self.effort.spent() - spent;
                continue;
            }
            // A move's turn lasts until all that it proposed has been tried.
            if let Some(change) = self.climber.pending.pop() {
                self.climber.try_change(terrain, change, &mut self.effort)?;
            } else if self.has_stalled() {
                self.change_course(terrain)?;
                continue;
            } else {
                let is_idle = |kind| kind == Move::Polish && !self.polisher.has_work();
                let kind = self.portfolio.next(|kind| kind.suits(terrain, spent) && !is_idle(kind));
                match self.make(terrain, kind) {
                    Ok(()) | Err(Stop::Memory { .. }) => self.effort.spend(100.0)?,
                    Err(stop) => return Err(stop),
                }
            }
            self.portfolio.record(self.effort.spent() - spent, self.leader().value - best);
            self.certifying_credit = (self.certifying_credit
                + CERTIFYING_RATIO * (self.effort.spent() - spent))
                .min(0.0);
            if self.climber.current.value > self.milestone.0 + NEXT_TO_NOTHING {
                self.mark_milestone();
            }
        }
        Ok(())
    }

    fn make(&mut self, terrain: &Terrain, kind: Move) -> Result<(), Stop> {
        let effort = &mut self.effort;
        match kind {
            Move::Anneal(target) => self.anneal(terrain, target)?,
            Move::Propagate => {
                self.propagations += 1;
                if let Some(states) = propagate(terrain, self.propagations - 1, effort)? {
                    self.polisher.submit(kind, &states);
                    self.merge(terrain, states)?;
                }
            }
            Move::Polish => {
                if let Some(states) = self.polisher.step(terrain, &mut self.region, effort)? {
                    self.merge(terrain, states)?;
                }
            }
            Move::Harden => {
                let current = &self.climber.current.states;
                if let Some(states) = self.hardener.attempt(terrain, current, effort)? {
                    self.merge(terrain, states)?;
                }
            }
            Move::Scan => {
                let shape = scan_shape(&mut effort.rng);
                self.solve_window(terrain, shape, true)?;
            }
            Move::Flip => {
                self.flips += 1;
                let var = self.movable[self.flips % self.movable.len()];
                let size = terrain.problem.domains()[var];
                let state = self.climber.current.states[var] + effort.rng.random_range(1..size);
                self.climber.pending.push(vec![(var, state % size)]);
            }
            Move::Window(cap) => {
                let shape = window_shape(cap, &mut effort.rng);
                self.solve_window(terrain, shape, false)?;
            }
            Move::Expansion(cap) => {
                let shape = expansion_shape(cap, &mut effort.rng);
                self.solve_window(terrain, shape, false)?;
            }
        }
        Ok(())
    }

    fn solve_window(&mut self, terrain: &Terrain, shape: Shape, is_scan: bool) -> Result<(), Stop> {
        let (climber, effort) = (&mut self.climber, &mut self.effort);
        if climber.may_redraw(effort) {
            climber.complete(terrain, f64::from(effort.rng.random_bool(0.5)), effort)?;
        }
        let seed = *self.movable.choose(&mut effort.rng).expect("a movable variable");
        let (is_fixed, states) = (&climber.plan().is_fixed, &climber.current.states);
        let scene = Scene { terrain, is_fixed, states };
        let changes = if is_scan {
            window::scan(&mut self.region, scene, seed, shape, effort)?
        } else {
            vec![window::solve(&mut self.region, scene, seed, shape, effort)?]
        };
        climber.pending.extend(changes);
        Ok(())
    }

    fn anneal(&mut self, terrain: &Terrain, target: Target) -> Result<(), Stop> {
        let (model, effort) = (terrain.problem.model(), &mut self.effort);
        let current = &self.climber.current.states;
        let annealer = self.annealers[target as usize]
            .get_or_insert_with(|| Annealer::new(terrain, target, current, &mut effort.rng));
        let Some(states) = annealer.sweep(terrain, current, effort)? else {
            return Ok(());
        };
        let mut score = model.ln_weight(&states);
        if target != Target::Weight {
            self.polisher.submit(Move::Anneal(target), &states);
            score = self.merge(terrain, states)?;
        } else if let Some(states) =
            self.tournament.enter(model, &terrain.incidence, states, effort)?
        {
            self.borrow_from(terrain, &states)?;
            self.polisher.submit(Move::Anneal(target), &states);
        }
        if let Some(annealer) = &mut self.annealers[target as usize] {
            annealer.restart(score, &mut self.effort.rng);
        }
        Ok(())
    }

    /// Queues the parts in which another configuration differs.
    pub fn borrow_from(&mut self, terrain: &Terrain, states: &[State]) -> Result<(), Stop> {
        self.climber.complete(terrain, 0.0, &mut self.effort)?;
        self.climber.borrow_from(terrain, states, &mut self.effort)
    }

    /// Continues from the better of `states` and the current configuration, and queues the parts
    /// of the other. Returns the value of `states`.
    pub fn merge(&mut self, terrain: &Terrain, states: Vec<State>) -> Result<f64, Stop> {
        let floor = self.climber.current.value + LEAST_GAIN;
        let (value, other) = self.climber.jump(terrain, states, floor, &mut self.effort)?;
        self.climber.borrow_from(terrain, &other.states, &mut self.effort)?;
        let to_beat = self.understudy.as_ref().map_or(LN_ZERO, |understudy| understudy.value);
        if to_beat < value && value < floor - NEXT_TO_NOTHING {
            self.understudy = Some(other);
        }
        Ok(value)
    }

    fn mark_milestone(&mut self) {
        self.milestone = (self.climber.current.value, self.effort.spent());
    }

    fn has_stalled(&self) -> bool {
        let patience = STALL_SHARE * self.effort.spent()
            + STALL_VARIABLE_WORK * self.movable.len() as f64
            + STALL_EVALUATIONS * self.climber.plan().pass_work;
        self.effort.spent() - self.milestone.1 > patience
    }

    /// Returns from an excursion, or sets out on one.
    fn change_course(&mut self, terrain: &Terrain) -> Result<(), Stop> {
        if let Some(archived) = &self.archived {
            self.merge(terrain, archived.states.clone())?;
            (self.archived, self.understudy) = (None, None);
        } else if let Some(understudy) = self.understudy.take() {
            let (_, left) =
                self.climber.jump(terrain, understudy.states, LN_ZERO, &mut self.effort)?;
            self.archived = Some(left);
        }
        self.mark_milestone();
        Ok(())
    }
}

fn movable(terrain: &Terrain, plan: &SumPlan) -> Vec<Var> {
    let domains = terrain.problem.domains();
    (0..domains.len()).filter(|&var| plan.is_fixed[var] && domains[var] > 1).collect()
}
