//! The lists of a batch of clicks, kept in their encoded form while they grow.

use crate::{memory, varint};
use hashbrown::DefaultHashBuilder;
use std::hash::BuildHasher;

/// A list in its encoded form, less the count that stands ahead of it.
#[derive(Default)]
pub struct List {
    pub count: u32,
    pub items: Vec<u8>,
}

impl List {
    pub fn put_bytes(&mut self, bytes: &[u8]) {
        varint::put(&mut self.items, bytes.len() as u64);
        self.items.extend_from_slice(bytes);
    }

    pub fn drain_into(&mut self, out: &mut Vec<u8>) {
        varint::put(out, std::mem::take(&mut self.count).into());
        out.append(&mut self.items);
    }
}

const SLOTS_MIN: usize = 64;

#[derive(Clone, Copy, Default)]
struct Slot {
    /// Half of the value's hash, so that the table grows without reading any value.
    hash: u32,
    place: u32,
    /// Where the value lies in the list's items.
    start: u32,
    end: u32,
}

impl Slot {
    /// Every value stands behind its length, so none ends at 0.
    fn is_free(self) -> bool {
        self.end == 0
    }
}

/// A list that holds each value once.
///
/// Its hash table is a plain array, probed in a line, because a busy batch outgrows the processor's
/// cache and a library's table cannot be prefetched.
pub struct Distinct {
    pub list: List,
    /// Their number is a power of two, and at least half of them are free.
    slots: Vec<Slot>,
    hasher: DefaultHashBuilder,
}

impl Default for Distinct {
    fn default() -> Self {
        let slots = vec![Slot::default(); SLOTS_MIN];
        Self { list: List::default(), slots, hasher: DefaultHashBuilder::default() }
    }
}

impl Distinct {
    #[inline]
    pub fn hash(&self, value: &[u8]) -> u32 {
        self.hasher.hash_one(value) as u32
    }

    #[inline]
    fn wrap(&self, at: usize) -> usize {
        at & (self.slots.len() - 1)
    }

    #[inline]
    pub fn prefetch_slot(&self, hash: u32) {
        memory::prefetch(&self.slots, self.wrap(hash as usize));
    }

    /// Starts to fetch the value in the hash's first slot, which is usually the one that is sought.
    #[inline]
    pub fn prefetch_value(&self, hash: u32) {
        memory::prefetch(&self.list.items, self.slots[self.wrap(hash as usize)].start as usize);
    }

    #[inline]
    pub fn find(&self, value: &[u8], hash: u32) -> Option<u32> {
        let mut at = self.wrap(hash as usize);
        loop {
            let slot = self.slots[at];
            if slot.is_free() {
                return None;
            }
            if slot.hash == hash
                && self.list.items[slot.start as usize..slot.end as usize] == *value
            {
                return Some(slot.place);
            }
            at = self.wrap(at + 1);
        }
    }

    #[inline]
    pub fn add(&mut self, value: &[u8], hash: u32) -> u32 {
        let place = self.list.count;
        if place as usize * 2 >= self.slots.len() {
            self.grow();
        }
        self.list.put_bytes(value);
        self.list.count += 1;
        let end = self.list.items.len() as u32;
        self.insert(Slot { hash, place, start: end - value.len() as u32, end });
        place
    }

    #[inline]
    fn insert(&mut self, slot: Slot) {
        let mut at = self.wrap(slot.hash as usize);
        while !self.slots[at].is_free() {
            at = self.wrap(at + 1);
        }
        self.slots[at] = slot;
    }

    #[cold]
    fn grow(&mut self) {
        let doubled = vec![Slot::default(); self.slots.len() * 2];
        for slot in std::mem::replace(&mut self.slots, doubled) {
            if !slot.is_free() {
                self.insert(slot);
            }
        }
    }

    #[inline]
    pub fn place(&mut self, value: &[u8]) -> u32 {
        self.place_hashed(value, self.hash(value))
    }

    #[inline]
    pub fn place_hashed(&mut self, value: &[u8], hash: u32) -> u32 {
        self.find(value, hash).unwrap_or_else(|| self.add(value, hash))
    }

    pub fn drain_into(&mut self, out: &mut Vec<u8>) {
        // After a peak the table shrinks by halves, or each quiet batch would pay for clearing it.
        if self.slots.len() > SLOTS_MIN && self.list.count as usize * 16 < self.slots.len() {
            self.slots.truncate(self.slots.len() / 2);
        }
        self.slots.fill(Slot::default());
        self.list.drain_into(out);
    }
}
