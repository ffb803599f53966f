//! The base state of a variable, and what its other states can gain over it.

use gm_core::math::{argmax, larger};
use gm_core::{Factor, LN_ZERO, State, Var};

/// A variable of a block.
pub struct Member {
    /// Its index in the whole problem.
    pub var: Var,
    pub base: State,
    /// The most that each state can gain over the base.
    pub gains: Vec<f64>,
}

impl Member {
    /// The variable with its most harmless state as the base, and the most that another can lose.
    /// There is none unless all gains are finite.
    pub fn new<'a>(
        var: Var,
        factors: impl Iterator<Item = Factor<'a>> + Clone,
        domains: &[usize],
    ) -> Option<(Self, f64)> {
        let add = |sums: Vec<f64>, terms: Vec<f64>| -> Vec<f64> {
            sums.iter().zip(terms).map(|(sum, term)| sum + term).collect()
        };
        let floors_in = |factor: Factor| {
            let mut floors = vec![f64::INFINITY; domains[var]];
            for (at, run) in factor.table.chunks_exact(stride(factor, var, domains)).enumerate() {
                let floor = &mut floors[at % domains[var]];
                *floor = run.iter().copied().fold(*floor, f64::min);
            }
            floors
        };
        let shared = factors.clone().filter(|factor| factor.scope.len() > 1);
        let floors = shared.map(floors_in).fold(vec![0.0; domains[var]], add);
        let base = argmax(&floors);
        let most_lost = floors.iter().map(|floor| floors[base] - floor).fold(0.0, f64::max);
        let gains = factors.map(|factor| gains_in(factor, var, base, domains));
        let gains = gains.fold(vec![0.0; domains[var]], add);
        gains.iter().all(|gain| gain.is_finite()).then_some((Self { var, base, gains }, most_lost))
    }
}

fn stride(factor: Factor, var: Var, domains: &[usize]) -> usize {
    factor.strides(domains).find(|found| found.0 == var).map_or(1, |found| found.1)
}

/// The most by which each state of `var` raises `factor` above its value at `base`.
pub fn gains_in(factor: Factor, var: Var, base: State, domains: &[usize]) -> Vec<f64> {
    let (mut gains, stride) = (vec![LN_ZERO; domains[var]], stride(factor, var, domains));
    for rows in factor.table.chunks_exact(stride * domains[var]) {
        for (gain, run) in gains.iter_mut().zip(rows.chunks_exact(stride)) {
            // Where both are impossible the difference is NaN, which `larger` passes over.
            let differences = run.iter().zip(&rows[base * stride..]).map(|(own, base)| own - base);
            *gain = differences.fold(*gain, |gain, difference| larger(difference, gain));
        }
    }
    gains
}
