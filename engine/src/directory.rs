//! The engine's own directory: the only place whose files it maps.

use crate::{
    budget::Budget,
    error::{Doing, Error},
    storage::{Disk, Kind},
};
use carom_table::{Discarded, Mapping, Snapshot};
use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::{RwLock, RwLockReadGuard},
};

pub struct Directory {
    path: PathBuf,
    /// With one, snapshots are read from disk.
    pub budget: Option<Budget>,
    lock: File,
    /// Whether a successor has it. Whoever writes here holds this for reading.
    lent: RwLock<bool>,
}

impl Directory {
    pub fn open(path: &Path, budget: Option<Budget>) -> Result<Self, Error> {
        let action = || format!("use the directory {} (--data)", path.display());
        fs::create_dir_all(path).doing(action())?;
        let lock = File::create(path.join("lock")).doing(action())?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(cause).doing(action()),
            Err(TryLockError::WouldBlock) => {
                let path = path.display();
                return Err(Error::Setup(format!(
                    "another engine is using {path}; give each its own --data, or pass --take-over to replace it"
                )));
            }
        }
        Ok(Self { path: path.into(), budget, lock, lent: RwLock::new(false) })
    }

    /// Fails while the directory is lent, or about to be.
    pub fn writing(&self) -> Result<RwLockReadGuard<'_, bool>, Error> {
        self.lent.try_read().ok().filter(|lent| !**lent).ok_or(Error::Lent)
    }

    /// Waits for the writes under way, then lets another engine open the directory.
    pub fn lend(&self) -> io::Result<()> {
        *self.lent.write().expect("no holder panics") = true;
        self.lock.unlock()
    }

    pub fn take_back(&self) -> io::Result<()> {
        self.lock.lock()?;
        *self.lent.write().expect("no holder panics") = false;
        Ok(())
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }
}

impl Disk for Directory {
    type Bytes = Mapping;
    type File = File;

    fn list(&self) -> io::Result<Vec<String>> {
        let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
        fs::read_dir(&self.path)?.map(|entry| entry.map(name)).collect()
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        fs::read(self.file(name))
    }

    fn map(&self, name: &str) -> Result<Snapshot<Mapping>, carom_table::Error> {
        let path = self.file(name);
        if self.budget.is_some() { Snapshot::map_sparingly(&path) } else { Snapshot::map(&path) }
    }

    /// Under a budget, gives a snapshot its index: the saved one, or else a new one.
    fn equip(
        &self,
        mut snapshot: Snapshot<Mapping>,
        name: &str,
        number: u64,
    ) -> Result<Snapshot<Mapping>, Error> {
        if self.budget.is_none() {
            return Ok(snapshot);
        }
        let path = self.file(name);
        // Past the page cache, where the file system allows that.
        let open = || {
            File::options()
                .read(true)
                .custom_flags(libc::O_DIRECT)
                .open(&path)
                .or_else(|_| File::open(&path))
                .doing(format_args!("open {}", path.display()))
        };
        let saved = self.file(&Kind::Index.name(number));
        if snapshot.use_index(fs::read(&saved).unwrap_or_default(), open()?).is_err() {
            let index = snapshot.build_index().doing(path.display())?;
            // It has a checksum, and is built again if this fails.
            let _ = fs::write(saved, &index);
            snapshot.use_index(index, open()?).doing(path.display())?;
        }
        Ok(snapshot)
    }

    fn create(&self, name: &str) -> io::Result<File> {
        File::create_new(self.file(name))
    }

    fn while_growing<T>(&self, name: &str, write: impl FnOnce() -> T) -> io::Result<T> {
        carom_table::writeback::during(&self.file(name), write)
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.file(from), self.file(to))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        let path = self.file(name);
        let _shrinks_afterwards = File::options().write(true).open(&path).map(Discarded::new);
        fs::remove_file(path)
    }

    fn sync(&self, name: &str) -> io::Result<()> {
        File::open(self.file(name))?.sync_data()
    }

    fn sync_directory(&self) -> io::Result<()> {
        File::open(&self.path)?.sync_all()
    }

    fn describe(&self, name: &str) -> String {
        let path = if name.is_empty() { self.path.clone() } else { self.file(name) };
        path.display().to_string()
    }
}

/// The files whose stem is a number, in the order of those numbers.
pub fn numbered_files(directory: &Path) -> Vec<(u64, PathBuf)> {
    let Ok(entries) = fs::read_dir(directory) else { return Vec::new() };
    let number_of = |path: &Path| path.file_stem()?.to_str()?.parse::<u64>().ok();
    let mut files = Vec::new();
    for path in entries.flatten().map(|entry| entry.path()) {
        if let Some(number) = number_of(&path) {
            files.push((number, path));
        }
    }
    files.sort();
    files
}
