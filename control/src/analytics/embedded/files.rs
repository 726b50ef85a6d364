//! The Parquet files in `events/`, kept in step with their rows in the `catalog`.
//!
//! A file and its row change together. The file is written to `events/.pending/`, its checksum is
//! committed, and then it is moved into place. After a crash, a pending file is moved if its
//! checksum was committed, and deleted if not.

use super::{
    Fault,
    catalog::{Listed, index_links},
    file_name::FileName,
    parquet_file,
};
use crate::analytics::Events;
use carom_table::clicks::DAY_MS;
use rusqlite::{Connection, params};
use siphasher::sip::SipHasher13;
use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
    sync::{
        PoisonError, RwLock, RwLockReadGuard,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// An export decodes, and an erasure rewrites, each file that holds an event of its links.
const FILE_EVENTS_MAX: usize = 8192;
/// One unfinished read may have been a power cut.
const UNFINISHED_READS_MAX: u32 = 2;

pub struct Files {
    directory: PathBuf,
    pending: PathBuf,
    next_number: AtomicU64,
    /// Held for writing from a commit until its files are in place.
    changing: RwLock<()>,
}

impl Files {
    pub fn new(directory: PathBuf) -> Self {
        Self {
            pending: directory.join(".pending"),
            directory,
            next_number: AtomicU64::new(1),
            changing: RwLock::default(),
        }
    }

    fn path(&self, name: FileName) -> PathBuf {
        self.directory.join(name.to_string())
    }

    pub fn create_directory(&self) -> io::Result<()> {
        fs::create_dir_all(&self.pending)
    }

    pub fn list(&self) -> io::Result<Vec<FileName>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.directory)? {
            names.extend(FileName::of(&entry?.path()));
        }
        Ok(names)
    }

    /// Lists the files that the database does not know: those of version 1, or of a lost database.
    pub fn adopt(&self, db: &Connection, names: &[FileName]) -> Result<(), Fault> {
        let mut insert = db.prepare("INSERT INTO files (day, number) VALUES (?, ?)")?;
        for &name in names {
            if Listed::by_name(db, name)?.is_none() {
                insert.execute([name.day, name.number])?;
            }
        }
        let sql = "SELECT coalesce(max(number), 0) + 1 FROM files";
        self.next_number.store(db.query_row(sql, [], |row| row.get(0))?, Relaxed);
        Ok(())
    }

    /// While this is held, the files match the rows of a transaction that begins afterwards.
    pub fn hold_still(&self) -> RwLockReadGuard<'_, ()> {
        self.changing.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `write` in a transaction, and puts the files that it has written into place.
    pub fn change(
        &self,
        db: &Connection,
        write: impl FnOnce() -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let transaction = db.unchecked_transaction()?;
        write()?;
        File::open(&self.pending)?.sync_all()?;
        let _changing = self.changing.write().unwrap_or_else(PoisonError::into_inner);
        transaction.commit()?;
        self.settle(db)
    }

    /// Leaves no file pending.
    pub fn settle(&self, db: &Connection) -> Result<(), Fault> {
        let entries = fs::read_dir(&self.pending)?.collect::<io::Result<Vec<_>>>()?;
        for path in entries.iter().map(fs::DirEntry::path) {
            let listed = FileName::of(&path).map(|name| Listed::by_name(db, name)).transpose()?;
            match listed.flatten() {
                Some(file) if file.checksum == Some(checksum(&fs::read(&path)?)) => {
                    fs::rename(&path, self.path(file.name))?;
                }
                _ => fs::remove_file(&path)?,
            }
        }
        if !entries.is_empty() {
            File::open(&self.directory)?.sync_all()?;
            File::open(&self.pending)?.sync_all()?;
        }
        Ok(())
    }

    /// Within [`Self::change`], writes new files. `all` is sorted by day, and then by link.
    pub fn add(&self, db: &Connection, all: &Events) -> Result<(), Fault> {
        let mut insert =
            db.prepare_cached("INSERT INTO files (day, number, checksum) VALUES (?, ?, ?)")?;
        let days = all.events.chunk_by(|a, b| a.at_ms / DAY_MS == b.at_ms / DAY_MS);
        for chunk in days.flat_map(|day| day.chunks(FILE_EVENTS_MAX)) {
            let events = all.select(chunk);
            let number = self.next_number.fetch_add(1, Relaxed);
            let name = FileName { day: chunk[0].at_ms / DAY_MS, number };
            let checksum = self.write_pending(name, &events)?;
            let id = insert.insert(params![name.day, name.number, checksum])?;
            index_links(db, id, &events)?;
        }
        Ok(())
    }

    /// Gives the checksum.
    fn write_pending(&self, name: FileName, events: &Events) -> io::Result<i64> {
        let bytes = parquet_file::encode(events).map_err(io::Error::other)?;
        let mut file = File::create(self.pending.join(name.to_string()))?;
        file.write_all(&bytes)?;
        file.sync_all()?;
        Ok(checksum(&bytes))
    }

    /// A file that has been deleted holds no events.
    pub fn read(&self, file: &Listed) -> Result<Events, Fault> {
        match self.read_bytes(file)? {
            Some(bytes) => decode(file.name, bytes),
            None => Ok(Events::default()),
        }
    }

    fn read_bytes(&self, file: &Listed) -> Result<Option<Vec<u8>>, Fault> {
        let bytes = match fs::read(self.path(file.name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(cause) if is_shortage(&cause) => return Err(Fault::Disk(cause)),
            Err(cause) => return Err(Fault::DamagedFile(file.name, cause.to_string())),
            Ok(bytes) => bytes,
        };
        if file.checksum.is_some_and(|expected| expected != checksum(&bytes)) {
            return Err(Fault::DamagedFile(file.name, "its checksum does not match".into()));
        }
        if file.unfinished_reads >= UNFINISHED_READS_MAX {
            return Err(Fault::DamagedFile(file.name, "reading it has ended control".into()));
        }
        Ok(Some(bytes))
    }

    /// Reads an adopted file, and notes its links and its checksum.
    pub fn index(&self, db: &Connection, file: &Listed) -> Result<(), Fault> {
        let Some(bytes) = self.read_bytes(file)? else { return self.remove(db, file) };
        let checksum = checksum(&bytes);
        // No checksum vouches for these bytes, and damaged ones can make the Parquet library panic.
        // Counting the tries keeps such a file from ending control again and again.
        let count = "UPDATE files SET unfinished_reads = ? WHERE id = ?";
        db.execute(count, params![file.unfinished_reads + 1, file.id])?;
        let events = decode(file.name, bytes);
        db.execute(count, params![0, file.id])?;

        let transaction = db.unchecked_transaction()?;
        index_links(db, file.id, &events?)?;
        db.execute("UPDATE files SET checksum = ? WHERE id = ?", [checksum, file.id])?;
        Ok(transaction.commit()?)
    }

    /// Takes the events of `links`, which are sorted, out of an indexed file.
    pub fn erase(&self, db: &Connection, file: &Listed, links: &[i64]) -> Result<(), Fault> {
        self.settle(db)?;
        let events = self.read(file)?;
        let kept = events.without(links);
        if kept.events.is_empty() {
            return self.remove(db, file);
        }
        self.change(db, || {
            let checksum = self.write_pending(file.name, &kept)?;
            db.execute("UPDATE files SET checksum = ? WHERE id = ?", [checksum, file.id])?;
            let mut unindex =
                db.prepare_cached("DELETE FROM file_links WHERE link = ? AND file = ?")?;
            for link in events.link_ids() {
                if links.binary_search(&link).is_ok() {
                    unindex.execute([link, file.id])?;
                }
            }
            Ok(())
        })
    }

    /// The file goes first: a row with no file is harmless, and a file with no row is adopted.
    pub fn remove(&self, db: &Connection, file: &Listed) -> Result<(), Fault> {
        self.remove_unlisted(&file.name.to_string())?;
        let transaction = db.unchecked_transaction()?;
        db.execute("DELETE FROM file_links WHERE file = ?", [file.id])?;
        db.execute("DELETE FROM files WHERE id = ?", [file.id])?;
        Ok(transaction.commit()?)
    }

    pub fn remove_unlisted(&self, name: &str) -> Result<(), Fault> {
        match fs::remove_file(self.directory.join(name)) {
            Ok(()) => Ok(File::open(&self.directory)?.sync_all()?),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(cause) => Err(cause.into()),
        }
    }
}

/// Whether the machine is out of memory or descriptors, which says nothing about the file.
fn is_shortage(cause: &io::Error) -> bool {
    // These have no `ErrorKind`, and the same numbers on every Unix.
    const ENFILE: i32 = 23;
    const EMFILE: i32 = 24;
    cause.kind() == io::ErrorKind::OutOfMemory
        || matches!(cause.raw_os_error(), Some(ENFILE | EMFILE))
}

fn checksum(bytes: &[u8]) -> i64 {
    SipHasher13::new().hash(bytes) as i64
}

fn decode(name: FileName, bytes: Vec<u8>) -> Result<Events, Fault> {
    parquet_file::decode(bytes).map_err(|cause| Fault::DamagedFile(name, cause.to_string()))
}
