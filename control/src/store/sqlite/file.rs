//! What is done to a SQLite store as a whole file.

use super::{APPLICATION_ID, open};
use crate::Error;
use carom_table::Discarded;
use rusqlite::{
    Connection, ErrorCode,
    backup::{Backup, StepResult},
};
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

/// The files that SQLite keeps beside a database.
pub fn companions(path: &Path) -> [PathBuf; 3] {
    ["-wal", "-shm", "-journal"].map(|ending| {
        let mut name = path.as_os_str().to_owned();
        name.push(ending);
        name.into()
    })
}

/// Whether it is a store at all, as opposed to empty or some other program's.
pub fn is_store(path: &Path) -> bool {
    // SQLite would delete the log of an empty file, and that may be all that is left.
    let id = || -> Result<i32, Error> {
        Ok(open(path)?.pragma_query_value(None, "application_id", |row| row.get(0))?)
    };
    path.metadata().is_ok_and(|found| found.len() > 0) && id().is_ok_and(|id| id == APPLICATION_ID)
}

/// Reads every page.
pub fn check(path: &Path) -> Result<(), Error> {
    let verdict = verdict(&open(path)?)?;
    match &*verdict {
        "ok" => Ok(()),
        _ => Err(Error::Refused(format!("it is damaged: {verdict}"))),
    }
}

/// Reads every page. A disk that fails is no verdict on the file.
pub fn is_damaged(path: &Path) -> bool {
    let is_corrupt = |error: rusqlite::Error| {
        matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
        )
    };
    open(path)
        .is_ok_and(|connection| verdict(&connection).map_or_else(is_corrupt, |text| text != "ok"))
}

fn verdict(connection: &Connection) -> rusqlite::Result<String> {
    connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))
}

/// Copies one state of the store to an empty file. The writer goes on meanwhile.
pub fn copy(path: &Path, to: &Path) -> Result<(), Error> {
    open(path)?.execute("VACUUM INTO ?", [to.to_string_lossy()])?;
    Ok(())
}

/// For a backup that is about to get a new epoch.
pub fn drop_feed_and_events(path: &Path) -> Result<(), Error> {
    Ok(open(path)?.execute_batch(
        "PRAGMA secure_delete = ON;
        DELETE FROM feed WHERE sequence < (SELECT max(sequence) FROM feed);
        UPDATE feed SET records = x'';
        DELETE FROM feed_links;
        DELETE FROM events",
    )?)
}

/// Gives `path` the content of `new`, which is synced. A crash leaves the old content or the new.
/// This process must have no connection to either.
pub fn replace(path: &Path, new: &Path) -> Result<(), Error> {
    // A log that is still there belongs to another program that has the store open.
    let [log, ..] = companions(path);
    if !path.is_symlink() && !log.exists() {
        let old = File::options().write(true).open(path).ok();
        if fs::rename(new, path).is_ok() {
            File::open(path.parent().unwrap_or(Path::new(".")))?.sync_all()?;
            drop(old.map(Discarded::new));
            return Ok(());
        }
    }
    match Backup::new(&open(new)?, &mut open(path)?)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(Error::Unavailable("another program is writing to the store".into())),
    }
}
