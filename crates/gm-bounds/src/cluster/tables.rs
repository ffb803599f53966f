//! The numbers of a [`Program`]: one buffer for all its tables, and a compiled kernel for each step.

use std::ops::Range;

use gm_core::kernel::{MAX, Plan, SUM};
use gm_core::{Budget, Factor, Reservation, State, Stop, Table, Var};
use hashbrown::HashMap;

use super::program::{OPERAND_BYTES, Program, STEP_BYTES};
use super::steps::{Id, Place};

/// The kernel checks the budget only in large steps, so runs of small ones are checked this often.
const STEPS_PER_CHECK: usize = 64;

/// An input of a step.
#[derive(Debug)]
struct Operand<'a> {
    /// The model's table, or `None` for one in the buffer that begins at `start`.
    factor: Option<&'a [f64]>,
    start: usize,
    /// Its fixed variables, in `Tables::strides`.
    fixed: Range<u32>,
}

#[derive(Debug)]
struct Compiled {
    kernel: u32,
    is_sum: bool,
    first_operand: usize,
    output: Range<usize>,
}

const _: () = assert!(size_of::<Compiled>() <= STEP_BYTES && size_of::<Operand>() <= OPERAND_BYTES);

#[derive(Debug)]
pub(super) struct Tables<'a> {
    pub program: Program<'a>,
    buffer: Table,
    compiled: Vec<Compiled>,
    /// Steps of the same shape share a kernel.
    kernels: Vec<Plan>,
    operands: Vec<Operand<'a>>,
    strides: Vec<(Var, usize)>,
    /// What the kernels hold, with the keys by which they were found.
    kernel_bytes: usize,
    overhead: Reservation,
}

impl<'a> Tables<'a> {
    pub fn new(mut program: Program<'a>, budget: &Budget) -> Result<Self, Stop> {
        program.pay()?;
        // A refusal names the whole price.
        drop(budget.reserve(program.price().bytes)?);
        let mut tables = Self {
            kernel_bytes: 0,
            overhead: budget.reserve(program.overhead_bytes())?,
            buffer: Table::zeroed(program.kept_entries + program.scratch_entries, budget)?,
            compiled: Vec::with_capacity(program.steps.len()),
            kernels: Vec::new(),
            operands: Vec::with_capacity(program.steps.input_count()),
            strides: Vec::new(),
            program,
        };
        let (mut known, mut shape) = (HashMap::new(), Vec::new());
        let priced = tables.program.overhead_bytes() as usize;
        for step in 0..tables.program.steps.len() {
            if step.is_multiple_of(STEPS_PER_CHECK) {
                budget.check()?;
            }
            tables.compile(step, &mut known, &mut shape);
            let strides = size_of::<(Var, usize)>() * tables.strides.capacity();
            tables.overhead.cover(priced + tables.kernel_bytes + strides)?;
        }
        Ok(tables)
    }

    fn compile(
        &mut self,
        index: usize,
        known: &mut HashMap<Vec<usize>, usize>,
        shape: &mut Vec<usize>,
    ) {
        let program = &self.program;
        let (step, domains) = (program.steps.get(index), program.model.domains());
        let first_operand = self.operands.len();
        shape.clear();
        shape.extend(
            step.axes.iter().map(|v| 2 * domains[*v] + usize::from(step.scope.contains(v))),
        );
        for &id in step.inputs {
            shape.push(usize::MAX);
            let first_fixed = self.strides.len();
            for (var, stride) in (Factor { scope: program.scope(id), table: &[] }).strides(domains)
            {
                match step.axes.iter().position(|&axis| axis == var) {
                    Some(axis) => shape.extend([axis, stride]),
                    None => self.strides.push((var, stride)),
                }
            }
            let (factor, start) = match program.writer(id) {
                Some(writer) => (None, self.compiled[writer].output.start),
                None => (Some(program.model.factor(id).table), 0),
            };
            let fixed = first_fixed as u32..self.strides.len() as u32;
            self.operands.push(Operand { factor, start, fixed });
        }
        let kernel = *known.entry_ref(shape.as_slice()).or_insert_with(|| {
            let mut plan = Plan::default();
            let scopes = step.inputs.iter().map(|&id| program.scope(id));
            plan.compile(domains, step.axes, step.scope, scopes);
            // Both lists of kernels may be half empty.
            self.kernel_bytes += plan.bytes() + 2 * size_of::<Plan>() + size_of_val(&**shape);
            self.kernels.push(plan);
            self.kernels.len() - 1
        });
        let start = match step.place {
            Place::Kept(start) => start,
            Place::Scratch(start) => program.kept_entries as usize + start,
        };
        let output = start..start + self.kernels[kernel].output_len();
        self.compiled.push(Compiled {
            kernel: kernel as u32,
            is_sum: step.is_sum,
            first_operand,
            output,
        });
    }

    /// Runs some steps, with each fixed variable at its entry of `states`.
    pub fn run(
        &mut self,
        steps: Range<usize>,
        states: &[State],
        budget: &Budget,
    ) -> Result<(), Stop> {
        for index in steps {
            if index % STEPS_PER_CHECK == STEPS_PER_CHECK - 1 {
                budget.check()?;
            }
            let Compiled { kernel, is_sum, first_operand, output } = &self.compiled[index];
            let (before, rest) = self.buffer.split_at_mut(output.start);
            let (out, after) = rest.split_at_mut(output.len());
            let (before, after) = (&*before, &*after);
            let input = |input: usize| {
                let operand = &self.operands[first_operand + input];
                let fixed = &self.strides[operand.fixed.start as usize..operand.fixed.end as usize];
                let slice: usize = fixed.iter().map(|&(var, stride)| states[var] * stride).sum();
                match (operand.factor, operand.start + slice) {
                    (Some(table), start) => &table[start..],
                    (None, start) if start < output.start => &before[start..],
                    (None, start) => &after[start - output.end..],
                }
            };
            let weight = if *is_sum { SUM } else { MAX };
            self.kernels[*kernel as usize].run(&input, weight, out, budget)?;
        }
        Ok(())
    }

    #[inline]
    pub fn function(&self, id: Id) -> Factor<'_> {
        let Some(step) = self.program.writer(id) else { return self.program.model.factor(id) };
        let table = &self.buffer[self.compiled[step].output.clone()];
        Factor { scope: self.program.steps.scope(step), table }
    }

    /// The product of `functions` at `states`.
    #[inline]
    pub fn at(&self, functions: &[Id], states: &[State]) -> f64 {
        let domains = self.program.model.domains();
        functions.iter().fold(0.0, |total, &id| total + self.function(id).at(domains, states))
    }

    /// Appends the product of `functions` for each state of `var`, which is left at its last one.
    #[inline]
    pub fn along(&self, functions: &[Id], var: Var, states: &mut [State], out: &mut Vec<f64>) {
        out.extend((0..self.program.model.domains()[var]).map(|state| {
            states[var] = state;
            self.at(functions, states)
        }));
    }
}
