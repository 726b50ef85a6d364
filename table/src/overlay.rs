//! The changes since a snapshot: one core's index over records that all cores share.

use crate::{Record, feed::Changes};
use hashbrown::HashTable;
use std::sync::Arc;

/// Growing rehashes one shard, which takes microseconds, and never the whole index.
const SHARDS: usize = 256;

#[derive(Clone, Copy)]
struct Entry {
    hash: u64,
    batch: u32,
    record: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Overlay {
    /// Empty until the first change.
    shards: Vec<HashTable<Entry>>,
    batches: Vec<Arc<Changes>>,
}

/// From the middle of the hash: hashbrown uses both of its ends.
#[inline(always)]
fn shard_of(hash: u64) -> usize {
    (hash >> 32) as usize % SHARDS
}

#[inline(always)]
fn record<'a>(batches: &'a [Arc<Changes>], entry: &Entry) -> Record<'a> {
    batches[entry.batch as usize].record(entry.record as usize)
}

impl Overlay {
    pub fn insert(&mut self, hash: u64, changes: &Arc<Changes>, number: usize) {
        self.shards.resize_with(SHARDS, HashTable::new);
        if !self.batches.last().is_some_and(|last| Arc::ptr_eq(last, changes)) {
            self.batches.push(changes.clone());
        }
        let same_key = |old: &Entry| {
            old.hash == hash && record(&self.batches, old).key == changes.record(number).key
        };
        let entry = Entry { hash, batch: self.batches.len() as u32 - 1, record: number as u32 };
        self.shards[shard_of(hash)].entry(hash, same_key, |old| old.hash).insert(entry);
    }

    #[inline(always)]
    pub fn get(&self, hash: u64, key: &[u8]) -> Option<Record<'_>> {
        let same_key =
            |entry: &Entry| entry.hash == hash && record(&self.batches, entry).key == key;
        let entry = self.shards.get(shard_of(hash))?.find(hash, same_key)?;
        Some(record(&self.batches, entry))
    }

    pub fn with_hash(&self, hash: u64) -> impl Iterator<Item = Record<'_>> {
        let entries = self
            .shards
            .get(shard_of(hash))
            .into_iter()
            .flat_map(move |shard| shard.iter_hash(hash));
        entries.filter(move |entry| entry.hash == hash).map(|entry| record(&self.batches, entry))
    }

    /// The latest record of each key, with its hash, in no order.
    pub fn records(&self) -> impl Iterator<Item = (u64, Record<'_>)> {
        self.shards.iter().flatten().map(|entry| (entry.hash, record(&self.batches, entry)))
    }
}
