//! The sum of a block over its reachable contexts only, kept up to date as members move.
//!
//! Conflicts leave few of a wide separator's states possible. They are listed once, from the roots
//! down, with every member at its base: a move only lowers weights, so it reaches no others.

use gm_bounds::{Limit, MiniBucketPlan};
use gm_core::{Factor, Incidence, Problem, Reservation, State, Stop, Var};
use gm_graph::Order;
use hashbrown::HashMap;

use super::block::Block;
use super::constants::{ARC_WORK, LISTING_WORK};
use crate::context::Context;
use crate::work::FACTOR_WORK;

/// Where the states of some variables lie in a packed word.
struct Layout(Vec<(Var, u32, u64)>);

impl Layout {
    /// The variables from the lowest bits up, unless they need more than a word.
    fn new(vars: impl Iterator<Item = Var>, domains: &[usize]) -> Option<Self> {
        let (mut fields, mut shift) = (Vec::new(), 0);
        for var in vars {
            let room = domains[var].next_power_of_two();
            fields.push((var, shift, room as u64 - 1));
            shift += room.ilog2();
        }
        (shift < u64::BITS).then_some(Self(fields))
    }

    /// Maps a word to the sum of the states of these variables, each times its multiplier. Those
    /// that it does not hold count as 0.
    fn reader(&self, terms: impl Iterator<Item = (Var, usize)>) -> impl Fn(u64) -> usize {
        let field =
            |(var, times)| self.0.iter().find(|it| it.0 == var).map(|it| (it.1, it.2, times));
        let fields: Vec<(u32, u64, usize)> = terms.filter_map(field).collect();
        move |word| {
            fields.iter().map(|&(at, mask, times)| (word >> at & mask) as usize * times).sum()
        }
    }
}

/// One summed variable. An *arc* is a context with a possible state of the variable.
struct Bucket {
    layout: Layout,
    arcs: Vec<u64>,
    contexts: Vec<u32>,
    weights: Vec<f64>,
    /// For each child, its context on each arc.
    children: Vec<(usize, Vec<u32>)>,
    parent: Option<usize>,
    /// Each factor that has a member, with its weights relative to those at the base.
    mixed: Vec<(usize, Vec<f64>)>,
    message: Vec<f64>,
    is_stale: bool,
}

pub struct SparseSum<'a> {
    block: &'a Block,
    pub incidence: Incidence,
    /// Parents come first.
    buckets: Vec<Bucket>,
    /// The bucket of each factor that has a sum variable.
    homes: Vec<Option<usize>>,
    /// What the messages are for.
    states: Vec<State>,
    pub arcs: usize,
    products: Vec<f64>,
    _reservation: Reservation,
}

impl<'a> SparseSum<'a> {
    /// Lists the arcs along `order`, if there are at most `most_arcs`. `sum` is the block's model
    /// with its members fixed.
    pub fn new(
        block: &'a Block,
        (sum, order): (&Problem, &Order),
        most_arcs: f64,
        context: &mut Context,
    ) -> Result<Option<Self>, Stop> {
        let (model, domains) = (&block.model, block.model.domains());
        let plan = MiniBucketPlan::new(sum, order, Limit::None, context.budget())?;
        let mut reservation = context.budget().reserve(model.bytes() as f64)?;
        let (mut buckets, mut homes) = (Vec::<Bucket>::new(), vec![None; model.factor_count()]);
        let (mut places, mut arcs) = (vec![0; plan.mini_buckets().len()], 0);
        for (index, planned) in plan.mini_buckets().iter().enumerate().rev() {
            let (var, separator) = (planned.var, plan.separator(index));
            if var < block.members.len() {
                continue;
            }
            let Some(layout) = Layout::new(separator.iter().copied().chain([var]), domains) else {
                return Ok(None);
            };
            places[index] = buckets.len();
            let parent = planned.receiver.map(|parent| places[parent]);
            let contexts = match parent {
                Some(at) => {
                    buckets[at].project(places[index], &layout, &mut reservation, context)?
                }
                None => vec![0],
            };
            if (arcs + contexts.len()) as f64 > most_arcs {
                return Ok(None);
            }
            let factors = plan.factors(index);
            factors.iter().for_each(|&factor| homes[factor] = Some(buckets.len()));
            // An arc has a word, a weight, a product, a context, and perhaps a message entry.
            reservation.grow((36 * contexts.len() * domains[var]) as f64)?;
            buckets.push(Bucket::new(block, (layout, parent), factors, &contexts, context)?);
            arcs += buckets[buckets.len() - 1].arcs.len();
        }
        let (incidence, states, products) = (Incidence::new(model), block.base(), Vec::new());
        let _reservation = reservation;
        Ok(Some(Self { block, incidence, buckets, homes, states, arcs, products, _reservation }))
    }

    /// Whether a factor has members only.
    pub fn is_direct(&self, factor: usize) -> bool {
        self.homes[factor].is_none()
    }

