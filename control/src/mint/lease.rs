//! Taking a block of IDs from the high-water mark.

use super::code::IDS;
use crate::{
    Error,
    store::{ALLOWANCE_MAX, CLOCK_ERROR_MS, Db, IDS_PER_MS, Mark},
};
use std::ops::Range;

#[derive(Debug, PartialEq, Eq)]
pub enum Leased {
    Block(Range<u64>),
    TryAgainInMs(u64),
}

/// The outcome of a lease, with the key for codes that the store had at that moment.
pub(super) struct Keyed {
    pub leased: Leased,
    pub code_key: [u8; 16],
}

impl Mark {
    /// Also gives the mark that follows.
    pub fn take(self, count: u64, now_ms: u64) -> Result<(Leased, Self), Error> {
        let next_id = self.next_id + count;
        if next_id > IDS {
            return Err(Error::Unavailable("every code of 7 and 8 characters is used up".into()));
        }
        let allowance =
            (self.allowance + now_ms.saturating_sub(self.at_ms) * IDS_PER_MS).min(ALLOWANCE_MAX);
        // A time from a clock that was far ahead would keep the allowance from growing until then.
        let at_ms =
            if self.at_ms > now_ms + CLOCK_ERROR_MS { now_ms } else { now_ms.max(self.at_ms) };
        Ok(match allowance.checked_sub(count) {
            Some(allowance) => {
                (Leased::Block(self.next_id..next_id), Self { next_id, allowance, at_ms })
            }
            None => {
                let wait_ms = (count - allowance).div_ceil(IDS_PER_MS);
                (Leased::TryAgainInMs(wait_ms), Self { at_ms: at_ms.min(self.at_ms), ..self })
            }
        })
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
