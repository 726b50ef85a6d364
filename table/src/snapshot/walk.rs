//! Reading through a shard, for verifying, compacting and indexing.

use super::Snapshot;
use crate::{Error, Record};
use std::sync::atomic::Ordering::Relaxed;
use xxhash_rust::xxh3::Xxh3Default;

const STEP_BYTES: usize = 1 << 20;

impl<B: AsRef<[u8]>> Snapshot<B> {
    fn release(&self, offset: usize) {
        if let Some(release) = self.release {
            release(&self.bytes, offset);
        }
    }

    /// A shard that does not match its checksum answers no lookup from then on.
    pub(super) fn check_shard(&self, number: usize) -> Result<(), Error> {
        let shard = &self.shards[number];
        let range = shard.extent.range();
        let mut hasher = Xxh3Default::new();
        for (at, step) in self.bytes.as_ref()[range.clone()].chunks(STEP_BYTES).enumerate() {
            hasher.update(step);
            self.release(range.start + at * STEP_BYTES);
        }
        if hasher.digest() != shard.extent.checksum {
            shard.is_damaged.store(true, Relaxed);
            return Err(shard.extent.mismatch(&format!("shard {number}")));
        }
        Ok(())
    }

    /// Checks the shard's checksum, then lends each record with its own bytes.
    pub(super) fn walk<'a>(
        &'a self,
        number: usize,
        mut visit: impl FnMut(Record<'a>, &'a [u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.check_shard(number)?;
        let shard = &self.shards[number];
        let mut offset = shard.records_offset();
        let mut released = offset;
        for item in Record::all(self.shard_records(shard)) {
            let (record, encoded) = item?;
            visit(record, encoded)?;
            offset += encoded.len();
            if offset >= released + STEP_BYTES {
                self.release(offset);
                released = offset;
            }
        }
        self.release(offset);
        Ok(())
    }
}
