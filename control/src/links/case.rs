//! Making a domain's links ignore letter case, or heed it again.

use crate::{
    Error,
    publisher::Publisher,
    store::{Cursor, Filter, Store, Stored, Tx},
    threads::Interest,
};
use carom_link::{Key, Link};
use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

/// The check for collisions holds about 30 bytes for each link.
const LINKS_MAX: usize = 5_000_000;

/// All links on the domain, deleted ones too.
pub(super) fn on_domain(domain: &str) -> Filter {
    Filter { domain: Some(domain.into()), ..Filter::everything() }
}

fn collision(one: &Key, other: &Key) -> Error {
    Error::Conflict(format!(
        "the codes {:?} and {:?} differ only in letter case; delete one first",
        one.to_string(),
        other.to_string()
    ))
}

/// Blocks. Fails if two of the domain's links could not both ignore case.
pub fn check(store: &Store, domain: &str, interest: &Interest) -> Result<(), Error> {
    let hasher = RandomState::new();
    let mut first_ids = HashMap::new();
    store.each_page(&on_domain(domain), |links| {
        // A tombstone that keeps its spelling is in nobody's way.
        for stored in links.iter().filter(|stored| stored.link.ignore_case || !stored.is_deleted()) {
            let folded = stored.link.key.folded();
            let Some(id) = first_ids.insert(hasher.hash_one(&folded), stored.id) else { continue };
            if let Some(first) = store.read_here(|db| db.link_by_id(id))?
                && first.link.key.folded() == folded
            {
                return Err(collision(&first.link.key, &stored.link.key));
            }
        }
        if first_ids.len() > LINKS_MAX {
            return Err(Error::Refused(format!(
                "the domain has over {LINKS_MAX} links; export them, and import them with --ignore-case"
            )));
        }
        interest.check()
    })
}

/// Goes through a domain's links in slices. It can be run again after it has broken off.
pub struct Conversion {
    domain: String,
    ignore_case: bool,
    /// The links up to this id are done.
    last_id: i64,
    /// They come last, since a living link has the first claim to a key.
    tombstones: Vec<i64>,
}

impl Conversion {
    pub fn new(domain: &str, ignore_case: bool) -> Self {
        Self { domain: domain.into(), ignore_case, last_id: 0, tombstones: Vec::new() }
    }

    /// Converts the links that it has not seen yet.
    pub async fn catch_up(&mut self, publisher: &Publisher) -> Result<(), Error> {
        let mut next = Some(Cursor::After(self.last_id));
        while let Some(cursor) = next {
            let page = publisher.store.links(&on_domain(&self.domain), cursor).await?;
            let mut ids = Vec::new();
            for stored in &page.links {
                self.last_id = stored.id;
                if stored.link.ignore_case == self.ignore_case {
                    continue;
                }
                if stored.is_deleted() {
                    self.tombstones.push(stored.id);
                } else {
                    ids.push(stored.id);
                }
            }
            self.convert_all(publisher, ids).await?;
            next = page.next;
        }
        let tombstones = std::mem::take(&mut self.tombstones);
        self.convert_all(publisher, tombstones).await
    }

    async fn convert_all(&self, publisher: &Publisher, ids: Vec<i64>) -> Result<(), Error> {
        if ids.is_empty() {
            return Ok(());
        }
        let converted = publisher.in_slices((ids, self.ignore_case), |tx, (ids, ignore_case)| {
            let Some(id) = ids.pop() else { return Ok(false) };
            if let Some(old) = tx.link_by_id(id)?.filter(|old| {
                old.link.ignore_case != *ignore_case && !old.link.extras.ignores_case_itself
            }) {
                convert(tx, &old)?;
            }
            Ok(true)
        });
        converted.await.map(drop)
    }
}

fn convert(tx: &mut Tx<'_>, old: &Stored) -> Result<(), Error> {
    let mut link = Link::clone(&old.link);
    link.set_ignore_case(!old.link.ignore_case);
    match tx.link(&link.table_key())? {
        None => tx.replace(old, link).map(drop),
        // It goes on answering 410 to its own spelling.
        Some(_) if old.is_deleted() => Ok(()),
        Some(other) => Err(collision(&other.link.key, &link.key)),
    }
}
