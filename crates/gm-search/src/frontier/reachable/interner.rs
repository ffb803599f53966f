//! Numbers lists of words in the order in which they first appear.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// Lists in one allocation.
#[derive(Debug)]
pub(super) struct Lists<T> {
    items: Vec<T>,
    starts: Vec<usize>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: vec![0] }
    }
}

impl<T: Copy> Lists<T> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[T] {
        &self.items[self.starts[number as usize]..self.starts[number as usize + 1]]
    }

    pub fn get_mut(&mut self, number: u32) -> &mut [T] {
        &mut self.items[self.starts[number as usize]..self.starts[number as usize + 1]]
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn push(&mut self, list: &[T]) {
        self.items.extend_from_slice(list);
        self.starts.push(self.items.len());
    }

    pub fn bytes(&self) -> usize {
        self.items.capacity() * size_of::<T>() + self.starts.capacity() * size_of::<usize>()
    }
}

pub(super) struct Interner<T> {
    pub lists: Lists<T>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl<T: Copy + Eq + std::hash::Hash> Interner<T> {
    pub fn new() -> Self {
        Self { lists: Lists::default(), numbers: HashTable::new(), hasher: Default::default() }
    }

    #[inline]
    pub fn number(&mut self, list: &[T]) -> u32 {
        let Self { lists, numbers, hasher } = self;
        let hash = hasher.hash_one(list);
        if let Some(&known) = numbers.find(hash, |&own| lists.get(own).iter().eq(list)) {
            return known;
        }
        let new = lists.len() as u32;
        lists.push(list);
        numbers.insert_unique(hash, new, |&own| hasher.hash_one(lists.get(own)));
        new
    }
}
