//! Questions about many links: choosing, sorting and counting them.
//!
//! The store has no index for these, since each would slow every create. A question reads the links
//! of its owner page by page, so one owner's cost does not depend on the others' size. Where those
//! are very many, `index` says which of them are worth reading.

mod index;
mod overview;
mod rank;
mod sort;
mod sums;

pub use rank::{Rank, SortBy};
pub use sort::{Sort, Window};
pub use sums::Sum;

use crate::{
    Error,
    analytics::{LinkId, Newest, Period, Sink, Visit},
    store::{Cursor, Filter, Store, Stored},
    threads::Shares,
};
use index::{Candidates, Index};
use std::{ops::Range, path::PathBuf, sync::Arc};
use tokio::sync::{Mutex, Semaphore};

/// So many owners at once may ask a question that reads all of their links.
const OWNERS_AT_ONCE_MAX: usize = 2;
/// So many are read in a few hundredths of a second, with no index.
const FEW_LINKS_MAX: i64 = 5000;
const LINKS_PER_PAGE: usize = 500;
/// Each such overview holds twelve bytes for every link that it covers.
const LARGE_OVERVIEWS_AT_ONCE_MAX: usize = 2;

type Test = Arc<dyn Fn(&Stored) -> bool + Send + Sync>;

/// What the index can tell of a link at a glance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Rule,
    NoRule,
    /// Neither disabled nor blocked by itself.
    Enabled,
    Disabled,
    /// By itself, or by a takedown.
    Blocked,
    /// It has a start, an expiry or a limit.
    Timed,
}

#[derive(Clone, Default)]
pub struct Selection {
    pub filter: Filter,
    /// Only the links that can redirect, and have had no click from this UTC day on.
    pub unused_since_day: Option<u64>,
    created_ms: Option<Range<u64>>,
    kinds: Vec<Kind>,
    tests: Vec<Test>,
}

impl From<Filter> for Selection {
    fn from(filter: Filter) -> Self {
        Self { filter, ..Self::default() }
    }
}

impl Selection {
    pub fn require(&mut self, test: impl Fn(&Stored) -> bool + Send + Sync + 'static) {
        self.tests.push(Arc::new(test));
    }

    /// `test` holds for no link of another kind.
    pub fn require_of_kind(
        &mut self,
        kind: Kind,
        test: impl Fn(&Stored) -> bool + Send + Sync + 'static,
    ) {
        self.kinds.push(kind);
        self.require(test);
    }

    pub fn require_rules(&mut self, is_rule: bool) {
        let kind = if is_rule { Kind::Rule } else { Kind::NoRule };
        self.require_of_kind(kind, move |stored| stored.link.key.is_rule() == is_rule);
    }

    pub fn require_created_in(&mut self, range_ms: Range<u64>) {
        self.created_ms = Some(range_ms).filter(|range_ms| *range_ms != Period::ALL_TIME);
    }

    fn holds_for(&self, stored: &Stored) -> bool {
        let created_ms = stored.link.created_at_ms.unwrap_or_default();
        self.created_ms.as_ref().is_none_or(|range_ms| range_ms.contains(&created_ms))
            && self.tests.iter().all(|test| test(stored))
    }

    /// Whether it asks only for owners, domains, tags and dates, which the index knows exactly.
    fn is_by_names_and_dates(&self) -> bool {
        self.tests.is_empty()
            && self.unused_since_day.is_none()
            && self.filter.words.spellings().next().is_none()
    }
}

pub struct Search {
    store: Arc<Store>,
    analytics: Arc<Sink>,
    shares: Shares,
    index: Arc<Index>,
    /// It answers one question at a time, so each owner may have only one in its queue.
    index_shares: Shares,
    large_overviews: Semaphore,
    preparing: Mutex<()>,
}

/// A selection's links, a page at a time.
pub struct Scan<'a> {
    search: &'a Search,
    selection: &'a Selection,
    next: Option<Cursor>,
    candidates: Option<Candidates>,
}

impl Search {
    /// The index's files go into `scratch`.
    pub fn new(store: Arc<Store>, analytics: Arc<Sink>, scratch: PathBuf) -> Self {
        Self {
            index: Arc::new(Index::new(store.clone(), scratch)),
            store,
            analytics,
            shares: Shares::new(OWNERS_AT_ONCE_MAX),
            large_overviews: Semaphore::new(LARGE_OVERVIEWS_AT_ONCE_MAX),
            index_shares: Shares::new(1),
            preparing: Mutex::default(),
        }
    }

    /// A job that never ends.
    pub fn keep_index_up(&self) -> impl Future<Output = ()> + use<> {
        self.index.clone().keep_up()
    }

