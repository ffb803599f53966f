//! What the whole process has in use, where the program counts it.
//!
//! A [`Budget`](crate::Budget) knows only what was reserved from it. A program that counts at its
//! allocator installs a [`Gauge`], and from then on no budget offers more than is really left.

use std::sync::OnceLock;

/// A count of the process's memory against a limit.
pub trait Gauge: Sync {
    /// The bytes that plans may still take. Freed memory is first given back to the system if that
    /// could help to make them `wanted`.
    fn room(&self, wanted: u64) -> u64;

    /// Counts a table that is about to be mapped, which the allocator does not see.
    fn map(&self, bytes: usize);

    /// Counts a table that has been unmapped.
    fn unmap(&self, bytes: usize);
}

static GAUGE: OnceLock<&'static dyn Gauge> = OnceLock::new();

/// Makes every budget of the process heed `gauge`. Only the first call has an effect.
pub fn install(gauge: &'static dyn Gauge) {
    let _ = GAUGE.set(gauge);
}

/// The gauge, if there is one. Without it, memory that is not reserved has to be estimated.
pub fn installed() -> Option<&'static dyn Gauge> {
    GAUGE.get().copied()
}

/// [`Gauge::room`], which is boundless without a gauge.
pub(crate) fn room(wanted: u64) -> u64 {
    installed().map_or(u64::MAX, |gauge| gauge.room(wanted))
}

/// Mapped bytes, which count until this is dropped.
pub(crate) struct Mapped {
    gauge: &'static dyn Gauge,
    bytes: usize,
}

impl Mapped {
    pub fn count(bytes: usize) -> Option<Self> {
        installed().map(|gauge| {
            gauge.map(bytes);
            Self { gauge, bytes }
        })
    }
}

impl std::fmt::Debug for Mapped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Mapped").field(&self.bytes).finish()
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        self.gauge.unmap(self.bytes);
    }
}
