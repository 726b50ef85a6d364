//! How links are held: records, snapshot files and the table over them.
//!
//! Nothing here knows of sockets or SQL. `docs/formats.md` draws the bytes.
//!
//! This crate is a part of the `carom` binary and not a library: what it exports may change.

mod cache;
pub mod clicks;
mod discarded;
mod error;
mod evaluate;
pub mod extension;
pub mod feed;
mod location;
mod memory;
mod overlay;
mod record;
mod records;
mod resolve;
mod rules;
mod shapes;
pub mod snapshot;
mod spellings;
mod stall;
mod table;
mod target;
pub mod tickets;
mod varint;
pub mod writeback;

use carom_link::{key, pattern};

pub use cache::Cache;
// A record is made of these.
pub use carom_link::{Key, Status};
pub use discarded::Discarded;
pub use error::Error;
pub use evaluate::{Choice, Compiled, Compiler, Found, Uncompiled, Visit, Visitor};
pub use location::form_decoded;
pub use memory::{Mapping, prefetch_all};
pub use record::Record;
pub use resolve::{LookupId, Lookups};
pub use rules::{Fallback, FallbackKind, Matcher, Rules, Signer, Takedowns};
pub use snapshot::Snapshot;
pub use stall::Stall;
pub use table::Table;
pub use target::Target;
