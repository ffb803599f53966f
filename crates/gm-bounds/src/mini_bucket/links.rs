//! Which mini-buckets of a split bucket exchange shifts, and over which variables.
//!
//! A shift may depend on all that two mini-buckets share, not only on the bucket's variable. If
//! each pair is joined by links that hold their whole intersection, the tuned beliefs of *any* two
//! mini-buckets of the plan agree on what they share: their messages meet in the bucket of the first
//! shared variable. This is the join graph of Mateescu et al. (2010), without its redundant edges.

use gm_core::{Var, table_entries};

use super::constants::MOST_LINKED;

/// Mini-buckets whose shifts over one scope cancel.
#[derive(Clone, Debug)]
pub(super) struct Link {
    /// The axes of its shifts: as a cell has them, so the reverse of the members' order.
    pub scope: Vec<Var>,
    /// Their places in the bucket.
    pub members: Vec<usize>,
    /// The entries of one shift.
    pub entries: usize,
    /// Where the first member's shift starts. The others' follow it.
    pub start: usize,
}

impl Link {
    /// The link of all `count` mini-buckets over their variable alone.
    pub fn narrow(domains: &[usize], var: Var, count: usize) -> Self {
        Self { scope: vec![var], members: (0..count).collect(), entries: domains[var], start: 0 }
    }

    /// The fewest links that join each pair of `scopes` over its whole intersection.
    pub fn wide(domains: &[usize], scopes: &[&[Var]]) -> Option<Vec<Self>> {
        if scopes.len() > MOST_LINKED {
            return None;
        }
        let holds = |outer: &[Var], inner: &[Var]| inner.iter().all(|var| outer.contains(var));
        let mut shared: Vec<Vec<Var>> = Vec::new();
        for (index, a) in scopes.iter().enumerate() {
            let with = |b: &&[Var]| a.iter().copied().filter(|var| b.contains(var)).collect();
            shared.extend(scopes[..index].iter().map(with));
        }
        shared.sort_unstable_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        shared.dedup();
        let mut links: Vec<Self> = Vec::new();
        for scope in shared {
            // Those that wider links have joined already need only one of them in this link.
            let mut leaders: Vec<usize> = (0..scopes.len()).collect();
            for link in links.iter().filter(|link| holds(&link.scope, &scope)) {
                for pair in link.members.windows(2) {
                    let (a, b) = (leaders[pair[0]], leaders[pair[1]]);
                    leaders.iter_mut().filter(|it| **it == a.max(b)).for_each(|it| *it = a.min(b));
                }
            }
            let is_member =
                |&index: &usize| leaders[index] == index && holds(scopes[index], &scope);
            let members: Vec<usize> = (0..scopes.len()).filter(is_member).collect();
            if members.len() > 1 {
                let entries = table_entries(domains, &scope) as usize;
                let scope = scope.into_iter().rev().collect();
                links.push(Self { scope, members, entries, start: 0 });
            }
        }
        Some(links)
    }

    /// Where the shift of the member at `place` among the members lies.
    pub fn shift(&self, place: usize) -> std::ops::Range<usize> {
        self.start + place * self.entries..self.start + (place + 1) * self.entries
    }
}
