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

use super::effort::{Effort, FACTOR_WORK, marginals_work};
use super::region::Region;
use super::terrain::Terrain;

/// Sweeps end once the bound rises by less than this for each block, or after `MOST_SWEEPS`.
const SETTLED: f64 = 1e-3;
const MOST_SWEEPS: usize = 4;

/// The bound for one assignment, built up a block at a time.
pub struct Certificate {
    /// A configuration of non-zero weight with that assignment.
    pub states: Vec<State>,
    /// The bound after the last whole sweep.
    pub bound: f64,
    /// The marginals of `q`, laid out like the landscape's scores.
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

impl Certificate {
    /// A certificate whose blocks have joint tables of at most `cap` entries.
    pub fn new(
        terrain: &Terrain,
        states: Vec<State>,
        cap: f64,
        effort: &Effort,
    ) -> Result<Self, Stop> {
        let (land, count) = (&terrain.landscape, states.len());
        let _reservation = effort.budget.reserve((8 * land.unary.len() + 56 * count) as f64)?;
        let mut q = vec![0.0; land.unary.len()];
        states.iter().enumerate().for_each(|(var, &state)| q[land.states(var)][state] = 1.0);
        Ok(Self {
            states,
            bound: LN_ZERO,
            q,
            blocks: Vec::new(),
            homes: vec![None; count],
            cap,
            homeless: 0,
            next_block: 0,
            sweeps_left: MOST_SWEEPS,
            _reservation,
        })
    }

    pub fn is_finished(&self) -> bool {
        self.sweeps_left == 0
    }

    /// Updates one block, which the first sweep has to form first, or ends a sweep.
    pub fn step(
        &mut self,
        terrain: &Terrain,
        region: &mut Region,
        effort: &mut Effort,
    ) -> Result<(), Stop> {
        let is_map = terrain.problem.is_map();
        let needs_home = |&var: &Var| !is_map[var] && self.homes[var].is_none();
        self.homeless = (self.homeless..is_map.len()).find(needs_home).unwrap_or(is_map.len());
        if self.next_block == self.blocks.len() && self.homeless < is_map.len() {
            self.form_block(terrain, region, effort)?;
        }
        if self.next_block < self.blocks.len() {
            self.update(terrain, region, effort)?;
            self.next_block += 1;
            return Ok(());
        }
        let bound = self.total(terrain, effort)?;
        let has_settled = bound - self.bound < SETTLED * self.blocks.len() as f64;
        self.sweeps_left = if has_settled { 0 } else { self.sweeps_left - 1 };
        (self.bound, self.next_block) = (bound.max(self.bound), 0);
        Ok(())
    }

