//! Runs the steps that only one thread can work on beside the next attempt.
//!
//! Dives and frontier search are mostly serial, and take about as long as the attempt before them.
//! The next attempt needs neither to start. It has the other threads, and gets the last one back
//! when they are done.

use gm_core::{Budget, Cancel, Stop};

/// The outcome of `attempt`, or nothing if either it or `steps` ended in a proof, which stops the
/// other. Unless they run `side_by_side`, the steps go first.
pub(super) fn run<T: Send>(
    side_by_side: bool,
    budget: &Budget,
    steps: impl FnOnce(&Budget) -> Result<bool, Stop> + Send,
    mut attempt: impl FnMut(&Budget) -> Result<Option<T>, Stop> + Send,
) -> Result<Option<T>, Stop> {
    if !side_by_side {
        return if steps(budget)? { Ok(None) } else { attempt(budget) };
    }
    let proof = Cancel::default();
    let until_proof = budget.cancelled_by(&proof);
    let (steps, outcome) = rayon::join(
        || steps(&until_proof).map(|is_proved| is_proved.then(|| proof.cancel())),
        || {
            until_proof.check()?;
            attempt(&until_proof).inspect(|failure| {
                if failure.is_none() {
                    proof.cancel();
                }
            })
        },
    );
    match outcome {
        _ if proof.is_cancelled() => Ok(None),
        // The steps may have held the memory.
        Err(Stop::Memory { .. }) => steps.and(attempt(budget)),
        outcome => steps.and(outcome),
    }
}
