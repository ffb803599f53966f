//! A straight-line program of eliminations, planned from scopes alone.
//!
//! Each function is written by one step and has a place of its own, so a step may be run again
//! without disturbing any earlier one. A *fixed* variable is left out of all later steps, which read
//! the slice of each input that its current state selects.

use gm_core::{Budget, Model, Reservation, Stop, Var, table_entries};
use gm_graph::Order;

use super::steps::{Id, Place, Step, Steps};
use crate::{Limit, partition};

/// What a compiled step takes, and each of its operands. Kernels are shared, and paid as they come.
pub(super) const STEP_BYTES: usize = 32;
pub(super) const OPERAND_BYTES: usize = 32;
/// A step drops no further variable beyond this many entries for each result. More would save
/// nothing, and a table too large to walk would no longer show in the memory price.
const FUSED_ENTRIES: f64 = 1024.0;

/// What running a plan takes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Price {
    /// The memory that it reserves, beyond what the plan itself holds.
    pub bytes: f64,
    /// The entries of all joint tables that one pass visits.
    pub entries: f64,
    /// No bucket is split, so a higher limit would change nothing.
    pub is_exact: bool,
}

/// A function, with the variables of its scope that are not fixed, in layout order.
type Open = (Id, Vec<Var>);

#[derive(Debug)]
pub(super) struct Program<'a> {
    pub model: &'a Model,
    pub steps: Steps,
    pub is_fixed: Vec<bool>,
    /// False once a bucket was split.
    pub is_exact: bool,
    pub kept_entries: f64,
    pub scratch_entries: f64,
    joint_entries: f64,
    /// The axes of every table are sorted by this, and the last one is eliminated first. The flag
    /// marks the sum variables.
    layout: Vec<(bool, usize)>,
    limit: Limit,
    memory: Reservation,
}

impl<'a> Program<'a> {
    pub fn new(
        model: &'a Model,
        is_map: &[bool],
        order: &Order,
        limit: Limit,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let count = model.variable_count();
        Ok(Self {
            memory: budget.reserve((count * size_of::<(bool, usize)>()) as f64)?,
            model,
            steps: Steps::default(),
            is_fixed: vec![false; count],
            is_exact: true,
            kept_entries: 0.0,
            scratch_entries: 0.0,
            joint_entries: 0.0,
            layout: (0..count).map(|var| (!is_map[var], count - order.position(var))).collect(),
            limit,
        })
    }

    /// Pays for the steps that are planned so far.
    pub fn pay(&mut self) -> Result<(), Stop> {
        self.memory.cover(size_of_val(&*self.layout) + self.steps.bytes())
    }

    /// Makes these MAP variables the slowest axes, so that fixing them in turn leaves whole slices.
    pub fn lead_with(&mut self, vars: &[Var]) {
        vars.iter().enumerate().for_each(|(rank, &var)| self.layout[var].1 = rank);
    }

    pub fn is_map(&self, var: Var) -> bool {
        !self.layout[var].0
    }

    pub fn price(&self) -> Price {
        let tables = (self.kept_entries + self.scratch_entries) * size_of::<f64>() as f64;
        let bytes = tables + self.overhead_bytes();
        Price { bytes, entries: self.joint_entries, is_exact: self.is_exact }
    }

    pub fn overhead_bytes(&self) -> f64 {
        (self.steps.len() * STEP_BYTES + self.steps.input_count() * OPERAND_BYTES) as f64
    }

    /// The step that writes a function, unless it is a factor of the model.
    #[inline]
    pub fn writer(&self, id: Id) -> Option<usize> {
        id.checked_sub(self.model.factor_count())
    }

    #[inline]
    pub fn scope(&self, id: Id) -> &[Var] {
        self.writer(id).map_or_else(|| self.model.factor(id).scope, |step| self.steps.scope(step))
    }

    /// The product of `inputs` as one table over `scope`, which covers their open variables.
    pub fn product(&mut self, inputs: Vec<Id>, scope: &[Var]) -> Id {
        let first = self.steps.len();
        let (id, _) = self.push(inputs, scope.to_vec(), &[], false);
        self.place_tables(first, &[id]);
        id
    }

