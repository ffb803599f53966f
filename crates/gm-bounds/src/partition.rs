//! Splits the tables of a bucket into groups whose joint scope is affordable.

use gm_core::{Var, table_entries};

/// Only the latest groups are tried, which keeps a bucket of a million tables linear.
const OPEN_GROUPS: usize = 64;

/// How large a joint table may be.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Limit {
    /// Any size: elimination is exact.
    None,
    /// The paper's i-bound: at most this many variables, the eliminated one included.
    Variables(usize),
    /// At most this many entries, which suits mixed domain sizes.
    Entries(f64),
}

impl Limit {
    fn size(self, domains: &[usize], scope: &[Var]) -> f64 {
        match self {
            Self::Entries(_) => table_entries(domains, scope),
            _ => scope.len() as f64,
        }
    }

    fn allows(self, variables: usize, entries: f64) -> bool {
        match self {
            Self::None => true,
            Self::Variables(most) => variables <= most,
            Self::Entries(most) => entries <= most,
        }
    }
}

/// Tables that are combined and eliminated together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    /// The union of the members' scopes, in no particular order.
    pub scope: Vec<Var>,
    /// Indices into the scopes that were partitioned.
    pub members: Vec<usize>,
}

/// Takes the largest scopes first, and puts each where it adds least.
///
/// A scope beyond the limit keeps its size, and still takes in the scopes that it contains.
/// There is always a group, even of no scopes.
pub fn partition(domains: &[usize], scopes: &[&[Var]], limit: Limit) -> Vec<Group> {
    let mut members: Vec<usize> = (0..scopes.len()).collect();
    let mut scope = scopes.concat();
    scope.sort_unstable();
    scope.dedup();
    if scopes.len() < 2 || limit.allows(scope.len(), table_entries(domains, &scope)) {
        return vec![Group { scope, members }];
    }
    let sizes: Vec<f64> = scopes.iter().map(|scope| limit.size(domains, scope)).collect();
    members.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let mut groups: Vec<Group> = Vec::new();
    let mut added = Vec::new();
    for member in members {
        let mut best: Option<(f64, usize)> = None;
        for (index, group) in
            groups.iter().enumerate().skip(groups.len().saturating_sub(OPEN_GROUPS))
        {
            added.clear();
            added.extend(scopes[member].iter().filter(|var| !group.scope.contains(var)));
            let entries = table_entries(domains, &group.scope) * table_entries(domains, &added);
            let fits = added.is_empty() || limit.allows(group.scope.len() + added.len(), entries);
            let growth = limit.size(domains, &added);
            if fits && best.is_none_or(|(least, _)| growth < least) {
                best = Some((growth, index));
            }
        }
        let index = best.map_or(groups.len(), |(_, index)| index);
        groups.resize_with(groups.len().max(index + 1), Group::default);
        let group = &mut groups[index];
        group.members.push(member);
        for &var in scopes[member] {
            if !group.scope.contains(&var) {
                group.scope.push(var);
            }
        }
    }
    groups
}
