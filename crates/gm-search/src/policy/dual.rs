//! Tables in the expectation semiring, and their contraction.
//!
//! A pair `(p, u)` stands for `p + εu` with `ε² = 0`. The product of probabilities `(p, 0)` and
//! utilities `(1, u)` is then `(Πp, Πp · Σu)`, so one elimination gives the expected utility with no
//! table over all its terms. Nothing is negative, so the maximum of each part bounds any choice.

use gm_core::math::larger;
use gm_core::{Factor, Meter, Stop, Var, table_entries};

use super::constants::{BLOCK_ENTRIES, CONTRACTION_WORK, INPUT_WORK};
use super::plan::Step;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Dual {
    pub mass: f64,
    pub utility: f64,
}

impl Dual {
    pub const fn mass(mass: f64) -> Self {
        Self { mass, utility: 0.0 }
    }

    fn times(self, other: Self) -> Self {
        let utility = self.mass * other.utility + self.utility * other.mass;
        Self { mass: self.mass * other.mass, utility }
    }

    fn merged(self, other: Self, merge: impl Fn(f64, f64) -> f64) -> Self {
        Self { mass: merge(self.mass, other.mass), utility: merge(self.utility, other.utility) }
    }
}

/// A table's entry for each joint state, as the sum of an offset for the block and one within it.
struct Access {
    table: usize,
    blocks: Vec<usize>,
    within: Vec<usize>,
}

/// Multiplies some tables, and sums or maximises the product onto the scope of another.
pub(super) struct Contraction {
    inputs: Vec<Access>,
    output: Access,
    /// The entries of the output that a block can reach, from its offset.
    span: usize,
    maximises: bool,
    block_work: u64,
}

impl Contraction {
    /// The work of a run with this many joint entries and inputs.
    pub fn work(entries: f64, inputs: usize) -> f64 {
        CONTRACTION_WORK + INPUT_WORK * entries * (inputs + 1) as f64
    }

    /// The memory that it occupies, at most.
    pub fn bytes(domains: &[usize], axes: &[Var], inputs: usize) -> f64 {
        let (slow, fast) = split(domains, axes);
        8.0 * (inputs + 1) as f64 * (table_entries(domains, slow) + table_entries(domains, fast))
    }

    /// The step's tables are named by their index in `scopes`.
    pub fn new(domains: &[usize], scopes: &[Vec<Var>], step: &Step) -> Self {
        let &Step { ref axes, ref inputs, output, maximises } = step;
        let (slow, fast) = split(domains, axes);
        let access = |table: usize| {
            let strides = Factor { scope: &scopes[table], table: &[] }.strides(domains);
            let offsets = |axes: &[Var]| {
                axes.iter().fold(vec![0], |offsets, &axis| {
                    let stride = strides.clone().find(|it| it.0 == axis).map_or(0, |it| it.1);
                    let along = |base| (0..domains[axis]).map(move |state| base + state * stride);
                    offsets.into_iter().flat_map(along).collect()
                })
            };
            Access { table, blocks: offsets(slow), within: offsets(fast) }
        };
        let block_work = Self::work(table_entries(domains, fast), inputs.len()) as u64;
        let inputs = inputs.iter().map(|&table| access(table)).collect();
        let output = access(output);
        let span = output.within[output.within.len() - 1] + 1;
        Self { inputs, output, span, maximises, block_work }
    }

    pub fn run(&self, tables: &mut [Vec<Dual>], meter: &mut Meter) -> Result<(), Stop> {
        let mut out = std::mem::take(&mut tables[self.output.table]);
        out.clear();
        let product = &mut [Dual::default(); BLOCK_ENTRIES][..self.output.within.len()];
        for (block, &start) in self.output.blocks.iter().enumerate() {
            meter.spend(self.block_work)?;
            // The output is zeroed as it is reached, so that no long pass goes unmetered.
            out.resize(out.len().max(start + self.span), Dual::default());
            product.fill(Dual::mass(1.0));
            for input in &self.inputs {
                let table = &tables[input.table][input.blocks[block]..];
                let pairs = product.iter_mut().zip(&input.within);
                pairs.for_each(|(entry, &at)| *entry = entry.times(table[at]));
            }
            let (out, pairs) = (&mut out[start..], product.iter().zip(&self.output.within));
            if self.maximises {
                pairs.for_each(|(&entry, &at)| out[at] = out[at].merged(entry, larger));
            } else {
                pairs.for_each(|(&entry, &at)| out[at] = out[at].merged(entry, |a, b| a + b));
            }
        }
        tables[self.output.table] = out;
        Ok(())
    }
}

/// The axes that number the blocks, and those within a block.
fn split<'a>(domains: &[usize], axes: &'a [Var]) -> (&'a [Var], &'a [Var]) {
    let is_large = |&at: &usize| table_entries(domains, &axes[at..]) > BLOCK_ENTRIES as f64;
    axes.split_at((0..axes.len()).take_while(is_large).count())
}
