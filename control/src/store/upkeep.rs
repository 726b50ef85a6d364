//! Taking turns at periodic jobs.

use super::{Tx, params};
use crate::Error;

impl Tx<'_> {
    /// True for one caller in each period, however many processes ask.
    pub fn take_turn(&self, job: &str, period_ms: u64) -> Result<bool, Error> {
        let due_at_ms: Option<u64> =
            self.first("SELECT due_at_ms FROM jobs WHERE name = ?", params![job], |row| {
                row.get(0)
            })?;
        // One that is far off comes from a clock that was wrong, or an earlier setting.
        let is_due = due_at_ms
            .is_none_or(|at_ms| at_ms <= self.now_ms || at_ms > self.now_ms + 2 * period_ms);
        if is_due {
            self.run("REPLACE INTO jobs VALUES (?, ?)", params![job, self.now_ms + period_ms])?;
        }
        Ok(is_due)
    }
}
