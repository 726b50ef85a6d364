//! A link as a file gives it: its record, and the details that only control keeps.

use carom_table::{Key, Record, Status};
use std::borrow::Cow;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub key: Key,
    pub ignore_case: bool,
    pub destination: String,
    /// What it answers while it is active: a redirect, 410 or 451.
    pub status: Status,
    /// `Disabled`, `Blocked` or `Deleted`, which answers in place of `status`.
    pub suspended: Option<Status>,
    pub expires_at_ms: Option<u64>,
    pub cache_s: Option<u32>,
    pub forward_query: bool,
    pub rank: Option<u32>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub created_at_ms: Option<u64>,
    pub clicks: u64,
    pub owner: Option<String>,
}

impl Link {
    /// The key that engines hold it under.
    pub fn table_key(&self) -> Cow<'_, Key> {
        if self.ignore_case { Cow::Owned(self.key.folded()) } else { Cow::Borrowed(&self.key) }
    }

    /// Lends the record that engines get.
    pub fn with_record<T>(&self, use_it: impl FnOnce(&Record<'_>) -> T) -> T {
        let status = match self.suspended {
            // A deleted rule must let go of its paths, and not answer 410 for them all.
            Some(Status::Deleted) if self.key.is_pattern() => Status::Removed,
            suspended => suspended.unwrap_or(self.status),
        };
        use_it(&Record {
            key: self.table_key().as_bytes(),
            destination: if status.redirects() { self.destination.as_bytes() } else { b"" },
            status,
            expires_at_ms: self.expires_at_ms,
            cache_s: self.cache_s,
            forward_query: self.forward_query,
            rank: self.rank,
        })
    }
}
