//! What a database has to offer for carom to keep its links in it.

use super::{
    statements::Statements,
    tables::{Table, Values},
    value::{Row, Value},
};
use crate::Error;
use std::time::Instant;

/// A query for many values may stop here, and then says nothing of those that it has not given.
pub const ROWS_OF_A_CUT_QUERY: usize = 5000;

/// What a connection is for, which decides how long it may wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Reading,
    Writing,
    /// Migrating, or copying a whole store.
    Maintenance,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// The transaction sees one state of the store.
    Read,
    /// The transaction has the store to itself, among all controls.
    Write,
    /// The transaction fills tables that nobody else uses.
    Fill,
}

pub type Visit<'a> = &'a mut dyn FnMut(&mut Row<'_>) -> Result<(), Error>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checkpoint {
    Idle,
    Running,
    /// It can end only if little is written meanwhile.
    CatchingUp,
}

/// One connection. It connects when a transaction begins, and again after it has been lost.
pub trait Driver: Send {
    fn statements(&self) -> &'static Statements;

    /// Makes the tables, or brings them up to this version.
    fn migrate(&mut self) -> Result<(), Error>;

    fn begin(&mut self, access: Access) -> Result<(), Error>;

    fn commit(&mut self) -> Result<(), Error>;

    fn roll_back(&mut self);

    /// False if an error has ended the transaction.
    fn is_in_transaction(&self) -> bool;

    fn disconnect(&mut self);

    /// Runs a statement that has no parameters and no result.
    fn command(&mut self, sql: &str) -> Result<(), Error>;

    /// Gives the number of rows that the statement found to change.
    fn execute(&mut self, sql: &str, params: &[Value<'_>]) -> Result<usize, Error>;

    fn query(&mut self, sql: &str, params: &[Value<'_>], visit: Visit<'_>) -> Result<(), Error>;

    /// Runs one of the [`Statements`] that look for many values at once. They come sorted.
    fn query_many(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        visit: Visit<'_>,
    ) -> Result<(), Error>;

    fn insert(&mut self, table: &Table, rows: &[Values]) -> Result<(), Error>;

    /// Inserts the row where that takes no round trip, and says whether it has.
    fn insert_if_cheap(&mut self, _table: &Table, _row: &[Value<'_>]) -> Result<bool, Error> {
        Ok(false)
    }

    /// Reads the table's next page, in the order of its key.
    fn page(
        &mut self,
        table: &Table,
        after: Option<&[Value<'_>]>,
        visit: Visit<'_>,
    ) -> Result<(), Error>;

    /// Whether other controls can write to the store too.
    fn is_shared(&self) -> bool {
        true
    }

    /// Changes when a replica takes the place of the server.
    fn server_id(&self) -> u64 {
        0
    }

    /// The writer's chance for housekeeping, once its callers have their answers.
    fn between_transactions(&mut self) {}

    /// How far that housekeeping is. It moves on only in `between_transactions`.
    fn checkpoint(&self) -> Checkpoint {
        Checkpoint::Idle
    }

    /// Empties the log in which overwritten rows live on, where that is ours to do, unless it has
    /// been empty since that time. False if it has to be asked again.
    fn empty_log(&mut self, _since: Instant) -> Result<bool, Error> {
        Ok(true)
    }
}

/// A database server. Its whole content is replaced by filling a second set of tables in short
/// transactions, and then renaming them all at once.
pub trait ServerDriver: Driver {
    /// Makes that set, empty. From then on [`Driver::insert`] fills it.
    fn stage(&mut self) -> Result<(), Error>;

    fn swap_staged(&mut self) -> Result<(), Error>;

    /// Drops the tables that a swap has replaced, and those of any that never came.
    fn drop_staged(&mut self) -> Result<(), Error>;
}

/// The start of the names of staged and of replaced tables.
pub const STAGED: &str = "carom_staged_";

/// Its own for each restore, so that two at once cannot fill each other's tables.
pub fn staging_prefix() -> String {
    format!("{STAGED}{:08x}_", u32::from_le_bytes(crate::random()))
}

/// The migrations that a store of version `done` lacks. A released one never changes.
pub fn missing_migrations<'a>(all: &'a [&'a str], done: usize) -> Result<&'a [&'a str], Error> {
    all.get(done..).ok_or_else(|| {
        Error::Refused(format!(
            "it has format version {done}, newer than version {}, which this carom reads; upgrade carom",
            all.len()
        ))
    })
}
