//! Jobs from one source, done by several threads, and received in their order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Every thread that [serves](Self::serve) it takes turns at the source and at the receiver. So a
/// source that waits for input holds up no result.
pub(crate) struct Pipeline<Source, Receiver, Done> {
    /// With the number of jobs that it has given.
    source: Mutex<(Source, usize)>,
    queue: Mutex<Queue<Receiver, Done>>,
    has_room: Condvar,
    /// The most results that wait for an earlier one, which bounds the memory.
    window: usize,
}

struct Queue<Receiver, Done> {
    receive: Receiver,
    received: usize,
    early: BTreeMap<usize, Done>,
    is_stopped: bool,
}

impl<Job, Done, Source, Receiver> Pipeline<Source, Receiver, Done>
where
    Source: FnMut() -> Option<Job>,
    Receiver: FnMut(Done) -> ControlFlow<()>,
{
    pub fn new(window: usize, source: Source, receive: Receiver) -> Self {
        let queue = Queue { receive, received: 0, early: BTreeMap::new(), is_stopped: false };
        let (source, queue) = (Mutex::new((source, 0)), Mutex::new(queue));
        Self { source, queue, has_room: Condvar::new(), window }
    }

    /// Does jobs until there are none left, or the receiver wants no more.
    pub fn serve(&self, mut work: impl FnMut(Job) -> Done) {
        let _stop_others = StopOnPanic(self);
        while let Some((index, job)) = self.next_job() {
            let done = work(job);
            let mut guard = self.queue();
            let queue = &mut *guard;
            let was_full = queue.early.len() >= self.window;
            queue.early.insert(index, done);
            while let Some(done) = queue.early.remove(&queue.received) {
                queue.is_stopped = queue.is_stopped || (queue.receive)(done).is_break();
                queue.received += 1;
            }
            if was_full {
                self.has_room.notify_all();
            }
            let is_full =
                |queue: &mut Queue<_, _>| queue.early.len() >= self.window && !queue.is_stopped;
            if self.has_room.wait_while(guard, is_full).map_or(true, |queue| queue.is_stopped) {
                return;
            }
        }
    }

    fn next_job(&self) -> Option<(usize, Job)> {
        let (source, given) = &mut *self.source.lock().ok()?;
        let job = source()?;
        *given += 1;
        Some((*given - 1, job))
    }
}

impl<Source, Receiver, Done> Pipeline<Source, Receiver, Done> {
    fn queue(&self) -> MutexGuard<'_, Queue<Receiver, Done>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A job that panics never gets its turn, and the other threads must not wait for it.
struct StopOnPanic<'a, Source, Receiver, Done>(&'a Pipeline<Source, Receiver, Done>);

impl<Source, Receiver, Done> Drop for StopOnPanic<'_, Source, Receiver, Done> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.queue().is_stopped = true;
            self.0.has_room.notify_all();
        }
    }
}
