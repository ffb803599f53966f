//! Owned, zeroed storage that counts against a memory budget.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::gauge::Mapped;
use crate::{Budget, Reservation, Stop};

/// From this size on, a table gets huge pages: faulting small ones in costs more than filling them.
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// A table is padded to whole huge pages only if this many such paddings are free.
const SPARE_PADDINGS: f64 = 32.0;

/// A zeroed slice whose pages are not touched until they are written.
#[derive(Debug)]
pub struct Table<T = f64> {
    storage: Storage<T>,
    len: usize,
    _mapped: Option<Mapped>,
    _reservation: Reservation,
}

#[derive(Debug)]
enum Storage<T> {
    Heap(Vec<T>),
    Mapped(MmapMut),
}

impl<T: Pod> Table<T> {
    /// Allocates `entries` zeros, or says what that would need.
    pub fn zeroed(entries: f64, budget: &Budget) -> Result<Self, Stop> {
        let needed = entries * size_of::<T>() as f64;
        let free = budget.free_bytes();
        let (mut reservation, mut mapped) = (budget.reserve(needed)?, None);
        let (len, bytes) = (entries as usize, needed as usize);
        let storage = if bytes < HUGE_PAGE_BYTES / 2 {
            Storage::Heap(vec![T::zeroed(); len])
        } else {
            // Linux aligns a mapping to huge pages only if its length is a multiple of them.
            let padding = bytes.next_multiple_of(HUGE_PAGE_BYTES) - bytes;
            let is_padded = SPARE_PADDINGS * padding as f64 <= free - needed
                && reservation.grow(padding as f64).is_ok();
            let length = if is_padded { bytes + padding } else { bytes };
            mapped = Mapped::count(length);
            let map =
                MmapMut::map_anon(length).map_err(|_| Stop::Memory { needed, available: 0.0 })?;
            // The advice is only a hint, which kernels without huge pages refuse.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            Storage::Mapped(map)
        };
        Ok(Self { storage, len, _mapped: mapped, _reservation: reservation })
    }
}

impl<T: Pod> Deref for Table<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.storage {
            Storage::Heap(entries) => entries,
            Storage::Mapped(map) => bytemuck::cast_slice(&map[..self.len * size_of::<T>()]),
        }
    }
}

impl<T: Pod> DerefMut for Table<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.storage {
            Storage::Heap(entries) => entries,
            Storage::Mapped(map) => bytemuck::cast_slice_mut(&mut map[..self.len * size_of::<T>()]),
        }
    }
}
