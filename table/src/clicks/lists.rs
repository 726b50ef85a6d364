//! The lists of a batch of clicks, kept in their encoded form while they grow.

use crate::{memory, varint};
use hashbrown::DefaultHashBuilder;
use memmap2::{Advice, MmapMut};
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

const SLOT_BYTES: usize = 16;
/// So many slots fill one page, which is the smallest mapping.
const SLOTS_MIN: usize = 256;
/// A value of up to this length, such as a generated code, lies in its slot as well as in the list.
/// Finding it then takes one cache miss, and not two.
const SHORT_BYTES_MAX: usize = 7;

#[derive(Clone, Copy)]
struct Slot {
    /// Half of the value's hash, so that the table grows without reading any value.
    hash: u32,
    place: u32,
    /// What [`pack`] gives for a short value, and else its start and end in the list's items.
    value: u64,
}

impl Slot {
    /// Every value stands behind its length, so none starts at 0.
    fn is_free(self) -> bool {
        self.value == 0
    }

    fn is_short(self) -> bool {
        self.value >> 63 == 1
    }

    /// Where a long value lies in the list's items.
    fn range(self) -> std::ops::Range<usize> {
        self.value as u32 as usize..(self.value >> 32) as usize
    }

    #[inline(always)]
    fn from_bytes(bytes: [u8; SLOT_BYTES]) -> Self {
        let bits = u128::from_le_bytes(bytes);
        Self { hash: bits as u32, place: (bits >> 32) as u32, value: (bits >> 64) as u64 }
    }

    #[inline(always)]
    fn to_bytes(self) -> [u8; SLOT_BYTES] {
        let low = u64::from(self.place) << 32 | u64::from(self.hash);
        (u128::from(self.value) << 64 | u128::from(low)).to_le_bytes()
    }
}

/// A short value's bytes, below a byte with its length and the highest bit set.
#[inline(always)]
fn pack(value: &[u8]) -> Option<u64> {
    if value.len() > SHORT_BYTES_MAX {
        return None;
    }
    // Two words that overlap, since a copy of a length that varies would be a call.
    let bytes = match value.first_chunk().zip(value.last_chunk()) {
        Some((&first, &last)) => {
            let [first, last] = [first, last].map(|word| u64::from(u32::from_le_bytes(word)));
            first | last << (8 * (value.len() - 4))
        }
        None => value.iter().rfold(0, |bytes, &byte| bytes << 8 | u64::from(byte)),
    };
    Some((0x80 | value.len() as u64) << 56 | bytes)
}

/// A power of two of slots. They have a mapping of their own, which a busy batch gets on huge pages.
struct Slots(MmapMut);

impl Slots {
    fn empty(count: usize) -> Self {
        let map = MmapMut::map_anon(count * SLOT_BYTES).expect("there is memory for the slots");
        let _ = map.advise(Advice::HugePage);
        Self(map)
    }

    #[inline(always)]
    fn all(&self) -> &[[u8; SLOT_BYTES]] {
        self.0.as_chunks().0
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.all().len()
    }

    #[inline(always)]
    fn wrap(&self, at: usize) -> usize {
        at & (self.count() - 1)
    }

    #[inline(always)]
    fn get(&self, at: usize) -> Slot {
        Slot::from_bytes(self.all()[self.wrap(at)])
    }

    #[inline]
    fn insert(&mut self, slot: Slot) {
        let mut at = slot.hash as usize;
        while !self.get(at).is_free() {
            at += 1;
        }
        let at = self.wrap(at);
        self.0.as_chunks_mut().0[at] = slot.to_bytes();
    }
}

/// A list that holds each value once. Its items must stay below 2 GiB.
///
/// Its hash table is a plain array, probed in a line, because a busy batch outgrows the processor's
/// cache and a library's table cannot be prefetched.
pub struct Distinct {
    pub list: List,
    /// At least half of them are free.
    slots: Slots,
    hasher: DefaultHashBuilder,
}

impl Default for Distinct {
    fn default() -> Self {
        let slots = Slots::empty(SLOTS_MIN);
        Self { list: List::default(), slots, hasher: DefaultHashBuilder::default() }
    }
}

impl Distinct {
    #[inline]
    pub fn hash(&self, value: &[u8]) -> u32 {
        self.hasher.hash_one(value) as u32
    }

    #[inline]
    pub fn prefetch_slot(&self, hash: u32) {
        memory::prefetch(self.slots.all(), self.slots.wrap(hash as usize));
    }

    /// Starts to fetch the long value in the hash's first slot, which is usually the one sought.
    #[inline]
    pub fn prefetch_value(&self, value: &[u8], hash: u32) {
        if value.len() > SHORT_BYTES_MAX {
            memory::prefetch(&self.list.items, self.slots.get(hash as usize).range().start);
        }
    }

    #[inline(always)]
    pub fn find(&self, value: &[u8], hash: u32) -> Option<u32> {
        let packed = pack(value);
        let mut at = hash as usize;
        loop {
            let slot = self.slots.get(at);
            if slot.is_free() {
                return None;
            }
            let is_found = match packed {
                Some(packed) => slot.value == packed,
                None => {
                    slot.hash == hash && !slot.is_short() && self.list.items[slot.range()] == *value
                }
            };
            if is_found {
                return Some(slot.place);
            }
            at += 1;
        }
    }

    #[inline]
    pub fn add(&mut self, value: &[u8], hash: u32) -> u32 {
        let place = self.list.count;
        if place as usize * 2 >= self.slots.count() {
            self.grow();
        }
        self.list.put_bytes(value);
        self.list.count += 1;
        let end = self.list.items.len() as u64;
        let value = pack(value).unwrap_or(end << 32 | (end - value.len() as u64));
        self.slots.insert(Slot { hash, place, value });
        place
    }

    #[cold]
    fn grow(&mut self) {
        let doubled = Slots::empty(self.slots.count() * 2);
        for &bytes in std::mem::replace(&mut self.slots, doubled).all() {
            let slot = Slot::from_bytes(bytes);
            if !slot.is_free() {
                self.slots.insert(slot);
            }
        }
    }

    #[inline]
    pub fn place(&mut self, value: &[u8]) -> u32 {
        self.place_hashed(value, self.hash(value))
    }

    #[inline(always)]
    pub fn place_hashed(&mut self, value: &[u8], hash: u32) -> u32 {
        self.find(value, hash).unwrap_or_else(|| self.add(value, hash))
    }

    pub fn drain_into(&mut self, out: &mut Vec<u8>) {
        // After a peak the table shrinks by halves, or each quiet batch would pay for clearing it.
        if self.slots.count() > SLOTS_MIN && self.list.count as usize * 16 < self.slots.count() {
            self.slots = Slots::empty(self.slots.count() / 2);
        } else {
            self.slots.0.fill(0);
        }
        self.list.drain_into(out);
    }
}

#[test]
fn values_that_differ_in_one_byte_or_in_length_stay_apart() {
    let mut values = Vec::new();
    for length in 0..=SHORT_BYTES_MAX + 2 {
        values.push(vec![0; length]);
        for at in 0..length {
            values.push_mut(vec![0; length])[at] = u8::MAX;
        }
    }
    let mut distinct = Distinct::default();
    // With one hash for all, only the comparison tells them apart.
    for (place, value) in values.iter().enumerate().chain(values.iter().enumerate()) {
        assert_eq!(distinct.place_hashed(value, u32::MAX), place as u32, "{value:?}");
    }
}
