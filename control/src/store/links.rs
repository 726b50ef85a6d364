//! The links table. Every write to it also goes into the feed.

use super::{
    Db, Tx,
    events::{Change, LinkEvent},
    tables,
    value::{Row, Value, params},
};
use crate::Error;
use carom_link::{Destination, Draft, Extras, Key, Link, Status};
use carom_table::{Record, Signer};

/// No request and no file can name this domain.
const FORGOTTEN: &str = "forgotten link";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stored {
    pub id: i64,
    /// Its owner and its time of creation are always set.
    pub link: Link,
    /// Blocked now, or when it was deleted: only an admin can bring it back.
    pub sealed: bool,
    pub updated_at_ms: u64,
    /// It rises with every change of its row.
    pub version: u64,
    /// The column `extras`, where it cannot be read. The link is blocked, and keeps these bytes
    /// until it is deleted.
    pub unreadable_extras: Option<Vec<u8>>,
}

impl Stored {
    pub fn owner(&self) -> &str {
        self.link.owner.as_deref().unwrap_or_default()
    }

    pub fn is_deleted(&self) -> bool {
        self.link.suspended == Some(Status::Deleted)
    }

    pub(super) fn is_forgotten(&self) -> bool {
        self.link.key.domain() == FORGOTTEN
    }

    /// From the columns of [`tables::LINKS`].
    pub(super) fn read(row: &mut Row<'_>) -> Result<Self, Error> {
        let status = |number: usize| Status::ALL.get(number).copied().unwrap_or(Status::Gone);
        let id = row.take()?;
        row.skip();
        let owner = row.take()?;
        let table_key: Vec<u8> = row.take()?;
        let spelling: Option<Vec<u8>> = row.take()?;
        let destination = Destination::stored(row.take()?);
        let active_status = status(row.take()?);
        let suspended = row.take::<Option<usize>>()?.map(status);
        let sealed: bool = row.take()?;
        let mut draft = Draft {
            owner,
            ignore_case: spelling.is_some(),
            key: Key::from_bytes(spelling.unwrap_or(table_key)),
            destination,
            status: active_status,
            suspended,
            expires_at_ms: row.take()?,
            cache_s: row.take()?,
            forward_query: row.take()?,
            rank: row.take()?,
            title: row.take()?,
            tags: row
                .take::<String>()?
                .split_terminator(Link::TAG_SEPARATOR)
                .map(Into::into)
                .collect(),
            clicks: row.take()?,
            created_at_ms: row.take()?,
            ..Draft::default()
        };
        let updated_at_ms = row.take()?;
        let extras: Option<Vec<u8>> = row.take()?;
        draft.spent_clicks = row.take()?;
        draft.expires_at_ms = draft.expires_at_ms.or(row.take()?);
        let version = row.take()?;
        let mut unreadable_extras = None;
        match extras.as_deref().map_or(Some(Extras::default()), read_extras) {
            Some(extras) => draft.extras = extras,
            None if suspended == Some(Status::Deleted) => {}
            None => {
                draft.suspended = Some(Status::Blocked);
                unreadable_extras = extras;
            }
        }
        let link = Link::stored(draft);
        let sealed = sealed || link.suspended == Some(Status::Blocked);
        Ok(Self { id, link, sealed, updated_at_ms, version, unreadable_extras })
    }

