//! The snapshot: one immutable, checksummed file that holds a whole table.

mod bucket;
mod build;
mod cold;
mod index;
mod layout;
mod merge;
mod places;
mod read;
mod spill;
mod verify;
mod walk;
mod write;

pub use build::{Builder, Conflict};
pub use cold::Block;
pub use layout::{HEADER_BYTES, MAGIC, VERSION};
pub use places::Place;
pub use read::{Damage, Snapshot};
pub use write::Written;

/// The name, in an archive, of the snapshot that new engines start from.
pub const ARCHIVED_NAME: &str = "latest.snapshot";
