//! The records that a transaction holds in memory until it adds them to the feed.

use carom_table::Record;

/// `feed_links` notes for each entry the buckets of its links, each of this many ids.
pub const BUCKET_IDS: i64 = 64;

/// What a transaction adds to the feed.
#[derive(Default)]
pub(super) struct NewRecords {
    pub(super) bytes: Vec<u8>,
    /// For each link's record, where it starts and the link's bucket.
    pub(super) links: Vec<(usize, i64)>,
    pub ends_erasure: bool,
    pub(super) has_extension: bool,
}

impl NewRecords {
    pub fn push(&mut self, record: &Record<'_>) {
        record.encode(&mut self.bytes);
    }

    pub fn push_link(&mut self, id: i64, record: &Record<'_>) {
        self.has_extension |= record.is_extended();
        self.links.push((self.bytes.len(), id / BUCKET_IDS));
        self.push(record);
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn link_count(&self) -> usize {
        self.links.len()
    }

    /// Drops what came after it had this many bytes.
    pub fn truncate(&mut self, bytes: usize) {
        self.bytes.truncate(bytes);
        self.links.truncate(self.links.partition_point(|(start, _)| *start < bytes));
    }
}