    /// Makes what the questions of this owner will need, or with `None` those of an admin.
    pub async fn prepare(&self, owner: Option<String>) -> Result<(), Error> {
        let Ok(_preparing) = self.preparing.try_lock() else { return Ok(()) };
        if self.has_many(&Filter { owner, ..Filter::default() }.into()).await? {
            self.index.ask(|_, _| Ok(())).await?;
            self.analytics.prepare_overviews().await?;
        }
        Ok(())
    }

    /// Whether it selects from so many links that the index is worth asking. The index knows no
    /// deleted links, so it is never asked for those.
    async fn has_many(&self, selection: &Selection) -> Result<bool, Error> {
        let owner = selection.filter.owner.clone();
        let count = self.store.read(move |db| match owner {
            Some(name) => Ok(db.owner(&name)?.map_or(0, |owner| owner.tally.links)),
            None => db.last_link_id(),
        });
        Ok(count.await? > FEW_LINKS_MAX && !selection.filter.with_deleted)
    }

    /// `None` where the index is not needed, or cannot be had. Reading all links is only slower.
    async fn ask_index<T: Send + 'static>(
        &self,
        selection: &Selection,
        ask: impl FnOnce(&index::Columns, Candidates) -> Result<T, Error> + Send + 'static,
    ) -> Result<Option<T>, Error> {
        if !self.has_many(selection).await? {
            return Ok(None);
        }
        let _share =
            self.index_shares.take(selection.filter.owner.as_deref().unwrap_or_default()).await?;
        let selection = selection.clone();
        let asked = self
            .index
            .ask(move |columns, store| ask(columns, columns.candidates(store, &selection)?));
        let warn = |error: &Error| tracing::warn!("a search does without its index: {error}");
        Ok(asked.await.inspect_err(warn).ok())
    }

    pub fn scan<'a>(&'a self, selection: &'a Selection, from: Cursor) -> Scan<'a> {
        Scan { search: self, selection, next: Some(from), candidates: None }
    }

    /// The selection's links among the first of `ids`, and how many ids that has covered.
    async fn read_some(
        &self,
        selection: &Selection,
        ids: Vec<i64>,
    ) -> Result<(Vec<Stored>, usize), Error> {
        let filter = selection.filter.clone();
        let read = self.store.read(move |db| {
            let (mut links, covered) = db.links_with_ids(&ids)?;
            links.retain(|stored| filter.holds_for(stored));
            Ok((links, covered))
        });
        let (mut links, covered) = read.await?;
        self.narrow(selection, &mut links).await?;
        Ok((links, covered))
    }

    /// Hold the result while all of the selection is read.
    pub async fn take_share(&self, selection: &Selection) -> Result<impl Send + use<>, Error> {
        self.shares.take(selection.filter.owner.as_deref().unwrap_or_default()).await
    }

    /// A busy link's may fill many files, so these count against the owner's share too.
    pub async fn visits(
        &self,
        owner: &str,
        links: Vec<LinkId>,
        newest: Newest,
    ) -> Result<Vec<Visit>, Error> {
        let _share = self.shares.take(owner).await?;
        self.analytics.visits(links, newest).await
    }

    /// Leaves those of `links` that the selection has.
    pub async fn narrow(
        &self,
        selection: &Selection,
        links: &mut Vec<Stored>,
    ) -> Result<(), Error> {
        links.retain(|stored| selection.holds_for(stored));
        if let Some(first_day) = selection.unused_since_day {
            links.retain(|stored| carom_loader::can_get_clicks(&stored.link));
            let mut last_days = self.analytics.last_days(links).await?.into_iter();
            links.retain(|_| last_days.next().flatten().is_none_or(|day| day < first_day));
        }
        Ok(())
    }
}

impl Scan<'_> {
    pub fn is_finished(&self) -> bool {
        self.next.is_none()
    }

    /// From here on it passes over the links that the index rules out, and any that are made later.
    pub async fn use_index(&mut self) -> Result<(), Error> {
        if self.candidates.is_none() && !self.is_finished() {
            self.candidates = self.search.ask_index(self.selection, |_, found| Ok(found)).await?;
        }
        Ok(())
    }

    /// A page may be empty though more follow.
    pub async fn next(&mut self) -> Result<Option<Vec<Stored>>, Error> {
        let Some(cursor) = self.next else { return Ok(None) };
        if let Some(candidates) = &self.candidates {
            let ids = candidates.page(cursor, LINKS_PER_PAGE);
            let (links, covered) = self.search.read_some(self.selection, ids.clone()).await?;
            let has_more = covered < ids.len() || ids.len() == LINKS_PER_PAGE;
            self.next = has_more.then(|| cursor.moved_to(ids[covered - 1]));
            return Ok(Some(links));
        }
        let mut page = self.search.store.links(&self.selection.filter, cursor).await?;
        self.next = page.next;
        self.search.narrow(self.selection, &mut page.links).await?;
        Ok(Some(page.links))
    }
}
