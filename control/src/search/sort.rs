//! One page of a sorted list. Only as many ranks are held as that page needs.

use super::{
    LINKS_PER_PAGE, Rank, Search, Selection, SortBy,
    index::{Bounds, Candidates, ids_in},
};
use crate::{
    Error,
    analytics::Period,
    store::{Cursor, Stored},
};
use std::cmp::Ordering;

const SKIPPED_MAX: usize = 200_000;
const LINKS_PER_READ: usize = 100;
/// A page ends early once its links' routes and previews take this much.
const PAGE_BYTES_ENOUGH: usize = 8 << 20;

#[derive(Clone, Copy)]
pub struct Sort {
    pub by: SortBy,
    pub is_descending: bool,
}

/// The part of the list that is wanted.
#[derive(Default)]
pub struct Window {
    pub after: Option<Rank>,
    pub skipped: usize,
    pub limit: usize,
}

pub struct Sorted {
    pub links: Vec<Stored>,
    /// That of the page's last link, if more follow.
    pub last: Option<Rank>,
}

impl Sort {
    fn compare(self, a: &Rank, b: &Rank) -> Ordering {
        if self.is_descending { b.cmp(a) } else { a.cmp(b) }
    }

    /// The earliest that a bucket's links can stand in this order.
    fn earliest(self, bounds: &Bounds) -> &Rank {
        if self.is_descending { &bounds.highest } else { &bounds.lowest }
    }

    fn latest(self, bounds: &Bounds) -> &Rank {
        if self.is_descending { &bounds.lowest } else { &bounds.highest }
    }
}

/// The first ranks of a window, among those that have been seen.
struct Leaders {
    sort: Sort,
    window: Window,
    ranks: Vec<Rank>,
}

impl Leaders {
    fn new(sort: Sort, window: Window) -> Result<Self, Error> {
        if window.skipped > SKIPPED_MAX {
            let cause = format!("pages reach {SKIPPED_MAX} links deep; narrow the search");
            return Err(Error::Refused(cause));
        }
        Ok(Self { sort, window, ranks: Vec::new() })
    }

    /// One more than the page has shows whether another follows.
    fn wanted(&self) -> usize {
        self.window.skipped + self.window.limit + 1
    }

    fn is_past_cursor(&self, rank: &Rank) -> bool {
        self.window.after.as_ref().is_none_or(|after| self.sort.compare(after, rank).is_lt())
    }

    fn add(&mut self, rank: Rank) {
        if self.is_past_cursor(&rank) {
            self.ranks.push(rank);
        }
        if self.ranks.len() > 2 * self.wanted() {
            self.settle();
        }
    }

    fn settle(&mut self) {
        self.ranks.sort_by(|a, b| self.sort.compare(a, b));
        self.ranks.truncate(self.wanted());
    }

    /// Whether a link with this rank would come too late for the window.
    fn shuts_out(&mut self, rank: &Rank) -> bool {
        self.settle();
        let last = self.ranks.get(self.wanted() - 1);
        last.is_some_and(|last| self.sort.compare(last, rank).is_lt())
    }
}

impl Search {
    /// Also gives the size of the whole selection, for which it reads all of that.
    pub async fn sorted_and_counted(
        &self,
        selection: &Selection,
        sort: Sort,
        window: Window,
    ) -> Result<(Sorted, usize), Error> {
        let mut leaders = Leaders::new(sort, window)?;
        let _share = self.take_share(selection).await?;
        let mut total = 0;
        let mut scan = self.scan(selection, Cursor::OLDEST);
        scan.use_index().await?;
        while let Some(links) = scan.next().await? {
            total += links.len();
            self.rank_all(&links, &mut leaders).await?;
        }
        Ok((self.page_of(selection, leaders).await?, total))
    }

