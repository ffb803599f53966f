//! A tight lower bound on a sum that is too wide: mean field between blocks, exact within them.
//!
//! For any distribution `q` of the sum variables, `ln Σ e^θ ≥ E_q[θ] + H(q)`. Here `q` is a product
//! over blocks of low width. Given the others, the best `q_b` is the block's own model times a
//! *field*, the expectation of the factors that cross its border, and its share of the bound is
//!
//! ```text
//! E[θ_b] + H(q_b) = ln Z_b − E[field]
//! ```
//!
//! No crossing factor has two variables in one block, so single marginals give its expectation.
//! `q` starts as a point mass and spreads only where it meets no zero, so the bound stays finite.

use gm_bounds::marginals;
use gm_core::math::ln_sum;
use gm_core::{Factor, LN_ZERO, Reservation, State, Stop, Var};

use crate::constants::{MEAN_FIELD_SWEEPS, SETTLED_BLOCK_GAIN};
use crate::context::Context;
use crate::indexed::IndexedProblem;
use crate::region::Region;
use crate::work::{FACTOR_WORK, marginals_work};

/// The bound for one assignment, built up a block at a time.
pub struct StructuredMeanField {
    /// A configuration of non-zero weight with that assignment.
    pub states: Vec<State>,
    /// The bound after the last whole sweep.
    pub bound: f64,
    /// The marginals of `q`, laid out like the potentials' scores.
    q: Vec<f64>,
    /// Each block's variables in their order of elimination, and its share of the bound.
    blocks: Vec<(Vec<Var>, f64)>,
    homes: Vec<Option<u32>>,
    cap: f64,
    /// All variables before this one have a block, or need none.
    homeless: Var,
    next_block: usize,
    sweeps_left: usize,
    _reservation: Reservation,
}

impl StructuredMeanField {
    /// A mean-field bound whose blocks have joint tables of at most `cap` entries.
    pub fn new(
        indexed: &IndexedProblem,
        states: Vec<State>,
        cap: f64,
        context: &Context,
    ) -> Result<Self, Stop> {
        let (potentials, count) = (&indexed.potentials, states.len());
        let _reservation =
            context.budget().reserve((8 * potentials.unary.len() + 56 * count) as f64)?;
        let mut q = vec![0.0; potentials.unary.len()];
        states.iter().enumerate().for_each(|(var, &state)| q[potentials.states(var)][state] = 1.0);
        Ok(Self {
            states,
            bound: LN_ZERO,
            q,
            blocks: Vec::new(),
            homes: vec![None; count],
            cap,
            homeless: 0,
            next_block: 0,
            sweeps_left: MEAN_FIELD_SWEEPS,
            _reservation,
        })
    }

    pub fn is_finished(&self) -> bool {
        self.sweeps_left == 0
    }

    /// Updates one block, which the first sweep has to form first, or ends a sweep.
    pub fn step(
        &mut self,
        indexed: &IndexedProblem,
        region: &mut Region,
        context: &mut Context,
    ) -> Result<(), Stop> {
        let is_map = indexed.problem.is_map();
        let needs_home = |&var: &Var| !is_map[var] && self.homes[var].is_none();
        self.homeless = (self.homeless..is_map.len()).find(needs_home).unwrap_or(is_map.len());
        if self.next_block == self.blocks.len() && self.homeless < is_map.len() {
            self.form_block(indexed, region, context)?;
        }
        if self.next_block < self.blocks.len() {
            self.update(indexed, region, context)?;
            self.next_block += 1;
            return Ok(());
        }
        let bound = self.total(indexed, context)?;
        let has_settled = bound - self.bound < SETTLED_BLOCK_GAIN * self.blocks.len() as f64;
        self.sweeps_left = if has_settled { 0 } else { self.sweeps_left - 1 };
        (self.bound, self.next_block) = (bound.max(self.bound), 0);
        Ok(())
    }

    fn form_block(
        &mut self,
        indexed: &IndexedProblem,
        region: &mut Region,
        context: &mut Context,
    ) -> Result<(), Stop> {
        let IndexedProblem { problem, incidence, graph, .. } = indexed;
        region.set(&[self.homeless]);
        let size = 2.0 * self.cap.log2().powi(2);
        let is_free = |var: Var| !problem.is_map()[var] && self.homes[var].is_none();
        context.spend(region.grow(graph, size as usize, is_free))?;
        let mut block = region.order_within(
            graph,
            |var| problem.domains()[var],
            |_| false,
            self.cap,
            context,
        )?;
        loop {
            region.set(&block);
            let factors = incidence.around(block.iter().copied());
            context.spend(FACTOR_WORK * factors.len() as f64)?;
            let scopes = factors.iter().map(|&index| problem.model().factor(index).scope);
            let crossing = scopes.filter(|scope| crosses(indexed, region, scope));
            // Each such factor keeps its lowest variable, so the block keeps one too.
            let mut evicted = Vec::new();
            for scope in crossing {
                let inside = scope.iter().copied().filter(|&var| region.holds(var));
                let lowest = inside.clone().min();
                evicted.extend(inside.filter(|&var| Some(var) != lowest));
            }
            if evicted.is_empty() {
                break;
            }
            block.retain(|var| !evicted.contains(var));
        }
        block.iter().for_each(|&var| self.homes[var] = Some(self.blocks.len() as u32));
        self.blocks.push((block, 0.0));
        Ok(())
    }

