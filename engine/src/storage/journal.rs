//! Applied changes on the engine's own disk, in the feed's format.
//!
//! A file is only ever appended to by the process that made it. Each commit names the position
//! that it follows, so a torn end or a failed write shows as a gap, and replay stops there.

use super::{Disk, Kind, Storage};
use crate::error::{Doing, Error};
use carom_table::feed::{self, Changes};
use std::{
    collections::BTreeSet,
    io::{self, Write},
    sync::{Arc, MutexGuard},
};

/// No checksum covers a journal's header, so a higher version than this is taken for damage.
const PLAUSIBLE_VERSION_MAX: u32 = 16;

pub(super) struct Journal<F> {
    /// The file that is appended to, with its number.
    open: Option<(u64, F)>,
    /// The files that have been written to since their last sync.
    unsynced: BTreeSet<u64>,
    has_unsynced_name: bool,
}

impl<F> Default for Journal<F> {
    fn default() -> Self {
        Self { open: None, unsynced: BTreeSet::new(), has_unsynced_name: false }
    }
}

impl<F> Journal<F> {
    pub fn close(&mut self) {
        self.open = None;
    }
}

impl<D: Disk> Storage<D> {
    pub(super) fn journal(&self) -> MutexGuard<'_, Journal<D::File>> {
        self.journal.lock().expect("no holder panics")
    }

    /// What was journalled after the snapshot with this number and position.
    pub(super) fn replay(&self, snapshot: u64, position: &str) -> Result<Vec<Arc<Changes>>, Error> {
        let mut batches: Vec<Arc<Changes>> = Vec::new();
        for number in self.numbers(Kind::Journal)?.into_iter().filter(|&at| at > snapshot) {
            let name = Kind::Journal.name(number);
            let path = self.disk.describe(&name);
            let stream = self.disk.read(&name).doing(format_args!("read {path}"))?;
            let after = batches.last().map_or(position, |last| last.position());
            let (changes, outcome) = Changes::read(stream, after);
            match outcome {
                Ok(()) => {}
                Err(cause) if cause.is_damage() => {
                    tracing::warn!("{path} ends early ({cause}); control will send the rest");
                }
                Err(carom_table::Error::NewerVersion { found, .. })
                    if found > PLAUSIBLE_VERSION_MAX =>
                {
                    tracing::warn!("{path} has a damaged header; control will send its changes");
                }
                Err(cause) => return Err(cause).doing(path),
            }
            // Its writer may have ended before it could sync, and the next journal rests on it.
            if let Err(cause) = self.disk.sync(&name) {
                tracing::warn!("cannot sync {path}: {cause}");
            }
            batches.push(Arc::new(changes));
        }
        Ok(batches)
    }

    /// Does not wait for the disk. After a failure, the next changes go to a new file.
    pub fn append(&self, changes: &Changes) -> Result<(), Error> {
        let failed = |cause| Error::Io {
            action: format!("save changes in {}", self.disk.describe("")),
            cause,
        };
        let mut journal = self.journal();
        let (number, mut file) = match journal.open.take() {
            Some(open) => open,
            None => {
                journal.has_unsynced_name = true;
                self.create_journal().map_err(failed)?
            }
        };
        journal.unsynced.insert(number);
        file.write_all(changes.frames()).map_err(failed)?;
        journal.open = Some((number, file));
        Ok(())
    }

    fn create_journal(&self) -> io::Result<(u64, D::File)> {
        let number = self.next_number();
        let name = Kind::Journal.name(number);
        let mut file = self.disk.create(&name)?;
        file.write_all(&feed::header()).inspect_err(|_| _ = self.disk.remove(&name))?;
        Ok((number, file))
    }

    /// Makes all that has been appended durable. Appending can go on meanwhile.
    pub fn sync_journal(&self) -> Result<(), Error> {
        let mut journal = self.journal();
        let unsynced = std::mem::take(&mut journal.unsynced);
        let has_unsynced_name = std::mem::take(&mut journal.has_unsynced_name);
        drop(journal);
        for number in unsynced {
            let name = Kind::Journal.name(number);
            match self.disk.sync(&name) {
                // A snapshot has replaced it.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                synced => synced.doing(format_args!("sync {}", self.disk.describe(&name)))?,
            }
        }
        if has_unsynced_name { self.sync_directory() } else { Ok(()) }
    }
}
