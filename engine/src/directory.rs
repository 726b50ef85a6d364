//! The engine's own directory: the only place whose files it maps.
//!
//! Snapshots and journals share one rising number. The highest snapshot is the one to serve, and it got its name only after it
//! was verified and synced, so a restart need not verify it again.

use crate::{
    budget::Budget,
    error::{Doing, Error},
};
use carom_table::{Mapping, Snapshot};
use std::{
    fs::{self, File, TryLockError},
    io::{Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::{
        RwLock, RwLockReadGuard,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// The page cache can keep a write of this size and alignment in one huge page.
const COPY_BYTES: u64 = 2 << 20;
pub const SNAPSHOT: &str = "snapshot";
const INDEX: &str = "index";

pub struct Directory {
    path: PathBuf,
    /// With one, snapshots are read from disk.
    pub budget: Option<Budget>,
    last_number: AtomicU64,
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
        for entry in fs::read_dir(path).doing(action())?.flatten() {
            if entry.path().extension().is_some_and(|extension| extension == "partial") {
                let _ = fs::remove_file(entry.path());
            }
        }
        let last_number = numbered_files(path).last().map_or(0, |(number, _)| *number).into();
        Ok(Self { path: path.into(), budget, last_number, lock, lent: RwLock::new(false) })
    }

    /// `None` while the directory is lent, or about to be.
    pub fn writing(&self) -> Option<RwLockReadGuard<'_, bool>> {
        self.lent.try_read().ok().filter(|lent| !**lent)
    }

    /// Waits for the writes under way, then lets another engine open the directory.
    pub fn lend(&self) -> std::io::Result<()> {
        *self.lent.write().expect("no holder panics") = true;
        self.lock.unlock()
    }

    /// The other engine may have left files, which later ones have to outrank.
    pub fn take_back(&self) -> std::io::Result<()> {
        self.lock.lock()?;
        self.last_number
            .fetch_max(numbered_files(&self.path).last().map_or(0, |(number, _)| *number), Relaxed);
        *self.lent.write().expect("no holder panics") = false;
        Ok(())
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn numbered(&self, number: u64, extension: &str) -> PathBuf {
        self.file(&format!("{number:08}.{extension}"))
    }

    pub fn next_number(&self) -> u64 {
        self.last_number.fetch_add(1, Relaxed) + 1
    }

    /// The files of one kind, by rising number.
    pub fn list(&self, extension: &str) -> Vec<(u64, PathBuf)> {
        numbered_files(&self.path)
            .into_iter()
            .filter(|(number, path)| *path == self.numbered(*number, extension))
            .collect()
    }

    /// The snapshot to serve, with its number. One that cannot be opened is reported and left out.
    pub fn latest(&self) -> Option<(u64, Snapshot<Mapping>)> {
        let (number, path) = self.list(SNAPSHOT).pop()?;
        let opened = self
            .map(&path)
            .doing(path.display())
            .and_then(|snapshot| self.equip(snapshot, number, &path));
        Some((
            number,
            opened.inspect_err(|error| tracing::warn!("ignoring the saved table: {error}")).ok()?,
        ))
    }

    pub fn map(&self, path: &Path) -> Result<Snapshot<Mapping>, carom_table::Error> {
        if self.budget.is_some() { Snapshot::map_sparingly(path) } else { Snapshot::map(path) }
    }

    /// Under a budget, gives a snapshot its index: the saved one, or else a new one.
    pub fn equip(
        &self,
        mut snapshot: Snapshot<Mapping>,
        number: u64,
        path: &Path,
    ) -> Result<Snapshot<Mapping>, Error> {
        if self.budget.is_none() {
            return Ok(snapshot);
        }
        // Past the page cache, where the file system allows that.
        let open = || {
            File::options()
                .read(true)
                .custom_flags(libc::O_DIRECT)
                .open(path)
                .or_else(|_| File::open(path))
                .doing(format_args!("open {}", path.display()))
        };
        let saved = self.numbered(number, INDEX);
        if snapshot.use_index(fs::read(&saved).unwrap_or_default(), open()?).is_err() {
            let index = snapshot.build_index().doing(path.display())?;
            // It has a checksum, and is built again if this fails.
            let _ = fs::write(saved, &index);
            snapshot.use_index(index, open()?).doing(path.display())?;
        }
        Ok(snapshot)
    }

    /// Copies a snapshot in, verifies the copy and makes it the latest, unless `make_room` refuses
    /// it. `name` is for messages.
    pub fn install(
        &self,
        mut source: impl Read,
        name: &str,
        make_room: impl FnOnce(&Snapshot<Mapping>) -> Result<(), Error>,
    ) -> Result<Snapshot<Mapping>, Error> {
        let _writing = self.writing().ok_or_else(Error::lent)?;
        let saving = || format!("save {name} in {}", self.path.display());
        let mut copy =
            tempfile::Builder::new().suffix(".partial").tempfile_in(&self.path).doing(saving())?;
        let mut block = Vec::with_capacity(COPY_BYTES as usize);
        while source
            .by_ref()
            .take(COPY_BYTES)
            .read_to_end(&mut block)
            .doing(format_args!("read {name}"))?
            > 0
        {
            copy.write_all(&block).doing(saving())?;
            block.clear();
        }
        let snapshot = self.map(copy.path()).doing(name)?;
        snapshot.verify().doing(name)?;
        make_room(&snapshot)?;
        let number = self.next_number();
        let snapshot = self.equip(snapshot, number, copy.path())?;
        copy.as_file().sync_all().doing(saving())?;
        copy.persist(self.numbered(number, SNAPSHOT))
            .map_err(|failed| failed.error)
            .doing(saving())?;
        self.sync().doing(saving())?;
        self.remove_before(number);
        Ok(snapshot)
    }

    pub fn sync(&self) -> std::io::Result<()> {
        File::open(&self.path)?.sync_all()
    }

    /// A mapping outlives its file's name, so this is safe while cores still serve one.
    pub fn remove_before(&self, number: u64) {
        for (_, path) in numbered_files(&self.path).into_iter().filter(|(older, _)| *older < number)
        {
            let _ = fs::remove_file(path);
        }
    }
}

pub fn numbered_files(directory: &Path) -> Vec<(u64, PathBuf)> {
    let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        paths.filter_map(|path| Some((path.file_stem()?.to_str()?.parse().ok()?, path))).collect();
    files.sort();
    files
}
