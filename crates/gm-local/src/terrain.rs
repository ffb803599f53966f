//! The problem with the indices that all workers share.

use gm_core::{Incidence, Problem, Stop};
use gm_graph::PrimalGraph;
use gm_variational::FactorGraph;

use super::effort::Effort;
use super::landscape::Landscape;

pub struct Terrain<'p> {
    pub problem: &'p Problem,
    pub incidence: Incidence,
    pub graph: PrimalGraph,
    pub landscape: Landscape,
    /// Message passing's copy of the model, unless it would crowd the memory.
    pub factor_graph: Option<FactorGraph>,
    /// `true` for every variable: what a window fixes when it solves for MPE.
    pub all_fixed: Vec<bool>,
}

impl<'p> Terrain<'p> {
    pub fn new(
        problem: &'p Problem,
        incidence: Incidence,
        effort: &mut Effort,
    ) -> Result<Self, Stop> {
        let model = problem.model();
        let landscape = Landscape::new(problem, effort)?;
        effort.spend(4.0 * model.entry_count() as f64 + 300.0 * model.factor_count() as f64)?;
        let has_room = 8.0 * (model.bytes() as f64) < effort.budget.free_bytes();
        let factor_graph =
            has_room.then(|| FactorGraph::new(problem, &effort.budget)).transpose()?;
        Ok(Self {
            problem,
            incidence,
            graph: PrimalGraph::new(model),
            landscape,
            factor_graph: factor_graph.filter(|graph| !graph.is_infeasible()),
            all_fixed: vec![true; model.variable_count()],
        })
    }

    /// Whether variables have so many states that it pays to try only a few.
    pub fn has_large_domains(&self) -> bool {
        self.landscape.unary.len() > 3 * self.all_fixed.len()
    }
}
