//! Counting clicks. A batch's way: `sink` → `classify` → either `ingest`, `day` and `raw` (the
//! embedded sink), or `kafka` and `clickhouse`. `report` sums what either gives back.

pub mod agents;
pub mod cdn;
mod classify;
mod clickhouse;
mod day;
mod embedded;
mod ingest;
mod kafka;
mod raw;
pub mod report;
mod rollups;
mod sink;
mod sketch;
mod tally;

pub use embedded::Analytics;
pub use raw::Row;
pub use sink::Sink;
pub use tally::Dimension;

use crate::{Error, store::Stored};

/// A link's clicks start afresh when its code is made again, or a restore reuses its id.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct LinkId {
    pub id: i64,
    pub created_at_ms: u64,
}

impl From<&Stored> for LinkId {
    fn from(stored: &Stored) -> Self {
        Self { id: stored.id, created_at_ms: stored.link.created_at_ms.unwrap_or_default() }
    }
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_extend(value, Vec::new()).expect("plain fields, written to memory")
}

fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    postcard::from_bytes(bytes)
        .map_err(|cause| Error::Unavailable(format!("clicks.sqlite is damaged: {cause}")))
}
