//! A connection in a transaction. The other files of this module give it its typed operations.
//!
//! A round trip costs more than most statements, so a group of writes spares them: new rows are
//! sent together, and a savepoint is set only for a write that sends a change by itself. SQLite has
//! no round trips, so it takes at once each row that can be undone there, which spares a copy.

use super::{
    driver::{Access, Driver},
    known::Known,
    queue::Priority,
    statements::Statements,
    tables::{Table, Values},
    tally::Tallies,
    value::{Row, Value},
};
use crate::Error;
use std::cell::{Cell, RefCell, RefMut};

/// Vitess ends a query that gives more. Every database is held to it, so that a query that could
/// grow past it is found on any of them.
const ROWS_PER_QUERY_MAX: usize = 10_000;
const DEFERRED_BYTES_MAX: usize = 1 << 20;

/// How the write that is under way can be undone.
#[derive(Clone, Copy, Default)]
enum Undo {
    #[default]
    NotNeeded,
    /// By dropping the deferred rows from this one on.
    ByDropping(usize),
    BySavepoint,
    /// With the whole transaction, which holds no other write yet.
    ByRollback,
}

#[derive(Default)]
struct Deferred {
    rows: Vec<(&'static Table, Values)>,
    bytes: usize,
    undo: Undo,
}

impl Deferred {
    /// Whether a row that was sent at once would overtake others, or could not be undone.
    fn needs_next_row(&self) -> bool {
        !self.rows.is_empty() || matches!(self.undo, Undo::ByDropping(_))
    }

    fn has_rows_of_this_write(&self) -> bool {
        matches!(self.undo, Undo::ByDropping(first) if first < self.rows.len())
    }
}

pub struct Db {
    driver: RefCell<Box<dyn Driver>>,
    pub(super) sql: &'static Statements,
    deferred: RefCell<Deferred>,
    /// Within this transaction.
    has_begun_write: Cell<bool>,
    pub(super) known: RefCell<Known>,
    /// What the transaction has yet to add to its owners' counts.
    pub(super) tallies: RefCell<Tallies>,
}

impl Db {
    pub(super) fn new(driver: Box<dyn Driver>) -> Self {
        Self {
            sql: driver.statements(),
            driver: RefCell::new(driver),
            deferred: RefCell::default(),
            has_begun_write: Cell::new(false),
            known: RefCell::default(),
            tallies: RefCell::default(),
        }
    }

    pub(super) fn driver(&self) -> RefMut<'_, Box<dyn Driver>> {
        self.driver.borrow_mut()
    }

