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
use super::constants::{EQUAL_WEIGHT_SWEEPS, HOT, PARALLEL_CHUNKS, TASK_CHUNKS};
use super::tuning_memory::chunks_of;

impl MiniBuckets {
    pub(super) fn tune(&mut self, sweeps: usize, budget: &Budget) -> Result<(), Stop> {
        let inexact = self.plan.mini_buckets().iter().filter(|mini| !mini.is_exact);
        let domains = self.factors.domains();
        let chunks = inexact.map(|mini| chunks_of(domains[mini.var], mini.message.len())).sum();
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
            if bound < best {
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
        for (stage, bucket) in stages.iter().flat_map(|s| s.buckets.iter().map(move |b| (s, b))) {
            let cells = &cells[stage.cells.clone()][bucket.clone()];
            let total: f64 = cells.iter().map(|cell| f64::from(cell.weight)).sum();
            for cell in cells.iter().filter(|cell| !cell.is_map) {
                self.weights[cell.mini] = f64::from(cell.weight) / total;
            }
            // The shifts of a bucket are adjacent. Its first cell takes what cancels the others.
            let first = self.plan.mini_buckets()[cells[0].mini].shift.clone();
            let (first, rest) = self.shifts[first.start..].split_at_mut(first.len());
            first.fill(0.0);
            for (shifts, cell) in rest.chunks_exact_mut(first.len()).zip(&cells[1..]) {
                for ((shift, first), &tuned) in
                    shifts.iter_mut().zip(&mut *first).zip(cell.shift.as_flattened())
                {
                    *shift = f64::from(tuned) * LN_2;
                    *first -= *shift;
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
                if !cell.is_split {
                    cell.send(simd);
                }
            });
        });
        for bucket in &stage.buckets {
            dispatch!(level, simd => match_marginals(simd, &mut cells[bucket.clone()]));
        }
        if !stage.buckets.is_empty() {
            for_each_cell(stage, cells, |cell| {
                if cell.is_split {
                    dispatch!(level, simd => cell.send(simd));
                }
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
