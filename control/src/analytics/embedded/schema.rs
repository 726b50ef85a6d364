//! Opening `clicks.sqlite`, and bringing it to the current version.

use super::{DATABASE, Fault, Files, file_name::FileName, staging};
use crate::Error;
use carom_table::clicks::DAY_MS;
use rusqlite::Connection;
use std::{collections::BTreeSet, path::Path, time::Duration};

const VERSION: u32 = 3;
/// How long one try to empty the write-ahead log waits for readers. No click is counted meanwhile.
const BUSY_TIMEOUT: Duration = Duration::from_millis(500);
const CACHED_STATEMENTS_MAX: usize = 64;

pub fn open(path: &Path, files: &Files) -> Result<Connection, Fault> {
    files.create_directory()?;
    let names = files.list()?;
    let existed = path.exists();
    let db = Connection::open(path)?;
    let version = db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))?;
    if version > VERSION {
        return Err(Fault::Other(Error::Refused(format!(
            "{DATABASE} has format version {version}, newer than {VERSION}; upgrade carom"
        ))));
    }
    if version == 0 && existed && !names.is_empty() {
        return Err(Fault::DamagedDatabase("it is empty, though clicks were counted".into()));
    }
    db.busy_timeout(BUSY_TIMEOUT)?;
    db.set_prepared_statement_cache_capacity(CACHED_STATEMENTS_MAX);
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
         PRAGMA cache_size = -65536",
    )?;

    let transaction = db.unchecked_transaction()?;
    if version < 1 {
        db.execute_batch(include_str!("migrations/1.sql"))?;
    }
    if version < 2 {
        db.execute_batch(include_str!("migrations/2.sql"))?;
        take_over_staged_events(&db, files)?;
    }
    if version < 3 {
        db.execute_batch(include_str!("migrations/3.sql"))?;
    }
    files.adopt(&db, &names)?;
    transaction.commit()?;
    files.settle(&db)?;
    Ok(db)
}

/// Version 1 named a file after its first staged row, and deleted the rows afterwards. So a file
/// that is named after a row that is still staged was left by a crash, and repeats its events.
fn take_over_staged_events(db: &Connection, files: &Files) -> Result<(), Fault> {
    let ids = staging::ids(db)?;
    let mut leftovers = BTreeSet::new();
    for &id in &ids {
        let events = staging::read(db, id)?;
        staging::index(db, id, &events)?;
        for event in &events.events {
            leftovers.insert(FileName { day: event.at_ms / DAY_MS, number: ids[0] as u64 });
        }
    }
    for name in leftovers {
        files.remove_unlisted(&name.to_string())?;
    }
    files.remove_unlisted("partial")
}
