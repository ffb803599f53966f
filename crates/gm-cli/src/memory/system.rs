//! What only the system and its `malloc` can tell or do. Nothing here allocates.

/// From this size on, glibc gives a block a mapping of its own, whatever it has seen before.
pub(super) const ALWAYS_MAPPED: usize = 32 << 20;

/// Whether `realloc` moves a mapped block's pages, and does not copy them.
pub(super) const REMAPS: bool = cfg!(target_os = "linux");

/// The process's resident bytes.
pub(super) struct Resident {
    /// Code and other pages of files.
    pub files: usize,
    /// The heap, the stacks and the mapped tables.
    pub data: usize,
}

#[cfg(target_os = "linux")]
pub(super) fn resident() -> Option<Resident> {
    use std::io::Read;
    let mut text = [0; 160];
    let length = std::fs::File::open("/proc/self/statm").ok()?.read(&mut text).ok()?;
    let mut fields = str::from_utf8(&text[..length]).ok()?.split(' ').skip(1);
    let mut bytes = || Some(fields.next()?.parse::<usize>().ok()? * rustix::param::page_size());
    let (all, files) = (bytes()?, bytes()?);
    Some(Resident { files, data: all.saturating_sub(files) })
}

#[cfg(not(target_os = "linux"))]
pub(super) fn resident() -> Option<Resident> {
    None
}

pub use malloc::limit_arenas;
pub(super) use malloc::{map_from, trim};

// glibc keeps freed memory resident, and no safe crate offers the two calls that stop it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
mod malloc {
    /// Gives the pages of freed blocks back to the system.
    pub fn trim() {
        // SAFETY: it takes no pointer, and locks each arena while it works on it.
        unsafe { libc::malloc_trim(0) };
    }

    /// Has blocks of `bytes` or more mapped, and no more than twice that kept at a heap's end.
    pub fn map_from(bytes: usize) {
        set(libc::M_MMAP_THRESHOLD, bytes);
        set(libc::M_TRIM_THRESHOLD, 2 * bytes);
    }

    /// Lets threads' arenas, of 64 MiB each, take at most `bytes` of address space.
    pub fn limit_arenas(bytes: u64) {
        set(libc::M_ARENA_MAX, 1 + (bytes >> 26) as usize);
    }

    fn set(parameter: libc::c_int, value: usize) {
        // SAFETY: it takes no pointer, and ignores a value that is out of range.
        unsafe { libc::mallopt(parameter, value.try_into().unwrap_or(libc::c_int::MAX)) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod malloc {
    pub fn trim() {}
    pub fn map_from(_: usize) {}
    pub fn limit_arenas(_: u64) {}
}
