//! A transaction that writes.

use super::{
    Db, Expected, Position,
    driver::Access,
    event_format::LinkEvent,
    moved::{self, MOVED},
    new_records::NewRecords,
    tally::Tallies,
    value::params,
};
use crate::Error;
use carom_table::feed::BRACKET;
use std::{
    ops::Deref,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

/// A transaction takes no more work beyond these, so that no other write waits long for it.
const DURATION_ENOUGH: Duration = Duration::from_millis(25);
const RECORD_BYTES_ENOUGH: usize = 1 << 20;
/// Each of them may change a page of its own, which the commit has to write.
const LINKS_ENOUGH: usize = 4000;
/// While no other write waits, a slice's limits on time and links are multiplied by this. That saves
/// commits, each of which costs a sync and a wait for the engines.
const STRETCH: u8 = 2;

pub struct Tx<'a> {
    db: &'a Db,
    pub now_ms: u64,
    began: Instant,
    /// Whether no other write waits for the store. `None` where that cannot be known.
    pub(super) is_uncontended: Option<&'a AtomicBool>,
    /// Where the feed ended when it began.
    pub(super) head: Position,
    pub(super) last_link_id: i64,
    pub(super) last_audit_id: i64,
    /// The last link that the index for reuse covers.
    pub(super) reuse_mark: i64,
    pub(super) last_event_offset: u64,
    pub(super) records: NewRecords,
    pub(super) link_events: Vec<LinkEvent>,
}

/// What a transaction held in memory before one of its writes.
pub(super) struct Savepoint {
    record_bytes: usize,
    link_events: usize,
    reuse_mark: i64,
    tallies: Tallies,
}

impl Deref for Tx<'_> {
    type Target = Db;

    fn deref(&self) -> &Db {
        self.db
    }
}

impl<'a> Tx<'a> {
    /// Whatever this gives, [`Db::end`] has to follow.
    pub(super) fn begin(db: &'a Db) -> Result<Self, Error> {
        db.begin(Access::Write)?;
        db.only(db.sql.start_of_write, params![MOVED], |row| {
            let tx = Self {
                db,
                now_ms: crate::now_ms(),
                began: Instant::now(),
                is_uncontended: None,
                head: Position::read(row)?,
                last_link_id: row.take::<Option<_>>()?.unwrap_or(0),
                last_audit_id: row.take::<Option<_>>()?.unwrap_or(0),
                reuse_mark: row.take::<Option<_>>()?.unwrap_or(0),
                last_event_offset: row.take::<Option<_>>()?.unwrap_or(0),
                records: NewRecords::default(),
                link_events: Vec::new(),
            };
            match row.take::<Option<Vec<u8>>>()? {
                Some(setting) => Err(moved::has_moved(&setting)),
                None => Ok(tx),
            }
        })
    }

    /// Its time starts after the answer, or a slow server would leave no time for the work itself.
    pub(super) fn expecting(self, expected: Expected) -> Result<Self, Error> {
        self.expect(expected)?;
        Ok(Self { began: Instant::now(), ..self })
    }

    pub(super) fn savepoint(&self) -> Savepoint {
        Savepoint {
            record_bytes: self.records.bytes(),
            link_events: self.link_events.len(),
            reuse_mark: self.reuse_mark,
            tallies: self.tallies.borrow().clone(),
        }
    }

    pub(super) fn go_back_to(&mut self, savepoint: Savepoint) {
        self.records.truncate(savepoint.record_bytes);
        self.link_events.truncate(savepoint.link_events);
        self.reuse_mark = savepoint.reuse_mark;
        self.tallies.replace(savepoint.tallies);
    }

    /// Writes what it has held in memory, and gives the feed's new head.
    pub(super) fn finish(mut self) -> Result<Position, Error> {
        self.save_tallies()?;
        self.save_link_events()?;
        self.append_to_feed()
    }

    /// Engines show all that `change` does at once.
    pub fn as_a_whole<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.records.push(&BRACKET);
        let result = change(self)?;
        self.records.push(&BRACKET);
        Ok(result)
    }

    /// Long work asks this after each step, and leaves the rest to its next slice.
    pub fn is_full(&self) -> bool {
        let is_uncontended = self.is_uncontended.is_some_and(|it| it.load(Relaxed));
        let stretch = if is_uncontended { STRETCH } else { 1 };
        self.records.bytes() >= RECORD_BYTES_ENOUGH
            || self.records.link_count() >= LINKS_ENOUGH * usize::from(stretch)
            || self.began.elapsed() >= DURATION_ENOUGH * u32::from(stretch)
    }
}
