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

/// What a thread may still allocate, and still free, before it tells the ledger.
struct Tally {
    to_take: Cell<isize>,
    to_free: Cell<isize>,
    /// What both began at.
    start: Cell<isize>,
}

/// Hands the tally in when its thread ends.
struct Farewell;

thread_local! {
    // The first allocation finds the tally spent, and so arranges for the farewell.
    static TALLY: Tally = const { Tally { to_take: Cell::new(0), to_free: Cell::new(0), start: Cell::new(0) } };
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
        tell();
    }
}

/// Counts down, and tells whether something is left.
#[inline]
fn lasts(left: &Cell<isize>, bytes: usize) -> bool {
    left.set(left.get().wrapping_sub_unsigned(bytes));
    left.get() >= 0
}

/// Counts `bytes` that are about to be allocated, and returns only if they may be.
#[inline]
pub(super) fn take(bytes: usize) {
    if !TALLY.with(|tally| lasts(&tally.to_take, bytes)) {
        ask();
    }
}

/// Counts `bytes` that have been freed.
#[inline]
pub(super) fn give(bytes: usize) {
    if !TALLY.with(|tally| lasts(&tally.to_free, bytes)) {
        tell();
    }
}

#[cold]
fn ask() {
    let taken = tell();
    if !LEDGER.allows(taken) && !IS_WRITING.get() {
        LEDGER.record(0, taken);
        halt();
    }
}

/// Hands the tally in, and gives the bytes that it had taken.
#[cold]
fn tell() -> usize {
    // What a thread frees after its farewell is told at once.
    let next = FAREWELL.try_with(|_| LEDGER.tally_bytes() as isize).unwrap_or(0);
    TALLY.with(|tally| {
        let start = tally.start.replace(next);
        let [taken, freed] =
            [&tally.to_take, &tally.to_free].map(|left| start.abs_diff(left.replace(next)));
        LEDGER.record(taken, freed);
        taken
    })
}

/// Out of line, so that freeing a small block is a count and a jump.
#[cold]
#[inline(never)]
fn free_and_tell(free: impl FnOnce()) {
    free();
    tell();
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
        let free = move || unsafe { System.dealloc(block, layout) };
        match TALLY.with(|tally| lasts(&tally.to_free, layout.size() + BLOCK_OVERHEAD)) {
            true => free(),
            false => free_and_tell(free),
        }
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
