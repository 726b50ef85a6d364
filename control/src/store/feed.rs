//! The change feed: the records of each commit, in entries that are numbered without gaps.
//!
//! An entry with no records follows an erasure. It tells engines to write their files anew.

use super::{Db, Position, Tx, new_records::NewRecords, tables, value::params};
use crate::Error;
use carom_table::{Record, feed::Commit};
use std::collections::BTreeSet;

/// A larger commit takes several entries, which bounds what a server and an engine take in one piece.
const ENTRY_BYTES_ENOUGH: usize = 512 << 10;
const ENTRIES_PER_READ_MAX: usize = 5000;
const TRIMMED_ENTRIES_MAX: usize = 500;
const TRIMMED_BYTES_ENOUGH: usize = 2 << 20;
/// The setting that is there from the first extension or owned domain on.
const HAS_HAD_EXTENSIONS: &str = "has had extensions";

pub struct Entry {
    pub after: Position,
    pub position: Position,
    pub records: Vec<u8>,
}

impl Entry {
    /// As engines read it.
    pub fn encode(&self, lineage: &str, out: &mut Vec<u8>) {
        Commit {
            after: &self.after.in_lineage(lineage),
            position: &self.position.in_lineage(lineage),
            records: &self.records,
        }
        .encode(out);
    }
}

impl Tx<'_> {
    /// Notes that the first release's engines cannot answer for all of the store.
    pub(super) fn note_feature_for_new_engines(&self) -> Result<(), Error> {
        if self.has_had_extensions()? {
            Ok(())
        } else {
            self.save_setting(HAS_HAD_EXTENSIONS, &true)
        }
    }

    /// Gives the feed's new head.
    pub(super) fn append_to_feed(self) -> Result<Position, Error> {
        let NewRecords { bytes, links, ends_erasure, has_extension } = &self.records;
        if *has_extension {
            self.note_feature_for_new_engines()?;
        }
        let mut head = self.head;
        let mut append = |records: &[u8]| {
            head = Position { sequence: head.sequence + 1, at_ms: self.now_ms, ..head };
            self.insert_entry(head, records).map(|()| head.sequence)
        };
        let mut links = links.iter().peekable();
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let start = rest;
            while !rest.is_empty() && start.len() - rest.len() < ENTRY_BYTES_ENOUGH {
                Record::take(&mut rest).expect("it has just been encoded");
            }
            let sequence = append(&start[..start.len() - rest.len()])?;
            let end = bytes.len() - rest.len();
            let in_entry = std::iter::from_fn(|| links.next_if(|(start, _)| *start < end));
            for bucket in in_entry.map(|(_, bucket)| bucket).collect::<BTreeSet<_>>() {
                self.insert(&tables::FEED_LINKS, params![sequence, bucket])?;
            }
        }
        if *ends_erasure {
            append(&[])?;
        }
        Ok(head)
    }
}

impl Db {
    pub fn head(&self) -> Result<Position, Error> {
        self.only(self.sql.head, &[], Position::read)
    }

    /// Whether the feed has ever held a link that only an engine with extensions can answer.
    pub fn has_had_extensions(&self) -> Result<bool, Error> {
        Ok(self.setting::<bool>(HAS_HAD_EXTENSIONS)?.is_some())
    }

    pub(super) fn insert_entry(&self, position: Position, records: &[u8]) -> Result<(), Error> {
        let Position { epoch, sequence, at_ms } = position;
        self.insert(&tables::FEED, params![sequence, epoch, at_ms, records])
    }

    /// No earlier position leads on from here, so every engine takes a snapshot.
    pub(super) fn begin_epoch(&self, sequence: u64) -> Result<(), Error> {
        let epoch = u32::from_le_bytes(crate::random());
        self.insert_entry(Position { epoch, sequence, at_ms: crate::now_ms() }, &[])
    }

    fn entry_sizes(&self, from: u64, limit: usize) -> Result<Vec<(Position, usize)>, Error> {
        self.all(self.sql.entry_sizes, params![from, limit], |row| {
            Ok((Position::read(row)?, row.take()?))
        })
    }

