//! The sum that judges every change: the true one if it is affordable, else a part of it.
//!
//! A sum that is too wide is narrowed by fixing a cutset of its variables, which the search then
//! maximises like the MAP variables. What remains adds up some of the true sum's terms, so it is
//! still a lower bound. The cutset shrinks as the work grows, until it is empty.

use gm_core::{Problem, Reservation, Stop};
use gm_graph::{OrderSearch, PrimalGraph};
use rand::RngExt;

use crate::constants::{
    EVALUATION_SHARE, FREE_ENTRIES, MESSAGE_MEMORY_SHARE, ORDERING_SHARE, WORTHWHILE_GROWTH,
    WORTHWHILE_SHRINKING,
};
use crate::context::Context;
use crate::cutset::Cutset;
use crate::sum_plan::SumPlan;
use crate::work::{ENTRY_WORK, ordering_work};

/// Plans the conditioned sum, better and better.
pub struct Objective {
    /// The primal graph without the MAP variables.
    graph: PrimalGraph,
    domains: Vec<usize>,
    orders: OrderSearch,
    /// The last plan's entries, and whether it cut anything.
    planned: Option<(f64, bool)>,
    _reservation: Reservation,
}

impl Objective {
    pub fn new(problem: &Problem, context: &mut Context) -> Result<Self, Stop> {
        let count = problem.variable_count();
        let arcs: usize = problem.model().factors().map(|factor| factor.scope.len().pow(2)).sum();
        let _reservation = context.budget().reserve((12 * arcs + 200 * count) as f64)?;
        let sum = problem.conditioned_on(&vec![0; count]);
        let (graph, domains) = (PrimalGraph::new(sum.model()), sum.domains().to_vec());
        let seed = context.rng.random();
        let orders = OrderSearch::on_graph(&graph, &domains, sum.is_map(), seed, context.budget())?;
        context.spend(ordering_work(count) + 20.0 * arcs as f64)?;
        Ok(Self { graph, domains, orders, planned: None, _reservation })
    }

    /// Whether the exact sum would cost more than all the `work` so far.
    pub fn is_out_of_reach(&self, work: f64) -> bool {
        ENTRY_WORK * self.orders.cost().ln_entries.exp() > work
    }

    /// A plan that suits a search of `work` so far, and of which `copies` fit the memory. It is
    /// `None` if the last one is as good.
    pub fn plan(
        &mut self,
        problem: &Problem,
        work: f64,
        copies: usize,
        context: &mut Context,
    ) -> Result<Option<SumPlan>, Stop> {
        let count = self.domains.len();
        let free = FREE_ENTRIES * count as f64;
        if self.orders.cost().ln_entries > free.ln() && self.orders.cost().is_complete {
            let trials = (ORDERING_SHARE * work / ordering_work(count)).floor();
            self.orders.improve(trials as usize, context.budget())?;
            context.spend(trials * ordering_work(count))?;
        }
        // Each message has two slots, and at most half the entries of its joint table.
        let room = MESSAGE_MEMORY_SHARE * context.budget().free_bytes() / (8 * copies) as f64;
        let allowed = (free + EVALUATION_SHARE * work / ENTRY_WORK).min(room);
        let exact = self.orders.cost().ln_entries.exp();
        match self.planned {
            Some((entries, false)) if exact > WORTHWHILE_SHRINKING * entries => return Ok(None),
            Some((entries, true)) if exact > allowed && allowed < WORTHWHILE_GROWTH * entries => {
                return Ok(None);
            }
            _ => {}
        }
        let order = self.orders.order();
        let mut cap =
            if exact <= allowed { allowed } else { allowed / (count as f64 / 16.0).max(1.0) };
        let cutset = loop {
            let late = |var| order.position(var);
            let cutset = Cutset::new(&self.graph, &self.domains, &order, cap, late, context)?;
            if cutset.entries <= 1.01 * allowed || cap < 2.0 {
                break cutset;
            }
            cap /= 4.0;
        };
        let cut = cutset.is_cut.iter().filter(|&&is_cut| is_cut).count();
        tracing::debug!(work, cutset.entries, cut, "planned the conditioned sum");
        let is_fixed = cutset.is_cut.iter().zip(problem.is_map()).map(|(cut, map)| cut | map);
        let plan = SumPlan::new(problem.model(), is_fixed.collect(), &order, context)?;
        self.planned = Some((cutset.entries, cut > 0));
        Ok(Some(plan))
    }
}