    pub async fn sorted(
        &self,
        selection: &Selection,
        sort: Sort,
        window: Window,
    ) -> Result<Sorted, Error> {
        let Some((Candidates { masks, .. }, mut buckets)) = self.bounds(selection, sort.by).await?
        else {
            return Ok(self.sorted_and_counted(selection, sort, window).await?.0);
        };
        let mut leaders = Leaders::new(sort, window)?;
        let _share = self.take_share(selection).await?;
        buckets.retain(|(_, bounds)| leaders.is_past_cursor(sort.latest(bounds)));
        // The most promising is the last.
        buckets.sort_unstable_by(|(_, a), (_, b)| sort.compare(sort.earliest(b), sort.earliest(a)));
        while buckets.last().is_some_and(|(_, next)| !leaders.shuts_out(sort.earliest(next))) {
            let mut ids = Vec::new();
            while ids.len() < LINKS_PER_PAGE
                && let Some((bucket, _)) = buckets.pop()
            {
                ids.extend(ids_in(bucket, masks[bucket]));
            }
            while !ids.is_empty() {
                let (links, covered) = self.read_some(selection, ids.clone()).await?;
                self.rank_all(&links, &mut leaders).await?;
                ids.drain(..covered);
            }
        }
        self.page_of(selection, leaders).await
    }

    /// `None` where all links have to be read.
    async fn bounds(
        &self,
        selection: &Selection,
        by: SortBy,
    ) -> Result<Option<(Candidates, Vec<(usize, Bounds)>)>, Error> {
        let most_clicks = match by {
            SortBy::Requests | SortBy::RuleOrder | SortBy::Chance => None,
            SortBy::TotalClicks if self.has_many(selection).await? => {
                self.analytics.most_clicks_by_bucket().await?
            }
            _ => Some(Vec::new()),
        };
        let Some(most_clicks) = most_clicks else { return Ok(None) };
        self.ask_index(selection, move |columns, mut candidates| {
            let bounds = columns.bounds(&mut candidates, by, &most_clicks)?;
            Ok((candidates, bounds))
        })
        .await
    }

    async fn rank_all(&self, links: &[Stored], leaders: &mut Leaders) -> Result<(), Error> {
        let by = leaders.sort.by;
        for (stored, clicks) in links.iter().zip(self.clicks(by, links).await?) {
            leaders.add(by.rank(stored, clicks));
        }
        Ok(())
    }

    async fn page_of(&self, selection: &Selection, mut leaders: Leaders) -> Result<Sorted, Error> {
        leaders.settle();
        let Window { skipped, limit, .. } = leaders.window;
        let ranks = leaders.ranks.get(skipped..).unwrap_or_default();
        let (links, taken) = self.read(selection, &ranks[..ranks.len().min(limit)]).await?;
        let last = ranks[..taken].last().filter(|_| taken < ranks.len()).cloned();
        Ok(Sorted { links, last })
    }

    async fn clicks(&self, by: SortBy, links: &[Stored]) -> Result<Vec<u64>, Error> {
        if !matches!(by, SortBy::TotalClicks | SortBy::Requests) {
            return Ok(vec![0; links.len()]);
        }
        let counts = self.analytics.counts(links, &Period::ALL_TIME).await?.into_iter();
        Ok(counts
            .map(|it| if by == SortBy::Requests { it.people + it.bots } else { it.people })
            .collect())
    }

    /// Also says for how many of the ranks the page had room.
    async fn read(
        &self,
        selection: &Selection,
        ranks: &[Rank],
    ) -> Result<(Vec<Stored>, usize), Error> {
        let mut links = Vec::<Stored>::new();
        let mut taken = 0;
        for some in ranks.chunks(LINKS_PER_READ) {
            let ids: Vec<_> = some.iter().map(|rank| rank.id).collect();
            let found = self.store.read(move |db| {
                ids.into_iter()
                    .filter_map(|id| db.link_by_id(id).transpose())
                    .collect::<Result<Vec<_>, _>>()
            });
            // It may have been deleted since it was ranked.
            links.extend(found.await?.into_iter().filter(|it| selection.filter.holds_for(it)));
            taken += some.len();
            let bytes: usize = links.iter().map(|stored| stored.link.extras.text_bytes()).sum();
            if bytes >= PAGE_BYTES_ENOUGH {
                break;
            }
        }
        Ok((links, taken))
    }
}