    /// Removes from `functions` every variable that is not in the sorted list `keep`.
    pub fn eliminate(&mut self, functions: &[Id], keep: &[Var]) -> Vec<Id> {
        let first = self.steps.len();
        let mut pool: Vec<Open> = functions.iter().map(|&id| (id, self.open_scope(id))).collect();
        let goes = |var: &Var| keep.binary_search(var).is_err();
        loop {
            let fastest = pool.iter().filter_map(|(_, scope)| scope.iter().copied().rfind(goes));
            let Some(var) = fastest.max_by_key(|&var| self.layout[var]) else { break };
            self.eliminate_bucket(&mut pool, var, goes);
        }
        // Merging equal scopes keeps a message from collecting all constants of its subtree.
        pool.sort_by(|a, b| a.1.cmp(&b.1));
        let merge = |equals: &[Open]| match equals {
            [(only, _)] => *only,
            _ => self.push(ids(equals), equals[0].1.clone(), &[], false).0,
        };
        let results: Vec<Id> = pool.chunk_by(|a, b| a.1 == b.1).map(merge).collect();
        self.place_tables(first, &results);
        results
    }

    fn eliminate_bucket(&mut self, pool: &mut Vec<Open>, var: Var, goes: impl Fn(&Var) -> bool) {
        let mut bucket: Vec<Open> = pool.extract_if(.., |open| open.1.contains(&var)).collect();
        let scopes: Vec<&[Var]> = bucket.iter().map(|open| open.1.as_slice()).collect();
        let mut groups = partition(self.model.domains(), &scopes, self.limit);
        let mut is_sum = !self.is_map(var);
        if groups.len() > 1 {
            self.is_exact = false;
            for group in groups {
                let inputs = group.members.iter().map(|&member| bucket[member].0).collect();
                pool.push(self.push(inputs, group.scope, &[var], is_sum));
                is_sum = false;
            }
            return;
        }
        // A whole bucket takes in all that it covers, and drops all that it then has to itself.
        let mut axes = groups.swap_remove(0).scope;
        bucket.extend(pool.extract_if(.., |open| open.1.iter().all(|var| axes.contains(var))));
        axes.sort_unstable_by_key(|&var| self.layout[var]);
        let mut dropped = Vec::new();
        for &other in axes.iter().rev().filter(|&other| goes(other)) {
            let has_room = table_entries(self.model.domains(), &dropped) < FUSED_ENTRIES;
            let is_alike = self.is_map(other) == self.is_map(var);
            if has_room && is_alike && !pool.iter().any(|open| open.1.contains(&other)) {
                dropped.push(other);
            }
        }
        pool.push(self.push(ids(&bucket), axes, &dropped, is_sum));
    }

    fn open_scope(&self, id: Id) -> Vec<Var> {
        let mut scope = self.scope(id).to_vec();
        scope.retain(|&var| !self.is_fixed[var]);
        scope.sort_unstable_by_key(|&var| self.layout[var]);
        scope
    }

    fn push(&mut self, inputs: Vec<Id>, mut axes: Vec<Var>, dropped: &[Var], is_sum: bool) -> Open {
        axes.sort_unstable_by_key(|&var| self.layout[var]);
        self.joint_entries += table_entries(self.model.domains(), &axes);
        let scope: Vec<Var> = axes.iter().copied().filter(|var| !dropped.contains(var)).collect();
        let (id, place) = (self.model.factor_count() + self.steps.len(), Place::Scratch(0));
        self.steps.push(Step { inputs: &inputs, axes: &axes, scope: &scope, is_sum, place });
        (id, scope)
    }

    /// Gives the steps from `first` on their places. Only the `results` are read by later ones.
    fn place_tables(&mut self, first: usize, results: &[Id]) {
        let mut scratch = 0.0;
        for step in first..self.steps.len() {
            let entries = table_entries(self.model.domains(), self.steps.scope(step));
            if results.contains(&(self.model.factor_count() + step)) {
                self.steps.put(step, Place::Kept(self.kept_entries as usize));
                self.kept_entries += entries;
            } else {
                self.steps.put(step, Place::Scratch(scratch as usize));
                scratch += entries;
            }
        }
        self.scratch_entries = self.scratch_entries.max(scratch);
    }
}

fn ids(functions: &[Open]) -> Vec<Id> {
    functions.iter().map(|open| open.0).collect()
}