    fn update(
        &mut self,
        indexed: &IndexedProblem,
        region: &mut Region,
        context: &mut Context,
    ) -> Result<(), Stop> {
        let (whole, potentials) = (indexed.problem.model(), &indexed.potentials);
        region.set(&self.blocks[self.next_block].0);
        let (crossing, own): (Vec<usize>, Vec<usize>) =
            (indexed.incidence.around(region.vars().iter().copied()).into_iter())
                .partition(|&index| crosses(indexed, region, whole.factor(index).scope));
        let choices: Vec<Vec<State>> =
            region.vars().iter().map(|&var| (0..whole.domains()[var]).collect()).collect();
        let mut model = region.extract(whole, &own, &self.states, &choices, context)?;
        let mut fields: Vec<Vec<f64>> =
            choices.iter().map(|states| vec![0.0; states.len()]).collect();
        for factor in crossing.iter().map(|&index| whole.factor(index)) {
            let place = factor
                .scope
                .iter()
                .find_map(|&var| region.place(var))
                .expect("a factor of the block");
            for (state, field) in fields[place].iter_mut().enumerate() {
                *field += self.expect(indexed, factor, Some((region.vars()[place], state)));
            }
            context.spend(2.0 * FACTOR_WORK + 3.0 * factor.table.len() as f64)?;
        }
        for (place, table) in
            fields.iter().enumerate().filter(|(_, table)| table.iter().any(|&x| x != 0.0))
        {
            model.push(Factor { scope: &[place], table });
        }
        context.spend(marginals_work(&model, self.cap))?;
        let found = marginals(&model, &region.own_order(), context.budget())?;
        if found.total == LN_ZERO {
            self.blocks[self.next_block].1 = LN_ZERO;
            return Ok(());
        }
        let mut share = found.total;
        for ((&var, weights), field) in region.vars().iter().zip(&found.values).zip(&fields) {
            // Dividing by their own sum cancels the rounding that the weights share.
            let total = ln_sum(weights);
            for ((q, weight), field) in
                self.q[potentials.states(var)].iter_mut().zip(weights).zip(field)
            {
                *q = (weight - total).exp();
                share -= if *q > 0.0 { *q * field } else { 0.0 };
            }
        }
        self.blocks[self.next_block].1 = share;
        Ok(())
    }

    /// The expectation of `factor` under `q`, with one variable perhaps `given`.
    fn expect(&self, indexed: &IndexedProblem, factor: Factor, given: Option<(Var, State)>) -> f64 {
        let Some((&var, scope)) = factor.scope.split_first() else {
            return factor.table[0];
        };
        let q = &self.q[indexed.potentials.states(var)];
        let len = factor.table.len() / q.len();
        let part = |state: State| {
            self.expect(
                indexed,
                Factor { scope, table: &factor.table[state * len..][..len] },
                given,
            )
        };
        match given {
            Some((own, state)) if own == var => part(state),
            _ => (0..q.len())
                .filter(|&state| q[state] > 0.0)
                .map(|state| q[state] * part(state))
                .sum(),
        }
    }

    /// The blocks' shares, and the expectations of the factors that belong to no one block.
    fn total(&self, indexed: &IndexedProblem, context: &mut Context) -> Result<f64, Stop> {
        let mut total: f64 = self.blocks.iter().map(|(_, share)| share).sum();
        for factor in indexed.problem.model().factors() {
            let mut homes = factor.scope.iter().filter_map(|&var| self.homes[var]);
            if homes.next().is_none_or(|first| homes.any(|other| other != first)) {
                total += self.expect(indexed, factor, None);
            }
            context.spend(FACTOR_WORK + factor.table.len() as f64)?;
        }
        Ok(total)
    }
}

/// Whether `scope` has a sum variable outside `region`.
fn crosses(indexed: &IndexedProblem, region: &Region, scope: &[Var]) -> bool {
    scope.iter().any(|&var| !indexed.problem.is_map()[var] && !region.holds(var))
}

#[cfg(test)]
mod tests {
    use gm_core::testing::{at_most, close, random_problem, value_of};
    use gm_core::{Budget, seeded};

    use super::*;
    use crate::feasible::Feasibility;
    use crate::greedy::configure;

    #[test]
    fn the_bound_lies_between_the_weight_and_the_value_and_large_blocks_are_exact() {
        for seed in 0..1500 {
            let problem = random_problem(&mut seeded(seed));
            let (model, context) = (problem.model(), &mut Context::new(&Budget::unlimited(), seed));
            let incidence = gm_core::Incidence::new(model);
            let Ok(Feasibility::Found(states)) = configure(model, &incidence, 1.0, context) else {
                continue;
            };
            let (weight, value) = (model.ln_weight(&states), value_of(&problem, &states));
            let indexed = IndexedProblem::new(&problem, incidence, context).unwrap();
            let (cap, mut region) =
                ([2.0, 8.0, 30.0, 1e6][seed as usize % 4], Region::new(states.len()));
            let mut mean_field = StructuredMeanField::new(&indexed, states, cap, context).unwrap();
            while !mean_field.is_finished() {
                mean_field.step(&indexed, &mut region, context).unwrap();
            }
            // Weights of thousands of nats leave marginals good to about 1e-11, times such a field.
            let bound = mean_field.bound;
            assert!(at_most(weight - 1e-5, bound), "{seed}: {bound} is below {weight}");
            assert!(at_most(bound, value + 1e-7), "{seed}: {bound} is above {value}");
            assert!(cap < 1e6 || close(bound, value), "{seed}: {bound} is not {value}");
        }
    }
}
