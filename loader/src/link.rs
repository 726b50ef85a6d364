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

    /// The status and the `Location` that a request for exactly its key gets.
    pub fn answer(&self, now_ms: u64) -> (u16, String) {
        let status = self.suspended.unwrap_or(self.status);
        if !status.redirects() {
            return (status.code(), String::new());
        }
        if self.expires_at_ms.is_some_and(|at_ms| at_ms <= now_ms) {
            return (Status::Gone.code(), String::new());
        }
        let mut location = Vec::new();
        self.with_record(|record| {
            record.write_location(self.key.query().as_bytes(), &mut location)
        });
        (status.code(), String::from_utf8_lossy(&location).into())
    }

    /// Lends the record that engines get.
    pub fn with_record<T>(&self, use_it: impl FnOnce(&Record<'_>) -> T) -> T {
        let status = self.suspended.unwrap_or(self.status);
        use_it(&Record {
            key: self.table_key().as_bytes(),
            destination: if status.redirects() { self.destination.as_bytes() } else { b"" },
            status,
            expires_at_ms: self.expires_at_ms,
            cache_s: self.cache_s,
            forward_query: self.forward_query,
        })
    }
}
