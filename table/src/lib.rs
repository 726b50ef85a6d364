//! What a link is and how it is held: keys, records, snapshot files and the table over them.
//!
//! Nothing here knows of sockets or SQL. `docs/formats.md` draws the bytes.
//!
//! This crate is a part of the `carom` binary and not a library: what it exports may change.

mod cache;
pub mod clicks;
mod error;
pub mod feed;
pub mod key;
mod location;
mod memory;
mod overlay;
pub mod pattern;
mod record;
mod resolve;
mod rules;
mod shapes;
pub mod snapshot;
mod spellings;
mod table;
pub mod tickets;
mod varint;

pub use cache::Cache;
pub use error::Error;
pub use key::Key;
pub use memory::Mapping;
pub use record::{Record, Status};
pub use resolve::{Lookups, Target, Ticket};
pub use rules::{Fallback, Matcher, Occasion, Rules, Takedowns};
pub use snapshot::Snapshot;
pub use table::{Stall, Table};
