//! Answers that are kept for a repeat of their request.

use super::{Tx, value::params};
use crate::Error;

const KEPT_MS: u64 = 24 * 3_600_000;
/// Few answers are dropped at once, since one may have some hundreds of KB.
const FORGOTTEN_AT_ONCE: usize = 10;

pub struct Remembered {
    pub request_sha256: [u8; 32],
    pub status: u16,
    pub answer: Vec<u8>,
}

impl Tx<'_> {
    pub fn recall(&self, key_id: &str, name: &[u8]) -> Result<Option<Remembered>, Error> {
        let oldest_ms = self.now_ms.saturating_sub(KEPT_MS);
        let params = params![key_id, name, oldest_ms];
        let found = self.all_sent(self.sql.answer, params, |row| {
            Ok(Remembered { request_sha256: row.take()?, status: row.take()?, answer: row.take()? })
        });
        Ok(found?.pop())
    }

    pub fn remember(&self, key_id: &str, name: &[u8], first: &Remembered) -> Result<(), Error> {
        let Remembered { request_sha256, status, answer } = first;
        let params = params![key_id, name, request_sha256[..], status, answer[..], self.now_ms];
        self.run(self.sql.save_answer, params).map(drop)
    }

    /// Drops some answers that are too old at `now_ms`, and says how many.
    pub fn forget_answers(&self, now_ms: u64) -> Result<usize, Error> {
        self.run(
            self.sql.forget_answers,
            params![now_ms.saturating_sub(KEPT_MS), FORGOTTEN_AT_ONCE],
        )
    }
}
