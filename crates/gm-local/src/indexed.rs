//! The problem with the indices that all workers share.

use gm_core::{Incidence, Problem, Stop};
use gm_graph::PrimalGraph;
use gm_variational::FactorGraph;

use crate::constants::{MANY_STATES, PROPAGATION_ROOM};
use crate::context::Context;
use crate::potentials::Potentials;

pub struct IndexedProblem<'p> {
    pub problem: &'p Problem,
    pub incidence: Incidence,
    pub graph: PrimalGraph,
    pub potentials: Potentials,
    /// Message passing's copy of the model, unless it would crowd the memory.
    pub factor_graph: Option<FactorGraph>,
    /// `true` for every variable: what a window fixes when it solves for MPE.
    pub all_fixed: Vec<bool>,
}

impl<'p> IndexedProblem<'p> {
    pub fn new(
        problem: &'p Problem,
        incidence: Incidence,
        context: &mut Context,
    ) -> Result<Self, Stop> {
        let model = problem.model();
        let potentials = Potentials::new(problem, context)?;
        context.spend(4.0 * model.entry_count() as f64 + 300.0 * model.factor_count() as f64)?;
        let has_room = PROPAGATION_ROOM * (model.bytes() as f64) < context.budget().free_bytes();
        let factor_graph =
            has_room.then(|| FactorGraph::new(problem, context.budget())).transpose()?;
        Ok(Self {
            problem,
            incidence,
            graph: PrimalGraph::new(model),
            potentials,
            factor_graph: factor_graph.filter(|graph| !graph.is_infeasible()),
            all_fixed: vec![true; model.variable_count()],
        })
    }

    /// Whether variables have so many states that it pays to try only a few.
    pub fn has_large_domains(&self) -> bool {
        self.potentials.unary.len() > MANY_STATES * self.all_fixed.len()
    }
}
