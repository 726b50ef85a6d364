//! The default sink: rollups in `clicks.sqlite`, and raw events as Parquet files in `events/`.
//!
//! Every method blocks, and each write is of bounded size. Longer work is a [`Job`], between
//! whose steps clicks are counted.

mod blob;
mod catalog;
mod ceilings;
mod completeness;
mod damage;
mod day;
mod erasure;
mod export;
mod fault;
mod file_name;
mod files;
mod ingest;
mod overview;
mod packed;
mod packed_days;
mod packed_scan;
mod parquet_file;
mod rollups;
mod schema;
mod sketch;
mod staging;
mod upkeep;

pub use damage::FileHealth;
pub use erasure::Erasure;
pub use export::Export;
pub use ingest::Links;
pub use upkeep::Upkeep;

use super::{agents::Agents, salts::Salts};
use crate::Error;
use carom_table::clicks::DAY_MS;
use ceilings::Ceilings;
use completeness::Completeness;
use damage::Damage;
use fault::Fault;
use files::Files;
use packed_days::PackedDays;
use rusqlite::{Connection, OpenFlags, params};
use std::{
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

const DATABASE: &str = "clicks.sqlite";
const EVENTS: &str = "events";

/// Work that takes many writes.
pub trait Job {
    fn step(&mut self, sink: &Embedded) -> Result<Progress, Error>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    More,
    /// The next step can succeed only once the reads that are under way have ended.
    WaitsForReaders,
    Done,
}

pub struct Embedded {
    database: PathBuf,
    files: Files,
    completeness: Completeness,
    damage: Damage,
    /// Or why the database could not be opened.
    writer: Result<Mutex<Connection>, Error>,
    idle_readers: Mutex<Vec<Connection>>,
    agents: Mutex<Agents>,
    /// A copy of the stored ones, so that an engine gets them without waiting for the writer.
    salts: Mutex<Salts>,
    /// For files with no name.
    scratch: PathBuf,
    packed_days: Mutex<PackedDays>,
    ceilings: Mutex<Ceilings>,
}

/// A panic leaves nothing half done behind these locks, since its transaction rolls back.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Embedded {
    /// Fails only for a newer format. After any other fault, the methods fail and name the file.
    pub fn open(directory: &Path) -> Result<Self, Error> {
        let database = directory.join(DATABASE);
        let files = Files::new(directory.join(EVENTS));
        let damage = Damage::new(directory);
        let writer = match schema::open(&database, &files) {
            Ok(db) => Ok(Mutex::new(db)),
            Err(Fault::Other(error)) => return Err(error),
            Err(fault) => Err(damage.explain_failure_to_open(fault)),
        };
        Ok(Self {
            database,
            files,
            completeness: Completeness::read(&directory.join(EVENTS)),
            damage,
            writer,
            idle_readers: Mutex::default(),
            agents: Mutex::default(),
            salts: Mutex::default(),
            scratch: directory.into(),
            packed_days: Mutex::default(),
            ceilings: Mutex::default(),
        })
    }

    pub fn health(&self) -> Vec<FileHealth> {
        self.damage.health()
    }

    /// Refuses once the database is known to be damaged, since writing to it could lose more.
    fn write<T>(&self, write: impl FnOnce(&Connection) -> Result<T, Fault>) -> Result<T, Error> {
        let db = lock(self.writer.as_ref().map_err(Error::clone)?);
        self.damage.check_database()?;
        write(&db).map_err(|fault| self.damage.explain(fault))
    }

    /// Runs `read` on one state of the database.
    fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T, Fault>) -> Result<T, Error> {
        self.writer.as_ref().map_err(Error::clone)?;
        let attempt = || {
            let idle = lock(&self.idle_readers).pop();
            let db = match idle {
                Some(db) => db,
                None => {
                    Connection::open_with_flags(&self.database, OpenFlags::SQLITE_OPEN_READ_ONLY)?
                }
            };
            let result = read(&*db.unchecked_transaction()?);
            lock(&self.idle_readers).push(db);
            result
        };
        attempt().map_err(|fault| self.damage.explain(fault))
    }

    /// What [`Self::salts`] would give, if that needs no write. This does not block.
    pub fn known_salts(&self, now_ms: u64) -> Option<Vec<u8>> {
        let salts = lock(&self.salts);
        (salts.renewed(now_ms / DAY_MS) == *salts).then(|| salts.encode())
    }

    /// Today's and tomorrow's, as engines read them. All others are destroyed.
    pub fn salts(&self, now_ms: u64) -> Result<Vec<u8>, Error> {
        self.write(|db| self.renew_salts(db, now_ms / DAY_MS))
    }

    fn renew_salts(&self, db: &Connection, today: u64) -> Result<Vec<u8>, Fault> {
        let mut select = db.prepare_cached("SELECT day, salt FROM salts")?;
        let stored = Salts(select.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?);
        let salts = stored.renewed(today);
        if salts != stored {
            let transaction = db.unchecked_transaction()?;
            db.execute("DELETE FROM salts", [])?;
            for (day, salt) in &salts.0 {
                db.execute("INSERT INTO salts VALUES (?, ?)", params![day, salt])?;
            }
            transaction.commit()?;
        }
        let encoded = salts.encode();
        *lock(&self.salts) = salts;
        Ok(encoded)
    }
}
