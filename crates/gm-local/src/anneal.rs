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

use crate::cavity::Cavity;
use crate::constants::{
    ANNEALING_BATCH, HEAT, NOISE_STARTS, SETTLING_SWEEPS, SHORT_RUN_GROWTH, VALUE_RUN_GROWTH,
};
use crate::context::{Context, gumbel};
use crate::cooling::CoolingSchedule;
use crate::indexed::IndexedProblem;
use crate::lines::line;
use crate::potentials::Potentials;
use crate::tie::Tie;
use crate::work::FACTOR_WORK;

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
    cooling: CoolingSchedule,
    states: Vec<State>,
    scores: Vec<f64>,
    cavity: Option<Cavity>,
    noise: Vec<f64>,
    work: f64,
}

impl Annealer {
    /// An annealer that takes its first temperatures from the local optimum `states`.
    pub fn new(indexed: &IndexedProblem, target: Target, states: &[State], rng: &mut Rng) -> Self {
        let potentials = &indexed.potentials;
        let longest = indexed.problem.domains().iter().max().unwrap_or(&0);
        let mut annealer = Self {
            target,
            cooling: CoolingSchedule::new(1.0, 1.0),
            states: states.to_vec(),
            scores: potentials.unary.clone(),
            cavity: (target != Target::Weight).then(|| Cavity::new(potentials)),
            noise: (0..NOISE_STARTS + longest).map(|_| gumbel(rng)).collect(),
            work: 20.0 * NOISE_STARTS as f64,
        };
        for (var, &state) in states.iter().enumerate() {
            if annealer.is_soft(potentials, var) {
                continue;
            }
            for &edge in potentials.edges(var) {
                let scores = &mut annealer.scores[potentials.states(edge.other())];
                scores
                    .iter_mut()
                    .zip(potentials.row(edge, state))
                    .for_each(|(s, &x)| *s += f64::from(x));
            }
            potentials.wide[var]
                .iter()
                .for_each(|&index| annealer.add_line(indexed, index, var, 1.0));
        }
        let growth = if target == Target::Value { VALUE_RUN_GROWTH } else { SHORT_RUN_GROWTH };
        annealer.cooling =
            CoolingSchedule::new(HEAT * annealer.typical_loss(potentials, rng), growth);
        annealer
    }

    /// Climbs from `states` by the single changes that belief propagation favours.
    pub fn settle(
        indexed: &IndexedProblem,
        states: &[State],
        context: &mut Context,
    ) -> Result<Vec<State>, Stop> {
        let mut annealer = Self::new(indexed, Target::Value, states, &mut context.rng);
        for _ in 0..SETTLING_SWEEPS {
            annealer.for_each(
                context,
                #[inline(always)]
                |annealer, var, rng| annealer.visit(indexed, var, 0.0, rng),
            )?;
        }
        Ok(annealer.states)
    }

    /// The median, over some variables, of what a random change of state loses.
    fn typical_loss(&self, potentials: &Potentials, rng: &mut Rng) -> f64 {
        let loss = |_| {
            let var = rng.random_range(0..self.states.len());
            let scores = &self.scores[potentials.states(var)];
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
            Target::Reheated => self.cooling.restart_anywhere(rng),
            _ => self.cooling.restart(score, rng),
        }
    }

    /// Does one sweep, and returns the configuration if that ended a run. The caller then
    /// [restarts](Self::restart) the annealer.
    pub fn sweep(
        &mut self,
        indexed: &IndexedProblem,
        current: &[State],
        context: &mut Context,
    ) -> Result<Option<Vec<State>>, Stop> {
        let temperature = self.cooling.temperature();
        if self.target == Target::Reheated && self.cooling.is_starting() {
            self.for_each(context, |annealer, var, _| {
                if annealer.states[var] != current[var]
                    && !annealer.is_soft(&indexed.potentials, var)
                {
                    annealer.set(indexed, var, current[var]);
                }
            })?;
        } else {
            self.for_each(
                context,
                #[inline(always)]
                |annealer, var, rng| annealer.visit(indexed, var, temperature, rng),
            )?;
        }
        Ok(self.cooling.advance().then(|| self.states.clone()))
    }

