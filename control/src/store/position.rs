//! A place in the change feed, and its text.

use super::value::Row;
use crate::Error;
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

    /// As engines see it.
    pub fn in_lineage(self, lineage: &str) -> String {
        format!("{lineage}:{self}")
    }

    pub(super) fn read(row: &mut Row<'_>) -> Result<Self, Error> {
        Ok(Self { epoch: row.take()?, sequence: row.take()?, at_ms: row.take()? })
    }
}
