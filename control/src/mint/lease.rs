//! The lease row: a high-water mark of IDs, and the rate at which it may rise.
//!
//! The rate is a token bucket kept beside the mark. `mark + allowance` therefore grows by at most
//! [`IDS_PER_MS`], which lets a restore bound what was leased after its backup.

use super::code::IDS;
use crate::{Error, store::Db};
use std::ops::Range;

pub const IDS_PER_MS: u64 = 300;
const ALLOWANCE_MAX: u64 = 60_000 * IDS_PER_MS;
/// Covers a difference between the clocks of the machines that backed up and restore.
const CLOCK_ERROR_MS: u64 = 600_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Mark {
    pub next_id: u64,
    pub allowance: u64,
    pub at_ms: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Leased {
    Block(Range<u64>),
    TryAgainInMs(u64),
}

impl Mark {
    pub fn first(now_ms: u64) -> Self {
        Self { next_id: 0, allowance: ALLOWANCE_MAX, at_ms: now_ms }
    }

    /// Also gives the mark that follows.
    pub fn take(self, count: u64, now_ms: u64) -> Result<(Leased, Self), Error> {
        let next_id = self.next_id + count;
        if next_id > IDS {
            return Err(Error::Unavailable("every code of 7 and 8 characters is used up".into()));
        }
        let allowance =
            (self.allowance + now_ms.saturating_sub(self.at_ms) * IDS_PER_MS).min(ALLOWANCE_MAX);
        Ok(match allowance.checked_sub(count) {
            Some(allowance) => (
                Leased::Block(self.next_id..next_id),
                Self { next_id, allowance, at_ms: now_ms.max(self.at_ms) },
            ),
            None => (Leased::TryAgainInMs((count - allowance).div_ceil(IDS_PER_MS)), self),
        })
    }

    /// Beyond every ID that can have been leased since this mark was read.
    pub fn beyond_all_until(self, now_ms: u64) -> Self {
        let skipped =
            self.allowance + (now_ms.saturating_sub(self.at_ms) + CLOCK_ERROR_MS) * IDS_PER_MS;
        Self { next_id: self.next_id + skipped, allowance: 0, at_ms: now_ms }
    }
}

/// Takes `count` IDs that nobody has had, by compare-and-swap.
pub fn lease(db: &Db, count: u64, now_ms: u64) -> Result<Leased, Error> {
    loop {
        let old = db.mark()?;
        let (leased, new) = old.take(count, now_ms)?;
        if new == old || db.swap_mark(old, new)? {
            return Ok(leased);
        }
    }
}
