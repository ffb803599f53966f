//! Runs the same attempt under different seeds, one for each thread.
//!
//! Near the end of a proof the tables are too small to share between threads, and the outcome is
//! luck of the order. Rivals draw more lots, and each of their bounds excludes other states.

use gm_bounds::MiniBuckets;
use gm_core::{Budget, Cancel, Stop};
use rayon::prelude::*;

use super::attempt::Attempt;
use super::part::Part;

/// The bounds of the attempts that failed, the lowest first, or none if one was a proof.
///
/// `attempt` becomes the rival with the lowest bound.
pub(super) fn run(
    attempt: &mut Attempt,
    count: usize,
    part: &Part,
    budget: &Budget,
) -> Result<Vec<MiniBuckets>, Stop> {
    let proof = Cancel::default();
    let until_proof = budget.cancelled_by(&proof);
    let run = |rival: usize| {
        let mut attempt = attempt.clone();
        attempt.settings.seed = attempt.settings.seed.wrapping_add((rival as u64) << 16);
        let outcome = attempt.run(&part.problem, &until_proof, part);
        if let Ok(None) = outcome {
            proof.cancel();
        }
        (attempt, outcome)
    };
    let outcomes: Vec<_> = (0..count).into_par_iter().map(run).collect();
    if proof.is_cancelled() {
        return Ok(Vec::new());
    }
    let (mut failures, mut stop) = (Vec::new(), Stop::Interrupted);
    for (rival, outcome) in outcomes {
        match outcome {
            Ok(heuristic) => failures.extend(heuristic.map(|heuristic| (rival, heuristic))),
            Err(cause) => (*attempt, stop) = (rival, cause),
        }
    }
    failures.sort_by(|a, b| a.1.upper_bound().total_cmp(&b.1.upper_bound()));
    let (rivals, heuristics): (Vec<_>, Vec<_>) = failures.into_iter().unzip();
    *attempt = rivals.into_iter().next().ok_or(stop)?;
    Ok(heuristics)
}
