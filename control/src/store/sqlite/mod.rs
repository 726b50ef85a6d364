//! The store in a SQLite file, which is also the form of every backup.

mod checkpoint;
pub mod file;
mod statements;

use super::{
    driver::{Access, Checkpoint, Driver, Purpose, Visit, missing_migrations},
    statements::Statements,
    tables::{Table, Values},
    value::{Cell, Cells, Row, Value},
};
use crate::Error;
use checkpoint::Checkpointer;
use hashbrown::HashMap;
use rusqlite::{
    Connection, OpenFlags, ToSql,
    config::DbConfig,
    params_from_iter,
    types::{Assign, ValueRef},
};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

/// "CARM"
const APPLICATION_ID: i32 = 0x4341_524d;
const MIGRATIONS: [&str; 5] = [
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
    include_str!("migrations/5.sql"),
];
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const CACHED_STATEMENTS_MAX: usize = 150;
/// Checkpoints are ours to time: SQLite's own would hold the writer up.
const WRITER_SETTINGS: &str = "
    PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 268435456;
    PRAGMA temp_store = MEMORY";
/// An erased destination must not linger in a free page.
const SETTINGS_FOR_CHANGES: &str =
    "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -65536";

pub struct Sqlite {
    path: PathBuf,
    purpose: Purpose,
    /// The statement that inserts a row, by its table's name.
    inserts: HashMap<&'static str, Arc<str>>,
    /// A statement has failed since the last rollback.
    has_failed: bool,
    connection: Option<Connection>,
    // Dropped last: closing its handle on the file would end the connection's locks.
    checkpointer: Option<Checkpointer>,
}

/// The file must exist, so that a lost store is never made anew in passing.
fn open(path: &Path) -> Result<Connection, Error> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS_MAX);
    // Otherwise SQLite compiles a statement again whenever its `LIMIT ?` is bound.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

impl Sqlite {
    pub fn new(path: &Path, purpose: Purpose) -> Self {
        Self {
            path: path.into(),
            purpose,
            inserts: HashMap::new(),
            has_failed: false,
            connection: None,
            checkpointer: None,
        }
    }

    fn connection(&mut self) -> Result<&Connection, Error> {
        if self.connection.is_none() {
            let connection = open(&self.path)?;
            if self.purpose != Purpose::Reading {
                connection.execute_batch(SETTINGS_FOR_CHANGES)?;
            }
            if self.purpose == Purpose::Writing {
                connection.execute_batch(WRITER_SETTINGS)?;
                self.checkpointer = Some(Checkpointer::start(&self.path)?);
            }
            self.connection = Some(connection);
        }
        Ok(self.connection.as_ref().expect("it has just been opened"))
    }

    fn insert_row(&mut self, table: &Table, row: &[Value<'_>]) -> Result<(), Error> {
        // A backup takes rows again that changed while it was made. `FAIL` spares SQLite a journal
        // for each statement.
        let on_conflict = if self.purpose == Purpose::Maintenance { "REPLACE" } else { "FAIL" };
        let sql = self.inserts.entry(table.name).or_insert_with(|| {
            let marks = table.list(|_, _, _| "?".into());
            format!("INSERT OR {on_conflict} INTO {} VALUES ({marks})", table.name).into()
        });
        let sql = sql.clone();
        self.execute(&sql, row).map(drop)
    }
}

impl Driver for Sqlite {
    fn statements(&self) -> &'static Statements {
        &statements::STATEMENTS
    }

