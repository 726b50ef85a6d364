//! The change feed: one entry a commit, numbered without gaps.

use super::Db;
use crate::Error;
use carom_table::feed::{self, Commit};
use rusqlite::{Row, params};
use std::fmt;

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

    pub(super) fn append_to_feed(&self, records: &[u8], at_ms: u64) -> Result<Position, Error> {
        let Position { epoch, sequence, .. } = self.head()?;
        self.run(
            "INSERT INTO feed VALUES (?, ?, ?, ?)",
            params![sequence + 1, epoch, at_ms, records],
        )?;
        Ok(Position { epoch, sequence: sequence + 1, at_ms })
    }

    /// Starts the feed afresh, so that every engine takes a snapshot.
    pub(super) fn begin_epoch(&self, sequence: u64) -> Result<(), Error> {
        self.run("DELETE FROM feed", [])?;
        let epoch = u32::from_le_bytes(crate::random());
        self.run(
            "INSERT INTO feed VALUES (?, ?, ?, x'')",
            params![sequence, epoch, crate::now_ms()],
        )
        .map(drop)
    }

    /// The stream of what follows `after`, cut off soon after `bytes_max`, and whether it was cut.
    pub fn feed_after(
        &self,
        mut after: Position,
        bytes_max: usize,
    ) -> Result<(Vec<u8>, bool), Error> {
        let found = self.first(
            "SELECT epoch, sequence, at_ms FROM feed WHERE sequence = ?",
            [after.sequence],
            Position::of,
        )?;
        if found != Some(after) {
            return Err(Error::FeedLost);
        }
        let mut later = self.0.prepare_cached(
            "SELECT epoch, sequence, at_ms, records FROM feed WHERE sequence > ? ORDER BY sequence",
        )?;
        let (mut rows, mut stream) = (later.query([after.sequence])?, feed::header());
        while let Some(row) = rows.next()? {
            if stream.len() > bytes_max {
                return Ok((stream, true));
            }
            let (position, records) = (Position::of(row)?, row.get::<_, Vec<u8>>(3)?);
            Commit {
                after: &after.to_string(),
                position: &position.to_string(),
                records: &records,
            }
            .encode(&mut stream);
            after = position;
        }
        Ok((stream, false))
    }

    /// Drops some entries from before `before_ms`, and says how many. The last of those stays,
    /// since an engine may stand at it.
    pub fn trim_feed(&self, before_ms: u64) -> Result<usize, Error> {
        let oldest = self.all(
            "SELECT epoch, sequence, at_ms FROM feed ORDER BY sequence LIMIT 500",
            [],
            Position::of,
        )?;
        let last_old = oldest.iter().take_while(|position| position.at_ms < before_ms).last();
        last_old
            .map_or(Ok(0), |kept| self.run("DELETE FROM feed WHERE sequence < ?", [kept.sequence]))
    }
}
