//! Keeps the end of a time limit back for the value of the answer, if the search has not found it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use gm_core::{Budget, Cancel};

/// The share of the time that an assignment without a value may get: a tenth, and some slack for the
/// search to stop.
const VALUING_SHARE: f64 = 0.12;
/// How often that last stretch looks for such an assignment.
const POLLING_INTERVAL: Duration = Duration::from_millis(5);

/// Of a time limit longer than this, a share is always left, for the probability of the answer.
const LONG_LIMIT: Duration = Duration::from_secs(5);
const FINISHING_SHARE: f64 = 0.02;

/// Runs `search` under `budget`, and stops it in the last stretch of the time once `lacks_value`.
pub(crate) fn leaving_time<T>(
    budget: &Budget,
    lacks_value: impl Fn() -> bool + Send,
    search: impl FnOnce(&Budget) -> T,
) -> T {
    let Some(left) = budget.time_left() else { return search(budget) };
    let (cancel, (running, ended)) = (&Cancel::default(), mpsc::channel::<()>());
    let mut limited = budget.cancelled_by(cancel);
    if left > LONG_LIMIT {
        limited = limited.until(Instant::now() + left.mul_f64(1.0 - FINISHING_SHARE));
    }
    let timer = move || {
        let mut pause = left.mul_f64(1.0 - VALUING_SHARE);
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            if lacks_value() {
                return cancel.cancel();
            }
            pause = POLLING_INTERVAL;
        }
    };
    std::thread::scope(|scope| {
        // Without a timer the search only runs on for longer.
        let _timer = std::thread::Builder::new().spawn_scoped(scope, timer);
        let _running = running;
        search(&limited)
    })
}
