//! One process under a time and a memory limit.
//!
//! The caller blocks until the process ends, so the time is exact however short the run. A second
//! thread enforces the limits. It watches resident memory, since allocators and thread stacks
//! reserve far more address space than they use.

use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getgid, kill_process, waitid};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use wait4::Wait4;

const MEMORY_CHECK: Duration = Duration::from_millis(50);

/// How a process ended, and what it used.
pub(crate) struct Ended {
    pub status: ExitStatus,
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_bytes: u64,
    pub stdout: File,
    pub stderr: File,
}

/// Runs `command`, and kills it once it has run for `time` or holds more than `bytes`.
pub(crate) fn run(mut command: Command, time: Duration, bytes: u64) -> io::Result<Ended> {
    // Files never fill up as pipes do, and keep what a killed process had written.
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // Naming a group makes `spawn` fork. Otherwise the child starts in our address space, and the
    // kernel counts our peak memory as the child's.
    command.gid(getgid().as_raw());

    let start = Instant::now();
    let child = command.spawn()?;
    let pid = Pid::from_child(&child);
    let (done, ended) = mpsc::channel();
    let wall = std::thread::scope(|scope| {
        scope.spawn(move || watch(pid, start + time, bytes, &ended));
        // The child is reaped only after the watch is over, so its id cannot pass to another.
        let waited = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        let wall = start.elapsed();
        drop(done);
        waited.map(|_| wall)
    })?;
    let wait4::ResUse { status, rusage } = child.wait4()?;
    stdout.rewind()?;
    stderr.rewind()?;
    let cpu = rusage.utime + rusage.stime;
    Ok(Ended { status, wall, cpu, peak_bytes: rusage.maxrss, stdout, stderr })
}

fn watch(pid: Pid, deadline: Instant, bytes: u64, ended: &Receiver<()>) {
    let left = || deadline.saturating_duration_since(Instant::now());
    #[cfg(target_os = "linux")]
    limit_cpu(pid, left());
    let pause = || MEMORY_CHECK.min(left());
    while ended.recv_timeout(pause()) == Err(RecvTimeoutError::Timeout) {
        if left().is_zero() || resident_bytes(pid) > Some(bytes) {
            // It fails only if the process has just ended by itself.
            let _ = kill_process(pid, Signal::KILL);
            return;
        }
    }
}

/// Has the kernel end the process in time even if the runner is killed first.
#[cfg(target_os = "linux")]
fn limit_cpu(pid: Pid, time: Duration) {
    use rustix::process::{Resource, Rlimit, prlimit};
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let seconds = Some((time.as_secs() + 2).saturating_mul(cores as u64));
    // It fails only under a stricter limit, which serves as well.
    let _ = prlimit(Some(pid), Resource::Cpu, Rlimit { current: seconds, maximum: seconds });
}

fn resident_bytes(pid: Pid) -> Option<u64> {
    let id = sysinfo::Pid::from_u32(pid.as_raw_pid().unsigned_abs());
    let mut system = System::new().ok()?;
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, memory);
    Some(system.process(id)?.memory())
}
