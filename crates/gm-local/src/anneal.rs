//! Simulated annealing of whole configurations.
//!
//! The score of every state given its neighbours is kept up to date, so a visit that changes
//! nothing reads one short row. A visit draws from the heat bath by the Gumbel-max trick, with
//! noise from a table, which takes no exponential.

use gm_core::math::argmax;
use gm_core::simd::vectorized;
use gm_core::{Rng, State, Stop, Var};
use rand::seq::IteratorRandom;
use rand::{Rng as _, RngExt};

use super::cavity::Cavity;
use super::effort::{Effort, FACTOR_WORK};
use super::landscape::Landscape;
use super::lines::line;
use super::schedule::Schedule;
use super::terrain::Terrain;
use super::tie::Tie;

/// The number of places at which a draw can start in the table of noise.
const NOISE_STARTS: usize = 1024;
/// Variables are visited in batches of this size, between which work is counted.
const BATCH: usize = 64;
/// The first temperature, as a share of what a single change typically loses.
const HEAT: f64 = 0.25;

const SETTLING_SWEEPS: usize = 6;

/// What an annealer maximises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// The weight of the configuration (MPE). Its runs stay short, since fusion combines them.
    Weight,
    /// The value of the assignment, as belief propagation estimates it.
    Value,
    /// The same, from the current configuration and at temperatures that keep much of it.
    Reheated,
}

/// A series of annealing runs.
pub struct Annealer {
    target: Target,
    schedule: Schedule,
    states: Vec<State>,
    scores: Vec<f64>,
    cavity: Option<Cavity>,
    noise: Vec<f64>,
    work: f64,
}

impl Annealer {
    /// An annealer that takes its first temperatures from the local optimum `states`.
    pub fn new(terrain: &Terrain, target: Target, states: &[State], rng: &mut Rng) -> Self {
        let land = &terrain.landscape;
        let longest = terrain.problem.domains().iter().max().unwrap_or(&0);
        let mut annealer = Self {
            target,
            schedule: Schedule::new(1.0, 1.0),
            states: states.to_vec(),
            scores: land.unary.clone(),
            cavity: (target != Target::Weight).then(|| Cavity::new(land)),
            noise: (0..NOISE_STARTS + longest).map(|_| super::effort::gumbel(rng)).collect(),
            work: 20.0 * NOISE_STARTS as f64,
        };
        for (var, &state) in states.iter().enumerate() {
            if annealer.is_soft(land, var) {
                continue;
            }
            for &link in land.links(var) {
                let scores = &mut annealer.scores[land.states(link.other())];
                scores.iter_mut().zip(land.row(link, state)).for_each(|(s, &x)| *s += f64::from(x));
            }
            land.wide[var].iter().for_each(|&index| annealer.add_line(terrain, index, var, 1.0));
        }
        let growth = if target == Target::Value { 1.12 } else { 1.02 };
        annealer.schedule = Schedule::new(HEAT * annealer.typical_loss(land, rng), growth);
        annealer
    }

    /// Climbs from `states` by the single changes that belief propagation favours.
    pub fn settle(
        terrain: &Terrain,
        states: &[State],
        effort: &mut Effort,
    ) -> Result<Vec<State>, Stop> {
        let mut annealer = Self::new(terrain, Target::Value, states, &mut effort.rng);
        for _ in 0..SETTLING_SWEEPS {
            annealer.for_each(
                effort,
                #[inline(always)]
                |annealer, var, rng| annealer.visit(terrain, var, 0.0, rng),
            )?;
        }
        Ok(annealer.states)
    }

    /// The median, over some variables, of what a random change of state loses.
    fn typical_loss(&self, land: &Landscape, rng: &mut Rng) -> f64 {
        let loss = |_| {
            let var = rng.random_range(0..self.states.len());
            let scores = &self.scores[land.states(var)];
            let losses = scores.iter().map(|score| scores[self.states[var]] - score);
            losses.filter(|&loss| loss > 1e-6).choose(rng)
        };
        let mut losses: Vec<f64> = (0..self.states.len().min(64)).filter_map(loss).collect();
        losses.sort_by(f64::total_cmp);
        losses.get(losses.len() / 2).copied().unwrap_or(1.0)
    }

    /// Starts the next run, after one that ended with `score`.
    pub fn restart(&mut self, score: f64, rng: &mut Rng) {
        match self.target {
            Target::Reheated => self.schedule.restart_anywhere(rng),
            _ => self.schedule.restart(score, rng),
        }
    }

    /// Does one sweep, and returns the configuration if that ended a run. The caller then
    /// [restarts](Self::restart) the annealer.
    pub fn sweep(
        &mut self,
        terrain: &Terrain,
        current: &[State],
        effort: &mut Effort,
    ) -> Result<Option<Vec<State>>, Stop> {
        let temperature = self.schedule.temperature();
        if self.target == Target::Reheated && self.schedule.is_starting() {
            self.for_each(effort, |annealer, var, _| {
                if annealer.states[var] != current[var]
                    && !annealer.is_soft(&terrain.landscape, var)
                {
                    annealer.set(terrain, var, current[var]);
                }
            })?;
        } else {
            self.for_each(
                effort,
                #[inline(always)]
                |annealer, var, rng| annealer.visit(terrain, var, temperature, rng),
            )?;
        }
        Ok(self.schedule.advance().then(|| self.states.clone()))
    }

