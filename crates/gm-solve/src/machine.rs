//! The memory that the machine, or the container that we run in, really has.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use sysinfo::{MemoryRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// What a system that does not tell is taken to have.
const ASSUMED_BYTES: u64 = 4 << 30;

/// Asking the system takes longer than a small solve, so a reading is good for this long.
const READING_LIFE: Duration = Duration::from_secs(1);

/// The address space of a thread: its stack, and the arena that glibc's `malloc` gives it.
const THREAD_ADDRESSES: u64 = 66 << 20;

/// Three quarters of the memory that is available now, within the limit of the process's cgroup.
///
/// Under `ulimit -v` or `ulimit -d` it is at most half to three quarters of [`mappable_memory`],
/// by the number of cores: threads take address space that they never fill.
pub fn default_memory() -> u64 {
    static READING: Mutex<Option<(Instant, u64)>> = Mutex::new(None);
    let mut reading = READING.lock().unwrap_or_else(PoisonError::into_inner);
    reading.take_if(|(taken, _)| taken.elapsed() > READING_LIFE);
    let read = || {
        let resident = available().unwrap_or(ASSUMED_BYTES) / 4 * 3;
        (Instant::now(), mappable_memory().map_or(resident, |left| resident.min(usable(left))))
    };
    reading.get_or_insert_with(read).1
}

/// What `ulimit -v` and `ulimit -d` still let the process map, if either is set.
pub fn mappable_memory() -> Option<u64> {
    let (addresses, data) = caps();
    addresses.or(data)?;
    let mut system = System::new().ok();
    let process = system.as_mut().and_then(this_process);
    let (mapped, resident) = process.map_or((0, 0), |own| (own.virtual_memory(), own.memory()));
    let left = |cap: Option<u64>, used| cap.map(|cap| cap.saturating_sub(used));
    left(addresses, mapped).into_iter().chain(left(data, resident)).min()
}

fn usable(mappable: u64) -> u64 {
    // A program that counts its memory keeps its threads' address space small too.
    if gm_core::gauge::installed().is_some() {
        return mappable / 4 * 3;
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from) as u64;
    mappable - (threads * THREAD_ADDRESSES).clamp(mappable / 4, mappable / 2)
}

#[cfg(unix)]
fn caps() -> (Option<u64>, Option<u64>) {
    use rustix::process::{Resource, getrlimit};
    (getrlimit(Resource::As).current, getrlimit(Resource::Data).current)
}

#[cfg(not(unix))]
fn caps() -> (Option<u64>, Option<u64>) {
    (None, None)
}

fn available() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let on_machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    on_machine.into_iter().chain(left_in_cgroup(&mut system)).min()
}

fn left_in_cgroup(system: &mut System) -> Option<u64> {
    let limits = this_process(system)?.cgroup_limits()?;
    // Not `free_memory`, which counts the page cache as used although the kernel gives it back.
    Some(limits.total_memory.saturating_sub(limits.rss))
}

fn this_process(system: &mut System) -> Option<&Process> {
    let pid = sysinfo::get_current_pid().ok()?;
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory);
    system.process(pid)
}
