//! A link as it is stored, and how its row is read.

use super::value::{Row, Value, params};
use crate::Error;
use carom_link::{Destination, Draft, Extras, Key, Link, Status};

/// No request and no file can name this domain.
pub(super) const FORGOTTEN: &str = "forgotten link";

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

    /// From the columns of [`super::tables::LINKS`].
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

    /// Lends the columns of [`super::tables::LINKS`].
    pub(super) fn with_row<T>(&self, use_it: impl FnOnce(&[Value<'_>]) -> T) -> T {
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

fn read_extras(column: &[u8]) -> Option<Extras> {
    Extras::from_stored(str::from_utf8(column).ok()?).ok()
}
