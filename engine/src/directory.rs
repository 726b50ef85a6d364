//! The engine's own directory: the only place whose files it maps.
//!
//! Snapshots are numbered. The highest is the one to serve, and it got its name only after it
//! was verified and synced, so a restart need not verify it again.

use crate::error::{Doing, Error};
use carom_table::{Mapping, Snapshot};
use std::{
    fs::{self, File, TryLockError},
    io::{Read, Write},
    path::{Path, PathBuf},
};

/// The page cache can keep a write of this size and alignment in one huge page.
const COPY_BYTES: u64 = 2 << 20;
pub const SNAPSHOT: &str = "snapshot";

pub struct Directory {
    path: PathBuf,
    _lock: File,
}

impl Directory {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let action = || format!("use the directory {} (--data)", path.display());
        fs::create_dir_all(path).doing(action())?;
        let lock = File::create(path.join("lock")).doing(action())?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(cause).doing(action()),
            Err(TryLockError::WouldBlock) => {
                let path = path.display();
                return Err(Error::Setup(format!(
                    "another engine is using {path}; give each its own --data"
                )));
            }
        }
        for entry in fs::read_dir(path).doing(action())?.flatten() {
            if entry.path().extension().is_some_and(|extension| extension == "partial") {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(Self { path: path.into(), _lock: lock })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn numbered(&self, number: u64, extension: &str) -> PathBuf {
        self.file(&format!("{number:08}.{extension}"))
    }

    /// The numbered files, by rising number.
    pub fn list(&self) -> Vec<(u64, PathBuf)> {
        let paths =
            fs::read_dir(&self.path).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<_> = paths
            .filter_map(|path| Some((path.file_stem()?.to_str()?.parse().ok()?, path)))
            .collect();
        files.sort();
        files
    }

    /// The snapshot to serve, with its number. One that cannot be opened is reported and left out.
    pub fn latest(&self) -> Option<(u64, Snapshot<Mapping>)> {
        let (number, path) = self
            .list()
            .into_iter()
            .rfind(|(number, path)| *path == self.numbered(*number, SNAPSHOT))?;
        let opened = Snapshot::map(&path).doing(path.display());
        Some((
            number,
            opened.inspect_err(|error| tracing::warn!("ignoring the saved table: {error}")).ok()?,
        ))
    }

    /// Copies a snapshot in, verifies the copy and makes it the latest. `name` is for messages.
    pub fn install(
        &self,
        mut source: impl Read,
        name: &str,
    ) -> Result<(u64, Snapshot<Mapping>), Error> {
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
        let snapshot = Snapshot::map(copy.path()).doing(name)?;
        snapshot.verify().doing(name)?;
        let number = self.list().last().map_or(1, |(last, _)| last + 1);
        copy.as_file().sync_all().doing(saving())?;
        copy.persist(self.numbered(number, SNAPSHOT))
            .map_err(|failed| failed.error)
            .doing(saving())?;
        self.sync().doing(saving())?;
        self.remove_before(number);
        Ok((number, snapshot))
    }

    pub fn sync(&self) -> std::io::Result<()> {
        File::open(&self.path)?.sync_all()
    }

    /// A mapping outlives its file's name, so this is safe while cores still serve one.
    pub fn remove_before(&self, number: u64) {
        for (_, path) in self.list().into_iter().filter(|(older, _)| *older < number) {
            let _ = fs::remove_file(path);
        }
    }
}
