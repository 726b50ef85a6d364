//! What stays in memory of a snapshot that is read from disk: a Bloom filter that answers most
//! misses, and an index from a hash to the block of records that one read fetches.

use std::{fs::File, ops::Range, sync::Arc, time::Duration};

/// Ahead of the filter stand the magic, the version and a copy of the snapshot's header, which ties
/// the index to its snapshot.
pub(super) const FILTER_AT: usize = 192;
pub(super) const LINE_BYTES: usize = 64;
pub(super) const ENTRY_BYTES: usize = 12;
/// How long dropping an index waits for the reads that still use its file.
const READS_WAIT_MS_MAX: u32 = 1000;

pub(crate) struct Cold {
    pub(super) file: Arc<File>,
    /// As in its file: the filter, the blocks, each shard's first block, and a checksum.
    pub(super) index: Vec<u8>,
    pub(super) blocks_at: usize,
    pub(super) starts_at: usize,
}

/// One read that a lookup waits for.
pub struct Block {
    pub file: Arc<File>,
    pub range: Range<u64>,
    pub hash: u64,
    pub(crate) checksum: u32,
}

/// What the index holds for one block.
pub(super) struct Entry {
    /// The lowest `Snapshot::hash_in_shard` that belongs to the block. A shard's first block has 0.
    pub(super) first_hash: u32,
    /// Among its shard's records.
    pub(super) offset: u32,
    pub(super) checksum: u32,
}

impl Entry {
    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        for field in [self.first_hash, self.offset, self.checksum] {
            out.extend_from_slice(&field.to_le_bytes());
        }
    }

    #[inline]
    pub(super) fn decode(bytes: &[u8; ENTRY_BYTES]) -> Self {
        Self { first_hash: word(bytes, 0), offset: word(bytes, 1), checksum: word(bytes, 2) }
    }
}

/// The bytes of the filter that hold a hash's bits, and those bits.
#[inline(always)]
pub(super) fn filter_bits(hash: u64, filter_bytes: usize) -> impl Iterator<Item = (usize, u8)> {
    let line = ((u128::from(hash) * (filter_bytes / LINE_BYTES) as u128) >> 64) as usize;
    let mixed = hash.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (0..8).map(move |word| {
        let bit = (mixed >> (16 + 6 * word)) as usize & 63;
        (FILTER_AT + line * LINE_BYTES + word * 8 + bit / 8, 1 << (bit % 8))
    })
}

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes.as_chunks().0[at])
}

impl Cold {
    #[inline]
    pub(super) fn entries_of_shard(&self, number: usize) -> &[[u8; ENTRY_BYTES]] {
        let starts = &self.index[self.starts_at..];
        let (entries, _) = self.index[self.blocks_at..].as_chunks();
        &entries[word(starts, number) as usize..word(starts, number + 1) as usize]
    }

    #[inline]
    pub fn may_hold(&self, hash: u64) -> bool {
        filter_bits(hash, self.blocks_at - FILTER_AT).all(|(at, bit)| self.index[at] & bit != 0)
    }

    pub fn is_source_of(&self, block: &Block) -> bool {
        Arc::ptr_eq(&self.file, &block.file)
    }
}

/// Whoever closes a deleted file last has to free its disk, which must not fall to a reactor.
impl Drop for Cold {
    fn drop(&mut self) {
        for _ in (0..READS_WAIT_MS_MAX).take_while(|_| Arc::strong_count(&self.file) > 1) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
