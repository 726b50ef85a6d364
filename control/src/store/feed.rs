//! The change feed: one entry a commit, numbered without gaps.

use super::{Db, Row, params};
use crate::Error;
use carom_table::{Record, feed::Commit};
use std::fmt;

/// A larger commit takes several entries, which bounds what MySQL and an engine take in one piece.
const ENTRY_BYTES_ENOUGH: usize = 512 << 10;
const ENTRIES_PER_READ_MAX: u32 = 5000;

pub struct Entry {
    pub after: Position,
    pub position: Position,
    pub records: Vec<u8>,
}

impl Entry {
    /// As engines read it.
    pub fn encode(&self, out: &mut Vec<u8>) {
        Commit {
            after: &self.after.to_string(),
            position: &self.position.to_string(),
            records: &self.records,
        }
        .encode(out);
    }
}

/// A place in the feed. Engines see only its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// A restore changes it.
    pub epoch: u32,
    pub sequence: u64,
    /// Tells two histories apart where the store's file was copied back with no restore.
    pub at_ms: u64,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.epoch, self.sequence, self.at_ms)
    }
}

impl Position {
    pub fn parse(text: &str) -> Option<Self> {
        let (epoch, rest) = text.split_once('-')?;
        let (sequence, at_ms) = rest.split_once('-')?;
        let sequence = sequence.parse::<i64>().ok()?.try_into().ok()?;
        Some(Self { epoch: epoch.parse().ok()?, sequence, at_ms: at_ms.parse().ok()? })
    }

    fn of(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { epoch: row.get(0)?, sequence: row.get(1)?, at_ms: row.get(2)? })
    }
}

impl Db {
    pub fn head(&self) -> Result<Position, Error> {
        self.only(
            "SELECT epoch, sequence, at_ms FROM feed ORDER BY sequence DESC LIMIT 1",
            Position::of,
        )
    }

    pub(super) fn append_to_feed(&self, mut records: &[u8], at_ms: u64) -> Result<Position, Error> {
        let mut head = self.head()?;
        while !records.is_empty() {
            let start = records;
            while start.len() - records.len() < ENTRY_BYTES_ENOUGH
                && Record::take(&mut records).is_some()
            {}
            head = Position { sequence: head.sequence + 1, at_ms, ..head };
            self.run(
                "INSERT INTO feed VALUES (?, ?, ?, ?)",
                params![head.sequence, head.epoch, at_ms, &start[..start.len() - records.len()]],
            )?;
        }
        Ok(head)
    }

    /// Starts the feed afresh, so that every engine takes a snapshot.
    pub(super) fn begin_epoch(&self, sequence: u64) -> Result<(), Error> {
        // In steps, each within the timeout.
        while self.run(
            self.either("DELETE FROM feed", "DELETE FROM feed ORDER BY sequence LIMIT 20000"),
            &[],
        )? > 0
        {}
        let epoch = u32::from_le_bytes(crate::random());
        self.run(
            "INSERT INTO feed VALUES (?, ?, ?, x'')",
            params![sequence, epoch, crate::now_ms()],
        )
        .map(drop)
    }

    /// What follows `after`, cut off soon after `bytes_max`, and whether it was cut.
    pub fn feed_after(
        &self,
        mut after: Position,
        bytes_max: usize,
    ) -> Result<(Vec<Entry>, bool), Error> {
        let sql = "SELECT epoch, sequence, at_ms, length(records) FROM feed WHERE sequence >= ? ORDER BY sequence LIMIT ?";
        let sizes = self.all(sql, params![after.sequence, ENTRIES_PER_READ_MAX], |row| {
            Ok((Position::of(row)?, row.get::<usize>(3)?))
        })?;
        let (_, later) =
            sizes.split_first().filter(|((first, _), _)| *first == after).ok_or(Error::FeedLost)?;
        let bytes_before =
            later.iter().scan(0, |sum, (_, bytes)| Some(std::mem::replace(sum, *sum + bytes)));
        let taken = bytes_before.take_while(|&bytes| bytes <= bytes_max).count();
        let sql = "SELECT epoch, sequence, at_ms, records FROM feed WHERE sequence > ? ORDER BY sequence LIMIT ?";
        let start = after.sequence;
        let entries = self.all(sql, params![start, taken], |row| {
            let position = Position::of(row)?;
            Ok(Entry {
                after: std::mem::replace(&mut after, position),
                position,
                records: row.get(3)?,
            })
        });
        Ok((entries?, taken < later.len() || sizes.len() == ENTRIES_PER_READ_MAX as usize))
    }

    /// Drops some entries from before `before_ms`, and says how many. The last of those stays,
    /// since an engine may stand at it.
    pub fn trim_feed(&self, before_ms: u64) -> Result<usize, Error> {
        let oldest = self.all(
            "SELECT epoch, sequence, at_ms FROM feed ORDER BY sequence LIMIT 500",
            &[],
            Position::of,
        )?;
        let last_old = oldest.iter().take_while(|position| position.at_ms < before_ms).last();
        last_old.map_or(Ok(0), |kept| {
            self.run("DELETE FROM feed WHERE sequence < ?", params![kept.sequence])
        })
    }
}
