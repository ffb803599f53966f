//! The K best assignments of a problem whose optimum is proved.
//!
//! Where the problem can be [eliminated](elimination), one pass serves all ranks. Otherwise each
//! rank takes a solve for each MAP variable, by [partition].

mod elimination;
mod partition;

use gm_core::{Best, Stop};

use crate::answer::is_closed;
use crate::call::Call;
use crate::{Answer, Error, Ranking, StoppedBy};

/// Lists up to `count` assignments in `answer`, which describes `best`.
pub(crate) fn rank(
    call: &Call<'_>,
    best: &Best,
    count: usize,
    answer: &mut Answer,
    watch: &dyn Fn(Answer),
) -> Result<(), Error> {
    let is_proved = is_closed(best.optimum(), call.options.tolerance);
    answer.ranking = Some(Ranking { solutions: Vec::new(), is_complete: is_proved });
    let Some(assignment) = best.assignment.as_deref().filter(|_| is_proved) else { return Ok(()) };
    let stop = match elimination::rank(call, count) {
        Some((solutions, stop)) => {
            // Of assignments that tie, the list's first is the answer's.
            let first = &solutions[0];
            (answer.assignment, answer.ln_value) =
                (Some(first.assignment.clone()), Some(first.ln_value));
            (answer.lower_bound, answer.upper_bound) = (first.ln_value, first.upper_bound);
            answer.ranking.get_or_insert_default().solutions = solutions;
            stop
        }
        None => by_partition(call, (assignment, best.optimum()), count, answer, watch)?,
    };
    answer.ranking.get_or_insert_default().is_complete = stop.is_none();
    answer.stopped_by = stop.map(|stop| StoppedBy::of(stop, &call.budget));
    Ok(())
}

fn by_partition(
    call: &Call<'_>,
    optimum: (&[gm_core::State], gm_core::Interval),
    count: usize,
    answer: &mut Answer,
    watch: &dyn Fn(Answer),
) -> Result<Option<Stop>, Error> {
    answer.ranking = Some(Ranking::default());
    let outcome = partition::rank(call, optimum, count, &mut |solution| {
        let solutions = &mut answer.ranking.get_or_insert_default().solutions;
        solutions.push(solution);
        // Each report copies the list, so long lists are reported at growing intervals.
        if solutions.len().is_multiple_of(solutions.len().div_ceil(16).next_power_of_two()) {
            watch(answer.clone());
        }
    });
    match outcome {
        Ok(()) => Ok(None),
        Err(Error::Interrupted) => Ok(Some(Stop::Interrupted)),
        Err(Error::MethodTooLarge(stop)) => Ok(Some(stop)),
        Err(error) => Err(error),
    }
}