    /// Calls `step` on each variable, with vector instructions, and counts the work.
    #[inline(always)]
    fn for_each(
        &mut self,
        effort: &mut Effort,
        step: impl Fn(&mut Self, Var, &mut Rng),
    ) -> Result<(), Stop> {
        for first in (0..self.states.len()).step_by(BATCH) {
            let batch = first..self.states.len().min(first + BATCH);
            vectorized(
                #[inline(always)]
                || {
                    for var in batch {
                        step(self, var, &mut effort.rng)
                    }
                },
            );
            effort.spend(30.0 + std::mem::take(&mut self.work))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn is_soft(&self, land: &Landscape, var: Var) -> bool {
        self.cavity.is_some() && land.is_soft[var]
    }

    #[inline(always)]
    fn visit(&mut self, terrain: &Terrain, var: Var, temperature: f64, rng: &mut Rng) {
        let land = &terrain.landscape;
        if let Some(cavity) = &mut self.cavity {
            self.work += cavity.refresh(land, &self.states, &mut self.scores, var);
        }
        let scores = &self.scores[land.states(var)];
        self.work += 6.0 + scores.len() as f64;
        if self.is_soft(land, var) {
            self.states[var] = argmax(scores);
            return;
        }
        let (bits, own) = (rng.next_u64() as usize, self.states[var]);
        let noise = &self.noise[bits % NOISE_STARTS..][..scores.len()];
        let stay = (own, scores[own] + temperature * noise[own]);
        let tie = land.ties[var].as_deref();
        if let Some(tie) =
            tie.filter(|tie| bits & NOISE_STARTS == 0 && !self.is_soft(land, tie.link.other()))
        {
            let scores = (0..scores.len()).map(|state| self.tied_score(land, var, tie, state));
            let state = draw(scores, noise, temperature, stay);
            self.work += 4.0 * noise.len() as f64;
            if state != own {
                self.set(terrain, var, state);
                self.set(terrain, tie.link.other(), tie.follow[state]);
            }
        } else {
            let state = draw(scores.iter().copied(), noise, temperature, stay);
            if state != own {
                self.set(terrain, var, state);
            }
        }
    }

    /// The score of `state` if the tied neighbour follows, on the scale of the variable's scores.
    #[inline(always)]
    fn tied_score(&self, land: &Landscape, var: Var, tie: &Tie, state: State) -> f64 {
        let (from, to) = (self.states[tie.link.other()], tie.follow[state]);
        let theirs = &self.scores[land.states(tie.link.other())];
        let (old, new) = (land.row(tie.link, self.states[var]), land.row(tie.link, state));
        let pair = f64::from(new[to] - new[from]) - f64::from(old[to] - old[from]);
        self.scores[land.states(var)][state] + theirs[to] - theirs[from] + pair
    }

    #[inline(always)]
    fn set(&mut self, terrain: &Terrain, var: Var, state: State) {
        let land = &terrain.landscape;
        for &link in land.links(var) {
            let (old, new) = (land.row(link, self.states[var]), land.row(link, state));
            let scores = &mut self.scores[land.states(link.other())];
            for ((score, &old), &new) in scores.iter_mut().zip(old).zip(new) {
                *score += f64::from(new) - f64::from(old);
            }
            self.work += 8.0 + 0.7 * new.len() as f64;
            if let Some(cavity) = self.cavity.as_mut().filter(|_| land.is_soft[link.other()]) {
                cavity.touch(land, link.other());
            }
        }
        self.add_wide(terrain, var, -1.0);
        self.states[var] = state;
        self.add_wide(terrain, var, 1.0);
    }

    /// Adds or withdraws what the wide factors of `var` contribute to its neighbours' scores.
    #[inline(always)]
    fn add_wide(&mut self, terrain: &Terrain, var: Var, sign: f64) {
        for &index in &terrain.landscape.wide[var] {
            let scope = terrain.problem.model().factor(index).scope;
            for &other in scope.iter().filter(|&&other| other != var) {
                self.add_line(terrain, index, other, sign);
            }
        }
    }

    fn add_line(&mut self, terrain: &Terrain, index: usize, var: Var, sign: f64) {
        let (model, land) = (terrain.problem.model(), &terrain.landscape);
        let entries = line(model.factor(index), model.domains(), &self.states, var);
        for (score, entry) in self.scores[land.states(var)].iter_mut().zip(entries) {
            *score += sign * land.soften(index, entry);
        }
        self.work += 0.5 * FACTOR_WORK + 2.0 * model.domains()[var] as f64;
    }
}

/// The state with the highest noisy score, unless none beats the state and score in `stay`.
#[inline(always)]
fn draw(
    scores: impl Iterator<Item = f64>,
    noise: &[f64],
    temperature: f64,
    stay: (State, f64),
) -> State {
    let noisy = scores.zip(noise).map(|(score, noise)| score + temperature * noise).enumerate();
    noisy.fold(stay, |best, next| if next.1 > best.1 { next } else { best }).0
}
