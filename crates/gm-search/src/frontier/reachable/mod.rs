//! Frontier search over the reachable states of a directed model.
//!
//! Where tables are mostly zeros, the join tree can be far too wide for a dense pass and still have
//! few entries that matter. The tree is then a chain from causes to effects, and its entries are
//! listed forwards ([`listing`]) and bounded backwards ([`stages`]). The sweeps ([`sweep`]) are those
//! of the dense search, on sparse messages: in a plan, they are its beliefs.

mod constants;
mod interner;
mod keys;
mod lanes;
mod listing;
mod rivals;
mod schedule;
mod stages;
mod sweep;

use gm_core::{Budget, Interval, LN_ZERO, Meter, Problem, Progress, Stop, check_tolerance};
use gm_graph::sweep_order;

use super::constants::{FIRST_WIDTH, LOSS_SHARE, MOST_WIDTH, PRUNING_SHARE, WIDTH_GROWTH};
use super::pool::Rules;
use constants::LEAST_VALUE;
use listing::Lister;
use stages::Stage;
use sweep::Sweep;

/// A frontier search that costs what the reachable states cost, and can be resumed.
///
/// It is exact on any model. It is fast on those that are directed and mostly deterministic.
///
/// ```
/// use gm_core::{Budget, Incumbent, Model, Problem};
/// use gm_search::ReachableFrontier;
///
/// let mut model = Model::new(vec![2, 2])?;
/// model.add_factor(&[0, 1], &[0.0, 3.0, 2.0, 2.0])?;
/// let problem = Problem::from_model(model, |var| var == 0);
///
/// let incumbent = Incumbent::default();
/// let mut search = ReachableFrontier::new(&problem, 1e-6)?;
/// assert!(search.advance(1e6, &Budget::new(1 << 20), &incumbent)?);
/// assert_eq!(incumbent.best().assignment.unwrap()[0], 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ReachableFrontier<'a> {
    problem: &'a Problem,
    tolerance: f64,
    phase: Phase<'a>,
    /// What this search has proved by itself.
    upper_bound: f64,
}

enum Phase<'a> {
    Ordering,
    Listing(Box<Lister<'a>>),
    Sweeping(Box<Chain>),
    /// The memory ran out, or the optimum lies too far below the bound for plain numbers.
    Abandoned,
}

struct Chain {
    stages: Vec<Stage>,
    /// The log bound of the root, of which all values in a sweep are shares.
    ln_unit: f64,
    width: usize,
    /// The sweep under way, and its log threshold.
    sweep: Option<(Sweep, f64)>,
}

impl<'a> ReachableFrontier<'a> {
    /// A search that will end once the optimum is known to within `tolerance`.
    pub fn new(problem: &'a Problem, tolerance: f64) -> Result<Self, Stop> {
        check_tolerance(tolerance)?;
        Ok(Self { problem, tolerance, phase: Phase::Ordering, upper_bound: f64::INFINITY })
    }

    /// The bound on the optimum that this search has proved. It is infinite until all is listed.
    pub fn upper_bound(&self) -> f64 {
        self.upper_bound
    }

    /// Searches for about this much [work](Meter). True once the optimum is proved.
    ///
    /// It returns early if the states grow too many to be listed with that work. After a failure for
    /// want of memory it holds none, and does nothing more.
    pub fn advance(
        &mut self,
        work: f64,
        budget: &Budget,
        progress: &dyn Progress,
    ) -> Result<bool, Stop> {
        Stop::unless(work >= 0.0, "the work must not be negative")?;
        let mut meter = Meter::new(budget).allowing(work as u64);
        let outcome = self.run(&mut meter, progress);
        tracing::debug!(
            work,
            spent = meter.spent(),
            self.upper_bound,
            ?outcome,
            "reachable states"
        );
        match outcome {
            Err(Stop::Interrupted) if meter.is_exhausted() => Ok(false),
            Err(stop @ Stop::Memory { .. }) => {
                self.phase = Phase::Abandoned;
                Err(stop)
            }
            outcome => outcome,
        }
    }

