//! Building the index of a snapshot that is read from disk, and finding a hash's block in it.

use super::{
    HEADER_BYTES, Snapshot,
    cold::{Block, Cold, ENTRY_BYTES, Entry, FILTER_AT, LINE_BYTES, filter_bits},
    layout::shard_of,
};
use crate::Error;
use std::{fs::File, ops::Range, sync::Arc};
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 12] = b"CAROMIDX\x01\0\0\0";
/// With one bit in each word of a cache line, 0.4% of misses get through.
const FILTER_BITS_PER_LINK: u64 = 12;
/// The number of a shard's first block.
const START_BYTES: usize = 4;
const CHECKSUM_BYTES: usize = 8;
const PAGE_BYTES: usize = 4096;
/// Keeps the index small where URLs are long.
const BLOCK_LINKS_MIN: u64 = 32;
const BLOCK_RECORD_BYTES_ENOUGH: usize = 64 << 10;

impl<B: AsRef<[u8]>> Snapshot<B> {
    /// Bounded by the file's size, whatever the header says.
    fn filter_bytes(&self) -> usize {
        (self.links().min(self.file_bytes()) * FILTER_BITS_PER_LINK / 8 + 1)
            .next_multiple_of(LINE_BYTES as u64) as usize
    }

    /// The most that [`Snapshot::build_index`] takes.
    pub fn index_bytes_max(&self) -> usize {
        let pages = self.file_bytes() / PAGE_BYTES as u64;
        let ended_at_page = (self.links() / BLOCK_LINKS_MIN).min(pages) as usize;
        let ended_by_size = self.file_bytes() as usize / BLOCK_RECORD_BYTES_ENOUGH;
        FILTER_AT
            + self.filter_bytes()
            + (ended_at_page + ended_by_size) * ENTRY_BYTES
            + (self.shards.len() + 1) * (2 * ENTRY_BYTES + START_BYTES)
            + CHECKSUM_BYTES
    }

    /// What the index in use takes.
    pub fn index_bytes(&self) -> Option<usize> {
        self.cold.as_ref().map(|cold| cold.index.len())
    }

    /// The 32 bits of a hash that follow those which choose its shard.
    fn hash_in_shard(&self, hash: u64) -> u32 {
        (hash << self.header.shard_bits >> 32) as u32
    }

    fn index_header(&self) -> Vec<u8> {
        [MAGIC, &self.header.encode()[..HEADER_BYTES]].concat()
    }

    /// Reads the whole snapshot once.
    pub fn build_index(&self) -> Result<Vec<u8>, Error> {
        let blocks_at = FILTER_AT + self.filter_bytes();
        let block_count = |index: &[u8]| ((index.len() - blocks_at) / ENTRY_BYTES) as u32;
        let mut index = Vec::with_capacity(self.index_bytes_max());
        index.extend(self.index_header());
        index.resize(blocks_at, 0);
        let mut starts = Vec::new();
        for number in 0..self.shards.len() {
            starts.extend(block_count(&index).to_le_bytes());
            self.index_shard(number, &mut index)?;
        }
        starts.extend(block_count(&index).to_le_bytes());
        index.extend(starts);
        index.extend(xxh3_64(&index).to_le_bytes());
        Ok(index)
    }

    /// Sets the filter's bits for one shard's keys, and appends an entry for each of its blocks.
    fn index_shard(&self, number: usize, index: &mut Vec<u8>) -> Result<(), Error> {
        let shard = &self.shards[number];
        let records = self.shard_records(shard);
        let filter_bytes = self.filter_bytes();
        let page = |offset| (shard.records_offset() + offset) / PAGE_BYTES;
        let entry = |first_hash: u32, block: &Range<usize>| Entry {
            first_hash,
            offset: block.start as u32,
            checksum: xxh3_64(&records[block.clone()]) as u32,
        };
        let mut block = 0..0;
        let mut links = 0;
        let mut first_hash = 0;
        let mut last_hash = 0;
        self.walk(number, |record, encoded| {
            let hash = self.hash(record.key);
            for (at, bit) in filter_bits(hash, filter_bytes) {
                index[at] |= bit;
            }
            let hash_in_shard = self.hash_in_shard(hash);
            let is_enough = (links >= BLOCK_LINKS_MIN && page(block.end) != page(block.start))
                || block.len() >= BLOCK_RECORD_BYTES_ENOUGH;
            // Records that the index cannot tell apart stay together, so a lookup needs one block.
            if is_enough && hash_in_shard != last_hash {
                entry(first_hash, &block).encode(index);
                block.start = block.end;
                links = 0;
                first_hash = hash_in_shard;
            }
            block.end += encoded.len();
            links += 1;
            last_hash = hash_in_shard;
            Ok(())
        })?;
        entry(first_hash, &block).encode(index);
        Ok(())
    }

    /// From now on, a table's lookups ask for reads of `file`, which is this snapshot's.
    pub fn use_index(&mut self, index: Vec<u8>, file: File) -> Result<(), Error> {
        let sound = index.split_last_chunk().is_some_and(|(covered, checksum)| {
            covered.starts_with(&self.index_header()) && xxh3_64(covered).to_le_bytes() == *checksum
        });
        if !sound {
            return Err(Error::damaged("the index is not this snapshot's"));
        }
        let blocks_at = FILTER_AT + self.filter_bytes();
        let starts_at = index.len() - CHECKSUM_BYTES - START_BYTES * (self.shards.len() + 1);
        self.cold = Some(Cold { file: Arc::new(file), index, blocks_at, starts_at });
        Ok(())
    }

    /// The block that holds the records with this hash, if there are any.
    pub fn block_of(&self, hash: u64) -> Option<Block> {
        let cold = self.cold.as_ref()?;
        let number = shard_of(hash, self.header.shard_bits);
        let shard = &self.shards[number];
        let entries = cold.entries_of_shard(number);
        let wanted = self.hash_in_shard(hash);
        let next = entries.partition_point(|entry| Entry::decode(entry).first_hash <= wanted);
        let at = next.saturating_sub(1);
        let entry = Entry::decode(&entries[at]);
        let end = entries.get(at + 1).map_or(shard.record_bytes, |next| Entry::decode(next).offset);
        let in_file = |offset: u32| shard.records_offset() as u64 + u64::from(offset);
        Some(Block {
            file: cold.file.clone(),
            range: in_file(entry.offset)..in_file(end),
            hash,
            checksum: entry.checksum,
        })
    }
}
