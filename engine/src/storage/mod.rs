//! The saved table: snapshots and journals, and the order of writes and syncs that keeps them
//! through a loss of power.
//!
//! Both kinds of file share one rising number. The highest snapshot is the one to serve, and the
//! journals with higher numbers continue it. A snapshot gets its name only after it has been
//! verified and synced, and older files go only once that name is durable.

mod disk;
mod journal;

pub use disk::{Disk, Kind};

use crate::error::{Doing, Error};
use carom_table::{Snapshot, feed::Changes};
use journal::Journal;
use std::{
    io::{self, Read, Write},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// The page cache can keep a write of this size and alignment in one huge page.
const COPY_BYTES: u64 = 2 << 20;
/// A snapshot of this size is scrubbed before it is served, which takes a moment at most.
const SCRUB_AT_ONCE_BYTES_MAX: u64 = 4 << 20;
/// While this file exists, a snapshot of any size is scrubbed before it is served.
const DAMAGE_MARK: &str = "damaged";

/// What an engine finds when it starts.
pub enum Saved<B> {
    Nothing,
    /// Too damaged to open. The files stay until a successor has been verified.
    Unreadable(Error),
    /// A snapshot, and the changes that were journalled after it.
    Table(Box<Snapshot<B>>, Vec<Arc<Changes>>),
}

pub struct Storage<D: Disk> {
    disk: D,
    last_number: AtomicU64,
    journal: Mutex<Journal<D::File>>,
}

impl<D: Disk> Storage<D> {
    pub fn new(disk: D) -> Self {
        Self { disk, last_number: AtomicU64::new(0), journal: Mutex::default() }
    }

    pub fn disk(&self) -> &D {
        &self.disk
    }

    /// Opens the saved table, and clears away what a crash has left. It fails, and keeps every
    /// file, if the table may be sound but cannot be opened here and now.
    pub fn recover(&self) -> Result<Saved<D::Bytes>, Error> {
        for name in self.names()?.iter().filter(|name| name.ends_with(".partial")) {
            let _ = self.disk.remove(name);
        }
        let Some(number) = self.numbers(Kind::Snapshot)?.pop() else { return Ok(Saved::Nothing) };
        let snapshot = match self.open_snapshot(number) {
            Ok(snapshot) => snapshot,
            Err(error) if error.is_damage() => return Ok(Saved::Unreadable(error)),
            Err(error) => return Err(Error::Unopened(Box::new(error))),
        };
        let batches = self
            .replay(number, snapshot.position())
            .map_err(|error| Error::Unopened(Box::new(error)))?;
        // The last process may have ended between naming the snapshot and syncing that name.
        if let Err(error) = self.remove_before(number) {
            tracing::warn!("{error}");
        }
        Ok(Saved::Table(Box::new(snapshot), batches))
    }

    fn open_snapshot(&self, number: u64) -> Result<Snapshot<D::Bytes>, Error> {
        let name = Kind::Snapshot.name(number);
        let snapshot = self.disk.map(&name).doing(self.disk.describe(&name))?;
        let is_marked = self.disk.read(DAMAGE_MARK).is_ok();
        if (is_marked || snapshot.file_bytes() <= SCRUB_AT_ONCE_BYTES_MAX)
            && let Err(cause) = snapshot.scrub()
        {
            tracing::error!("{}: {cause}", self.disk.describe(&name));
        }
        self.disk.equip(snapshot, &name, number)
    }

    /// Has the next start look for the damage before it answers anyone.
    pub fn mark_damaged(&self) {
        let _ = self.disk.create(DAMAGE_MARK);
    }

    /// The name of the highest snapshot.
    pub fn latest(&self) -> Option<String> {
        Some(Kind::Snapshot.name(self.numbers(Kind::Snapshot).ok()?.pop()?))
    }

    /// Gives the number for a new snapshot. Later changes go to a journal with a higher one.
    pub fn begin_snapshot(&self) -> u64 {
        self.journal().close();
        self.next_number()
    }

    /// Gives `number` back, or a new one if some file has reached it.
    pub fn above_all_files(&self, number: u64) -> u64 {
        if self.highest_number() < number { number } else { self.begin_snapshot() }
    }

    /// Has `write` make a snapshot, verifies it and makes it the latest, unless `admit` refuses
    /// it. `what` is for messages.
    pub fn publish(
        &self,
        number: u64,
        what: &str,
        write: impl FnOnce(&mut D::File) -> Result<(), Error>,
        admit: impl FnOnce(&Snapshot<D::Bytes>) -> Result<(), Error>,
    ) -> Result<Snapshot<D::Bytes>, Error> {
        let partial = Kind::Partial.name(number);
        let saving = format!("save {what} in {}", self.disk.describe(""));
        let mut file = self.disk.create(&partial).doing(&saving)?;
        let finish = || {
            self.disk.while_growing(&partial, || write(&mut file)).doing(&saving)??;
            let snapshot = self.disk.map(&partial).doing(what)?;
            snapshot.verify().doing(what)?;
            admit(&snapshot)?;
            let snapshot = self.disk.equip(snapshot, &partial, number)?;
            self.disk.sync(&partial).doing(&saving)?;
            self.disk.rename(&partial, &Kind::Snapshot.name(number)).doing(&saving)?;
            Ok(snapshot)
        };
        let snapshot = finish().inspect_err(|_| _ = self.disk.remove(&partial))?;
        self.remove_before(number)?;
        let _ = self.disk.remove(DAMAGE_MARK);
        Ok(snapshot)
    }

    /// [`Storage::publish`] for a snapshot that is copied in.
    pub fn install(
        &self,
        number: u64,
        what: &str,
        source: impl Read,
        admit: impl FnOnce(&Snapshot<D::Bytes>) -> Result<(), Error>,
    ) -> Result<Snapshot<D::Bytes>, Error> {
        let read_failed = |cause| Error::Io { action: format!("read {what}"), cause };
        self.copy_in(number, what, source, read_failed, admit)
    }

    /// [`Storage::install`] from the network, where a source that breaks off is control's fault.
    pub fn download(
        &self,
        number: u64,
        source: impl Read,
        admit: impl FnOnce(&Snapshot<D::Bytes>) -> Result<(), Error>,
    ) -> Result<Snapshot<D::Bytes>, Error> {
        let what = "the downloaded snapshot";
        let read_failed = |cause| Error::Control(format!("cannot read {what}: {cause}"));
        self.copy_in(number, what, source, read_failed, admit).map_err(|error| match error {
            Error::Table { cause: carom_table::Error::Truncated { .. }, .. } => {
                Error::Control(error.to_string())
            }
            _ => error,
        })
    }

    fn copy_in(
        &self,
        number: u64,
        what: &str,
        mut source: impl Read,
        read_failed: impl Fn(io::Error) -> Error,
        admit: impl FnOnce(&Snapshot<D::Bytes>) -> Result<(), Error>,
    ) -> Result<Snapshot<D::Bytes>, Error> {
        let copy = |file: &mut D::File| {
            let mut block = Vec::new();
            loop {
                block.clear();
                let read = source.by_ref().take(COPY_BYTES).read_to_end(&mut block);
                if read.map_err(&read_failed)? == 0 {
                    return Ok(());
                }
                file.write_all(&block)
                    .doing(format_args!("save {what} in {}", self.disk.describe("")))?;
            }
        };
        self.publish(number, what, copy, admit)
    }

    /// Makes the name of this snapshot durable, and then removes all that it replaces. A mapping
    /// outlives its file's name, so cores may still be serving one of those.
    fn remove_before(&self, number: u64) -> Result<(), Error> {
        self.sync_directory()?;
        for name in self.names()? {
            if disk::number_of(&name).is_some_and(|older| older < number) {
                let _ = self.disk.remove(&name);
            }
        }
        Ok(())
    }

    fn sync_directory(&self) -> Result<(), Error> {
        self.disk.sync_directory().doing(format_args!("sync {}", self.disk.describe("")))
    }

    /// Above the files that are there too, since an engine that failed to take over may leave some.
    fn next_number(&self) -> u64 {
        self.last_number.fetch_max(self.highest_number(), Relaxed);
        self.last_number.fetch_add(1, Relaxed) + 1
    }

    fn highest_number(&self) -> u64 {
        let names = self.names().unwrap_or_default();
        names.iter().filter_map(|name| disk::number_of(name)).max().unwrap_or(0)
    }

    fn names(&self) -> Result<Vec<String>, Error> {
        self.disk.list().doing(format_args!("list {}", self.disk.describe("")))
    }

    /// Those of the files of one kind, rising.
    fn numbers(&self, kind: Kind) -> Result<Vec<u64>, Error> {
        let of_kind = |name: &String| disk::number_of(name).filter(|&at| *name == kind.name(at));
        let mut numbers: Vec<_> = self.names()?.iter().filter_map(of_kind).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }
}
