//! A model's tables in the form that loses least when states merge, and the merging of one axis.

use gm_core::math::larger;
use gm_core::{Budget, LN_ZERO, Model, State, Stop, Var};

use super::Side;

/// The same weights as a model's, with all that depends on one variable alone in its unary table.
pub(super) struct Tables {
    pub constant: f64,
    pub unaries: Vec<Vec<f64>>,
    /// The tables over several variables. Each possible state of each axis has a peak of 0.
    pub shared: Vec<(Vec<Var>, Vec<f64>)>,
}

impl Tables {
    pub fn new(model: &Model, budget: &Budget) -> Result<Self, Stop> {
        let domains = model.domains();
        let unaries = domains.iter().map(|&states| vec![0.0; states]).collect();
        let mut tables = Self { constant: 0.0, unaries, shared: Vec::new() };
        for factor in model.factors() {
            budget.check()?;
            let mut table = factor.table.to_vec();
            for (axis, &var) in factor.scope.iter().enumerate() {
                let axis = Axis::of(factor.scope.iter().map(|&var| domains[var]), axis);
                let peaks = axis.take_peaks(&mut table);
                tables.unaries[var].iter_mut().zip(peaks).for_each(|(sum, peak)| *sum += peak);
            }
            match factor.scope {
                [] => tables.constant += table[0],
                [_] => {}
                scope => tables.shared.push((scope.to_vec(), table)),
            }
        }
        Ok(tables)
    }
}

/// Where one axis lies in a table: in blocks that have a run of `inner` entries for each state.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub states: usize,
    pub inner: usize,
}

impl Axis {
    pub fn of(sizes: impl Iterator<Item = usize>, axis: usize) -> Self {
        let mut rest = sizes.skip(axis);
        Self { states: rest.next().unwrap_or(1), inner: rest.product() }
    }

    /// The entries of one state, in the order of the other axes.
    pub fn append_row(self, table: &[f64], state: State, row: &mut Vec<f64>) {
        let blocks = table.chunks_exact(self.states * self.inner);
        match self.inner {
            1 => row.extend(blocks.map(|block| block[state])),
            inner => blocks.for_each(|block| row.extend(&block[state * inner..][..inner])),
        }
    }

    /// The table in which each group of states is one state, with their extreme entries.
    pub fn merged(self, table: &[f64], groups: &[Vec<State>], side: Side) -> Vec<f64> {
        let inner = self.inner;
        let mut merged = Vec::with_capacity(table.len() / self.states * groups.len());
        for block in table.chunks_exact(self.states * inner) {
            for group in groups {
                if inner == 1 {
                    let entries = group.iter().map(|&state| block[state]);
                    merged.extend(entries.reduce(|a, b| side.extreme(a, b)));
                    continue;
                }
                let (start, run) = (merged.len(), |state: State| &block[state * inner..][..inner]);
                merged.extend_from_slice(run(group[0]));
                for &state in &group[1..] {
                    let pairs = merged[start..].iter_mut().zip(run(state));
                    pairs.for_each(|(kept, &entry)| *kept = side.extreme(*kept, entry));
                }
            }
        }
        merged
    }

    /// Subtracts each state's largest logarithm from its entries, and returns those.
    fn take_peaks(self, table: &mut [f64]) -> Vec<f64> {
        let mut peaks = vec![LN_ZERO; self.states];
        for block in table.chunks_exact(self.states * self.inner) {
            for (peak, run) in peaks.iter_mut().zip(block.chunks_exact(self.inner)) {
                *peak = run.iter().copied().fold(*peak, larger);
            }
        }
        let moves = |peak: f64| peak != 0.0 && peak > LN_ZERO;
        for (state, &peak) in peaks.iter().enumerate().filter(|(_, peak)| moves(**peak)) {
            for block in table.chunks_exact_mut(self.states * self.inner) {
                block[state * self.inner..][..self.inner].iter_mut().for_each(|ln| *ln -= peak);
            }
        }
        peaks
    }
}
