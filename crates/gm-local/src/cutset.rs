//! Which variables to hold still so that elimination along an order has only small tables.

use gm_core::{Stop, Var, table_entries};
use gm_graph::{Order, PrimalGraph};

use crate::context::Context;

/// Variables to hold still, and what eliminating the others costs.
pub struct Cutset {
    pub is_cut: Vec<bool>,
    /// At least the entries of all joint tables together.
    pub entries: f64,
}

impl Cutset {
    /// Walks `order`, and wherever a joint table would exceed `cap` entries, cuts variables from
    /// its separator, the one with the highest `expendability` first.
    pub fn new<K: Ord>(
        graph: &PrimalGraph,
        domains: &[usize],
        order: &Order,
        cap: f64,
        expendability: impl Fn(Var) -> K,
        context: &mut Context,
    ) -> Result<Self, Stop> {
        let mut is_cut = vec![false; domains.len()];
        let mut inherited: Vec<Vec<Var>> = vec![Vec::new(); domains.len()];
        let mut entries = 0.0;
        for &var in order.vars() {
            let mut separator = std::mem::take(&mut inherited[var]);
            if !is_cut[var] {
                separator.extend(graph.neighbours(var));
            }
            context.spend(60.0 + 12.0 * separator.len() as f64)?;
            separator
                .retain(|&other| !is_cut[other] && order.position(other) > order.position(var));
            separator.sort_unstable_by_key(|&other| (expendability(other), other));
            separator.dedup();
            if !is_cut[var] {
                let mut joint = domains[var] as f64;
                let fits = |other: &&Var| (joint *= domains[**other] as f64, joint <= cap).1;
                let kept = separator.iter().take_while(fits).count();
                separator.drain(kept..).for_each(|other| is_cut[other] = true);
                entries += domains[var] as f64 * table_entries(domains, &separator);
            }
            if let Some(&next) = separator.iter().min_by_key(|&&other| order.position(other)) {
                inherited[next].extend(separator);
            }
        }
        Ok(Self { is_cut, entries })
    }
}