    /// Lends the columns of [`tables::LINKS`].
    fn with_row<T>(&self, use_it: impl FnOnce(&[Value<'_>]) -> T) -> T {
        let link = &self.link;
        let extras = link.extras.to_stored();
        // Upkeep purges by the column `expires_at_ms`. A link that has, or may have, an
        // `expired_url` must stay, so its expiry goes into `diverts_at_ms` instead.
        let diverts = link.extras.expired_url.is_some() || self.unreadable_extras.is_some();
        use_it(params![
            self.id,
            link.key.stem()[..],
            self.owner(),
            link.table_key().as_bytes(),
            link.ignore_case.then(|| link.key.as_bytes()),
            *link.destination,
            link.status as u8,
            link.suspended.map(|status| status as u8),
            self.sealed,
            link.expires_at_ms.filter(|_| !diverts),
            link.cache_s,
            link.forward_query,
            link.rank,
            link.title,
            link.tags.join(Link::TAG_SEPARATOR.encode_utf8(&mut [0])),
            link.clicks,
            link.created_at_ms,
            self.updated_at_ms,
            self.unreadable_extras.as_deref().or(extras.as_deref().map(str::as_bytes)),
            link.spent_clicks,
            link.expires_at_ms.filter(|_| diverts),
            self.version,
        ])
    }
}

/// As much of a link as counting its clicks needs.
#[derive(Clone)]
pub struct Living {
    pub id: i64,
    pub created_at_ms: u64,
    pub owner: String,
    /// As it was written.
    pub key: Vec<u8>,
}

fn forgotten(id: i64) -> Result<Link, Error> {
    let remains = Draft {
        key: Key::pattern(FORGOTTEN, &format!("{FORGOTTEN} {id}"))?,
        suspended: Some(Status::Deleted),
        owner: Some(String::new()),
        ..Draft::default()
    };
    Ok(remains.check()?)
}

fn read_extras(column: &[u8]) -> Option<Extras> {
    Extras::from_stored(str::from_utf8(column).ok()?).ok()
}

impl Db {
    /// The link under exactly this key, as engines hold it.
    pub fn link(&self, key: &Key) -> Result<Option<Stored>, Error> {
        let stem = key.stem();
        if self.is_known_absent(&stem) {
            return Ok(None);
        }
        self.first(
            self.sql.link_by_key,
            params![stem[..], key.domain(), key.as_bytes()],
            Stored::read,
        )
    }

    /// The link under `key`, unless it is deleted.
    pub fn living(&self, key: &Key) -> Result<Option<Living>, Error> {
        let stem = key.stem();
        let params = params![stem[..], *key.domain(), *key.as_bytes()];
        let found = self.first(self.sql.link_id_by_key, params, |row| {
            let living = Living {
                id: row.take()?,
                created_at_ms: row.take()?,
                owner: row.take()?,
                key: row.take()?,
            };
            let is_deleted = row.take::<Option<u8>>()? == Some(Status::Deleted as u8);
            Ok((!is_deleted).then_some(living))
        });
        Ok(found?.flatten())
    }

    pub fn link_by_id(&self, id: i64) -> Result<Option<Stored>, Error> {
        self.first(self.sql.link_by_id, params![id], Stored::read)
    }

    pub fn has_links(&self) -> Result<bool, Error> {
        Ok(self.first(self.sql.links_after, params![0u8, 1u8], |_| Ok(()))?.is_some())
    }
}

impl Tx<'_> {
    /// The caller has made sure that no link has its key.
    pub fn add(&mut self, mut link: Link) -> Result<Stored, Error> {
        link.stamp(self.now_ms);
        self.last_link_id += 1;
        let sealed = link.suspended == Some(Status::Blocked);
        let new = Stored {
            id: self.last_link_id,
            link,
            sealed,
            updated_at_ms: self.now_ms,
            version: 1,
            unreadable_extras: None,
        };
        self.known.borrow_mut().absent_stems.remove(&new.link.key.stem());
        self.known.borrow_mut().without_rival = None;
        new.with_row(|row| self.insert(&tables::LINKS, row))?;
        self.note_change(None, &new);
        Record::each_of_link(&new.link, |record| self.records.push_link(new.id, record));
        Ok(new)
    }

    /// Counts a change for its owner, and makes its event.
    fn note_change(&mut self, old: Option<&Stored>, new: &Stored) {
        let old = old.filter(|old| !old.is_deleted());
        let new = Some(new).filter(|new| !new.is_deleted());
        let (change, stored) = match (old, new) {
            (None, Some(new)) => (Change::Created, new),
            (Some(_), Some(new)) => (Change::Updated, new),
            (Some(old), None) => (Change::Deleted, old),
            (None, None) => return,
        };
        if let Some(old) = old {
            self.count_link(&old.link, -1);
        }
        if let Some(new) = new {
            self.count_link(&new.link, 1);
        }
        self.link_events.push(LinkEvent::new(change, stored, self.now_ms));
    }

    /// Frees a link's code. Its row stays, with nothing of the link in it, so that no later link gets
    /// its id and with that its history.
    pub fn forget(&mut self, old: &Stored) -> Result<(), Error> {
        self.forget_history(old.id)?;
        self.overwrite(&Stored { sealed: false, ..old.clone() }, forgotten(old.id)?).map(drop)
    }

    /// Gives every later link a higher id than this, by the row of a forgotten link.
    pub fn skip_link_ids_to(&mut self, id: i64) -> Result<(), Error> {
        if id <= self.last_link_id {
            return Ok(());
        }
        self.last_link_id = id;
        let mut link = forgotten(id)?;
        link.stamp(self.now_ms);
        let row = Stored {
            id,
            link,
            sealed: false,
            updated_at_ms: self.now_ms,
            version: 1,
            unreadable_extras: None,
        };
        row.with_row(|row| self.insert(&tables::LINKS, row))
    }

    /// Puts `link` in the place of `old`, which this transaction has read.
    pub fn replace(&mut self, old: &Stored, link: Link) -> Result<Stored, Error> {
        assert_eq!(link.key.stem(), old.link.key.stem(), "a row keeps its code");
        self.overwrite(old, link)
    }

    fn overwrite(&mut self, old: &Stored, mut link: Link) -> Result<Stored, Error> {
        link.stamp(self.now_ms);
        let is_deleted = link.suspended == Some(Status::Deleted);
        let unreadable_extras = old.unreadable_extras.clone().filter(|_| !is_deleted);
        if unreadable_extras.is_some() {
            link.block();
        }
        let sealed = match link.suspended {
            Some(Status::Deleted) => old.sealed,
            suspended => suspended == Some(Status::Blocked),
        };
        let new = Stored {
            id: old.id,
            link,
            sealed,
            updated_at_ms: self.now_ms,
            version: old.version + 1,
            unreadable_extras,
        };
        new.with_row(|row| {
            let mut id_last = row.to_vec();
            id_last.rotate_left(1);
            self.run(self.sql.update_link, &id_last)
        })?;
        self.known.borrow_mut().without_rival = None;
        self.reindex_for_reuse(old, &new)?;
        self.note_change(Some(old), &new);
        let old_key = old.link.table_key();
        if old_key != new.link.table_key() {
            let removal =
                Record { key: old_key.as_bytes(), status: Status::Removed, ..Record::default() };
            self.records.push_link(new.id, &removal);
        }
        if !old.link.extras.signing_keys.is_empty() && new.link.extras.signing_keys.is_empty() {
            Signer::with_record(&old.link.tombstone(), |removal| self.records.push(removal));
        }
        Record::each_of_link(&new.link, |record| self.records.push_link(new.id, record));
        Ok(new)
    }
}