    /// When the oldest entry that is kept was made.
    pub fn oldest_entry_ms(&self) -> Result<u64, Error> {
        Ok(self.entry_sizes(0, 1)?.first().map_or(0, |(position, _)| position.at_ms))
    }

    /// The first position that is kept of `head`'s epoch, or the one so many entries before `head`.
    pub fn oldest_of_epoch(&self, head: Position, entries_max: u64) -> Result<Position, Error> {
        let recent =
            self.entry_sizes(head.sequence.saturating_sub(entries_max), entries_max as usize)?;
        let mut positions = recent.into_iter().map(|(position, _)| position);
        Ok(positions
            .find(|it| it.epoch == head.epoch && it.sequence <= head.sequence)
            .unwrap_or(head))
    }

    /// What follows `after`, cut off soon after `bytes_max`, and whether it was cut.
    pub fn feed_after(
        &self,
        mut after: Position,
        bytes_max: usize,
    ) -> Result<(Vec<Entry>, bool), Error> {
        let sizes = self.entry_sizes(after.sequence, ENTRIES_PER_READ_MAX)?;
        let later = match &sizes[..] {
            [(first, _), later @ ..] if *first == after => later,
            _ => return Err(Error::FeedLost),
        };
        if later.iter().any(|(position, _)| position.epoch != after.epoch) {
            return Err(Error::FeedLost);
        }
        let taken = count_within(later, bytes_max);
        let entries = self.all(self.sql.entries, params![after.sequence + 1, taken], |row| {
            let position = Position::read(row)?;
            let after = std::mem::replace(&mut after, position);
            Ok(Entry { after, position, records: row.take()? })
        })?;
        Ok((entries, taken < later.len() || sizes.len() == ENTRIES_PER_READ_MAX))
    }

    /// The buckets of the links that have changed after `after`, as far as one read goes, and the
    /// position up to which that is all of them.
    pub fn changed_buckets(&self, after: Position) -> Result<(BTreeSet<i64>, Position), Error> {
        let at = |sequence| Ok::<_, Error>(self.entry_sizes(sequence, 1)?.pop().map(|(it, _)| it));
        let head = self.head()?;
        if head.epoch != after.epoch || at(after.sequence)? != Some(after) {
            return Err(Error::FeedLost);
        }
        let asked = params![after.sequence, ENTRIES_PER_READ_MAX];
        let rows: Vec<(u64, i64)> =
            self.all(self.sql.buckets_after, asked, |row| Ok((row.take()?, row.take()?)))?;
        let reached = match rows.last().filter(|_| rows.len() == ENTRIES_PER_READ_MAX) {
            // The last entry may have more buckets than were read.
            Some((sequence, _)) => at(sequence - 1)?.filter(|it| *it != after),
            None => Some(head),
        };
        Ok((rows.into_iter().map(|(_, bucket)| bucket).collect(), reached.ok_or(Error::FeedLost)?))
    }

    /// Drops some of the oldest entries for which `is_old` holds, and says how many. The last of
    /// those stays, since an engine may stand at it.
    pub fn trim_feed(&self, is_old: impl Fn(Position) -> bool) -> Result<usize, Error> {
        let mut oldest = self.entry_sizes(0, TRIMMED_ENTRIES_MAX)?;
        oldest.truncate(oldest.iter().take_while(|(position, _)| is_old(*position)).count());
        oldest.truncate(count_within(&oldest, TRIMMED_BYTES_ENOUGH) + 1);
        let [_, .., (kept, _)] = oldest[..] else { return Ok(0) };
        self.run(self.sql.drop_feed_links_before, params![kept.sequence])?;
        self.run(self.sql.drop_entries_before, params![kept.sequence])
    }
}

/// How many entries start within the first `bytes_max` bytes.
fn count_within(sizes: &[(Position, usize)], bytes_max: usize) -> usize {
    let mut start = 0;
    for (count, (_, bytes)) in sizes.iter().enumerate() {
        if start > bytes_max {
            return count;
        }
        start += bytes;
    }
    sizes.len()
}
