//! Fusion: the best of two configurations, part by part.
//!
//! The variables on which two configurations differ fall into connected groups. No factor touches
//! two groups, so each can be taken from either side on its own merit. Fusing annealing runs in a
//! knockout tournament finds optima far beyond any one run, since each run is right somewhere.

use gm_core::{Incidence, LN_ZERO, Model, State, Stop};

use crate::configuration::Change;
use crate::context::Context;
use crate::work::FACTOR_WORK;

/// The connected groups of changes that lead from `from` to `to`, each with its gain in log weight.
///
/// Mending a zero gains a huge finite amount, and making one loses as much.
pub fn differences(
    model: &Model,
    incidence: &Incidence,
    from: &[State],
    to: &[State],
    context: &mut Context,
) -> Result<Vec<(Change, f64)>, Stop> {
    let mut is_open: Vec<bool> = from.iter().zip(to).map(|(a, b)| a != b).collect();
    let mut is_counted = vec![false; model.factor_count()];
    let mut groups = Vec::new();
    context.spend(2.0 * from.len() as f64)?;
    for seed in 0..from.len() {
        if !std::mem::take(&mut is_open[seed]) {
            continue;
        }
        let (mut group, mut next) = (vec![(seed, to[seed])], 0);
        let (mut gain, mut zeros_mended) = (0.0, 0.0);
        while let Some(&(var, _)) = group.get(next) {
            next += 1;
            for &index in incidence.of(var) {
                if std::mem::replace(&mut is_counted[index], true) {
                    continue;
                }
                let factor = model.factor(index);
                for (states, sign) in [(from, -1.0), (to, 1.0)] {
                    match factor.at(model.domains(), states) {
                        LN_ZERO => zeros_mended -= sign,
                        entry => gain += sign * entry,
                    }
                }
                let reached = factor.scope.iter().filter(|&&v| std::mem::take(&mut is_open[v]));
                group.extend(reached.map(|&other| (other, to[other])));
            }
            context.spend(FACTOR_WORK * incidence.of(var).len() as f64)?;
        }
        groups.push((group, gain + 1e15 * zeros_mended));
    }
    Ok(groups)
}

/// A knockout tournament as a binary counter: rung `r` holds the fusion of `2^r` entrants.
#[derive(Default)]
pub struct Tournament {
    rungs: Vec<Option<Vec<State>>>,
}

impl Tournament {
    /// The most configurations that a tournament holds. A fuller one starts afresh.
    pub const RUNGS: usize = 12;

    /// Fuses `entrant` upwards. Returns the result if it is among the strongest so far.
    pub fn enter(
        &mut self,
        model: &Model,
        incidence: &Incidence,
        mut entrant: Vec<State>,
        context: &mut Context,
    ) -> Result<Option<Vec<State>>, Stop> {
        let mut rung = 0;
        while let Some(rival) = self.rungs.get_mut(rung).and_then(Option::take) {
            for (group, gain) in differences(model, incidence, &entrant, &rival, context)? {
                if gain > 0.0 {
                    group.into_iter().for_each(|(var, state)| entrant[var] = state);
                }
            }
            rung += 1;
        }
        if rung == self.rungs.len() && rung < Self::RUNGS {
            self.rungs.push(None);
        }
        if let Some(slot) = self.rungs.get_mut(rung) {
            *slot = Some(entrant.clone());
        }
        Ok((2 * rung + 2 >= self.rungs.len()).then_some(entrant))
    }
}
