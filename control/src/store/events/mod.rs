//! The log of what has happened to links: their changes and their clicks.
//!
//! Rows are numbered by the room that they take, so the difference of two offsets is a size in bytes.
//! A cursor is the number of an event, and 0 stands before all.

mod erasure;
mod trimming;

pub use trimming::EventRetention;

use super::{
    Db, Event, EventRow, Tx,
    event_format::{self, ROW_EVENTS_MAX},
    tables,
    value::{Row, params},
};
use crate::Error;
use std::collections::BTreeMap;

const HEADS_PER_READ: usize = 1000;

/// A row without its body.
pub struct EventHead {
    pub offset: u64,
    pub owner: String,
    pub at_ms: u64,
    count: usize,
    /// Of its body.
    bytes: u64,
}

pub struct NumberedEvent {
    pub number: u64,
    pub owner: String,
    pub event: Event<'static>,
}

pub struct EventPage {
    pub events: Vec<NumberedEvent>,
    /// Where the next page starts. At the end of the log, that is behind everyone's events.
    pub cursor: u64,
    pub has_more: bool,
    /// Events that followed the cursor that was asked for are no longer kept.
    pub has_missed: bool,
}

struct StoredRow {
    offset: u64,
    owner: String,
    body: Vec<u8>,
}

/// How many of these rows it takes to look at about `events` events.
fn rows_to_read(heads: &[EventHead], events: usize) -> usize {
    let mut covered = 0;
    // The cursor may stand near the end of the first row, so that row's events do not count.
    for (rows, head) in heads.iter().enumerate().skip(1) {
        if covered >= events {
            return rows;
        }
        covered += head.count;
    }
    heads.len()
}

fn empty_row(offset: u64) -> tables::Values {
    let EventRow { owner, count, body } = EventRow::new("", &[]);
    let now_ms = crate::now_ms();
    let row = params![offset, owner, now_ms, count, body[..]];
    row.iter().map(|value| value.clone().into_owned()).collect()
}

impl Db {
    pub fn last_event_offset(&self) -> Result<u64, Error> {
        Ok(self.only(self.sql.last_event_offset, &[], |row| row.take::<Option<_>>())?.unwrap_or(0))
    }

    /// The next rows of one owner or of all, and whether more may follow.
    pub fn event_heads(
        &self,
        owner: Option<&str>,
        after: u64,
    ) -> Result<(Vec<EventHead>, bool), Error> {
        let read = |row: &mut Row<'_>| {
            Ok(EventHead {
                offset: row.take()?,
                owner: row.take()?,
                at_ms: row.take()?,
                count: row.take()?,
                bytes: row.take()?,
            })
        };
        let heads = match owner {
            Some(owner) => {
                self.all(self.sql.owners_event_heads, params![owner, after, HEADS_PER_READ], read)
            }
            None => self.all(self.sql.event_heads, params![after, HEADS_PER_READ], read),
        }?;
        let is_full = heads.len() == HEADS_PER_READ;
        Ok((heads, is_full))
    }

    fn event_rows(
        &self,
        owner: Option<&str>,
        after: u64,
        limit: usize,
    ) -> Result<Vec<StoredRow>, Error> {
        let read = |row: &mut Row<'_>| {
            Ok(StoredRow { offset: row.take()?, owner: row.take()?, body: row.take()? })
        };
        match owner {
            Some(owner) => self.all(self.sql.owners_events, params![owner, after, limit], read),
            None => self.all(self.sql.events, params![after, limit], read),
        }
    }

    /// Looks at about `looked_at` events after the cursor, and gives up to `limit` that are `wanted`.
    pub fn events(
        &self,
        owner: Option<&str>,
        after: u64,
        looked_at: usize,
        limit: usize,
        wanted: impl Fn(&Event<'_>) -> bool,
    ) -> Result<EventPage, Error> {
        let (heads, may_have_more) = self.event_heads(owner, after)?;
        let rows = rows_to_read(&heads, looked_at);
        let has_missed = after < self.events_dropped_to(owner)?;
        let mut page = EventPage { events: Vec::new(), cursor: after, has_more: true, has_missed };
        for StoredRow { offset, owner, body } in self.event_rows(owner, after, rows)? {
            for (later, event) in event_format::decode(offset, &body)? {
                let number = offset - u64::from(later);
                if number > after && wanted(&event) {
                    if page.events.len() == limit {
                        return Ok(page);
                    }
                    page.events.push(NumberedEvent { number, owner: owner.clone(), event });
                    page.cursor = number;
                }
            }
            page.cursor = offset;
        }
        page.has_more = may_have_more || rows < heads.len();
        if !page.has_more {
            page.cursor = self.last_event_offset()?;
        }
        Ok(page)
    }

    /// An empty row for a copy of the store, so that no later event gets a number twice.
    pub(super) fn end_of_events(&self) -> Result<tables::Values, Error> {
        Ok(empty_row(self.last_event_offset()?))
    }

    /// For a backup whose events have been dropped. They go on behind those of the live store.
    pub(super) fn continue_events_after(&self, offset: u64) -> Result<(), Error> {
        let last = self.last_event_offset()?;
        if last < offset {
            self.insert(&tables::EVENTS, &empty_row(offset))?;
        }
        self.note_lost_events(offset.max(last))
    }
}

impl Tx<'_> {
    /// The offset, with this transaction's own rows.
    pub fn end_of_log(&self) -> u64 {
        self.last_event_offset
    }

    pub fn append_events(&mut self, row: &EventRow) -> Result<(), Error> {
        self.last_event_offset += row.bytes() as u64;
        let EventRow { owner, count, body } = row;
        self.insert(
            &tables::EVENTS,
            params![self.last_event_offset, owner, self.now_ms, count, body[..]],
        )
    }

    pub(super) fn save_link_events(&mut self) -> Result<(), Error> {
        let changes = std::mem::take(&mut self.link_events);
        let mut by_owner = BTreeMap::<_, Vec<_>>::new();
        for change in &changes {
            by_owner.entry(&change.owner).or_default().push(change);
        }
        for (owner, changes) in by_owner {
            for changes in changes.chunks(ROW_EVENTS_MAX) {
                let events: Vec<_> = changes.iter().map(|change| change.at(self.now_ms)).collect();
                self.append_events(&EventRow::of(owner, events.iter()))?;
            }
        }
        Ok(())
    }
}
