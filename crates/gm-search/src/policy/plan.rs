//! The contractions of a search along one order, planned from scopes alone.
//!
//! Decisions are fixed in the reverse of the order. Each stage multiplies in the rule that was just
//! fixed, and sums out what no later decision observes, as far as that grows no table. So the deep
//! stages, which run most often, have small tables, and their bounds forget the fixed past. A stage
//! then bounds the rest by maximising over the later decisions. A step whose inputs an earlier stage
//! had is not done again.

use gm_core::{Var, table_entries};
use hashbrown::HashMap;

use super::diagram::Diagram;
use super::dual::Contraction;

/// A contraction that has no offsets yet.
pub(super) struct Step {
    pub axes: Vec<Var>,
    pub inputs: Vec<usize>,
    pub output: usize,
    pub maximises: bool,
}

/// What is due between the previous decision and this one.
pub(super) struct Stage {
    pub decision: usize,
    /// The last gives a bound on the utility for each state of the decision's family.
    pub steps: Vec<Step>,
}

impl Stage {
    pub fn work(&self, domains: &[usize]) -> f64 {
        let work = |it: &Step| Contraction::work(table_entries(domains, &it.axes), it.inputs.len());
        self.steps.iter().map(work).sum()
    }
}

/// A sum of a product of tables.
#[derive(Clone)]
struct Sum {
    tables: Vec<usize>,
    /// In the order of elimination.
    vars: Vec<Var>,
}

/// Gives the stages one after the other.
pub(super) struct Plan<'a> {
    diagram: &'a Diagram<'a>,
    /// Of all tables: the diagram's potentials, its rules, and then the steps' outputs.
    pub scopes: Vec<Vec<Var>>,
    positions: Vec<usize>,
    /// The decisions that have no stage yet, the next one last.
    open: Vec<usize>,
    /// The expected utility, less the rules of those.
    exact: Sum,
    outputs: HashMap<(Var, bool, Vec<usize>), usize>,
    steps: Vec<Step>,
}

impl<'a> Plan<'a> {
    pub fn new(diagram: &'a Diagram, order: &[Var]) -> Self {
        let mut positions = vec![0; diagram.domains.len()];
        order.iter().enumerate().for_each(|(at, &var)| positions[var] = at);
        let mut open: Vec<usize> = (0..diagram.decisions.len()).collect();
        open.sort_by_key(|&decision| positions[diagram.decisions[decision].var]);
        let mut sum = Sum { tables: (0..diagram.potentials.len()).collect(), vars: order.to_vec() };
        let first = positions[diagram.decisions[open[0]].var];
        let (scopes, exact, outputs) = (diagram.scopes().collect(), sum.clone(), HashMap::new());
        let mut plan = Self { diagram, scopes, positions, open, exact, outputs, steps: Vec::new() };
        order[..first].iter().for_each(|&var| plan.eliminate(&mut sum, var, false));
        Self { exact: sum, ..plan }
    }

    fn entries(&self, scope: &[Var]) -> f64 {
        table_entries(self.diagram.domains, scope)
    }

    /// The tables that have `var`, and all their variables.
    fn bucket(&self, sum: &Sum, var: Var) -> (Vec<usize>, Vec<Var>) {
        let has_it = |&table: &usize| self.scopes[table].contains(&var);
        let inputs: Vec<usize> = sum.tables.iter().copied().filter(has_it).collect();
        let mut axes = vec![var];
        inputs.iter().for_each(|&table| axes.extend(&self.scopes[table]));
        axes.sort_unstable_by_key(|&var| std::cmp::Reverse(self.positions[var]));
        axes.dedup();
        (inputs, axes)
    }

    fn eliminate(&mut self, sum: &mut Sum, var: Var, maximises: bool) {
        let (mut inputs, axes) = self.bucket(sum, var);
        inputs.sort_unstable();
        sum.tables.retain(|table| !inputs.contains(table));
        sum.vars.retain(|&other| other != var);
        sum.tables.push(*self.outputs.entry((var, maximises, inputs.clone())).or_insert_with(
            || {
                let output = self.scopes.len();
                self.scopes.push(axes.iter().copied().filter(|&other| other != var).collect());
                self.steps.push(Step { axes, inputs, output, maximises });
                output
            },
        ));
    }

    /// Sums out what no open decision needs, as long as that grows no table.
    fn shrink(&mut self, sum: &mut Sum) {
        let decisions = self.open.iter().map(|&decision| &self.diagram.decisions[decision]);
        let needed: Vec<Var> = decisions.flat_map(|decision| decision.family()).collect();
        let mut count = usize::MAX;
        while sum.vars.len() < count {
            count = sum.vars.len();
            for var in sum.vars.clone().into_iter().rev().filter(|var| !needed.contains(var)) {
                let (inputs, axes) = self.bucket(sum, var);
                let sizes = inputs.iter().map(|&table| self.entries(&self.scopes[table]));
                if self.entries(&axes) <= self.entries(&[var]) * sizes.fold(1.0, f64::max) {
                    self.eliminate(sum, var, false);
                }
            }
        }
    }

    pub fn next_stage(&mut self) -> Option<Stage> {
        let (diagram, mut sum) = (self.diagram, self.exact.clone());
        let decision = *self.open.last()?;
        self.shrink(&mut sum);
        self.exact = sum.clone();
        self.exact.tables.push(diagram.potentials.len() + decision);
        self.open.pop();

        let family = diagram.decisions[decision].family();
        sum.vars.retain(|var| !family.contains(var));
        let later: Vec<Var> = self.open.iter().map(|&it| diagram.decisions[it].var).collect();
        while sum.vars.iter().any(|var| later.contains(var)) {
            let var = sum.vars[0];
            self.eliminate(&mut sum, var, later.contains(&var));
        }
        // Only sums are left, which may go in any order.
        while let Some((_, var)) = (sum.vars.iter())
            .map(|&var| (self.entries(&self.bucket(&sum, var).1), var))
            .min_by(|a, b| a.0.total_cmp(&b.0))
        {
            self.eliminate(&mut sum, var, false);
        }
        let (inputs, output) = (sum.tables, self.scopes.len());
        self.steps.push(Step { axes: family.clone(), inputs, output, maximises: false });
        self.scopes.push(family);
        Some(Stage { decision, steps: std::mem::take(&mut self.steps) })
    }
}
