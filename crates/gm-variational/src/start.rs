//! One start of a method: set it up, iterate it, decode it.

use gm_core::{Budget, Progress, State, Stop, seeded};

use crate::constants::{CHECKPOINT_GROWTH, E_SWEEPS, FIRST_CHECKPOINT, INNER_SWEEPS};
use crate::em::Em;
use crate::score::Scorer;
use crate::{
    Convergence, Decoding, DoubleLoop, Engine, FactorGraph, MeanField, Method, Options, Rule,
    Trees, TruncatedTrw,
};

/// What the starts of one call share.
pub struct Context<'a> {
    pub graph: &'a FactorGraph,
    pub options: &'a Options,
    pub scorer: Scorer<'a>,
    pub progress: &'a dyn Progress,
    pub budget: &'a Budget,
}

/// A state for every variable, and how the iteration behind it ended.
type Ending = Result<(Vec<State>, Convergence), Stop>;

impl<'a> Context<'a> {
    /// Start 0 begins from uniform or sum-product messages, and all others from random ones.
    pub fn run_start(&self, index: usize) -> Ending {
        let budget = self.budget;
        match self.options.method {
            Method::SumProduct => self.finish(self.engine(Rule::Sum, index)?),
            Method::MaxProduct => self.finish(self.engine(Rule::Max, index)?),
            Method::MixBethe => self.finish(self.warm_engine(Rule::Mixed, index)?),
            Method::Hybrid => self.finish(self.warm_engine(Rule::Hybrid, index)?),
            Method::ProxBethe => {
                self.finish(DoubleLoop::new(self.engine(Rule::Sum, index)?, budget)?)
            }
            Method::MixTrw(trees) => {
                let trw = TruncatedTrw::new(self.graph, trees, self.options.seed, budget)?;
                let engine = self.stir(trw.engine(Rule::Sum, budget)?, index);
                let rounds = DoubleLoop::new(engine, budget)?;
                self.finish(Bounded { rounds, trw, lowest: f64::INFINITY, context: self })
            }
            Method::MeanField => {
                let states = self.warm_engine(Rule::Sum, index)?.states(budget)?;
                self.finish(MeanField::new(self.graph, &states, budget)?)
            }
            Method::Em => {
                let mut engine = self.warm_engine(Rule::Sum, index)?;
                let states = engine.states(budget)?;
                self.finish(Em::new(engine, states))
            }
        }
    }

    /// One sweep in each direction, with the bound that proves the result.
    pub fn solve_ab_tree(&self) -> Ending {
        let mut engine = Engine::new(self.graph, Rule::Tree, self.budget)?;
        (0..2).try_for_each(|_| engine.sweep(0.0, self.budget).map(drop))?;
        let states = engine.states(self.budget)?;
        self.scorer.mention(&states);
        let mut trw = TruncatedTrw::new(self.graph, Trees::Spanning, 0, self.budget)?;
        self.progress.upper_bound(trw.upper_bound(&mut engine, self.budget)?);
        Ok((states, Convergence { iterations: 2, residual: 0.0, converged: true }))
    }

    fn engine(&self, rule: Rule, index: usize) -> Result<Engine<'a>, Stop> {
        Ok(self.stir(Engine::new(self.graph, rule, self.budget)?, index))
    }

    fn stir(&self, mut engine: Engine<'a>, index: usize) -> Engine<'a> {
        if index > 0 {
            engine.randomize(&mut seeded(self.options.seed.rotate_left(32) ^ index as u64));
        }
        engine
    }

    /// Like [`engine`](Self::engine), but start 0 has the messages that sum-product ends with.
    fn warm_engine(&self, rule: Rule, index: usize) -> Result<Engine<'a>, Stop> {
        if index > 0 {
            return self.engine(rule, index);
        }
        let mut engine = self.engine(Rule::Sum, 0)?;
        self.iterate(&mut engine)?;
        engine.set_rule(rule, self.budget)?;
        Ok(engine)
    }

    fn finish(&self, mut iteration: impl Iteration) -> Ending {
        let convergence = self.iterate(&mut iteration)?;
        Ok((iteration.states(self.budget)?, convergence))
    }

    fn iterate<I: Iteration>(&self, iteration: &mut I) -> Result<Convergence, Stop> {
        let (mut work, mut checkpoint) = (0, FIRST_CHECKPOINT);
        self.options.iteration.run(self.budget, |damping, budget| {
            if work >= checkpoint {
                checkpoint = CHECKPOINT_GROWTH * work;
                self.scorer.score(&iteration.states(budget)?, budget)?;
            }
            work += I::SWEEPS * self.graph.factors.entry_count();
            iteration.step(damping, budget)
        })
    }
}

/// A fixed-point iteration that can be decoded at any time.
trait Iteration {
    /// About how many sweeps one step costs.
    const SWEEPS: usize;

    /// Returns the residual.
    fn step(&mut self, damping: f64, budget: &Budget) -> Result<f64, Stop>;

    /// A state for every variable.
    fn states(&mut self, budget: &Budget) -> Result<Vec<State>, Stop>;
}

impl Iteration for Engine<'_> {
    const SWEEPS: usize = 1;

    fn step(&mut self, damping: f64, budget: &Budget) -> Result<f64, Stop> {
        self.sweep(damping, budget)
    }

    fn states(&mut self, budget: &Budget) -> Result<Vec<State>, Stop> {
        self.decode(Decoding::Marginal, budget)
    }
}

impl Iteration for DoubleLoop<'_> {
    const SWEEPS: usize = INNER_SWEEPS;

    fn step(&mut self, damping: f64, budget: &Budget) -> Result<f64, Stop> {
        self.round(damping, budget)
    }

    fn states(&mut self, budget: &Budget) -> Result<Vec<State>, Stop> {
        self.engine().states(budget)
    }
}

impl Iteration for MeanField<'_> {
    const SWEEPS: usize = 2;

    fn step(&mut self, _damping: f64, budget: &Budget) -> Result<f64, Stop> {
        self.sweep(budget)
    }

    fn states(&mut self, _budget: &Budget) -> Result<Vec<State>, Stop> {
        Ok(MeanField::states(self))
    }
}

impl Iteration for Em<'_> {
    const SWEEPS: usize = E_SWEEPS;

    fn step(&mut self, damping: f64, budget: &Budget) -> Result<f64, Stop> {
        Em::step(self, damping, budget)
    }

    fn states(&mut self, budget: &Budget) -> Result<Vec<State>, Stop> {
        Em::states(self, budget)
    }
}

/// The double loop, with an upper bound after each round. The bound does not fall steadily.
struct Bounded<'a, 'g> {
    rounds: DoubleLoop<'g>,
    trw: TruncatedTrw<'g>,
    lowest: f64,
    context: &'a Context<'g>,
}

impl Iteration for Bounded<'_, '_> {
    const SWEEPS: usize = INNER_SWEEPS + 2;

    fn step(&mut self, damping: f64, budget: &Budget) -> Result<f64, Stop> {
        let Context { progress, options, .. } = self.context;
        let residual = self.rounds.round(damping, budget)?;
        self.lowest = self.lowest.min(self.trw.upper_bound(self.rounds.engine(), budget)?);
        progress.upper_bound(self.lowest);
        let is_proved = self.lowest <= progress.lower_bound() + options.gap;
        Ok(if is_proved { 0.0 } else { residual })
    }

    fn states(&mut self, budget: &Budget) -> Result<Vec<State>, Stop> {
        self.rounds.states(budget)
    }
}
