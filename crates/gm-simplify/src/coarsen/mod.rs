//! State abstraction: a far smaller problem whose values bound those of a problem from one side.
//!
//! A group `g` of states of a sum variable acts as one state, since
//!
//! ```text
//! Σ_{y ∈ g} u(y) · Π_f f(y, ·)  ≤  (Σ_{y ∈ g} u(y)) · Π_f max_{y ∈ g} f(y, ·)
//! ```
//!
//! and likewise from below with minima. A group of a MAP variable takes its largest `u`. In the same
//! way one table may lose an axis, which thins the graph, and a lower bound may leave states out.
//!
//! Any groups give valid bounds. Belief propagation only chooses those that change little mass.

mod beliefs;
mod grouping;
mod lanes;
mod tables;

use beliefs::Beliefs;
use gm_core::math::{larger, largest, ln_sum};
use gm_core::{Budget, Factor, Model, Problem, Reservation, State, Stop, Var, table_entries};
use lanes::Lanes;
use tables::{Axis, Tables};

use crate::constants::{BELIEF_SWEEPS, SCENARIOS, STATE_BYTES};

/// States of some MAP variables, by variable, around which a coarse problem has to be accurate.
pub type Hint = Vec<Option<State>>;

/// The side from which a coarse problem bounds the values of the fine one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Each coarse assignment is one fine assignment, which is worth at least as much.
    Lower,
    /// Each fine assignment lies in one coarse assignment, which is worth at least as much.
    Upper,
}

impl Side {
    #[inline(always)]
    fn extreme(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Lower => -larger(-a, -b),
            Self::Upper => larger(a, b),
        }
    }
}

/// A problem with its beliefs, from which coarse problems are made.
pub struct Coarsener<'a> {
    problem: &'a Problem,
    tables: Tables,
    beliefs: Beliefs,
    /// What the tables take, and what each copy of the beliefs does.
    bytes: f64,
    _reservation: Reservation,
}

/// A problem over the same variables as a fine one, whose states are groups of that one's.
pub struct Coarse {
    /// The coarse problem.
    pub problem: Problem,
    members: Vec<Vec<Vec<State>>>,
    _reservation: Reservation,
}

impl<'a> Coarsener<'a> {
    /// The most hints that are heeded. One more scenario follows none.
    pub const HINTS: usize = SCENARIOS - 1;

    /// Propagates beliefs in `problem`: freely, and held near each of the first `hints`.
    pub fn new(problem: &'a Problem, hints: &[Hint], budget: &Budget) -> Result<Self, Stop> {
        let (model, domains) = (problem.model(), problem.domains());
        let fits = |hint: &Hint| {
            hint.len() == domains.len() && hint.iter().zip(domains).all(|(&s, &d)| s < Some(d))
        };
        Stop::unless(hints.iter().all(fits), "a hint does not fit the problem")?;
        let axes = model.factors().flat_map(|factor| factor.scope).map(|&var| domains[var]);
        let states: usize = axes.chain(domains.iter().copied()).sum();
        let widest = model.factors().map(|factor| factor.table.len()).max().unwrap_or(0);
        let bytes = 2.0 * model.bytes() as f64 + STATE_BYTES * (states + widest / 4) as f64;
        let _reservation = budget.reserve(1.5 * bytes)?;
        let tables = Tables::new(model, budget)?;
        let mut beliefs = Beliefs::new(&tables, domains, hints);
        beliefs.propagate(BELIEF_SWEEPS, budget)?;
        Ok(Self { problem, tables, beliefs, bytes, _reservation })
    }

    /// The share of the table entries whose states are all believed to have more than `mass`.
    pub fn likely_share(&self, mass: f64) -> f64 {
        let count = |var: Var| {
            self.beliefs.belief(var).iter().filter(|it| !it.is_near(Lanes::ZERO, mass)).count()
        };
        let likely: Vec<usize> = (0..self.problem.variable_count()).map(count).collect();
        let model = self.problem.model();
        let entries: f64 = model.factors().map(|it| table_entries(&likely, it.scope)).sum();
        entries / model.entry_count() as f64
    }

    /// A coarse problem in which no group and no lost axis is believed to change the total by more
    /// than the share `mass`.
    pub fn coarsen(&self, side: Side, mass: f64, budget: &Budget) -> Result<Coarse, Stop> {
        let _copy = budget.reserve(self.bytes)?;
        let mut beliefs = self.beliefs.clone();
        grouping::coarsen(&mut beliefs, self.problem.is_map(), side, mass, budget)?;
        let problem = Problem::from_model(self.model(&beliefs, side), |var| self.is_map(var));
        let _reservation = budget.reserve(problem.model().bytes() as f64)?;
        let members = beliefs.nodes.into_iter().map(|node| node.members).collect();
        Ok(Coarse { problem, members, _reservation })
    }

    fn is_map(&self, var: Var) -> bool {
        self.problem.is_map()[var]
    }

    /// Takes only the groups and the lost axes from `beliefs`, and all numbers from the logarithms.
    fn model(&self, beliefs: &Beliefs, side: Side) -> Model {
        let members = |var: Var| &beliefs.nodes[var].members;
        let domains = beliefs.nodes.iter().map(|node| node.members.len()).collect();
        let mut model = Model::new(domains).expect("every variable keeps a state");
        let mut unaries = Vec::new();
        for (var, unary) in self.tables.unaries.iter().enumerate() {
            let weigh = |group: &Vec<State>| {
                let lns: Vec<f64> = group.iter().map(|&state| unary[state]).collect();
                if self.is_map(var) { largest(&lns) } else { ln_sum(&lns) }
            };
            unaries.push(members(var).iter().map(weigh).collect::<Vec<f64>>());
        }
        let mut constant = self.tables.constant;
        for ((scope, fine), link) in self.tables.shared.iter().zip(&beliefs.links) {
            let mut sizes: Vec<usize> =
                scope.iter().map(|&var| self.problem.domains()[var]).collect();
            let (mut table, mut kept) = (None::<Vec<f64>>, Vec::new());
            for (axis, (&var, port)) in scope.iter().zip(&link.ports).enumerate() {
                let groups = if port.is_cut { &vec![members(var).concat()] } else { members(var) };
                let before = table.as_ref().unwrap_or(fine);
                table = Some(Axis::of(sizes.iter().copied(), axis).merged(before, groups, side));
                sizes[axis] = groups.len();
                kept.extend((groups.len() > 1).then_some(var));
            }
            match (&kept[..], table.unwrap_or_default()) {
                ([], table) => constant += table[0],
                (&[var], table) => unaries[var].iter_mut().zip(table).for_each(|(a, b)| *a += b),
                (scope, table) => model.push(Factor { scope, table: &table }),
            }
        }
        for (var, table) in unaries.iter().enumerate() {
            match table[..] {
                [only] => constant += only,
                _ => model.push(Factor { scope: &[var], table }),
            }
        }
        model.push(Factor { scope: &[], table: &[constant] });
        model
    }
}

impl Coarse {
    /// The fine states in a coarse state, the most probable first.
    pub fn members(&self, var: Var, state: State) -> &[State] {
        &self.members[var][state]
    }

    /// The most probable fine assignment in a coarse one. Sum variables get state 0.
    pub fn refined(&self, assignment: &[State]) -> Vec<State> {
        let mut fine = vec![0; self.members.len()];
        for var in self.problem.map_variables() {
            fine[var] = self.members(var, assignment[var])[0];
        }
        fine
    }
}
