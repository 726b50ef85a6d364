//! The cache-line bucket: 12 tags, an overflow flag, 3 spare bytes and 12 record offsets.

use crate::memory;

pub const BUCKET_BYTES: usize = 64;
const SLOTS: usize = 12;
const OVERFLOW_AT: usize = 12;
const OFFSETS_AT: usize = 16;
/// 9.1 bytes a link, and about one bucket in 30 overflows.
const LINKS_PER_BUCKET: usize = 7;

pub type Bucket = [u8; BUCKET_BYTES];

/// Never 0, which marks a free slot.
#[inline(always)]
fn tag(hash: u64) -> u8 {
    (hash as u8).max(1)
}

/// Rises with the hash, so records in hash order fill the buckets front to back.
#[inline(always)]
pub fn home(hash: u64, shard_bits: u32, homes: u32) -> usize {
    (((hash << shard_bits >> 32) * u64::from(homes)) >> 32) as usize
}

/// The record offsets whose tag matches.
#[inline(always)]
pub fn candidates(bucket: &Bucket, hash: u64) -> impl Iterator<Item = usize> {
    let tags = bucket.first_chunk().expect("a bucket is longer than its tags");
    let mut slots = memory::equal_bytes(tags, tag(hash)) & ((1 << SLOTS) - 1);
    std::iter::from_fn(move || {
        let offset = bucket[OFFSETS_AT..].as_chunks().0.get(slots.trailing_zeros() as usize)?;
        slots &= slots - 1;
        Some(u32::from_le_bytes(*offset) as usize)
    })
}

/// Whether a search has to go on in the next bucket.
#[inline(always)]
pub fn overflowed(bucket: &Bucket) -> bool {
    bucket[OVERFLOW_AT] != 0
}

/// Indexes `(hash, record offset)` pairs in hash order. Gives the number of home buckets, and all
/// buckets: overflow at the end adds some.
pub fn index(
    entries: impl ExactSizeIterator<Item = (u64, u32)>,
    shard_bits: u32,
) -> (u32, Vec<Bucket>) {
    let homes = entries.len().div_ceil(LINKS_PER_BUCKET).max(1);
    let mut buckets = vec![[0; BUCKET_BYTES]; homes];
    let mut at = 0;
    let mut used = 0;
    for (hash, offset) in entries {
        let home = home(hash, shard_bits, homes as u32);
        if home > at {
            at = home;
            used = 0;
        } else if used == SLOTS {
            buckets[at][OVERFLOW_AT] = 1;
            at += 1;
            used = 0;
            if at == buckets.len() {
                buckets.push([0; BUCKET_BYTES]);
            }
        }
        buckets[at][used] = tag(hash);
        buckets[at][OFFSETS_AT + used * 4..][..4].copy_from_slice(&offset.to_le_bytes());
        used += 1;
    }
    (homes as u32, buckets)
}
