//! The system's allocator, with every block counted in the [ledger](super::ledger).
//!
//! Each thread keeps its own tally and hands it in now and then, so small blocks cost no atomics.

// A global allocator cannot be written without it, and those on crates.io that have a limit count
// with one contended atomic, and abort at the limit.
#![expect(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::{Write, stderr};
use std::marker::PhantomData;
use std::time::Duration;

use super::ledger::LEDGER;

/// What `malloc` adds to a block, on average: its header, and the rounding to 16 bytes.
const BLOCK_OVERHEAD: usize = 16;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

/// The bytes that a thread has allocated and freed since it last told the ledger.
struct Tally {
    taken: Cell<usize>,
    freed: Cell<usize>,
    /// It tells the ledger again once either reaches this.
    most: Cell<usize>,
}

/// Hands the tally in when its thread ends.
struct Farewell;

thread_local! {
    // The first allocation finds the tally full, and so arranges for the farewell.
    static TALLY: Tally = const { Tally { taken: Cell::new(0), freed: Cell::new(0), most: Cell::new(0) } };
    static FAREWELL: Farewell = const { Farewell };
    static IS_WRITING: Cell<bool> = const { Cell::new(false) };
}

/// While this lives, its thread may use the memory that is kept for writing, and is never held up.
///
/// Whoever takes a lock that the final answer needs must have one, or it could be held for ever.
pub struct Writing {
    was_writing: bool,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl Writing {
    pub fn begin() -> Self {
        Self { was_writing: IS_WRITING.replace(true), _stays_on_its_thread: PhantomData }
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        IS_WRITING.set(self.was_writing);
    }
}

impl Drop for Farewell {
    fn drop(&mut self) {
        TALLY.with(tell);
    }
}

/// Counts `bytes` that are about to be allocated, and returns only if they may be.
#[inline]
pub(super) fn take(bytes: usize) {
    TALLY.with(|tally| {
        tally.taken.set(tally.taken.get() + bytes);
        if tally.taken.get() >= tally.most.get() {
            ask(tally);
        }
    });
}

/// Counts `bytes` that have been freed.
#[inline]
pub(super) fn give(bytes: usize) {
    TALLY.with(|tally| {
        tally.freed.set(tally.freed.get() + bytes);
        if tally.freed.get() >= tally.most.get() {
            tell(tally);
        }
    });
}

#[cold]
fn ask(tally: &Tally) {
    let taken = tally.taken.get();
    tell(tally);
    if !LEDGER.allows(taken) && !IS_WRITING.get() {
        LEDGER.record(0, taken);
        halt();
    }
}

#[cold]
fn tell(tally: &Tally) {
    // What a thread frees after its farewell is told at once.
    let is_alive = FAREWELL.try_with(|_| ()).is_ok();
    tally.most.set(if is_alive { LEDGER.tally_bytes() } else { 0 });
    LEDGER.record(tally.taken.take(), tally.freed.take());
}

/// Leaves the rest to the watchdog. An allocator may not unwind, and a null pointer would abort.
fn halt() -> ! {
    LEDGER.exhaust();
    loop {
        std::thread::sleep(Duration::from_secs(3600));
    }
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() { refused() } else { block }
}

/// The system has no more to give, whatever the limit says.
#[cold]
fn refused() -> ! {
    if LEDGER.is_watched() && !IS_WRITING.get() {
        halt();
    }
    let _ = stderr().write_all(b"error: the system has no more memory to give\n");
    std::process::exit(1)
}

// SAFETY: every call goes to `System` with its arguments unchanged, and its block is returned as it
// is. The counting neither unwinds nor allocates: thread-locals use `System` directly.
unsafe impl GlobalAlloc for Counting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        take(layout.size() + BLOCK_OVERHEAD);
        granted(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        take(layout.size() + BLOCK_OVERHEAD);
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) };
        give(layout.size() + BLOCK_OVERHEAD);
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // A block that is copied is there twice for a moment. One that is remapped is not.
        let is_remapped = LEDGER.is_remapped(layout);
        let kept = if is_remapped { layout.size().min(size) } else { 0 };
        take(size - kept);
        let block = granted(unsafe { System.realloc(block, layout, size) });
        give(layout.size() - kept);
        block
    }
}
