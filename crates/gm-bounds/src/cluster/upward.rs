//! One pass of join-tree messages towards the root, kept for a search to read on its way down.
//!
//! A cluster eliminates its own variables in a few stages and keeps the functions before each. So a
//! search can assign them a few at a time, in the opposite order, with a bound after every stage.

use gm_core::{Budget, Factor, Problem, Stop, Var, table_entries};
use gm_graph::JoinTree;

use super::messages::{Lists, Messages};
use super::program::{Price, Program};
use super::steps::Id;
use super::tables::Tables;
use crate::Limit;

/// A stage takes no further variable once it has this many joint states.
const STAGE_ENTRIES: f64 = 16.0;

/// Some variables of a cluster that its parent does not have. Either all are summed or none is.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The variables, slowest axis first.
    pub vars: Vec<Var>,
    functions: Vec<Id>,
}

/// An upward pass that is priced but has no tables yet.
#[derive(Debug)]
pub struct UpwardPlan<'a> {
    program: Program<'a>,
    messages: Lists,
    stages: Vec<Vec<Stage>>,
}

impl<'a> UpwardPlan<'a> {
    /// Plans a message from each cluster. The root's is the bound on the optimum.
    pub fn new(problem: &'a Problem, tree: &JoinTree, budget: &Budget) -> Result<Self, Stop> {
        tree.check_for(problem.model())?;
        let program =
            Program::new(problem.model(), problem.is_map(), tree.order(), Limit::None, budget)?;
        let mut messages = Messages::new(program, tree, budget)?;
        let mut all_stages = Vec::with_capacity(tree.clusters().len());
        for (index, cluster) in tree.clusters().iter().enumerate() {
            messages.pay(budget)?;
            let mut own = cluster.own_vars();
            own.sort_by_key(|&var| (problem.is_map()[var], tree.order().position(var)));
            let mut stages: Vec<Stage> = Vec::new();
            let (mut left, mut functions) = (cluster.vars.clone(), messages.gather(index, None));
            let mut own = own.into_iter().peekable();
            while let Some(first) = own.next() {
                let mut vars = vec![first];
                while table_entries(problem.domains(), &vars) < STAGE_ENTRIES
                    && let Some(var) =
                        own.next_if(|&v| problem.is_map()[v] == problem.is_map()[first])
                {
                    vars.insert(0, var);
                }
                left.retain(|var| !vars.contains(var));
                let after = messages.program.eliminate(&functions, &left);
                stages
                    .insert(0, Stage { vars, functions: std::mem::replace(&mut functions, after) });
            }
            messages.upward.set(index, messages.program.eliminate(&functions, &left));
            all_stages.push(stages);
        }
        Ok(Self { program: messages.program, messages: messages.upward, stages: all_stages })
    }

    /// What [`run`](Self::run) takes.
    pub fn price(&self) -> Price {
        self.program.price()
    }

    /// Computes the messages.
    pub fn run(self, budget: &Budget) -> Result<UpwardMessages<'a>, Stop> {
        let mut tables = Tables::new(self.program, budget)?;
        tables.run(0..tables.program.steps.len(), &[], budget)?;
        Ok(UpwardMessages { tables, messages: self.messages, stages: self.stages })
    }
}

/// For each cluster, an upper bound on what its subtree contributes, given its separator.
#[derive(Debug)]
pub struct UpwardMessages<'a> {
    tables: Tables<'a>,
    messages: Lists,
    stages: Vec<Vec<Stage>>,
}

impl UpwardMessages<'_> {
    /// The functions whose product is the message of `cluster`.
    pub fn of(&self, cluster: usize) -> impl Iterator<Item = Factor<'_>> {
        self.messages.of(cluster).iter().map(|&id| self.tables.function(id))
    }

    /// The stages of `cluster` from the top down, so those of MAP variables come first.
    pub fn stages(&self, cluster: usize) -> &[Stage] {
        &self.stages[cluster]
    }

    /// The functions whose product bounds the subtree, given the separator and all up to `stage`.
    pub fn after<'s>(&'s self, stage: &'s Stage) -> impl Iterator<Item = Factor<'s>> {
        stage.functions.iter().map(|&id| self.tables.function(id))
    }

    /// The bound on the optimum.
    pub fn bound(&self) -> f64 {
        self.tables.at(self.messages.of_root(), &[])
    }
}
