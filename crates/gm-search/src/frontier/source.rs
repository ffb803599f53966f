//! What is fixed about a search: the problem, its tree and the dense upward messages.

use gm_bounds::UpwardMessages;
use gm_core::{Problem, Var, table_entries};
use gm_graph::JoinTree;

pub(super) struct Source<'a> {
    pub problem: &'a Problem,
    pub tree: JoinTree,
    pub messages: UpwardMessages<'a>,
}

impl Source<'_> {
    /// The MAP variables, then the sum variables.
    pub fn split<'v>(&self, vars: impl IntoIterator<Item = &'v Var>) -> [Vec<Var>; 2] {
        vars.into_iter().partition(|&&var| self.problem.is_map()[var]).into()
    }

    pub fn entries(&self, vars: &[Var]) -> usize {
        table_entries(self.problem.domains(), vars) as usize
    }
}
