//! Counting clicks. A batch's way: `sink` → `classify` → either `embedded`, or `kafka` and
//! `clickhouse`. `report` sums what either gives back.

pub mod agents;
pub mod cdn;
mod classify;
mod clickhouse;
mod clock;
pub mod embedded;
mod event_log;
mod events;
mod frames;
mod global;
#[cfg_attr(not(feature = "kafka"), path = "kafka/absent.rs")]
mod kafka;
mod labels;
mod lane;
mod link_finder;
mod link_set;
pub mod overview;
mod period;
mod ranking;
mod read_limit;
pub mod regions;
pub mod report;
mod salts;
mod settings;
mod sink;
mod stream;
mod tally;
mod visits;

pub use events::{Events, RawClick};
pub use link_set::LinkSet;
pub use period::Period;
pub use ranking::Ranking;
pub use settings::Settings;
pub use sink::Sink;
pub use stream::Render;
pub use tally::Dimension;
pub use visits::{Newest, Visit};

use crate::store::Stored;

const MINUTE_MS: u64 = 60_000;
const QUARTER_MS: u64 = 15 * MINUTE_MS;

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

/// Clicks, scaled up where they were sampled. The embedded sink stores the fields in this order.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Counts {
    pub people: u64,
    pub bots: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.people += more.people;
        self.bots += more.bots;
    }
}

/// For how many UTC days clicks are kept, today included.
#[derive(Clone, Copy)]
pub struct Retention {
    pub raw_days: u64,
    pub rollup_days: u64,
}
