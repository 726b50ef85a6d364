//! Compaction: a snapshot and its changes are both in hash order, so one pass merges them.

use super::{
    Snapshot,
    layout::{SHARD_BYTES, SPARING_SHARD_BYTES, shard_bits_for, shard_of},
    write::{ShardDraft, Writer},
};
use crate::{Error, Record};
use std::io::{Seek, Write};

impl<B: AsRef<[u8]>> Snapshot<B> {
    /// `changes` has one record for each changed key, with its hash under this snapshot's seed.
    pub(crate) fn merge(
        &self,
        mut changes: Vec<(u64, Record<'_>)>,
        file: impl Write + Seek,
        position: &str,
    ) -> Result<(), Error> {
        changes.sort_unstable_by_key(|(hash, record)| (*hash, record.key));
        let added_bytes: usize =
            changes.iter().map(|(_, record)| record.key.len() + record.destination.len()).sum();
        let shard_bytes = if self.release.is_some() { SPARING_SHARD_BYTES } else { SHARD_BYTES };
        let shard_bits = shard_bits_for(self.header.file_bytes + added_bytes as u64, shard_bytes);
        let writer = Writer::new(file, self.header.seed, shard_bits);
        let mut output = Output { writer, shard_bits, number: 0, draft: ShardDraft::default() };
        let mut changes = changes.into_iter().peekable();
        for number in 0..self.shards.len() {
            // The walk keeps damage from passing into a file with fresh checksums.
            self.walk(number, |old, _| {
                let hash = self.hash(old.key);
                let mut replaced = false;
                while let Some((new_hash, new)) =
                    changes.next_if(|(at, new)| (*at, new.key) <= (hash, old.key))
                {
                    replaced = new.key == old.key;
                    output.push(new_hash, &new)?;
                }
                if replaced { Ok(()) } else { output.push(hash, &old) }
            })?;
        }
        changes.try_for_each(|(hash, new)| output.push(hash, &new))?;
        output.advance_to(1 << shard_bits)?;
        output.writer.finish(position).map(drop)
    }
}

struct Output<W> {
    writer: Writer<W>,
    shard_bits: u32,
    number: usize,
    draft: ShardDraft,
}

impl<W: Write + Seek> Output<W> {
    fn push(&mut self, hash: u64, record: &Record<'_>) -> Result<(), Error> {
        self.advance_to(shard_of(hash, self.shard_bits))?;
        self.draft.push(hash, record);
        Ok(())
    }

    fn advance_to(&mut self, shard: usize) -> Result<(), Error> {
        while self.number < shard {
            self.writer.add_shard(self.number, &self.draft)?;
            self.draft.clear();
            self.number += 1;
        }
        Ok(())
    }
}
