//! Taking turns at periodic jobs.

use super::Tx;
use crate::Error;
use rusqlite::params;

impl Tx<'_> {
    /// True for one caller in each period, however many processes ask.
    pub fn take_turn(&self, job: &str, period_ms: u64) -> Result<bool, Error> {
        let sql =
            "INSERT INTO jobs VALUES (?1, ?2 + ?3) ON CONFLICT DO UPDATE SET due_at_ms = ?2 + ?3
                   WHERE due_at_ms <= ?2 OR due_at_ms > ?2 + ?3";
        Ok(self.run(sql, params![job, self.now_ms, period_ms])? == 1)
    }
}
