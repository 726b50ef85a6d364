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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
        if old.next_id + count > IDS {
            return Err(Error::Unavailable("every code of 7 and 8 characters is used up".into()));
        }
        let allowance =
            (old.allowance + now_ms.saturating_sub(old.at_ms) * IDS_PER_MS).min(ALLOWANCE_MAX);
        let Some(allowance) = allowance.checked_sub(count) else {
            return Ok(Leased::TryAgainInMs((count - allowance).div_ceil(IDS_PER_MS)));
        };
        if db.swap_mark(
            old,
            Mark { next_id: old.next_id + count, allowance, at_ms: now_ms.max(old.at_ms) },
        )? {
            return Ok(Leased::Block(old.next_id..old.next_id + count));
        }
    }
}