    /// Calls `step` on each variable, with vector instructions, and counts the work.
    #[inline(always)]
    fn for_each(
        &mut self,
        context: &mut Context,
        step: impl Fn(&mut Self, Var, &mut Rng),
    ) -> Result<(), Stop> {
        for first in (0..self.states.len()).step_by(ANNEALING_BATCH) {
            let batch = first..self.states.len().min(first + ANNEALING_BATCH);
            vectorized(
                #[inline(always)]
                || {
                    for var in batch {
                        step(self, var, &mut context.rng)
                    }
                },
            );
            context.spend(30.0 + std::mem::take(&mut self.work))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn is_soft(&self, potentials: &Potentials, var: Var) -> bool {
        self.cavity.is_some() && potentials.is_soft[var]
    }

    #[inline(always)]
    fn visit(&mut self, indexed: &IndexedProblem, var: Var, temperature: f64, rng: &mut Rng) {
        let potentials = &indexed.potentials;
        if let Some(cavity) = &mut self.cavity {
            self.work += cavity.refresh(potentials, &self.states, &mut self.scores, var);
        }
        let scores = &self.scores[potentials.states(var)];
        self.work += 6.0 + scores.len() as f64;
        if self.is_soft(potentials, var) {
            self.states[var] = argmax(scores);
            return;
        }
        let (bits, own) = (rng.next_u64() as usize, self.states[var]);
        let noise = &self.noise[bits % NOISE_STARTS..][..scores.len()];
        let stay = (own, scores[own] + temperature * noise[own]);
        let tie = potentials.ties[var].as_deref();
        if let Some(tie) = tie
            .filter(|tie| bits & NOISE_STARTS == 0 && !self.is_soft(potentials, tie.edge.other()))
        {
            let scores =
                (0..scores.len()).map(|state| self.tied_score(potentials, var, tie, state));
            let state = draw(scores, noise, temperature, stay);
            self.work += 4.0 * noise.len() as f64;
            if state != own {
                self.set(indexed, var, state);
                self.set(indexed, tie.edge.other(), tie.follow[state]);
            }
        } else {
            let state = draw(scores.iter().copied(), noise, temperature, stay);
            if state != own {
                self.set(indexed, var, state);
            }
        }
    }

    /// The score of `state` if the tied neighbour follows, on the scale of the variable's scores.
    #[inline(always)]
    fn tied_score(&self, potentials: &Potentials, var: Var, tie: &Tie, state: State) -> f64 {
        let (from, to) = (self.states[tie.edge.other()], tie.follow[state]);
        let theirs = &self.scores[potentials.states(tie.edge.other())];
        let (old, new) =
            (potentials.row(tie.edge, self.states[var]), potentials.row(tie.edge, state));
        let pair = f64::from(new[to] - new[from]) - f64::from(old[to] - old[from]);
        self.scores[potentials.states(var)][state] + theirs[to] - theirs[from] + pair
    }

    #[inline(always)]
    fn set(&mut self, indexed: &IndexedProblem, var: Var, state: State) {
        let potentials = &indexed.potentials;
        for &edge in potentials.edges(var) {
            let (old, new) = (potentials.row(edge, self.states[var]), potentials.row(edge, state));
            let scores = &mut self.scores[potentials.states(edge.other())];
            for ((score, &old), &new) in scores.iter_mut().zip(old).zip(new) {
                *score += f64::from(new) - f64::from(old);
            }
            self.work += 8.0 + 0.7 * new.len() as f64;
            if let Some(cavity) = self.cavity.as_mut().filter(|_| potentials.is_soft[edge.other()])
            {
                cavity.touch(potentials, edge.other());
            }
        }
        self.add_wide(indexed, var, -1.0);
        self.states[var] = state;
        self.add_wide(indexed, var, 1.0);
    }

    /// Adds or withdraws what the wide factors of `var` contribute to its neighbours' scores.
    #[inline(always)]
    fn add_wide(&mut self, indexed: &IndexedProblem, var: Var, sign: f64) {
        for &index in &indexed.potentials.wide[var] {
            let scope = indexed.problem.model().factor(index).scope;
            for &other in scope.iter().filter(|&&other| other != var) {
                self.add_line(indexed, index, other, sign);
            }
        }
    }

    fn add_line(&mut self, indexed: &IndexedProblem, index: usize, var: Var, sign: f64) {
        let (model, potentials) = (indexed.problem.model(), &indexed.potentials);
        let entries = line(model.factor(index), model.domains(), &self.states, var);
        for (score, entry) in self.scores[potentials.states(var)].iter_mut().zip(entries) {
            *score += sign * potentials.soften(index, entry);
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
