//! Lays the inexact mini-buckets of a plan out as cells, in stages that can run in parallel.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use gm_core::kernel::{Elimination, SUM};
use gm_core::math::largest;
use gm_core::{Budget, Factor, LN_ZERO, Stop, Var, table_entries};

use super::super::constants::FIRST_RATE;
use super::super::{MiniBucketPlan, MiniBuckets};
use super::cell::{Cell, Port};
use super::lanes::{Chunk, LANES};
use super::projection::Projection;

/// Stands in for a zero: far below what a sweep resolves, yet small enough to keep precision.
const FLOOR: f32 = -1000.0;

/// Cells whose senders are all in earlier stages. A bucket's cells are adjacent.
pub(super) struct Stage {
    pub cells: Range<usize>,
    /// The split buckets, as ranges within the stage.
    pub buckets: Vec<Range<usize>>,
    /// The links, in rounds within which no two share a cell.
    pub rounds: Vec<Vec<Joint>>,
    /// The chunks in all its tables.
    pub chunks: usize,
}

/// A link of the plan, as the cells of a stage see it.
pub(super) struct Joint {
    /// Each member's place in the stage, and that of the link among its ports.
    pub ends: Vec<(usize, usize)>,
    pub states: usize,
    /// Where its shifts start among the bound's.
    pub start: usize,
}

/// The inexact variables, each with the length of the longest chain of messages into its bucket.
fn staged_variables(plan: &MiniBucketPlan) -> Vec<(usize, Var)> {
    let minis = plan.mini_buckets();
    let mut depths = vec![0; plan.order().vars().len()];
    let mut staged = Vec::new();
    for &var in plan.order().vars().iter().filter(|&&var| !minis[plan.bucket(var).start].is_exact) {
        staged.push((depths[var], var));
        for receiver in plan.bucket(var).filter_map(|mini| minis[mini].receiver) {
            depths[minis[receiver].var] = depths[minis[receiver].var].max(depths[var] + 1);
        }
    }
    staged.sort_by_key(|&(depth, _)| depth);
    staged
}

/// Builds the cells in `slab`. Their tables are still empty.
pub(super) fn lay_out<'a>(
    source: &MiniBuckets,
    mut slab: &'a mut [Chunk],
    budget: &Budget,
) -> Result<(Vec<Cell<'a>>, Vec<Stage>), Stop> {
    let (plan, domains) = (&source.plan, source.factors.domains());
    let minis = plan.mini_buckets();
    let (mut cells, mut stages) = (Vec::<Cell>::with_capacity(minis.len()), Vec::<Stage>::new());
    let mut cell_of = vec![0; minis.len()];
    for (depth, var) in staged_variables(plan) {
        budget.check()?;
        if depth == stages.len() {
            stages.push(Stage {
                cells: cells.len()..cells.len(),
                buckets: Vec::new(),
                rounds: Vec::new(),
                chunks: 0,
            });
        }
        let (stage, bucket, states) = (&mut stages[depth], plan.bucket(var), domains[var]);
        if bucket.len() > 1 {
            stage.buckets.push(stage.cells.len()..stage.cells.len() + bucket.len());
        }
        for mini in bucket.clone() {
            let index = cells.len();
            let mut senders = Vec::new();
            for &sender in plan.senders(mini).iter().filter(|&&sender| !minis[sender].is_exact) {
                cells[cell_of[sender]].receiver = Some((index, senders.len()));
                let projection =
                    Projection::new(domains, plan.separator(mini), plan.separator(sender));
                senders.push((cell_of[sender], projection));
            }
            let rows = minis[mini].message.len();
            let run = rows.div_ceil(LANES);
            let mut take = |chunks| slab.split_off_mut(..chunks).expect("the slab was priced");
            let cell = Cell {
                mini,
                rows,
                senders,
                receiver: None,
                table: None,
                terms: take(states * run),
                message: take(run),
                masses: take(run),
                beliefs: take(run),
                ports: Vec::new(),
                weight: source.weights[mini] as f32,
                softness: 1.0,
                entropy: 0.0,
                constant: 0.0,
                is_split: bucket.len() > 1,
                is_map: plan.is_map[var],
            };
            cell.beliefs.fill([1.0; LANES]);
            cell_of[mini] = index;
            stage.cells.end += 1;
            stage.chunks += cell.terms.len();
            cells.push(cell);
        }
        for link in plan.links(var) {
            let minis = link.members.iter().map(|member| bucket.start + member);
            let busy = minis.clone().filter_map(|mini| cells[cell_of[mini]].ports.last());
            let round = busy.map(|port| port.round + 1).max().unwrap_or(0);
            let mut ends = Vec::with_capacity(link.members.len());
            for mini in minis {
                let chunks = link.entries.div_ceil(LANES);
                let mut take = || slab.split_off_mut(..chunks).expect("the slab was priced");
                let port = Port {
                    projection: Projection::new(domains, plan.separator(mini), &link.scope),
                    round,
                    shift: take(),
                    moves: take(),
                    gains: take(),
                    marginal: take(),
                    pulls: take(),
                    rates: take(),
                };
                port.rates.fill([FIRST_RATE; LANES]);
                let ports = &mut cells[cell_of[mini]].ports;
                ends.push((cell_of[mini] - stage.cells.start, ports.len()));
                ports.push(port);
            }
            stage.rounds.resize_with(stage.rounds.len().max(round + 1), Vec::new);
            stage.rounds[round].push(Joint { ends, states, start: link.start });
        }
    }
    Ok((cells, stages))
}

/// Fills a cell's table so that its peak is 0.
pub(super) fn fill_table(
    source: &MiniBuckets,
    cell: &mut Cell,
    budget: &Budget,
) -> Result<(), Stop> {
    budget.check()?;
    let (plan, domains) = (&source.plan, source.factors.domains());
    let factors = plan.factors(cell.mini).iter().map(|&factor| source.factors.factor(factor));
    let exact = plan.senders(cell.mini).iter().filter(|&&s| plan.mini_buckets()[s].is_exact);
    let inputs: Vec<Factor> = factors.chain(exact.map(|&sender| source.message(sender))).collect();
    if inputs.is_empty() {
        return Ok(());
    }
    // The table spans only the inputs' variables, unless it would then be slow to read.
    let separator = plan.separator(cell.mini);
    let mut axes = separator.to_vec();
    axes.retain(|var| inputs.iter().any(|input| input.scope.contains(var)));
    let mut projection = Projection::new(domains, separator, &axes);
    if !projection.is_vectorised() {
        (axes, projection) = (separator.to_vec(), Projection::new(domains, separator, separator));
    }
    axes.push(plan.mini_buckets()[cell.mini].var);
    axes.reverse();
    let mut joint = vec![0.0; table_entries(domains, &axes) as usize];
    Elimination { axes: &axes, keep: &axes, weight: SUM }
        .run(domains, &inputs, &mut joint, budget)?;
    let peak = Some(largest(&joint)).filter(|&peak| peak > LN_ZERO).unwrap_or(0.0);
    let table = joint.iter().map(|ln| (((ln - peak) * LOG2_E) as f32).max(FLOOR)).collect();
    cell.table = Some((table, projection));
    Ok(())
}
