//! Hash maps that grow within the memory budget, and evict rather than fail.

use std::hash::Hash;

use gm_core::{Budget, Reservation, Stop};
use hashbrown::HashMap;

use super::constants::CACHE_HEADROOM;

/// A map that starts over when it is full and may not grow. Each node has its own, so the busy
/// ones turn over while the valuable ones near the root stay.
pub(crate) struct Cache<K, V> {
    map: HashMap<K, V>,
}

/// The memory of all caches of one search.
pub(crate) struct CacheMemory {
    reservation: Reservation,
    budget: Budget,
    /// What caches leave free for solutions and sums, which cannot evict.
    headroom: f64,
}

impl CacheMemory {
    pub fn new(budget: &Budget) -> Result<Self, Stop> {
        let (reservation, headroom) = (budget.reserve(0.0)?, CACHE_HEADROOM * budget.free_bytes());
        Ok(Self { reservation, budget: budget.clone(), headroom })
    }

    /// Whether `bytes` more may be allocated.
    pub fn grant(&mut self, bytes: usize) -> bool {
        self.reservation.grow(bytes as f64).is_ok()
    }

    fn can_spare(&self, bytes: usize) -> bool {
        self.budget.free_bytes() - bytes as f64 >= self.headroom
    }
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self { map: HashMap::default() }
    }
}

impl<K: Hash + Eq, V: Copy> Cache<K, V> {
    #[inline]
    pub fn get(&self, key: &K) -> Option<V> {
        self.map.get(key).copied()
    }

    #[inline]
    pub fn insert(&mut self, key: K, value: V, memory: &mut CacheMemory) {
        if self.map.len() == self.map.capacity() && !self.make_room(memory) {
            return;
        }
        self.map.insert(key, value);
    }

    #[cold]
    fn make_room(&mut self, memory: &mut CacheMemory) -> bool {
        // The allocator may keep the old table, so the whole new one is counted.
        let bytes = 2 * self.map.allocation_size() + 16 * size_of::<(K, V)>();
        if memory.can_spare(bytes) && memory.grant(bytes) {
            self.map.reserve(self.map.len().max(8));
            return true;
        }
        self.map.clear();
        self.map.capacity() > 0
    }

    #[inline]
    pub fn clear(&mut self) {
        self.map.clear();
    }
}