    fn form_block(
        &mut self,
        terrain: &Terrain,
        region: &mut Region,
        effort: &mut Effort,
    ) -> Result<(), Stop> {
        let Terrain { problem, incidence, graph, .. } = terrain;
        region.set(&[self.homeless]);
        let size = 2.0 * self.cap.log2().powi(2);
        let is_free = |var: Var| !problem.is_map()[var] && self.homes[var].is_none();
        effort.spend(region.grow(graph, size as usize, is_free))?;
        let mut block = region.order_within(
            graph,
            |var| problem.domains()[var],
            |_| false,
            self.cap,
            effort,
        )?;
        loop {
            region.set(&block);
            let factors = incidence.around(block.iter().copied());
            effort.spend(FACTOR_WORK * factors.len() as f64)?;
            let scopes = factors.iter().map(|&index| problem.model().factor(index).scope);
            let crossing = scopes.filter(|scope| crosses(terrain, region, scope));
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
        terrain: &Terrain,
        region: &mut Region,
        effort: &mut Effort,
    ) -> Result<(), Stop> {
        let (whole, land) = (terrain.problem.model(), &terrain.landscape);
        region.set(&self.blocks[self.next_block].0);
        let (crossing, own): (Vec<usize>, Vec<usize>) =
            (terrain.incidence.around(region.vars().iter().copied()).into_iter())
                .partition(|&index| crosses(terrain, region, whole.factor(index).scope));
        let choices: Vec<Vec<State>> =
            region.vars().iter().map(|&var| (0..whole.domains()[var]).collect()).collect();
        let mut model = region.extract(whole, &own, &self.states, &choices, effort)?;
        let mut fields: Vec<Vec<f64>> =
            choices.iter().map(|states| vec![0.0; states.len()]).collect();
        for factor in crossing.iter().map(|&index| whole.factor(index)) {
            let place = factor
                .scope
                .iter()
                .find_map(|&var| region.place(var))
                .expect("a factor of the block");
            for (state, field) in fields[place].iter_mut().enumerate() {
                *field += self.expect(terrain, factor, Some((region.vars()[place], state)));
            }
            effort.spend(2.0 * FACTOR_WORK + 3.0 * factor.table.len() as f64)?;
        }
        for (place, table) in
            fields.iter().enumerate().filter(|(_, table)| table.iter().any(|&x| x != 0.0))
        {
            model.push(Factor { scope: &[place], table });
        }
        effort.spend(marginals_work(&model, self.cap))?;
        let found = marginals(&model, &region.own_order(), &effort.budget)?;
        if found.total == LN_ZERO {
            self.blocks[self.next_block].1 = LN_ZERO;
            return Ok(());
        }
        let mut share = found.total;
        for ((&var, weights), field) in region.vars().iter().zip(&found.values).zip(&fields) {
            // Dividing by their own sum cancels the rounding that the weights share.
            let total = ln_sum(weights);
            for ((q, weight), field) in self.q[land.states(var)].iter_mut().zip(weights).zip(field)
            {
                *q = (weight - total).exp();
                share -= if *q > 0.0 { *q * field } else { 0.0 };
            }
        }
        self.blocks[self.next_block].1 = share;
        Ok(())
    }

    /// The expectation of `factor` under `q`, with one variable perhaps `given`.
    fn expect(&self, terrain: &Terrain, factor: Factor, given: Option<(Var, State)>) -> f64 {
        let Some((&var, scope)) = factor.scope.split_first() else {
            return factor.table[0];
        };
        let q = &self.q[terrain.landscape.states(var)];
        let len = factor.table.len() / q.len();
        let part = |state: State| {
            self.expect(
                terrain,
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
    fn total(&self, terrain: &Terrain, effort: &mut Effort) -> Result<f64, Stop> {
        let mut total: f64 = self.blocks.iter().map(|(_, share)| share).sum();
        for factor in terrain.problem.model().factors() {
            let mut homes = factor.scope.iter().filter_map(|&var| self.homes[var]);
            if homes.next().is_none_or(|first| homes.any(|other| other != first)) {
                total += self.expect(terrain, factor, None);
            }
            effort.spend(FACTOR_WORK + factor.table.len() as f64)?;
        }
        Ok(total)
    }
}

/// Whether `scope` has a sum variable outside `region`.
fn crosses(terrain: &Terrain, region: &Region, scope: &[Var]) -> bool {
    scope.iter().any(|&var| !terrain.problem.is_map()[var] && !region.holds(var))
}

#[cfg(test)]
mod tests {
    use gm_core::testing::{at_most, close, random_problem, value_of};
    use gm_core::{Budget, seeded};

    use super::super::feasible::Feasibility;
    use super::super::first::configure;
    use super::*;

    #[test]
    fn the_bound_lies_between_the_weight_and_the_value_and_large_blocks_are_exact() {
        for seed in 0..1500 {
            let problem = random_problem(&mut seeded(seed));
            let (model, effort) = (problem.model(), &mut Effort::new(&Budget::unlimited(), seed));
            let incidence = gm_core::Incidence::new(model);
            let Ok(Feasibility::Found(states)) = configure(model, &incidence, 1.0, effort) else {
                continue;
            };
            let (weight, value) = (model.ln_weight(&states), value_of(&problem, &states));
            let terrain = Terrain::new(&problem, incidence, effort).unwrap();
            let (cap, mut region) =
                ([2.0, 8.0, 30.0, 1e6][seed as usize % 4], Region::new(states.len()));
            let mut certificate = Certificate::new(&terrain, states, cap, effort).unwrap();
            while !certificate.is_finished() {
                certificate.step(&terrain, &mut region, effort).unwrap();
            }
            // Weights of thousands of nats leave marginals good to about 1e-11, times such a field.
            let bound = certificate.bound;
            assert!(at_most(weight - 1e-5, bound), "{seed}: {bound} is below {weight}");
            assert!(at_most(bound, value + 1e-7), "{seed}: {bound} is above {value}");
            assert!(cap < 1e6 || close(bound, value), "{seed}: {bound} is not {value}");
        }
    }
}
