//! Depth-first branch and bound that takes a whole decision rule at each step.

use gm_core::{Interval, Meter, Progress, Reservation, Stop, table_entries};

use super::choices::Choices;
use super::constants::PLANNING_WORK;
use super::diagram::Diagram;
use super::dual::{Contraction, Dual};
use super::plan::{Plan, Stage};

/// A stage with its tables, and the rule that its decision has.
struct Level {
    decision: usize,
    contractions: Vec<Contraction>,
    bounds: usize,
    choices: Choices,
}

pub(super) struct Search<'a> {
    diagram: &'a Diagram<'a>,
    plan: Plan<'a>,
    tables: Vec<Vec<Dual>>,
    /// Each is added when the search first gets there.
    levels: Vec<Level>,
    reservation: Reservation,
}

impl<'a> Search<'a> {
    /// Runs `first`, which is the stage that `plan` has given.
    pub fn new(
        diagram: &'a Diagram,
        (plan, first): (Plan<'a>, Stage),
        meter: &mut Meter,
    ) -> Result<Self, Stop> {
        let reservation = meter.budget().reserve(0.0)?;
        let mut search =
            Self { diagram, plan, tables: Vec::new(), levels: Vec::new(), reservation };
        search.add_level(&first, meter)?;
        search.enter(0, meter)?;
        Ok(search)
    }

    /// On the log value of any strategy.
    pub fn upper_bound(&self) -> f64 {
        self.diagram.ceiling(self.levels[0].choices.best.ln() + self.diagram.ln_scale)
    }

    /// The log of the first stage's bounds, summed over all actions.
    pub fn ln_total(&self) -> f64 {
        let bounds = self.tables[self.levels[0].bounds].iter();
        bounds.map(|bound| bound.utility).sum::<f64>().ln() + self.diagram.ln_scale
    }

    fn add_level(&mut self, stage: &Stage, meter: &mut Meter) -> Result<(), Stop> {
        let (domains, scopes) = (self.diagram.domains, &self.plan.scopes);
        meter.spend(PLANNING_WORK * stage.steps.len() as u64)?;
        // A stage that cannot end within the turn gets no tables.
        if stage.work(domains) > meter.left() as f64 {
            meter.spend(meter.left())?;
        }
        for (index, scope) in scopes.iter().enumerate().skip(self.tables.len()) {
            let entries = table_entries(domains, scope);
            self.reservation.grow(size_of::<Dual>() as f64 * entries)?;
            let potential = self.diagram.potentials.get(index);
            let empty = || Vec::with_capacity(entries as usize);
            self.tables.push(potential.map_or_else(empty, |potential| potential.table.clone()));
        }
        let mut contractions = Vec::new();
        for step in &stage.steps {
            self.reservation.grow(Contraction::bytes(domains, &step.axes, step.inputs.len()))?;
            contractions.push(Contraction::new(domains, scopes, step));
        }
        let (decision, bounds) = (stage.decision, scopes.len() - 1);
        self.levels.push(Level { decision, contractions, bounds, choices: Choices::default() });
        Ok(())
    }

    /// Bounds the rules of a decision, given those before it.
    fn enter(&mut self, depth: usize, meter: &mut Meter) -> Result<(), Stop> {
        if depth == self.levels.len() {
            let stage = self.plan.next_stage().expect("a stage for each decision");
            tracing::trace!(depth, work = stage.work(self.diagram.domains), "policy stage");
            self.add_level(&stage, meter)?;
        }
        let level = &mut self.levels[depth];
        level.contractions.iter().try_for_each(|step| step.run(&mut self.tables, meter))?;
        let count = self.diagram.domains[self.diagram.decisions[level.decision].var];
        level.choices.reset(&self.tables[level.bounds], count);
        Ok(())
    }

    /// Reports ever better strategies, until none can be `margin` above the incumbent.
    pub fn run(
        &mut self,
        margin: f64,
        meter: &mut Meter,
        progress: &dyn Progress,
    ) -> Result<(), Stop> {
        let (diagram, mut depth) = (self.diagram, 0);
        loop {
            let threshold = (progress.lower_bound() + margin - diagram.ln_scale).exp();
            let Level { decision, choices, .. } = &mut self.levels[depth];
            if choices.advance(threshold) {
                if depth + 1 < diagram.decisions.len() {
                    choices.write_rule(&mut self.tables[diagram.potentials.len() + *decision]);
                    depth += 1;
                    self.enter(depth, meter)?;
                    progress.nodes(1);
                    continue;
                }
                // The last decision's bounds are exact, so its first rule is its best.
                self.report(progress);
            }
            let Some(above) = depth.checked_sub(1) else { return Ok(()) };
            depth = above;
        }
    }

    fn report(&self, progress: &dyn Progress) {
        let mut assignment = vec![0; self.diagram.domains.len()];
        for level in &self.levels {
            let entries = self.diagram.decisions[level.decision].entries.iter();
            for (entry, &action) in entries.zip(&level.choices.actions) {
                assignment[entry.var] = entry.states[action];
            }
        }
        let lower = self.levels[self.levels.len() - 1].choices.best.ln() + self.diagram.ln_scale;
        progress.solution(&assignment, Interval { lower, upper: self.diagram.ceiling(lower) });
    }
}
