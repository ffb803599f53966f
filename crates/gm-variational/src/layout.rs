//! Which of a model's factors become nodes of the factor graph, and in what order.

use gm_core::{Budget, Incidence, Meter, Model, Stop, Var};

use crate::constants::HOST_CANDIDATES;

/// A breadth-first walk, along which one sweep in each direction is exact on a tree.
///
/// A factor whose scope lies within another's is that host's guest. Multiplying it in removes a
/// short cycle, which message passing would count twice.
#[derive(Debug)]
pub struct Layout {
    /// All variables, in the order of the walk.
    pub vars: Vec<Var>,
    /// The factors that are nobody's guest, in the order of the walk.
    pub hosts: Vec<usize>,
    /// Chains each host to its guests.
    next_guest: Vec<Option<usize>>,
}

impl Layout {
    pub fn new(model: &Model, budget: &Budget) -> Result<Self, Stop> {
        let incidence = Incidence::of_arity(model, 2);
        let mut meter = Meter::new(budget);
        let mut next_guest = vec![None; model.factor_count()];
        let mut is_placed = vec![false; model.factor_count()];
        for index in (0..model.factor_count()).filter(|&f| model.factor(f).scope.len() > 1) {
            meter.spend_entries(HOST_CANDIDATES)?;
            let larger = |&guest: &usize| larger_factor(model, &incidence, guest);
            if let Some(host) = std::iter::successors(larger(&index), larger).last() {
                next_guest[index] = next_guest[host].replace(index);
                is_placed[index] = true;
            }
        }
        let (mut vars, mut hosts) = (Vec::with_capacity(model.variable_count()), Vec::new());
        let mut is_seen = vec![false; model.variable_count()];
        let mut visited = 0;
        for root in 0..model.variable_count() {
            vars.extend(first_visit(&mut is_seen, root));
            while let Some(&var) = vars.get(visited) {
                meter.spend_entries(incidence.of(var).len())?;
                visited += 1;
                for host in incidence.of(var).iter().filter_map(|&f| first_visit(&mut is_placed, f))
                {
                    hosts.push(host);
                    let scope = model.factor(host).scope;
                    vars.extend(scope.iter().filter_map(|&var| first_visit(&mut is_seen, var)));
                }
            }
        }
        Ok(Self { vars, hosts, next_guest })
    }

    pub fn guests(&self, host: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.next_guest[host], |&guest| self.next_guest[guest])
    }
}

fn first_visit(is_seen: &mut [bool], index: usize) -> Option<usize> {
    (!std::mem::replace(&mut is_seen[index], true)).then_some(index)
}

/// A factor that covers the scope of `guest`, and is larger or else earlier.
fn larger_factor(model: &Model, incidence: &Incidence, guest: usize) -> Option<usize> {
    let scope = model.factor(guest).scope;
    let candidates = scope.iter().map(|&var| incidence.of(var)).min_by_key(|list| list.len())?;
    candidates.iter().copied().take(HOST_CANDIDATES).find(|&host| {
        let cover = model.factor(host).scope;
        (cover.len() > scope.len() || host < guest) && scope.iter().all(|var| cover.contains(var))
    })
}
