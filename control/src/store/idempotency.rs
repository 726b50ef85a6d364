//! Answers that are kept for a repeat of their request.

use super::{Db, Tx, params};
use crate::Error;

const KEPT_MS: u64 = 24 * 3_600_000;

pub struct Remembered {
    pub request_sha256: [u8; 32],
    pub status: u16,
    pub answer: Vec<u8>,
}

impl Tx<'_> {
    pub fn recall(&self, key_id: &str, name: &[u8]) -> Result<Option<Remembered>, Error> {
        let sql = "SELECT request_sha256, status, answer FROM idempotency WHERE key_id = ? AND name = ? AND at_ms > ?";
        self.first(sql, params![key_id, name, self.now_ms - KEPT_MS], |row| {
            Ok(Remembered { request_sha256: row.get(0)?, status: row.get(1)?, answer: row.get(2)? })
        })
    }

    pub fn remember(&self, key_id: &str, name: &[u8], first: &Remembered) -> Result<(), Error> {
        let values =
            params![key_id, name, first.request_sha256, first.status, first.answer, self.now_ms];
        self.run("REPLACE INTO idempotency VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
    }
}

impl Db {
    /// Drops some answers that are too old, and says how many.
    pub fn forget_answers(&self, now_ms: u64) -> Result<usize, Error> {
        let sql = self.either("DELETE FROM idempotency WHERE rowid IN (SELECT rowid FROM idempotency WHERE at_ms <= ? LIMIT 1000)", "DELETE FROM idempotency WHERE at_ms <= ? LIMIT 1000");
        self.run(sql, params![now_ms - KEPT_MS])
    }
}
