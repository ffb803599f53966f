//! Windows: mini-buckets that overlap, so that a split loses only what lies far from its variable.
//!
//! A plain split sends each table its own way, and the parts then agree on little more than the
//! variable. A split bucket's *window* is one more mini-bucket, over those of the bucket's variables
//! that bear most on its own. It takes the tables that fit, and its links carry over what the
//! others know about it. So a long message forgets its far end, instead of being cut off.
//!
//! How much one variable bears on another is judged by a random walk over the factors, and by how
//! uncertain the other still is: one that is as good as fixed would double a table for nothing.

use gm_core::{Incidence, Problem, Var, table_entries};

use super::constants::{CERTAIN, LEAST_VISIT, UNCERTAINTY_POWER, WALK_STEPS, WALK_SURVIVAL};
use crate::partition::{Group, Limit, partition};

/// Chooses the windows of one problem, for plans of any size.
#[derive(Debug)]
pub struct Windows<'a> {
    pub(super) problem: &'a Problem,
    incidence: Incidence,
    /// For each variable, what it is worth for the room that it takes.
    worths: Vec<f32>,
    /// For each variable once asked about, how often a walk from it visits others, by variable.
    visits: Vec<Option<Vec<(Var, f32)>>>,
    /// Scratch: a number for each variable, all 0 between uses.
    masses: Vec<f32>,
}

impl<'a> Windows<'a> {
    /// `uncertainties` are [those of an earlier bound](super::MiniBuckets::uncertainties). A variable
    /// beyond their end counts as wholly uncertain.
    pub fn new(problem: &'a Problem, uncertainties: &[f64]) -> Self {
        let worth = |(var, &states): (Var, &usize)| {
            let room = (states.max(2) as f64).ln();
            let uncertainty = uncertainties.get(var).map_or(room, |&it| it + CERTAIN);
            (uncertainty / room).powi(UNCERTAINTY_POWER) as f32
        };
        Self {
            problem,
            incidence: Incidence::of_arity(problem.model(), 2),
            worths: problem.domains().iter().enumerate().map(worth).collect(),
            visits: vec![None; problem.variable_count()],
            masses: vec![0.0; problem.variable_count()],
        }
    }

    /// Groups the `scopes` in the bucket of `var`. If they do not fit one group, one holds the window.
    pub(super) fn split(&mut self, var: Var, scopes: &[&[Var]], entries: f64) -> Vec<Group> {
        let (domains, limit) = (self.problem.domains(), Limit::Entries(entries));
        let groups = partition(domains, scopes, limit);
        if groups.len() < 2 {
            return groups;
        }
        let window = self.window(var, scopes.concat(), entries);
        let holds = |outer: &[Var], inner: &[Var]| inner.iter().all(|var| outer.contains(var));
        let (inside, outside): (Vec<usize>, Vec<usize>) =
            (0..scopes.len()).partition(|&member| holds(&window, scopes[member]));
        let rest: Vec<&[Var]> = outside.iter().map(|&member| scopes[member]).collect();
        let mut groups = partition(domains, &rest, limit);
        groups.iter_mut().flat_map(|group| &mut group.members).for_each(|it| *it = outside[*it]);
        match groups.iter_mut().find(|group| holds(&group.scope, &window)) {
            Some(group) => group.members.extend(inside),
            None => groups.push(Group { scope: window, members: inside }),
        }
        groups
    }

    /// `var`, and the `candidates` that bear most on it, as far as `entries` allow.
    fn window(&mut self, var: Var, mut candidates: Vec<Var>, entries: f64) -> Vec<Var> {
        let visits = self.visits[var].take().unwrap_or_else(|| self.walk_from(var));
        let bearing = |other: Var| {
            let found = visits.binary_search_by_key(&other, |visit| visit.0);
            self.worths[other] * found.map_or(0.1 * LEAST_VISIT, |at| visits[at].1)
        };
        candidates.sort_unstable();
        candidates.dedup();
        candidates.sort_by_cached_key(|&other| std::cmp::Reverse(bearing(other).to_bits()));
        self.visits[var] = Some(visits);
        let (domains, mut window) = (self.problem.domains(), vec![var]);
        for other in candidates.into_iter().filter(|&other| other != var) {
            if table_entries(domains, &window) * domains[other] as f64 <= entries {
                window.push(other);
            }
        }
        window
    }

    /// A step picks one of the variable's factors, and then another of that factor's variables.
    fn walk_from(&mut self, start: Var) -> Vec<(Var, f32)> {
        let (mut visits, mut reached, mut step) = (vec![(start, 1.0)], Vec::new(), 0..1);
        for _ in 0..WALK_STEPS {
            for &(var, mass) in &visits[step.clone()] {
                let factors = self.incidence.of(var);
                let share = WALK_SURVIVAL * mass / factors.len() as f32;
                for &factor in factors.iter().take_while(|_| share >= LEAST_VISIT) {
                    let scope = self.problem.model().factor(factor).scope;
                    for &other in scope.iter().filter(|&&other| other != var) {
                        reached.extend((self.masses[other] == 0.0).then_some(other));
                        self.masses[other] += share / (scope.len() - 1) as f32;
                    }
                }
            }
            step = step.end..step.end + reached.len();
            visits
                .extend(reached.drain(..).map(|var| (var, std::mem::take(&mut self.masses[var]))));
        }
        visits.sort_by_key(|visit| visit.0);
        let total = |same: &[(Var, f32)]| (same[0].0, same.iter().map(|visit| visit.1).sum());
        visits.chunk_by(|a, b| a.0 == b.0).map(total).collect()
    }
}
