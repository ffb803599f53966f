//! Optimises the shifts and the weights of mini-buckets together.
//!
//! Any shifts that cancel and any weights that add up to 1 give a valid bound. So the sweeps may be
//! rough: they run in single precision, and give each MAP variable a small *temperature* as its
//! weight, which makes the bound smooth. Only their best result is kept, and the messages are then
//! computed from it exactly.

mod bucket;
mod cell;
mod lanes;
mod layout;
mod projection;

use std::f64::consts::LN_2;

use bucket::{balance_weights, match_marginals};
use cell::Cell;
use gm_core::simd::{Level, dispatch};
use gm_core::{Budget, Stop, Table};
use layout::Stage;
use rayon::prelude::*;

use super::buckets::MiniBuckets;
use super::constants::{EQUAL_WEIGHT_SWEEPS, HOT, LAST_SWEEPS, PARALLEL_CHUNKS, TASK_CHUNKS};
use super::tuning_memory::{chunks_of, port_chunks};

impl MiniBuckets {
    pub(super) fn tune(&mut self, sweeps: usize, budget: &Budget) -> Result<(), Stop> {
        let inexact = self.plan.mini_buckets().iter().filter(|mini| !mini.is_exact);
        let domains = self.factors.domains();
        let links = (0..domains.len()).flat_map(|var| self.plan.links(var));
        let ports = links.map(|link| link.members.len() as f64 * port_chunks(link.entries));
        let chunks = inexact.map(|mini| chunks_of(domains[mini.var], mini.message.len()));
        let chunks = chunks.chain(ports).sum();
        let mut slab = Table::zeroed(chunks, budget)?;
        let _projections = budget.reserve((self.plan.tuning_bytes - 32.0 * chunks).max(0.0))?;
        let (mut cells, stages) = layout::lay_out(self, &mut slab, budget)?;
        let fill = |cell: &mut Cell| layout::fill_table(self, cell, budget);
        let least_task = cells.len() * TASK_CHUNKS / (chunks as usize + 1);
        cells.par_iter_mut().with_min_len(least_task).try_for_each(fill)?;

        // Small weights make the bound tight but stiff, so more sweeps can afford smaller ones.
        let cold = (1.0 / sweeps as f32).min(0.5 * HOT);
        let least_share = 2.0 * cold;
        let mut best = f64::INFINITY;
        for sweep in 0..sweeps {
            let temperature = HOT * (cold / HOT).powf(sweep as f32 / sweeps as f32);
            cells.iter_mut().filter(|cell| cell.is_map).for_each(|cell| cell.weight = temperature);
            if sweep > 0 {
                let balancing = (sweep >= EQUAL_WEIGHT_SWEEPS).then_some((sweep, least_share));
                backward(&mut cells, &stages, balancing, false, budget)?;
            } else {
                cells.iter_mut().for_each(|cell| cell.softness = cell.weight);
            }
            forward(&mut cells, &stages, budget)?;
            // This is the smoothed bound, up to a constant. A NaN would never be adopted.
            let bound: f64 = cells.iter().map(|cell| f64::from(cell.constant)).sum();
            if bound < best && (sweep + LAST_SWEEPS >= sweeps || sweep % LAST_SWEEPS == 0) {
                best = bound;
                self.adopt(&cells, &stages);
            }
        }
        if sweeps > 0 {
            backward(&mut cells, &stages, None, true, budget)?;
            for cell in &cells {
                self.uncertainties[self.plan.mini_buckets()[cell.mini].var] = cell.uncertainty();
            }
        }
        Ok(())
    }

    /// Takes over the result, and restores in double precision what makes a bound valid.
    fn adopt(&mut self, cells: &[Cell], stages: &[Stage]) {
        for stage in stages {
            let cells = &cells[stage.cells.clone()];
            for cells in stage.buckets.iter().map(|bucket| &cells[bucket.clone()]) {
                let total: f64 = cells.iter().map(|cell| f64::from(cell.weight)).sum();
                for cell in cells.iter().filter(|cell| !cell.is_map) {
                    self.weights[cell.mini] = f64::from(cell.weight) / total;
                }
            }
            // The shifts of a link are adjacent. Its first end takes what cancels the others.
            for link in stage.rounds.iter().flatten() {
                let port = |&(cell, port): &(usize, usize)| &cells[cell].ports[port];
                let entries = link.states * port(&link.ends[0]).projection.stride;
                let (first, rest) = self.shifts[link.start..].split_at_mut(entries);
                first.fill(0.0);
                for (shifts, end) in rest.chunks_exact_mut(entries).zip(&link.ends[1..]) {
                    let tuned = port(end).shift.as_flattened();
                    for ((shift, first), &tuned) in shifts.iter_mut().zip(&mut *first).zip(tuned) {
                        *shift = f64::from(tuned) * LN_2;
                        *first -= *shift;
                    }
                }
            }
        }
    }
}

/// Applies `step` to each cell of a stage, on several threads if that pays.
#[inline(always)]
fn for_each_cell(stage: &Stage, cells: &mut [Cell], step: impl Fn(&mut Cell) + Sync + Send) {
    if stage.chunks < PARALLEL_CHUNKS || cells.len() == 1 {
        cells.iter_mut().for_each(step);
    } else {
        cells.par_iter_mut().with_max_len(1).for_each(step);
    }
}

fn forward(cells: &mut [Cell], stages: &[Stage], budget: &Budget) -> Result<(), Stop> {
    let level = Level::new();
    for stage in stages {
        let (earlier, cells) = cells[..stage.cells.end].split_at_mut(stage.cells.start);
        for_each_cell(stage, cells, |cell| {
            dispatch!(level, simd => {
                cell.combine(simd, earlier);
                cell.take_turn(simd, 0);
                if !cell.is_split {
                    cell.send(simd);
                }
            });
        });
        for (links, round) in stage.rounds.iter().zip(1..) {
            for link in links {
                dispatch!(level, simd => match_marginals(simd, cells, link));
            }
            for_each_cell(stage, cells, |cell| {
                let Some(last) = cell.ports.last().map(|port| port.round) else { return };
                dispatch!(level, simd => {
                    cell.take_turn(simd, round);
                    if round == last + 1 {
                        cell.send(simd);
                    }
                });
            });
        }
        if stage.chunks >= PARALLEL_CHUNKS
            || stage.cells.end.is_multiple_of(8)
            || stage.cells.start == 0
        {
            budget.check()?;
        }
    }
    Ok(())
}

/// `balancing` has the arguments of [`balance_weights`], if the weights are to move.
fn backward(
    cells: &mut [Cell],
    stages: &[Stage],
    balancing: Option<(usize, f32)>,
    is_last: bool,
    budget: &Budget,
) -> Result<(), Stop> {
    let level = Level::new();
    for stage in stages.iter().rev() {
        let (cells, later) = cells[stage.cells.start..].split_at_mut(stage.cells.len());
        for_each_cell(stage, cells, |cell| {
            let receiver = cell.receiver.map(|(index, place)| {
                let receiver = &later[index - stage.cells.end];
                (receiver, &receiver.senders[place].1)
            });
            dispatch!(level, simd => cell.believe(simd, receiver, is_last));
        });
        for bucket in &stage.buckets {
            if let Some((sweep, least_share)) = balancing
                && !cells[bucket.start].is_map
            {
                balance_weights(&mut cells[bucket.clone()], sweep, least_share);
            }
        }
        if stage.chunks >= PARALLEL_CHUNKS {
            budget.check()?;
        }
    }
    Ok(())
}
