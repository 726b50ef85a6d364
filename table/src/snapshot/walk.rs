//! Reading through a shard, for verifying, compacting and indexing.

use super::Snapshot;
use crate::{Error, Record};
use xxhash_rust::xxh3::Xxh3Default;

const STEP_BYTES: usize = 1 << 20;

impl<B: AsRef<[u8]>> Snapshot<B> {
    /// Checks the shard's checksum, then lends each record with its own bytes.
    pub(super) fn walk<'a>(
        &'a self,
        number: usize,
        mut visit: impl FnMut(Record<'a>, &'a [u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (shard, mut hasher) = (&self.shards[number], Xxh3Default::new());
        let release = |offset| self.release.iter().for_each(|release| release(&self.bytes, offset));
        for (offset, step) in shard
            .extent
            .range()
            .step_by(STEP_BYTES)
            .zip(self.bytes.as_ref()[shard.extent.range()].chunks(STEP_BYTES))
        {
            hasher.update(step);
            release(offset);
        }
        if hasher.digest() != shard.extent.checksum {
            return Err(shard.extent.mismatch(&format!("shard {number}")));
        }
        let (mut offset, mut released) = (shard.records_offset(), shard.records_offset());
        for item in Record::all(self.shard_records(shard)) {
            let (record, encoded) = item?;
            visit(record, encoded)?;
            offset += encoded.len();
            if offset >= released + STEP_BYTES {
                release(offset);
                released = offset;
            }
        }
        release(offset);
        Ok(())
    }
}