    /// Gives the number of rows that it found to change.
    pub(super) fn run(&self, sql: &str, params: &[Value<'_>]) -> Result<usize, Error> {
        self.set_savepoint()?;
        self.flush()?;
        self.driver().execute(sql, params)
    }

    /// For a row that no constraint can refuse. It may be sent later with others, before anything
    /// reads it.
    pub(super) fn insert(&self, table: &'static Table, row: &[Value<'_>]) -> Result<(), Error> {
        let mut deferred = self.deferred.borrow_mut();
        if !deferred.needs_next_row() {
            let mut driver = self.driver();
            if driver.insert_if_cheap(table, row).inspect_err(|_| driver.roll_back())? {
                return Ok(());
            }
        }
        deferred.bytes += row.iter().map(Value::bytes).sum::<usize>();
        deferred.rows.push((table, row.iter().cloned().map(Value::into_owned).collect()));
        let is_full = deferred.bytes >= DEFERRED_BYTES_MAX;
        drop(deferred);
        if is_full { self.flush() } else { Ok(()) }
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: &[Value<'_>],
        read: impl FnMut(&mut Row<'_>) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.flush()?;
        self.all_sent(sql, params, read)
    }

    /// For a table that has no deferred rows.
    pub(super) fn all_sent<T>(
        &self,
        sql: &str,
        params: &[Value<'_>],
        mut read: impl FnMut(&mut Row<'_>) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut all = Vec::new();
        self.driver().query(sql, params, &mut |row| read(row).map(|item| all.push(item)))?;
        debug_assert!(all.len() <= ROWS_PER_QUERY_MAX, "{} rows from {sql}", all.len());
        Ok(all)
    }

    /// For a query that gives one row at most.
    pub(super) fn first<T>(
        &self,
        sql: &str,
        params: &[Value<'_>],
        read: impl FnMut(&mut Row<'_>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        Ok(self.all(sql, params, read)?.pop())
    }

    /// For a query that gives one row in any store.
    pub(super) fn only<T>(
        &self,
        sql: &str,
        params: &[Value<'_>],
        read: impl FnMut(&mut Row<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.first(sql, params, read)?.ok_or_else(|| {
            Error::Unavailable("the store is damaged: its feed or its lease has no row".into())
        })
    }

    /// The next rows of a table, in the order of its key.
    pub(super) fn page(
        &self,
        table: &Table,
        after: Option<&[Value<'_>]>,
    ) -> Result<Vec<Values>, Error> {
        self.flush()?;
        let mut rows = Vec::new();
        self.driver().page(table, after, &mut |row| table.values(row).map(|row| rows.push(row)))?;
        Ok(rows)
    }

    /// Every row of a small table, in the order of its key.
    pub(super) fn whole<T>(
        &self,
        table: &Table,
        mut read: impl FnMut(&mut Row<'_>) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut all = Vec::new();
        table.each_page(
            None,
            |after| self.page(table, after),
            |rows| {
                rows.iter().try_for_each(|row| read(&mut Row::new(row)).map(|row| all.push(row)))
            },
        )?;
        Ok(all)
    }

    pub(super) fn begin(&self, access: Access) -> Result<(), Error> {
        self.driver().begin(access)
    }

    /// Commits after a success, and otherwise rolls back.
    pub(super) fn end<T>(&self, outcome: Result<T, Error>) -> Result<T, Error> {
        let committed = outcome.and_then(|result| {
            self.flush()?;
            self.driver().commit().map(|()| result)
        });
        if committed.is_err() {
            self.driver().roll_back();
        }
        self.deferred.take();
        self.has_begun_write.set(false);
        self.known.take();
        self.tallies.take();
        committed
    }

    pub(super) fn transaction<T>(
        &self,
        access: Access,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.end(self.begin(access).and_then(|()| work()))
    }

    /// Begins one write of a group. Behind a savepoint SQLite copies every page that it changes, so
    /// a slice, which is large and seldom fails, does without one if it comes first.
    pub(super) fn begin_write(&self, priority: Priority) {
        let mut deferred = self.deferred.borrow_mut();
        let is_first = !self.has_begun_write.replace(true);
        deferred.undo = match priority {
            Priority::Slice if is_first => Undo::ByRollback,
            _ => Undo::ByDropping(deferred.rows.len()),
        };
    }

    /// Keeps that write, or undoes it after a `failure`. An error ends the whole group.
    pub(super) fn end_write(&self, failure: Option<Error>) -> Result<(), Error> {
        let mut deferred = self.deferred.borrow_mut();
        let mut driver = self.driver();
        match (std::mem::take(&mut deferred.undo), failure) {
            (_, failure) if !driver.is_in_transaction() => {
                let ended = || Error::Unavailable("the store has ended the transaction".into());
                return Err(failure.unwrap_or_else(ended));
            }
            (Undo::ByDropping(first), Some(_)) => deferred.rows.truncate(first),
            (Undo::BySavepoint, Some(_)) => {
                *deferred = Deferred::default();
                self.known.take();
                driver.command(self.sql.roll_back_to_savepoint)?;
                driver.command(self.sql.release_savepoint)?;
            }
            (Undo::BySavepoint, None) => driver.command(self.sql.release_savepoint)?,
            (Undo::ByRollback, Some(failure)) => return Err(failure),
            (Undo::ByDropping(_) | Undo::ByRollback, None) | (Undo::NotNeeded, _) => {}
        }
        Ok(())
    }

    /// Sends the deferred rows.
    pub(super) fn flush(&self) -> Result<(), Error> {
        if self.deferred.borrow().has_rows_of_this_write() {
            self.set_savepoint()?;
        }
        let mut deferred = self.deferred.borrow_mut();
        if let Undo::ByDropping(first) = &mut deferred.undo {
            *first = 0;
        }
        deferred.bytes = 0;
        self.send(std::mem::take(&mut deferred.rows))
    }

    /// Unless it is set already. It goes behind the rows of the earlier writes.
    fn set_savepoint(&self) -> Result<(), Error> {
        let mut deferred = self.deferred.borrow_mut();
        let Undo::ByDropping(first) = deferred.undo else { return Ok(()) };
        deferred.undo = Undo::BySavepoint;
        self.send(deferred.rows.drain(..first).collect())?;
        let mut driver = self.driver();
        driver.command(self.sql.set_savepoint).inspect_err(|_| driver.roll_back())
    }

    fn send(&self, mut rows: Vec<(&'static Table, Values)>) -> Result<(), Error> {
        while let Some(&(table, _)) = rows.first() {
            let of_table = rows.extract_if(.., |(other, _)| std::ptr::eq(*other, table));
            let of_table: Vec<_> = of_table.map(|(_, row)| row).collect();
            let mut driver = self.driver();
            // The rows may be other writes', so no part of the group can stand without them.
            driver.insert(table, &of_table).inspect_err(|_| driver.roll_back())?;
        }
        Ok(())
    }
}
