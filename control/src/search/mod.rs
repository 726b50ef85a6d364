//! Questions about many links: choosing, sorting and counting them.
//!
//! The store has no index for these, since each would slow every create. A question reads the links
//! of its owner page by page, so one owner's cost does not depend on the others' size.

mod sort;
mod sums;

pub use sort::{Rank, Sort, SortBy, Window};
pub use sums::Sum;

use crate::{
    Error,
    analytics::{LinkId, Newest, Sink, Visit},
    store::{Cursor, Filter, Store, Stored},
    threads::Shares,
};
use std::{ops::Range, sync::Arc};

/// Questions that read all of an owner's links.
const OWNERS_AT_ONCE_MAX: usize = 2;

type Test = Arc<dyn Fn(&Stored) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub struct Selection {
    pub filter: Filter,
    /// Only the links that can redirect, and have had no click from this UTC day on.
    pub unused_since_day: Option<u64>,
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

    pub fn require_created_in(&mut self, range_ms: Range<u64>) {
        self.require(move |stored| {
            range_ms.contains(&stored.link.created_at_ms.unwrap_or_default())
        });
    }
}

pub struct Search {
    store: Arc<Store>,
    analytics: Arc<Sink>,
    shares: Shares,
}

/// A selection's links, a page at a time.
pub struct Scan<'a> {
    search: &'a Search,
    selection: &'a Selection,
    next: Option<Cursor>,
}

impl Search {
    pub fn new(store: Arc<Store>, analytics: Arc<Sink>) -> Self {
        Self { store, analytics, shares: Shares::new(OWNERS_AT_ONCE_MAX) }
    }

    pub fn scan<'a>(&'a self, selection: &'a Selection, from: Cursor) -> Scan<'a> {
        Scan { search: self, selection, next: Some(from) }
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
        links.retain(|stored| selection.tests.iter().all(|test| test(stored)));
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

    /// A page may be empty though more follow.
    pub async fn next(&mut self) -> Result<Option<Vec<Stored>>, Error> {
        let Some(cursor) = self.next else { return Ok(None) };
        let mut page = self.search.store.links(&self.selection.filter, cursor).await?;
        self.next = page.next;
        self.search.narrow(self.selection, &mut page.links).await?;
        Ok(Some(page.links))
    }
}
