//! Job leases and token buckets, by which controls share jobs and other systems' limits.

use super::{Store, Tx, value::params};
use crate::Error;
use std::time::Duration;

impl Store {
    /// True for one caller in each period, among all controls.
    pub async fn our_turn(&self, job: &str, period: Duration) -> Result<bool, Error> {
        let job = job.to_owned();
        Ok(self.write(move |tx| tx.take_turn(&job, period.as_millis() as u64)).await?.0)
    }
}

impl Tx<'_> {
    /// True for one caller in each period, however many processes ask.
    pub fn take_turn(&self, job: &str, period_ms: u64) -> Result<bool, Error> {
        let due_at_ms: Option<u64> = self.first(self.sql.job, params![job], |row| row.take())?;
        // A due time that is far off comes from a clock that was wrong, or an earlier setting.
        let is_due = due_at_ms
            .is_none_or(|at_ms| at_ms <= self.now_ms || at_ms > self.now_ms + 2 * period_ms);
        if is_due {
            self.run(self.sql.save_job, params![job, self.now_ms + period_ms])?;
        }
        Ok(is_due)
    }

    /// Makes `holder` the one who does `job` for the next period, unless another is.
    pub fn lease_job(&self, job: &str, holder: u64, period_ms: u64) -> Result<bool, Error> {
        let lease: Option<(u64, u64)> = self.setting(job)?;
        let is_free = lease.is_none_or(|(theirs, until_ms)| {
            theirs == holder || !(self.now_ms..self.now_ms + 2 * period_ms).contains(&until_ms)
        });
        if is_free {
            self.save_setting(job, &(holder, self.now_ms + period_ms))?;
        }
        Ok(is_free)
    }
}

/// A token bucket that refills from empty to `size` in a `period`. The store has the time when it
/// is full again.
#[derive(Clone)]
pub struct Bucket {
    pub name: String,
    pub size: u64,
    pub period: Duration,
}

impl Bucket {
    fn refill_ms(&self) -> u64 {
        self.period.as_millis() as u64 / self.size
    }
}

impl Tx<'_> {
    fn full_at_ms(&self, bucket: &Bucket) -> Result<u64, Error> {
        let stored = self.first(self.sql.job, params![bucket.name], |row| row.take())?;
        Ok(stored.unwrap_or(0).clamp(self.now_ms, self.now_ms + bucket.period.as_millis() as u64))
    }

    /// When an empty bucket gets its next token. `None` if it has one.
    pub fn empty_until_ms(&self, bucket: &Bucket) -> Result<Option<u64>, Error> {
        let at_ms = self.full_at_ms(bucket)? - bucket.refill_ms() * (bucket.size - 1);
        Ok(Some(at_ms).filter(|&at_ms| at_ms > self.now_ms))
    }

    /// A negative number takes tokens.
    pub fn add_tokens(&self, bucket: &Bucket, tokens: i64) -> Result<(), Error> {
        let full_at_ms = self.full_at_ms(bucket)? as i64 - tokens * bucket.refill_ms() as i64;
        self.run(self.sql.save_job, params![bucket.name, full_at_ms]).map(drop)
    }
}
