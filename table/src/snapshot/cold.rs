//! What stays in memory of a snapshot that is read from disk: a Bloom filter that answers most
//! misses, and an index from a hash to the block of records that one read fetches.

use super::{HEADER_BYTES, Snapshot, layout::shard_of};
use crate::Error;
use std::{fs::File, ops::Range, sync::Arc, time::Duration};
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 12] = b"CAROMIDX\x01\0\0\0";
/// The magic and the version, then the snapshot's header, which ties the two together.
const FILTER_AT: usize = 192;
/// With one bit in each word of a cache line, 0.4% of misses get through.
const FILTER_BITS_PER_LINK: u64 = 12;
const LINE_BYTES: usize = 64;
/// A block's first place among its shard's hashes, its offset among the records, and its checksum.
const BLOCK_BYTES: usize = 12;
const PAGE_BYTES: usize = 4096;
/// Keeps the index small where URLs are long.
const BLOCK_LINKS_MIN: u64 = 32;
const BLOCK_RECORD_BYTES_ENOUGH: usize = 64 << 10;

pub(crate) struct Cold {
    file: Arc<File>,
    /// As in its file: the filter, the blocks, each shard's first block, and a checksum.
    index: Vec<u8>,
    blocks_at: usize,
    starts_at: usize,
}

/// One read that a lookup waits for.
pub struct Block {
    pub file: Arc<File>,
    pub range: Range<u64>,
    pub hash: u64,
    pub(crate) checksum: u32,
}

/// The bytes of the filter that hold a hash's bits, and those bits.
#[inline(always)]
fn filter_bits(hash: u64, filter_bytes: usize) -> impl Iterator<Item = (usize, u8)> {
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

impl<B: AsRef<[u8]>> Snapshot<B> {
    /// Bounded by the file's size, whatever the header says.
    fn filter_bytes(&self) -> usize {
        (self.links().min(self.file_bytes()) * FILTER_BITS_PER_LINK / 8 + 1)
            .next_multiple_of(LINE_BYTES as u64) as usize
    }

    /// The most that [`Snapshot::build_index`] takes.
    pub fn index_bytes_max(&self) -> usize {
        let blocks = (self.links() / BLOCK_LINKS_MIN).min(self.file_bytes() / PAGE_BYTES as u64)
            as usize
            + self.file_bytes() as usize / BLOCK_RECORD_BYTES_ENOUGH;
        FILTER_AT
            + self.filter_bytes()
            + blocks * BLOCK_BYTES
            + (self.shards.len() + 1) * (2 * BLOCK_BYTES + 4)
            + 8
    }

    /// What the index in use takes.
    pub fn index_bytes(&self) -> Option<usize> {
        self.cold.as_ref().map(|cold| cold.index.len())
    }

    /// Where a hash lies among those of its shard.
    fn place(&self, hash: u64) -> u32 {
        (hash << self.header.shard_bits >> 32) as u32
    }

    fn index_header(&self) -> Vec<u8> {
        [MAGIC, &self.header.encode()[..HEADER_BYTES]].concat()
    }

    /// Reads the whole snapshot once.
    pub fn build_index(&self) -> Result<Vec<u8>, Error> {
        let (mut index, mut starts, filter_bytes) =
            (Vec::with_capacity(self.index_bytes_max()), Vec::new(), self.filter_bytes());
        index.extend(self.index_header());
        index.resize(FILTER_AT + filter_bytes, 0);
        let blocks = |index: &Vec<u8>| {
            (((index.len() - FILTER_AT - filter_bytes) / BLOCK_BYTES) as u32).to_le_bytes()
        };
        for (number, shard) in self.shards.iter().enumerate() {
            starts.extend(blocks(&index));
            let (records, page) = (self.shard_records(shard), |offset| {
                (shard.records_offset() + offset) / PAGE_BYTES
            });
            let put = |index: &mut Vec<u8>, first: u32, block: Range<usize>| {
                index.extend(
                    [first, block.start as u32, xxh3_64(&records[block]) as u32]
                        .map(u32::to_le_bytes)
                        .as_flattened(),
                );
            };
            let (mut block, mut links, mut first, mut last) = (0..0, 0, 0, 0);
            self.walk(number, |record, encoded| {
                let hash = self.hash(record.key);
                filter_bits(hash, filter_bytes).for_each(|(at, bit)| index[at] |= bit);
                let is_enough = (links >= BLOCK_LINKS_MIN && page(block.end) != page(block.start))
                    || block.len() >= BLOCK_RECORD_BYTES_ENOUGH;
                // Records with one place stay together, so that a lookup needs one block.
                if is_enough && self.place(hash) != last {
                    put(&mut index, first, block.clone());
                    (block.start, links, first) = (block.end, 0, self.place(hash));
                }
                (block.end, links, last) = (block.end + encoded.len(), links + 1, self.place(hash));
                Ok(())
            })?;
            put(&mut index, first, block);
        }
        starts.extend(blocks(&index));
        index.extend(starts);
        index.extend(xxh3_64(&index).to_le_bytes());
        Ok(index)
    }

    /// From now on, a table's lookups ask for reads of `file`, which is this snapshot's.
    pub fn use_index(&mut self, index: Vec<u8>, file: File) -> Result<(), Error> {
        let sound = index.split_last_chunk().is_some_and(|(covered, checksum)| {
            covered.starts_with(&self.index_header()) && xxh3_64(covered).to_le_bytes() == *checksum
        });
        if !sound {
            return Err(Error::damaged("the index is not this snapshot's"));
        }
        let (blocks_at, starts_at) =
            (FILTER_AT + self.filter_bytes(), index.len() - 8 - 4 * (self.shards.len() + 1));
        self.cold = Some(Cold { file: Arc::new(file), index, blocks_at, starts_at });
        Ok(())
    }

    /// The block that holds the records with this hash, if there are any.
    pub fn block_of(&self, hash: u64) -> Option<Block> {
        let (cold, number) = (self.cold.as_ref()?, shard_of(hash, self.header.shard_bits));
        let [first, end] =
            [number, number + 1].map(|at| word(&cold.index[cold.starts_at..], at) as usize);
        let (blocks, shard) = (
            &cold.index[cold.blocks_at..].as_chunks::<BLOCK_BYTES>().0[first..end],
            &self.shards[number],
        );
        // A shard's first block starts at place 0.
        let at =
            blocks.partition_point(|block| word(block, 0) <= self.place(hash)).saturating_sub(1);
        let [start, end] = [
            word(&blocks[at], 1),
            blocks.get(at + 1).map_or(shard.record_bytes, |next| word(next, 1)),
        ]
        .map(|offset| shard.records_offset() as u64 + u64::from(offset));
        Some(Block {
            file: cold.file.clone(),
            range: start..end,
            hash,
            checksum: word(&blocks[at], 2),
        })
    }
}

impl Cold {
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
        for _ in (0..1000).take_while(|_| Arc::strong_count(&self.file) > 1) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
