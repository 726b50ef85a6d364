//! For each link, a number that its clicks do not exceed. A list that is sorted by clicks then reads
//! only the links that can reach its page.

use super::{Embedded, lock};
use crate::{Error, analytics::Events, store::BUCKET_IDS};
use rusqlite::params;

const ROWS_PER_READ: usize = 50_000;

/// They are kept only once somebody has asked for them.
#[derive(Default)]
pub struct Ceilings {
    /// By the link's id. The highest number stands for any that is higher.
    clicks: Vec<u32>,
    is_kept: bool,
    is_complete: bool,
}

impl Ceilings {
    fn raise(&mut self, link: i64, clicks: u64) {
        let at = link as usize;
        if self.clicks.len() <= at {
            self.clicks.resize(at + 1, 0);
        }
        self.clicks[at] = self.clicks[at].saturating_add(clicks.try_into().unwrap_or(u32::MAX));
    }

    /// Call it before the clicks are committed, so that no ceiling is ever too low.
    pub fn count(&mut self, clicks: &Events) {
        if self.is_kept {
            for event in clicks.events.iter().filter(|event| !event.bot) {
                self.raise(event.link.id, event.weight.into());
            }
        }
    }
}

impl Embedded {
    /// The highest ceiling in each bucket of links. Only one call may run at a time.
    pub fn most_clicks_by_bucket(&self) -> Result<Vec<u64>, Error> {
        if !lock(&self.ceilings).is_complete {
            self.find_ceilings()?;
        }
        let most = |bucket: &[u32]| match bucket.iter().copied().max().unwrap_or(0) {
            u32::MAX => u64::MAX,
            clicks => clicks.into(),
        };
        Ok(lock(&self.ceilings).clicks.chunks(BUCKET_IDS as usize).map(most).collect())
    }

    /// A click that comes meanwhile may count twice, which only raises a ceiling.
    fn find_ceilings(&self) -> Result<(), Error> {
        // Between two writes, so that every click is either counted as it comes or read below.
        self.write(|_| {
            *lock(&self.ceilings) = Ceilings { is_kept: true, ..Ceilings::default() };
            Ok(())
        })?;
        let mut after_row = 0;
        loop {
            let rows: Vec<(i64, i64, u64)> = self.read(|db| {
                let sql =
                    "SELECT rowid, link, clicks FROM days WHERE rowid > ? ORDER BY rowid LIMIT ?";
                let mut select = db.prepare_cached(sql)?;
                let rows =
                    select.query_map(params![after_row, ROWS_PER_READ], |row| row.try_into())?;
                Ok(rows.collect::<Result<_, _>>()?)
            })?;
            let mut ceilings = lock(&self.ceilings);
            for &(_, link, clicks) in &rows {
                ceilings.raise(link, clicks);
            }
            let Some(&(last_row, ..)) = rows.last() else {
                ceilings.is_complete = true;
                return Ok(());
            };
            after_row = last_row;
        }
    }
}
