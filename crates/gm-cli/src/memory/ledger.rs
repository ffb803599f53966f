//! The memory in use, against the limit.
//!
//! The limit is on resident memory, but an allocation has to be judged before it is touched. So
//!
//! ```text
//! in use = live blocks and tables, touched or not + the program's code + slack,
//! ```
//!
//! where slack is whatever else is resident: stacks, and freed blocks that `malloc` keeps. Code and
//! slack are read from the system whenever allocations since the last reading could have filled
//! half of the room, which with ample memory is next to never. Untouched blocks hide slack from a
//! reading, so slack falls only when `malloc` has been made to give its freed pages back.

use std::alloc::Layout;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::Relaxed};

use gm_core::gauge::Gauge;

use super::{allocator, system};

/// A thread tells the ledger once it has allocated or freed this much, or under a large limit its
/// share of a 512th. Threads that tell too often contend for the counters.
const LEAST_TALLY: usize = 32 << 10;
const TALLY_PARTS: usize = 512;

/// The new pages of a thread's stack between two readings.
const STACK_BYTES: usize = 96 << 10;

/// Code counts as at least this, since it is paged in as it first runs, with no allocation.
const CODE_BYTES: usize = 7 << 20;

/// Kept for the buffers of the final answer, and for the error in the system's own count.
const MARGIN_BYTES: usize = 768 << 10;

/// A 128th of the limit is kept for slack that comes between two readings. No more than that may
/// lie freed and hidden, and `malloc` maps any block of a quarter of it, so as to keep none.
const SLACK_PARTS: usize = 128;

/// glibc's own least size of a mapped block.
const LEAST_MAPPED: usize = 128 << 10;

/// Plans leave a 16th of the limit to what nobody reserves, or above this a 64th.
const UNPLANNED_BYTES: usize = 32 << 20;

/// The one ledger of the process.
pub static LEDGER: Ledger = Ledger::new();

pub struct Ledger {
    tally_bytes: AtomicUsize,
    /// Blocks and tables. A block may be reported freed before another thread reports it taken.
    live: AtomicIsize,
    /// The most of `live` since freed pages were last given back.
    peak: AtomicIsize,
    code: AtomicUsize,
    slack: AtomicUsize,
    /// What `slack` was just after freed pages were last given back.
    lasting_slack: AtomicUsize,
    /// What may be allocated before the next reading.
    until_reading: AtomicIsize,
    limit: AtomicUsize,
    /// The parts of the limit that are kept for threads, and for writing the answer.
    for_threads: AtomicUsize,
    for_writing: AtomicUsize,
    mapped_from: AtomicUsize,
    is_exhausted: AtomicBool,
}

impl Ledger {
    const fn new() -> Self {
        Self {
            tally_bytes: AtomicUsize::new(LEAST_TALLY),
            live: AtomicIsize::new(0),
            peak: AtomicIsize::new(0),
            code: AtomicUsize::new(CODE_BYTES),
            slack: AtomicUsize::new(0),
            lasting_slack: AtomicUsize::new(0),
            until_reading: AtomicIsize::new(isize::MAX),
            limit: AtomicUsize::new(usize::MAX),
            for_threads: AtomicUsize::new(0),
            for_writing: AtomicUsize::new(0),
            mapped_from: AtomicUsize::new(system::ALWAYS_MAPPED),
            is_exhausted: AtomicBool::new(false),
        }
    }

    /// The least limit under which the program can do anything on this many threads.
    pub fn least_limit(threads: usize) -> u64 {
        let own = CODE_BYTES + MARGIN_BYTES + (LEAST_TALLY + STACK_BYTES) * threads;
        (own + own / 8) as u64
    }

    /// Holds the process to `limit` from now on. Somebody must watch for [`Self::is_exhausted`].
    pub fn set_limit(&self, limit: u64, threads: usize) {
        let limit = usize::try_from(limit).unwrap_or(usize::MAX).min(isize::MAX as usize);
        let mapped_from = (limit / SLACK_PARTS / 4).max(LEAST_MAPPED);
        if mapped_from < system::ALWAYS_MAPPED / 8 {
            system::map_from(mapped_from);
            self.mapped_from.store(mapped_from, Relaxed);
        }
        let tally = (limit / TALLY_PARTS / threads).max(LEAST_TALLY);
        self.tally_bytes.store(tally, Relaxed);
        self.for_threads.store((tally + STACK_BYTES) * threads, Relaxed);
        self.limit.store(limit, Relaxed);
        self.plan_reading();
    }

    /// The limit, once there is one.
    pub fn limit(&self) -> u64 {
        self.limit.load(Relaxed) as u64
    }

    /// Keeps at least `bytes` for threads that write.
    pub fn keep_for_writing(&self, bytes: usize) {
        if self.for_writing.fetch_max(bytes, Relaxed) < bytes {
            self.until_reading.store(0, Relaxed);
        }
    }