    fn run(&mut self, meter: &mut Meter, progress: &dyn Progress) -> Result<bool, Stop> {
        loop {
            match &mut self.phase {
                Phase::Ordering => {
                    let order = sweep_order(self.problem.model(), meter)?;
                    self.phase = Phase::Listing(Box::new(Lister::new(self.problem, order, meter)?));
                }
                Phase::Listing(lister) if lister.outlook() > meter.left() as f64 => {
                    return Ok(false);
                }
                Phase::Listing(lister) => {
                    if lister.step(meter)? {
                        let listed = std::mem::take(&mut lister.stages);
                        self.phase = Phase::Abandoned;
                        let (stages, ln_bound) = stages::bound(listed, meter.budget())?;
                        let constants =
                            self.problem.model().factors().filter(|f| f.scope.is_empty());
                        let ln_unit = ln_bound + constants.map(|own| own.table[0]).sum::<f64>();
                        tracing::debug!(
                            stages = stages.len(),
                            work = meter.spent(),
                            ln_unit,
                            "listed"
                        );
                        let chain = Chain { stages, ln_unit, width: FIRST_WIDTH, sweep: None };
                        (self.phase, self.upper_bound) =
                            (Phase::Sweeping(Box::new(chain)), ln_unit);
                    }
                }
                Phase::Sweeping(chain) => {
                    progress.upper_bound(self.upper_bound);
                    if self.upper_bound <= progress.lower_bound() + self.tolerance {
                        return Ok(true);
                    }
                    let round = chain.round(self.problem, self.tolerance, meter, progress)?;
                    self.upper_bound = self.upper_bound.min(round.upper_bound);
                    progress.upper_bound(self.upper_bound);
                    match round {
                        Round { is_complete: false, .. } => {}
                        Round { is_precise: true, .. } => return Ok(true),
                        Round { .. } => self.phase = Phase::Abandoned,
                    }
                }
                Phase::Abandoned => return Ok(false),
            }
        }
    }
}

/// What one sweep proved.
struct Round {
    upper_bound: f64,
    /// It left out nothing that could beat what it found.
    is_complete: bool,
    /// What it found, if anything, was large enough to be reported.
    is_precise: bool,
}

impl Chain {
    fn round(
        &mut self,
        problem: &Problem,
        tolerance: f64,
        meter: &mut Meter,
        progress: &dyn Progress,
    ) -> Result<Round, Stop> {
        let slack = LOSS_SHARE * tolerance;
        let (sweep, wanted) = match &mut self.sweep {
            Some(begun) => begun,
            none => {
                let wanted = progress.lower_bound() + PRUNING_SHARE * tolerance;
                let threshold = (wanted - self.ln_unit).exp();
                let slack = slack / self.stages.len() as f64;
                let rules = Rules { threshold, width: self.width, slack };
                none.insert((Sweep::new(rules, meter.budget())?, wanted))
            }
        };
        sweep.run(&self.stages, meter)?;
        progress.nodes(sweep.kept);
        let (mut found, mut is_precise) = (LN_ZERO, true);
        if let Some((share, decisions)) = sweep.best() {
            (found, is_precise) = (self.ln_unit + share.ln(), share >= LEAST_VALUE);
            let mut states = vec![0; problem.variable_count()];
            for (stage, decision) in self.stages.iter().rev().zip(decisions) {
                stage.decisions.assign(decision, problem.domains(), &mut states);
            }
            if is_precise {
                progress.solution(&states, Interval::exact(found));
            }
        }
        let (settled, dropped) = (found.max(*wanted), self.ln_unit + sweep.dropped.ln());
        tracing::debug!(self.width, sweep.kept, settled, dropped, work = meter.spent(), "swept");
        (self.sweep, self.width) = (None, (self.width * WIDTH_GROWTH).min(MOST_WIDTH));
        Ok(Round {
            upper_bound: settled.max(dropped) + slack,
            is_complete: dropped <= settled,
            is_precise,
        })
    }
}
