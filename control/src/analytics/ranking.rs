//! The most clicked links, of everyone or of one owner.

use super::{LinkId, Sink, read_limit::LINKS_PER_READ};
use crate::{
    Error,
    store::{Cursor, Filter, Stored},
};
use carom_table::clicks::DAY_MS;
use std::cmp::Reverse;

/// Each page of everyone's ranking sums all rollups again, so the pages grow quickly.
const FIRST_RANKS: usize = 1000;
const LATER_RANKS: usize = 100_000;

pub struct Ranked {
    pub clicks: u64,
    pub link: Stored,
}

/// Which links are asked for.
pub struct Ranking {
    pub filter: Filter,
    /// How many UTC days count, today included.
    pub days: u64,
    pub limit: usize,
}

impl Ranking {
    /// The most clicked first. The sink does not know owners, so for one owner this goes through
    /// the owner's links or through everyone's rollups, whichever are fewer.
    pub async fn read(&self, sink: &Sink) -> Result<Vec<Ranked>, Error> {
        let first_day = (sink.now_ms() / DAY_MS + 1).saturating_sub(self.days);
        if self.filter.owner.is_some()
            && let Some(top) = self.by_links(sink, first_day).await?
        {
            return Ok(top);
        }
        self.by_rollups(sink, first_day).await
    }

    /// `None` once it has read more links than there are rollups.
    async fn by_links(&self, sink: &Sink, first_day: u64) -> Result<Option<Vec<Ranked>>, Error> {
        let mut top = Vec::new();
        let mut next = Some(Cursor::OLDEST);
        let mut pages = 0usize;
        while let Some(cursor) = next {
            let page = sink.store.links(&self.filter, cursor).await?;
            next = page.next;
            pages += 1;
            // Asking at every doubling keeps the asking as cheap as the reading.
            if pages > 1
                && pages.is_power_of_two()
                && !sink.has_more_rollups(first_day, pages * LINKS_PER_READ).await?
            {
                return Ok(None);
            }
            let totals =
                sink.totals(page.links.iter().map(LinkId::from).collect(), first_day).await?;
            let ranked =
                totals.into_iter().zip(page.links).map(|(clicks, link)| Ranked { clicks, link });
            top.extend(ranked.filter(|ranked| ranked.clicks > 0));
            top.sort_by_key(|ranked| Reverse(ranked.clicks));
            top.truncate(self.limit);
        }
        Ok(Some(top))
    }

    async fn by_rollups(&self, sink: &Sink, first_day: u64) -> Result<Vec<Ranked>, Error> {
        let mut top = Vec::new();
        let mut ranks = 0..FIRST_RANKS;
        loop {
            let page = sink.most_clicked(first_day, ranks.clone()).await?;
            for candidates in page.chunks(LINKS_PER_READ) {
                top = self.add_living(sink, top, candidates.to_vec()).await?;
                if top.len() == self.limit {
                    return Ok(top);
                }
            }
            if page.len() < ranks.len() {
                return Ok(top);
            }
            ranks = ranks.end..ranks.end + LATER_RANKS;
        }
    }

    /// Fills `top` with those of `candidates` that still exist and pass the filter.
    async fn add_living(
        &self,
        sink: &Sink,
        mut top: Vec<Ranked>,
        candidates: Vec<(LinkId, u64)>,
    ) -> Result<Vec<Ranked>, Error> {
        let filter = self.filter.clone();
        let limit = self.limit;
        let read = sink.store.read(move |db| {
            for (id, clicks) in candidates {
                if top.len() == limit {
                    break;
                }
                let Some(link) = db.link_by_id(id.id)? else { continue };
                let is_wanted = id == (&link).into() && filter.holds_for(&link);
                // Clicks that come between two pages can move a link from one to the other.
                let is_new = top.iter().all(|ranked| ranked.link.id != link.id);
                if is_wanted && is_new {
                    top.push(Ranked { clicks, link });
                }
            }
            Ok(top)
        });
        read.await
    }
}