    /// Whether a thread has been halted for want of memory.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted.load(Relaxed)
    }

    /// Takes a reading, in case that resident memory has grown with no allocation.
    pub fn inspect(&self) {
        if self.in_use() > self.hard_line() / 2 {
            self.settle(0, false);
        }
    }

    pub(super) fn tally_bytes(&self) -> usize {
        self.tally_bytes.load(Relaxed)
    }

    pub(super) fn is_watched(&self) -> bool {
        self.limit.load(Relaxed) != usize::MAX
    }

    pub(super) fn exhaust(&self) {
        self.is_exhausted.store(true, Relaxed);
    }

    #[inline]
    pub(super) fn is_remapped(&self, layout: Layout) -> bool {
        // `System` copies a block that needs more alignment than `malloc` gives.
        let is_mapped = |size| size >= LEAST_MAPPED && size >= self.mapped_from.load(Relaxed);
        system::REMAPS && layout.align() <= 16 && is_mapped(layout.size())
    }

    pub(super) fn record(&self, taken: usize, freed: usize) {
        let change = taken.wrapping_sub(freed) as isize;
        let before = self.live.fetch_add(change, Relaxed);
        if before > self.peak.load(Relaxed) {
            self.peak.fetch_max(before, Relaxed);
        }
    }

    /// Whether `pending` bytes, which are recorded but not yet allocated, stay under the hard line.
    pub(super) fn allows(&self, pending: usize) -> bool {
        let amount = pending.min(isize::MAX as usize) as isize;
        if self.until_reading.fetch_sub(amount, Relaxed) >= amount || !self.is_watched() {
            return true;
        }
        self.settle(pending, false);
        if self.in_use() > self.hard_line() {
            self.settle(pending, true);
        }
        self.in_use() <= self.hard_line()
    }

    fn live(&self) -> usize {
        self.live.load(Relaxed).max(0) as usize
    }

    fn in_use(&self) -> usize {
        self.live() + self.code.load(Relaxed) + self.slack.load(Relaxed)
    }

    fn hard_line(&self) -> usize {
        let limit = self.limit.load(Relaxed);
        let kept = self.for_threads.load(Relaxed) + self.for_writing.load(Relaxed);
        limit.saturating_sub(MARGIN_BYTES + limit / SLACK_PARTS + kept)
    }

    fn room_for_plans(&self) -> usize {
        let limit = self.limit.load(Relaxed);
        let unplanned = (limit / 16).min(UNPLANNED_BYTES).max(limit / 64);
        self.hard_line().saturating_sub(unplanned + self.in_use())
    }

    /// Freed memory that may still be resident: what readings have shown, or what they could miss.
    fn freed(&self, pending: usize) -> usize {
        let shown = self.slack.load(Relaxed).saturating_sub(self.lasting_slack.load(Relaxed));
        let peak = self.peak.load(Relaxed).max(0) as usize;
        shown.max(peak.saturating_sub(self.live().saturating_sub(pending)))
    }

    fn is_worth_trimming(&self, pending: usize) -> bool {
        self.freed(pending) > self.limit.load(Relaxed) / SLACK_PARTS
    }

    /// Takes a reading. Freed pages are first given back if they matter, or in any case.
    fn settle(&self, pending: usize, must_trim: bool) {
        let is_near = self.in_use().saturating_add(self.freed(pending)) > self.hard_line() / 2;
        let trims = must_trim || is_near && self.is_worth_trimming(pending);
        let live_before = self.live();
        if trims {
            self.peak.store(live_before.saturating_sub(pending) as isize, Relaxed);
            system::trim();
        }
        if let Some(resident) = system::resident() {
            // Other threads go on meanwhile, and what they free must not look like slack.
            let live = live_before.max(self.live()).saturating_sub(pending);
            let slack = resident.data.saturating_sub(live);
            if trims {
                self.slack.store(slack, Relaxed);
                self.lasting_slack.store(slack, Relaxed);
            } else {
                self.slack.fetch_max(slack, Relaxed);
            }
            self.code.fetch_max(resident.files, Relaxed);
        }
        self.plan_reading();
    }

    fn plan_reading(&self) {
        let room = self.hard_line().saturating_sub(self.in_use());
        self.until_reading.store((room / 2) as isize, Relaxed);
    }
}

impl Gauge for Ledger {
    fn room(&self, wanted: u64) -> u64 {
        let slack = self.slack.load(Relaxed).saturating_sub(self.lasting_slack.load(Relaxed));
        let room = self.room_for_plans();
        if slack > room / 16 || (room as u64) < wanted && slack > 0 {
            if self.is_worth_trimming(0) {
                self.settle(0, true);
            }
            return self.room_for_plans() as u64;
        }
        room as u64
    }

    fn map(&self, bytes: usize) {
        allocator::take(bytes);
    }

    fn unmap(&self, bytes: usize) {
        allocator::give(bytes);
    }
}
