//! A table, with the batches of changes that lie over its snapshot.

use carom_table::{Snapshot, Table, feed::Changes};
use std::{ops::RangeInclusive, sync::Arc};

/// A compaction starts when the overlay weighs an eighth of the snapshot, within these bounds. The
/// upper one bounds the time to restart.
const COMPACT_AT_BYTES: RangeInclusive<u64> = 2 << 20..=32 << 20;
/// The overlay is full at half of the snapshot's size, within these bounds. With the two snapshots
/// of a compaction and its buffers, that stays under twice the table and 256 MiB.
const FULL_AT_BYTES: RangeInclusive<u64> = 96 << 20..=192 << 20;
/// What a record weighs in the overlay's index, and a batch for its own bookkeeping.
const INDEX_ENTRY_BYTES: usize = 48;
const BATCH_OVERHEAD_BYTES: usize = 256;

pub struct Contents<B> {
    pub table: Table<B>,
    pub batches: Vec<Arc<Changes>>,
    pub overlay_bytes: u64,
    overlay_bytes_max: u64,
}

fn weight_bytes(batches: &[Arc<Changes>]) -> u64 {
    let of_one = |changes: &Arc<Changes>| {
        changes.frames().len() + INDEX_ENTRY_BYTES * changes.all().len() + BATCH_OVERHEAD_BYTES
    };
    batches.iter().map(of_one).sum::<usize>() as u64
}

impl<B: AsRef<[u8]>> Contents<B> {
    pub fn new(table: Table<B>, overlay_bytes_max: u64) -> Self {
        Self { table, batches: Vec::new(), overlay_bytes: 0, overlay_bytes_max }
    }

    pub fn extend(&mut self, batches: &[Arc<Changes>]) {
        self.table.extend(batches);
        self.overlay_bytes += weight_bytes(batches);
        self.batches.extend_from_slice(batches);
    }

    /// Moves onto a snapshot into which the first `folded` batches have been compacted.
    pub fn rebase(&mut self, snapshot: Snapshot<B>, folded: usize) {
        self.batches.drain(..folded);
        self.overlay_bytes = weight_bytes(&self.batches);
        self.table.rebase(Arc::new(snapshot), &self.batches);
    }

    pub fn has_links(&self) -> bool {
        self.table.snapshot().links() > 0
            || self.batches.iter().any(|batch| !batch.all().is_empty())
    }

    /// The batches that follow a position, if one of them or the snapshot ends there.
    pub fn batches_after(&self, position: &str) -> Option<&[Arc<Changes>]> {
        match self.batches.iter().rposition(|batch| batch.position() == position) {
            Some(at) => Some(&self.batches[at + 1..]),
            None => (self.table.snapshot().position() == position).then_some(&self.batches),
        }
    }

    pub fn needs_compaction(&self) -> bool {
        let bytes = self.share_of_snapshot(8, COMPACT_AT_BYTES);
        self.overlay_bytes >= bytes.min(self.full_at_bytes() / 3)
    }

    /// The rest of the room is kept for small changes, such as takedowns.
    pub fn is_nearly_full(&self) -> bool {
        self.overlay_bytes >= self.full_at_bytes() / 4 * 3
    }

    pub fn is_full(&self) -> bool {
        self.overlay_bytes >= self.full_at_bytes()
    }

    pub fn is_overflowing(&self) -> bool {
        self.overlay_bytes >= self.full_at_bytes() / 4 * 5
    }

    fn full_at_bytes(&self) -> u64 {
        self.share_of_snapshot(2, FULL_AT_BYTES).min(self.overlay_bytes_max)
    }

    fn share_of_snapshot(&self, divisor: u64, bounds: RangeInclusive<u64>) -> u64 {
        (self.table.snapshot().file_bytes() / divisor).clamp(*bounds.start(), *bounds.end())
    }
}
