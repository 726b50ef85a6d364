//! How far an edge has come, and which entries it has to look at next. Nothing here calls the CDN.

use super::entries::{self, Entry};
use crate::{
    Error,
    store::{Cursor, Filter, Position, Store},
};
use carom_link::{Key, key::Fields};
use carom_table::{Record, Takedowns};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashSet};

const FEED_BYTES_PER_ROUND: usize = 1 << 20;
/// A scan looks at so many pages of links in a round, or finds so many links.
const PAGES_PER_ROUND_MAX: usize = 400;
const FOUND_PER_ROUND_ENOUGH: usize = 9000;
pub const KEYS_PER_READ: usize = 200;

/// Kept in the store, and saved once a round's calls have succeeded. So a round that breaks off is
/// done again.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    position: Option<String>,
    /// That of `--public-url`, whose changes are not in the feed.
    public_host: String,
    /// Each looks through all links for those that lead to domains whose takedowns have changed.
    takedown_scans: Vec<Scan>,
    /// A scan that takes every link, to fill the edge.
    filling: Option<Scan>,
    /// The cursor of a listing of the edge that is under way, which finds entries that are wrong.
    pub audit: Option<String>,
    pub audit_due_ms: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Scan {
    after_id: i64,
    domains: BTreeSet<String>,
}

impl Progress {
    /// Blocks. Moves on by one round, and gives the entries that may have changed.
    pub fn advance(&mut self, store: &Store, public_host: &str) -> Result<BTreeSet<Entry>, Error> {
        let mut due = BTreeSet::new();
        match self.read_feed(store, &mut due) {
            Err(Error::FeedLost) => self.start_over(store, &mut due)?,
            other => other?,
        }
        if self.public_host != public_host {
            self.public_host = public_host.into();
            due.insert(Entry::Shared(public_host.into()));
        }
        if let Some(scan) = self.takedown_scans.first_mut() {
            let mut domains = Takedowns::default();
            for domain in &scan.domains {
                domains.insert(domain.as_bytes());
            }
            if scan.step(store, |url| domains.covers(url), &mut due)? {
                self.takedown_scans.remove(0);
            }
        } else if let Some(scan) = &mut self.filling
            && scan.step(store, |_| true, &mut due)?
        {
            self.filling = None;
        }
        Ok(due)
    }

    /// For a new edge, one that the feed has left behind, and after a restore.
    fn start_over(&mut self, store: &Store, due: &mut BTreeSet<Entry>) -> Result<(), Error> {
        let (head, domains) = store.read_here(|db| Ok((db.head()?, db.domains()?)))?;
        let names = domains.into_iter().map(|(name, _)| name).filter(|name| !name.is_empty());
        due.extend(names.map(Entry::Shared));
        let filling = Some(Scan::default());
        *self = Self { position: Some(head.to_string()), filling, ..Self::default() };
        Ok(())
    }

    fn read_feed(&mut self, store: &Store, due: &mut BTreeSet<Entry>) -> Result<(), Error> {
        let after = self.position.as_deref().and_then(Position::parse).ok_or(Error::FeedLost)?;
        let (commits, _) = store.read_here(|db| db.feed_after(after, FEED_BYTES_PER_ROUND))?;
        let mut changed = BTreeSet::new();
        for commit in &commits {
            let mut records = &commit.records[..];
            while let Some(record) = Record::take(&mut records) {
                let key = Key::from_bytes(record.key);
                if Takedowns::is_key(record.key) {
                    self.scan_for(key.domain());
                } else if !key.is_fallback() {
                    changed.insert(key);
                } else if !key.domain().is_empty() {
                    due.insert(Entry::Shared(key.domain().into()));
                }
            }
            self.position = Some(commit.position.to_string());
        }
        due.extend(changed.iter().filter_map(Entry::of_link));
        // Keys that differ only in their queries outrank the same links.
        let mut seen = HashSet::new();
        let distinct = changed.iter().filter(|key| {
            let Fields { query, folded, .. } = Fields::of(key.as_bytes());
            seen.insert((key.ahead_of_query(), query.is_empty(), folded))
        });
        for keys in Vec::from_iter(distinct).chunks(KEYS_PER_READ) {
            let outranked: Vec<_> = store
                .read_here(|db| keys.iter().map(|key| entries::outranked_by(db, key)).collect())?;
            if outranked.contains(&None) {
                self.audit_due_ms = 0;
            }
            due.extend(outranked.into_iter().flatten().flatten());
        }
        Ok(())
    }

    /// Takedowns share a scan that has not begun.
    fn scan_for(&mut self, domain: &str) {
        if self.takedown_scans.last().is_none_or(|scan| scan.after_id > 0) {
            self.takedown_scans.push(Scan::default());
        }
        self.takedown_scans.last_mut().expect("there is one").domains.insert(domain.into());
    }
}

impl Scan {
    /// True once it has passed the last link.
    fn step(
        &mut self,
        store: &Store,
        is_wanted: impl Fn(&[u8]) -> bool,
        due: &mut BTreeSet<Entry>,
    ) -> Result<bool, Error> {
        let enough = due.len() + FOUND_PER_ROUND_ENOUGH;
        for _ in 0..PAGES_PER_ROUND_MAX {
            let page =
                store.read_here(|db| db.links(&Filter::default(), Cursor::After(self.after_id)))?;
            let links = page.links.iter().map(|stored| &stored.link);
            let wanted = links.filter(|link| is_wanted(link.destination.as_bytes()));
            due.extend(wanted.filter_map(|link| Entry::of_link(&link.table_key())));
            let Some(Cursor::After(id)) = page.next else { return Ok(true) };
            self.after_id = id;
            if due.len() >= enough {
                break;
            }
        }
        Ok(false)
    }
}
