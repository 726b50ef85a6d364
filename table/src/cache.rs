//! One core's records from a snapshot that is read from disk.
//!
//! Entries go round a ring, and the oldest are overwritten. One that is used when it is old is
//! written again, so hot keys stay. Nothing is ever freed, and the size never changes.

use crate::memory;
use std::ops::Range;

/// An entry starts with its hash and its length.
const ENTRY_HEAD_BYTES: usize = 12;
/// A slot has 16 bits of a hash above the entry's place in all that was ever written.
const PLACE_BITS: u32 = 48;
const PLACE_MASK: u64 = (1 << PLACE_BITS) - 1;
/// How many slots a hash can choose among.
const WAYS: usize = 8;

#[derive(Default)]
pub struct Cache {
    slots: Vec<u64>,
    ring: Vec<u8>,
    /// The bytes ever written. It starts beyond one round, so a slot of zeros counts as overwritten.
    written: u64,
    /// Holds an entry while it is written again.
    moving: Vec<u8>,
}

impl Cache {
    pub const BYTES_MIN: usize = 512 << 10;

    /// The memory is not touched until it is needed.
    pub fn new(bytes: usize) -> Self {
        let bytes = bytes.max(Self::BYTES_MIN);
        let ring_bytes = bytes / 8 * 7;
        Self {
            slots: vec![0; bytes / 8 / size_of::<u64>() / WAYS * WAYS],
            ring: vec![0; ring_bytes],
            written: ring_bytes as u64 + 1,
            moving: Vec::new(),
        }
    }

    /// The numbers of the slots that a hash can have.
    #[inline(always)]
    fn set(&self, hash: u64) -> Range<usize> {
        let first = ((u128::from(hash) * (self.slots.len() / WAYS) as u128) >> 64) as usize * WAYS;
        first..self.slots.len().min(first + WAYS)
    }

    /// How many bytes have been written since the slot's entry began.
    #[inline(always)]
    fn age_bytes(&self, slot: u64) -> usize {
        (self.written.wrapping_sub(slot) & PLACE_MASK) as usize
    }

    /// The slot's number, and where the entry's records lie.
    #[inline]
    fn find(&self, hash: u64) -> Option<(usize, Range<usize>)> {
        self.set(hash).find_map(|at| Some((at, self.records_in(self.slots[at], hash)?)))
    }

    /// `None` if the slot's entry has another hash, or has been overwritten.
    #[inline]
    fn records_in(&self, slot: u64, hash: u64) -> Option<Range<usize>> {
        if slot >> PLACE_BITS != hash & 0xffff || self.age_bytes(slot) > self.ring.len() {
            return None;
        }
        let place = self.written - self.age_bytes(slot) as u64;
        let entry_at = (place % self.ring.len() as u64) as usize;
        let (own_hash, rest) = self.ring[entry_at..].split_first_chunk()?;
        let bytes = u32::from_le_bytes(*rest.first_chunk()?) as usize;
        let start = entry_at + ENTRY_HEAD_BYTES;
        (u64::from_le_bytes(*own_hash) == hash).then_some(start..start + bytes)
    }

    #[inline]
    pub(crate) fn prefetch(&self, hash: u64) {
        memory::prefetch(&self.slots, self.set(hash).start);
    }

    /// All records with this hash, of which there may be none.
    #[inline]
    pub(crate) fn get(&self, hash: u64) -> Option<&[u8]> {
        self.find(hash).map(|(_, records)| &self.ring[records])
    }

    /// False if they are too large for this cache.
    pub(crate) fn put(&mut self, hash: u64, records: &[u8]) -> bool {
        let bytes = ENTRY_HEAD_BYTES + records.len();
        let ring_bytes = self.ring.len();
        if bytes > ring_bytes / 4 {
            return false;
        }
        self.remove(hash);
        if (self.written % ring_bytes as u64) as usize + bytes > ring_bytes {
            self.written = self.written.next_multiple_of(ring_bytes as u64);
        }
        let entry = &mut self.ring[(self.written % ring_bytes as u64) as usize..][..bytes];
        entry[..8].copy_from_slice(&hash.to_le_bytes());
        entry[8..ENTRY_HEAD_BYTES].copy_from_slice(&(records.len() as u32).to_le_bytes());
        entry[ENTRY_HEAD_BYTES..].copy_from_slice(records);
        let place = self.written & PLACE_MASK;
        self.written += bytes as u64;
        let oldest = self
            .set(hash)
            .max_by_key(|&at| self.age_bytes(self.slots[at]))
            .expect("a set has ways");
        self.slots[oldest] = hash << PLACE_BITS | place;
        true
    }

    pub(crate) fn remove(&mut self, hash: u64) {
        if let Some((at, _)) = self.find(hash) {
            self.slots[at] = 0;
        }
    }

    pub(crate) fn clear(&mut self) {
        self.written += self.ring.len() as u64;
    }

    /// Notes a use. An entry in the ring's oldest quarter is written again, so that it stays.
    #[inline]
    pub(crate) fn keep(&mut self, hash: u64) {
        if let Some((at, records)) = self.find(hash)
            && self.age_bytes(self.slots[at]) > self.ring.len() / 4 * 3
        {
            let mut moving = std::mem::take(&mut self.moving);
            moving.clear();
            moving.extend_from_slice(&self.ring[records]);
            self.put(hash, &moving);
            self.moving = moving;
        }
    }
}

#[test]
fn a_key_in_use_stays_and_no_entry_is_ever_wrong() {
    let mut cache = Cache::new(0);
    let hash = |at: u64| xxhash_rust::xxh3::xxh3_64(&at.to_le_bytes());
    let records = |at: u64| at.to_le_bytes().repeat(at as usize % 200);
    for at in 0..20_000 {
        assert!(cache.put(hash(at), &records(at)));
        cache.keep(hash(0));
    }
    let kept: Vec<_> = (0..20_000)
        .filter(|&at| {
            cache.get(hash(at)).inspect(|found| assert_eq!(*found, records(at))).is_some()
        })
        .collect();
    assert!(kept[0] == 0 && kept[1] > 19_000 && kept.len() > 500);
    cache.clear();
    assert!(kept.iter().all(|&at| cache.get(hash(at)).is_none()));
}