    /// The log of the sum of the other factors, with the members at `states`.
    pub fn ln_total(&mut self, states: &[State], context: &mut Context) -> Result<f64, Stop> {
        for member in (0..self.block.members.len()).filter(|&it| states[it] != self.states[it]) {
            let homes = self.incidence.of(member).iter().filter_map(|&factor| self.homes[factor]);
            homes.for_each(|home| self.buckets[home].is_stale = true);
        }
        self.states.copy_from_slice(states);
        let mut total = 0.0;
        for at in (0..self.buckets.len()).rev() {
            if self.buckets[at].is_stale {
                self.send(at, context)?;
                let parent = self.buckets[at].parent;
                parent.into_iter().for_each(|parent| self.buckets[parent].is_stale = true);
            }
            if self.buckets[at].parent.is_none() {
                total += self.buckets[at].message[0].ln();
            }
        }
        Ok(total)
    }

    fn send(&mut self, at: usize, context: &mut Context) -> Result<(), Stop> {
        let (bucket, members) = (&self.buckets[at], &self.block.members);
        let (products, domains) = (&mut self.products, self.block.model.domains());
        let mut passes = 1 + bucket.children.len();
        products.clone_from(&bucket.weights);
        for (child, contexts) in &bucket.children {
            let message = &self.buckets[*child].message;
            products.iter_mut().zip(contexts).for_each(|(it, &at)| *it *= message[at as usize]);
        }
        for (index, ratios) in &bucket.mixed {
            let factor = self.block.model.factor(*index);
            let has_moved =
                |&var: &Var| members.get(var).is_some_and(|it| it.base != self.states[var]);
            if factor.scope.iter().any(has_moved) {
                let ratios = &ratios[self.block.offset(factor, &self.states)..];
                let entry = bucket.layout.reader(factor.strides(domains));
                products
                    .iter_mut()
                    .zip(&bucket.arcs)
                    .for_each(|(it, &arc)| *it *= ratios[entry(arc)]);
                passes += 1;
            }
        }
        let Bucket { message, contexts, mixed, is_stale, .. } = &mut self.buckets[at];
        message.fill(0.0);
        products.iter().zip(&*contexts).for_each(|(product, &at)| message[at as usize] += product);
        *is_stale = false;
        let lookups = 5 * mixed.len() + 30 * passes;
        context.spend(ARC_WORK * (passes * products.len()) as f64 + FACTOR_WORK + lookups as f64)
    }
}

impl Bucket {
    fn new(
        block: &Block,
        (layout, parent): (Layout, Option<usize>),
        factors: &[usize],
        contexts: &[u64],
        context: &mut Context,
    ) -> Result<Self, Stop> {
        let (domains, base) = (block.model.domains(), block.base());
        let (var, shift, _) = layout.0[layout.0.len() - 1];
        let at_base = |factor: Factor<'_>| block.offset(factor, &base);
        let tables = factors.iter().map(|&index| block.model.factor(index));
        let tables: Vec<_> = tables
            .map(|it| (&it.table[at_base(it)..], layout.reader(it.strides(domains))))
            .collect();
        let (mut arcs, mut owners, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (owner, word) in contexts.iter().enumerate() {
            context.spend((4 * tables.len() * domains[var]) as f64)?;
            for arc in (0..domains[var] as u64).map(|state| word | state << shift) {
                let weight = tables.iter().map(|(lns, entry)| lns[entry(arc)]).sum::<f64>().exp();
                if weight > 0.0 {
                    arcs.push(arc);
                    owners.push(owner as u32);
                    weights.push(weight);
                }
            }
        }
        drop(tables);
        let is_mixed = |&&index: &&usize| {
            block.model.factor(index).scope.iter().any(|&var| var < block.members.len())
        };
        let mixed = factors.iter().filter(is_mixed).map(|&it| (it, block.ratios(it))).collect();
        let (children, message, contexts) = (Vec::new(), vec![0.0; contexts.len()], owners);
        Ok(Self {
            layout,
            arcs,
            contexts,
            weights,
            children,
            parent,
            mixed,
            message,
            is_stale: true,
        })
    }

    /// Adopts a child, and returns the contexts that the arcs give it.
    fn project(
        &mut self,
        child: usize,
        layout: &Layout,
        reservation: &mut Reservation,
        context: &mut Context,
    ) -> Result<Vec<u64>, Stop> {
        reservation.grow(4.0 * self.arcs.len() as f64)?;
        let _table = context.budget().reserve(64.0 * self.arcs.len() as f64)?;
        let repack = self.layout.reader(layout.0.iter().map(|&(var, shift, _)| (var, 1 << shift)));
        let (mut known, mut words) = (HashMap::new(), Vec::new());
        let mut contexts = Vec::with_capacity(self.arcs.len());
        for word in self.arcs.iter().map(|&arc| repack(arc) as u64) {
            context.spend(LISTING_WORK)?;
            contexts.push(*known.entry(word).or_insert_with(|| {
                words.push(word);
                words.len() as u32 - 1
            }));
        }
        drop(repack);
        self.children.push((child, contexts));
        Ok(words)
    }
}
