//! The SQLite store: one thread that writes, and a pool of readers. All SQL on links is in this module.

mod abuse;
mod audit;
mod backup;
mod domains;
mod erasure;
mod feed;
mod idempotency;
mod keys;
mod lease;
mod links;
mod schema;
mod settings;
mod upkeep;
mod writer;

pub use abuse::Takedown;
pub use audit::{Actor, AuditEntry};
pub use feed::Position;
pub use idempotency::Remembered;
pub use keys::{ApiKey, Role};
pub use links::{Filter, Stored};
pub use writer::Tx;

use crate::Error;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};
use tokio::sync::watch;

const IDLE_READERS_MAX: usize = 8;

/// A connection. Each file of this module gives it the queries on one table.
pub struct Db(Connection);

impl Db {
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let connection = Connection::open(path)?;
        connection.busy_timeout(std::time::Duration::from_secs(5))?;
        connection.set_prepared_statement_cache_capacity(64);
        Ok(Self(connection))
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<usize, Error> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>, Error> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    fn only<T>(
        &self,
        sql: &str,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        Ok(self.0.prepare_cached(sql)?.query_row([], read)?)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }
}

struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Db>>,
}

impl Readers {
    fn lend<T>(&self, work: impl FnOnce(&Db) -> Result<T, Error>) -> Result<T, Error> {
        let idle = self.idle.lock().expect("no holder panics").pop();
        let db = idle.map_or_else(|| Db::open(&self.path), Ok)?;
        let result = work(&db);
        let mut idle = self.idle.lock().expect("no holder panics");
        if idle.len() < IDLE_READERS_MAX {
            idle.push(db);
        }
        result
    }

    fn read<T>(&self, read: impl FnOnce(&Db) -> Result<T, Error>) -> Result<T, Error> {
        self.lend(|db| {
            let _consistent = db.0.unchecked_transaction()?;
            read(db)
        })
    }
}

pub struct Store {
    writer: writer::Writer,
    readers: Arc<Readers>,
    head: watch::Receiver<Position>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let db = Db::open(path)?;
        db.0.pragma_update(None, "journal_mode", "WAL")?;
        db.0.pragma_update(None, "synchronous", "FULL")?;
        // So that an erased destination does not linger in a free page.
        db.0.pragma_update(None, "secure_delete", "ON")?;
        db.migrate()?;
        let (publish, head) = watch::channel(db.head()?);
        let readers = Arc::new(Readers { path: path.into(), idle: Mutex::default() });
        Ok(Self { writer: writer::Writer::start(db, publish)?, readers, head })
    }

    /// The feed's last position, as it moves.
    pub fn head(&self) -> watch::Receiver<Position> {
        self.head.clone()
    }

    /// Runs `read` on one consistent state of the store.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Db) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let readers = self.readers.clone();
        blocking(move || readers.read(read)).await
    }

    /// The same, for a thread that may block.
    pub fn read_here<T>(&self, read: impl FnOnce(&Db) -> Result<T, Error>) -> Result<T, Error> {
        self.readers.read(read)
    }
}

/// Runs work that blocks or computes at length away from the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|_| stopping())?
}

pub(crate) fn stopping() -> Error {
    Error::Unavailable("control is stopping".into())
}
