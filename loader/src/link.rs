//! A link as a file gives it: its record, and the details that only control keeps.

use carom_table::{Key, Record, Status};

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
}

impl Link {
    /// Lends the record that engines get.
    pub fn with_record<T>(&self, use_it: impl FnOnce(&Record<'_>) -> T) -> T {
        let folded = self.ignore_case.then(|| self.key.folded());
        let status = self.suspended.unwrap_or(self.status);
        use_it(&Record {
            key: folded.as_ref().unwrap_or(&self.key).as_bytes(),
            destination: if status.redirects() { self.destination.as_bytes() } else { b"" },
            status,
            expires_at_ms: self.expires_at_ms,
            cache_s: self.cache_s,
            forward_query: self.forward_query,
        })
    }
}
