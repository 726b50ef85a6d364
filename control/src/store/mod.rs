//! The store, in SQLite or MySQL: one thread that writes, and a pool of readers. All SQL on links is in this module.

mod abuse;
mod audit;
mod backup;
mod copy;
mod db;
mod domains;
mod erasure;
mod feed;
mod idempotency;
mod keys;
mod lease;
mod links;
mod mysql;
mod param;
mod promotion;
mod schema;
mod settings;
mod snapshot;
mod stems;
mod upkeep;
mod writer;

pub use abuse::Takedown;
pub use audit::{Actor, AuditEntry};
pub use copy::{is_left_behind, move_to_mysql};
pub use db::Db;
pub use feed::{Entry, Position};
pub use idempotency::Remembered;
pub use keys::{ApiKey, Role};
pub use links::{Filter, Stored};
pub use mysql::Server;
pub use settings::SALTS;
pub use writer::Tx;

use crate::Error;
use db::Row;
use mysql::Duty;
use param::params;
use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};
use tokio::sync::watch;

const IDLE_READERS_MAX: usize = 16;

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    Mysql(Server),
}

impl Location {
    fn connect(&self, duty: Duty) -> Result<Db, Error> {
        let path = match self {
            Self::File(path) => path,
            Self::Mysql(server) => return Ok(server.db(duty)),
        };
        let db = Db::open_file(path)?;
        if let Some(sqlite) = db.sqlite().filter(|_| duty == Duty::Writing) {
            // An erased destination must not linger in a free page. Checkpoints are ours to time:
            // SQLite's own would come between a commit and its feed entry.
            sqlite.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -262144;
                 PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 268435456",
            )?;
        }
        Ok(db)
    }
}

struct Readers {
    location: Location,
    idle: Mutex<Vec<Db>>,
}

impl Readers {
    fn read<T>(&self, read: impl FnOnce(&Db) -> Result<T, Error>) -> Result<T, Error> {
        let idle = self.idle.lock().expect("no holder panics").pop();
        let db = idle.map_or_else(|| self.location.connect(Duty::Reading), Ok)?;
        let result = db.transaction(false, || read(&db));
        let mut idle = self.idle.lock().expect("no holder panics");
        if idle.len() < IDLE_READERS_MAX {
            idle.push(db);
        }
        result
    }
}

pub struct Store {
    writer: writer::Writer,
    readers: Arc<Readers>,
    head: watch::Receiver<Position>,
}

impl Store {
    pub fn open(location: Location) -> Result<Self, Error> {
        let db = location.connect(Duty::Writing)?;
        db.migrate()?;
        let (moved, head) =
            db.transaction(false, || Ok((db.setting::<bool>(copy::MOVED)?, db.head()?)))?;
        if moved.is_some() {
            return Err(Error::Refused("its links have moved to MySQL; pass --store".into()));
        }
        let ((publish, head), readers) =
            (watch::channel(head), Arc::new(Readers { location, idle: Mutex::default() }));
        Ok(Self { writer: writer::Writer::start(db, publish)?, readers, head })
    }

    /// Whether other controls may be writing to it.
    pub fn is_shared(&self) -> bool {
        matches!(self.readers.location, Location::Mysql(_))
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
