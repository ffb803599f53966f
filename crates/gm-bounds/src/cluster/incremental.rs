//! Incremental bounds for a static order of the MAP variables, after Yuan and Hansen (2009).
//!
//! The order is a post-order of the join tree: a variable's home is the first cluster that holds it.
//! After a variable is assigned, only the messages on the way to the next home are computed again.
//! Every depth has its own tables, over the variables that are still open there, so backtracking
//! restores nothing and deep messages are small.

use gm_core::{Budget, Problem, State, Stop, Var};
use gm_graph::JoinTree;

use super::messages::Messages;
use super::program::{Price, Program};
use super::steps::Id;
use super::tables::Tables;
use crate::Limit;

#[derive(Debug)]
struct Depth {
    /// The steps that follow those of the depth before end here.
    end: usize,
    /// Their product is the bound, as a function of this depth's variable.
    bound: Vec<Id>,
}

/// Incremental bounds that are priced but have no tables yet.
#[derive(Debug)]
pub struct IncrementalPlan<'a> {
    program: Program<'a>,
    vars: Vec<Var>,
    depths: Vec<Depth>,
}

impl<'a> IncrementalPlan<'a> {
    /// Plans one descent through all MAP variables that have several states.
    pub fn new(
        problem: &'a Problem,
        tree: &JoinTree,
        limit: Limit,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        tree.check_for(problem.model())?;
        let mut is_open = problem.is_map().to_vec();
        let mut homes: Vec<(usize, Vec<Var>)> = Vec::new();
        for (index, cluster) in tree.clusters().iter().enumerate() {
            let mut residents = cluster.vars.clone();
            residents.retain(|&var| std::mem::take(&mut is_open[var]));
            if !residents.is_empty() {
                homes.push((index, residents));
            }
        }
        let vars: Vec<Var> = homes.iter().flat_map(|home| &home.1).copied().collect();
        let mut program =
            Program::new(problem.model(), problem.is_map(), tree.order(), limit, budget)?;
        program.lead_with(&vars);
        let mut messages = Messages::new(program, tree, budget)?;
        let mut depths = Vec::with_capacity(vars.len());
        let mut previous = None;
        for (home, residents) in homes {
            match previous.replace(home) {
                None => messages.collect(home, budget)?,
                Some(previous) => messages.walk(previous, home, budget)?,
            }
            // One table over all residents, maximised from its end, serves each of them in turn.
            let mut bounds = vec![messages.belief(home, &residents)];
            for count in (1..residents.len()).rev() {
                let joint = &bounds[bounds.len() - 1];
                bounds.push(messages.program.eliminate(joint, &residents[..count]));
            }
            let end = messages.program.steps.len();
            depths.extend(bounds.into_iter().rev().map(|bound| Depth { end, bound }));
            residents.iter().for_each(|&var| messages.program.is_fixed[var] = true);
        }
        Ok(Self { program: messages.program, vars, depths })
    }

    /// What the first descent takes.
    pub fn price(&self) -> Price {
        self.program.price()
    }
}

/// Bounds for the values of each MAP variable, given the states of those before it.
#[derive(Debug)]
pub struct IncrementalBounds<'a> {
    tables: Tables<'a>,
    vars: Vec<Var>,
    depths: Vec<Depth>,
}

impl<'a> IncrementalBounds<'a> {
    /// Allocates the plan's tables, or says what they need.
    pub fn new(plan: IncrementalPlan<'a>, budget: &Budget) -> Result<Self, Stop> {
        Ok(Self {
            tables: Tables::new(plan.program, budget)?,
            vars: plan.vars,
            depths: plan.depths,
        })
    }

    /// The variable of each depth.
    pub fn vars(&self) -> &[Var] {
        &self.vars
    }

    /// Whether the bounds at the last depth are the values of complete assignments.
    pub fn is_exact(&self) -> bool {
        self.tables.program.is_exact
    }

    /// Appends a bound for each value of the variable at `depth`, whose own state is overwritten.
    ///
    /// Each shallower depth must have been expanded, in turn, under the states that it has now.
    pub fn expand(
        &mut self,
        depth: usize,
        states: &mut [State],
        bounds: &mut Vec<f64>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let start = depth.checked_sub(1).map_or(0, |above| self.depths[above].end);
        self.tables.run(start..self.depths[depth].end, states, budget)?;
        self.tables.along(&self.depths[depth].bound, self.vars[depth], states, bounds);
        Ok(())
    }
}
