//! Reading many links, a page in each transaction.

use super::{
    BUCKET_IDS, Db, Store, Stored, Words,
    value::{Value, params},
};
use crate::Error;
use std::collections::HashMap;

pub(super) const PAGE_LINKS_MAX: usize = 500;
/// Of `extras`. Parsed, routes take many times the room of their text.
const PAGE_BYTES_ENOUGH: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Filter {
    pub owner: Option<String>,
    /// The empty name is that of links with no domain.
    pub domain: Option<String>,
    /// The only domains that the caller may use.
    pub within: Option<Vec<String>>,
    pub words: Words,
    /// A link needs all of them.
    pub tags: Vec<String>,
    pub with_deleted: bool,
}

impl Filter {
    pub fn everything() -> Self {
        Self { with_deleted: true, ..Self::default() }
    }

    pub fn holds_for(&self, stored: &Stored) -> bool {
        let link = &stored.link;
        (self.with_deleted || !stored.is_deleted())
            && !stored.is_forgotten()
            && self.owner.as_ref().is_none_or(|owner| owner == stored.owner())
            && self.domain.as_ref().is_none_or(|domain| domain == link.key.domain())
            && self.within.as_ref().is_none_or(|all| all.iter().any(|it| it == link.key.domain()))
            && self.tags.iter().all(|tag| link.tags.contains(tag))
            && self.words.are_in(link)
    }
}

/// Where a page starts, and which way it goes. It holds a link's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    After(i64),
    Before(i64),
}

impl Cursor {
    pub const OLDEST: Self = Self::After(0);

    /// One that goes on in the same direction.
    pub fn moved_to(self, id: i64) -> Self {
        match self {
            Self::After(_) => Self::After(id),
            Self::Before(_) => Self::Before(id),
        }
    }
}

pub struct Page {
    /// It may be empty though more follow.
    pub links: Vec<Stored>,
    /// `None` after the last page.
    pub next: Option<Cursor>,
}

impl Db {
    /// Looks at one page of links, and gives those that pass the filter.
    pub fn links(&self, filter: &Filter, cursor: Cursor) -> Result<Page, Error> {
        let sql = self.sql;
        let rows = PAGE_LINKS_MAX;
        let (id, all, owners, domains) = match cursor {
            Cursor::After(id) => {
                (id, sql.links_after, sql.owners_links_after, sql.domains_links_after)
            }
            Cursor::Before(id) => {
                (id, sql.links_before, sql.owners_links_before, sql.domains_links_before)
            }
        };
        let Batch { mut links, may_have_more } = match (&filter.owner, &filter.domain) {
            (Some(owner), _) => self.batch(owners, params![owner, id, rows])?,
            (None, Some(domain)) if !domain.is_empty() => {
                self.batch(domains, params![domain, id, rows])?
            }
            (None, _) => self.batch(all, params![id, rows])?,
        };
        let next = links.last().filter(|_| may_have_more).map(|last| cursor.moved_to(last.id));
        links.retain(|stored| filter.holds_for(stored));
        Ok(Page { links, next })
    }

    /// The links with some of the first `ids`, in that order, and how many ids that has covered.
    /// The ids rise or fall. Those of one bucket are read together where that is cheaper.
    pub fn links_with_ids(&self, ids: &[i64]) -> Result<(Vec<Stored>, usize), Error> {
        const READ_SINGLY_MAX: usize = 8;
        let mut links = Vec::new();
        let mut covered = 0;
        let mut bytes = 0;
        for wanted in ids.chunk_by(|a, b| a / BUCKET_IDS == b / BUCKET_IDS) {
            let mut near = Vec::new();
            if wanted.len() > READ_SINGLY_MAX {
                let (one_end, other_end) = (wanted[0], wanted[wanted.len() - 1]);
                let after = one_end.min(other_end) - 1;
                let count = one_end.abs_diff(other_end) + 1;
                near = self.batch(self.sql.links_after, params![after, count])?.links;
            }
            let mut near: HashMap<_, _> = near.into_iter().map(|it| (it.id, it)).collect();
            for id in wanted {
                let found = match near.remove(id) {
                    Some(stored) => Some(stored),
                    None => self.link_by_id(*id)?,
                };
                bytes += found.as_ref().map_or(0, |stored| stored.link.extras.text_bytes());
                links.extend(found);
                covered += 1;
                if bytes >= PAGE_BYTES_ENOUGH {
                    return Ok((links, covered));
                }
            }
        }
        Ok((links, covered))
    }

    /// No link has a higher one.
    pub fn last_link_id(&self) -> Result<i64, Error> {
        let last = self.first(self.sql.links_before, params![i64::MAX, 1u8], |row| row.take())?;
        Ok(last.unwrap_or(0))
    }

    /// Some links that expired before `before_ms`, and have no `expired_url`.
    pub fn expired_links(&self, before_ms: u64) -> Result<Vec<Stored>, Error> {
        Ok(self.batch(self.sql.expired_links, params![before_ms, PAGE_LINKS_MAX])?.links)
    }

    /// Runs a query that leaves long `extras` out. Those links are read again one by one, and the
    /// batch ends where they have enough bytes.
    fn batch(&self, sql: &str, params: &[Value<'_>]) -> Result<Batch, Error> {
        let mut links = self.all(sql, params, Stored::read)?;
        let mut bytes = 0;
        for at in 0..links.len() {
            if bytes >= PAGE_BYTES_ENOUGH {
                links.truncate(at);
                return Ok(Batch { links, may_have_more: true });
            }
            if links[at].unreadable_extras.as_ref().is_some_and(Vec::is_empty)
                && let Some(whole) = self.link_by_id(links[at].id)?
            {
                let unreadable = whole.unreadable_extras.as_ref();
                bytes += unreadable.map_or(whole.link.extras.text_bytes(), Vec::len);
                links[at] = whole;
            }
        }
        Ok(Batch { may_have_more: links.len() == PAGE_LINKS_MAX, links })
    }
}

/// The links of one query, before any filter.
struct Batch {
    links: Vec<Stored>,
    may_have_more: bool,
}

impl Store {
    pub async fn links(&self, filter: &Filter, cursor: Cursor) -> Result<Page, Error> {
        let filter = filter.clone();
        self.read(move |db| db.links(&filter, cursor)).await
    }

    /// Blocks. Goes from the oldest link to the newest, and `visit` runs in no transaction.
    pub fn each_page(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(Vec<Stored>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut next = Some(Cursor::OLDEST);
        while let Some(cursor) = next {
            let page = self.read_here(|db| db.links(filter, cursor))?;
            next = page.next;
            visit(page.links)?;
        }
        Ok(())
    }
}
