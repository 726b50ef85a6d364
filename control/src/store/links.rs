//! The links table. Every write to it also goes into the feed.

use super::{
    Db, Stored, Tx,
    event_format::{Change, LinkEvent},
    link_row::FORGOTTEN,
    tables,
    value::params,
};
use crate::Error;
use carom_link::{Draft, Key, Link, Status};
use carom_table::{Record, Signer};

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
        self.link_events.push(LinkEvent::new(change, stored));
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