    fn migrate(&mut self) -> Result<(), Error> {
        let connection = self.connection()?;
        let done = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let missing = missing_migrations(&MIGRATIONS, done)?;
        if missing.is_empty() {
            return Ok(());
        }
        let transaction = connection.unchecked_transaction()?;
        for migration in missing {
            transaction.execute_batch(migration)?;
        }
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len())?;
        Ok(transaction.commit()?)
    }

    fn begin(&mut self, access: Access) -> Result<(), Error> {
        self.command(if access == Access::Read { "BEGIN" } else { "BEGIN IMMEDIATE" })
    }

    fn commit(&mut self) -> Result<(), Error> {
        self.command("COMMIT")
    }

    fn roll_back(&mut self) {
        let Some(connection) = &self.connection else { return };
        let _ = connection.execute_batch("ROLLBACK");
        // On a full disk, only a checkpoint lets the log start again from its beginning.
        if std::mem::take(&mut self.has_failed)
            && let Some(checkpointer) = &self.checkpointer
        {
            checkpointer.finish(connection);
        }
    }

    fn is_in_transaction(&self) -> bool {
        self.connection.as_ref().is_some_and(|connection| !connection.is_autocommit())
    }

    fn disconnect(&mut self) {
        self.connection = None;
        self.checkpointer = None;
    }

    fn command(&mut self, sql: &str) -> Result<(), Error> {
        self.execute(sql, &[]).map(drop)
    }

    fn execute(&mut self, sql: &str, params: &[Value<'_>]) -> Result<usize, Error> {
        let changed = self.connection()?.prepare_cached(sql)?.execute(params_from_iter(params));
        self.has_failed |= changed.is_err();
        Ok(changed?)
    }

    fn query(&mut self, sql: &str, params: &[Value<'_>], visit: Visit<'_>) -> Result<(), Error> {
        let mut statement = self.connection()?.prepare_cached(sql)?;
        let mut rows = statement.query(params_from_iter(params))?;
        while let Some(row) = rows.next()? {
            visit(&mut Row::new(row))?;
        }
        Ok(())
    }

    /// The statement gives the least stored value from the one that it is asked about on. That
    /// answers for all values in between too, so most need no search of their own.
    fn query_many(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let mut statement = self.connection()?.prepare_cached(sql)?;
        assert!(values.is_sorted_by_key(Value::as_bytes), "a stored value would be passed over");
        let mut rest = values;
        while let Some(first) = rest.first() {
            let mut rows = statement.query([first])?;
            let Some(row) = rows.next()? else { break };
            let stored = row.get_ref(0)?.as_bytes().ok();
            let settled = rest.iter().take_while(|value| value.as_bytes() <= stored).count().max(1);
            if rest[settled - 1].as_bytes() == stored {
                visit(&mut Row::new(row))?;
            }
            rest = &rest[settled..];
        }
        Ok(())
    }

    /// Row by row, since SQLite would keep a journal for a statement with several.
    fn insert(&mut self, table: &Table, rows: &[Values]) -> Result<(), Error> {
        rows.iter().try_for_each(|row| self.insert_row(table, row))
    }

    fn insert_if_cheap(&mut self, table: &Table, row: &[Value<'_>]) -> Result<bool, Error> {
        self.insert_row(table, row).map(|()| true)
    }

    fn page(
        &mut self,
        table: &Table,
        after: Option<&[Value<'_>]>,
        visit: Visit<'_>,
    ) -> Result<(), Error> {
        let key = table.list_key(|_, name, _| name.into());
        let marks = table.list_key(|_, _, _| "?".into());
        let filter = after.map_or(String::new(), |_| format!("WHERE ({key}) > ({marks})"));
        let Table { name, page_rows, .. } = table;
        let columns = table.list(|_, name, _| name.into());
        let sql = format!("SELECT {columns} FROM {name} {filter} ORDER BY {key} LIMIT {page_rows}");
        self.query(&sql, after.unwrap_or_default(), visit)
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn between_transactions(&mut self) {
        if let (Some(checkpointer), Some(connection)) = (&mut self.checkpointer, &self.connection) {
            checkpointer.tend(connection);
        }
    }

    fn checkpoint(&self) -> Checkpoint {
        self.checkpointer.as_ref().map_or(Checkpoint::Idle, Checkpointer::stage)
    }

    fn empty_log(&mut self, since: Instant) -> Result<bool, Error> {
        self.connection()?;
        match self.checkpointer.as_mut().zip(self.connection.as_ref()) {
            Some((checkpointer, connection)) => checkpointer.empty_log(connection, since),
            None => Ok(true),
        }
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Value::Null => ValueRef::Null,
            Value::Integer(number) => ValueRef::Integer(*number),
            Value::Text(text) => ValueRef::Text(text.as_bytes()),
            Value::Bytes(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(slot)
    }
}

impl Cells for rusqlite::Row<'_> {
    fn cell(&self, column: usize) -> Option<Cell<'_>> {
        match self.get_ref(column).ok()? {
            ValueRef::Null => Some(Cell::Null),
            ValueRef::Integer(number) => Some(Cell::Integer(number)),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(Cell::Bytes(bytes)),
            ValueRef::Real(_) => None,
        }
    }
}
