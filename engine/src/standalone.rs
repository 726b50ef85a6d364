//! Serving snapshot files: the one named at the start, and those loaded later.

use crate::{
    cores::Cores,
    directory::Directory,
    error::{Doing, Error},
    storage::{Saved, Storage},
};
use carom_table::{Mapping, Snapshot, Table};
use std::{
    fs::{self, File},
    io::Read,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

/// Holds the header of the `--snapshot` file as it was last taken in. A header has a checksum
/// over all other checksums, so it tells whether that file has changed.
const SOURCE_HEADER: &str = "source-header";
type Header = [u8; carom_table::snapshot::HEADER_BYTES];

pub struct Standalone {
    /// Locked for the whole of a load.
    storage: Mutex<Arc<Storage<Directory>>>,
    source: PathBuf,
}

impl Standalone {
    pub fn open(
        storage: Arc<Storage<Directory>>,
        source: &Path,
    ) -> Result<(Self, Table<Mapping>), Error> {
        let directory = storage.disk();
        let has_changed = header_of(source)
            .is_none_or(|now| Some(now) != header_of(&directory.file(SOURCE_HEADER)));
        let install_source = || {
            let name = source.display().to_string();
            let file = File::open(source).doing(format_args!("open {name} (--snapshot)"))?;
            install(&storage, source, file, &name, |snapshot| {
                if let Some(budget) = directory.budget {
                    budget.cache_bytes(snapshot.index_bytes_max())?;
                }
                Ok(())
            })
        };
        let snapshot = match storage.recover() {
            Ok(Saved::Table(saved, _)) if has_changed => install_source().unwrap_or_else(|error| {
                tracing::warn!("{error}; serving the table that was loaded last");
                *saved
            }),
            Ok(Saved::Table(saved, _)) => *saved,
            Ok(Saved::Nothing) => install_source()?,
            Ok(Saved::Unreadable(error)) => {
                tracing::error!("{error}; serving --snapshot in its place");
                install_source()?
            }
            Err(unopened) if has_changed => install_source().map_err(|_| unopened)?,
            // What was loaded last may be newer than --snapshot, and the only copy.
            Err(unopened) => return Err(unopened),
        };
        let standalone = Self { storage: Mutex::new(storage), source: source.into() };
        Ok((standalone, Table::new(Arc::new(snapshot))))
    }

    /// Returns the number of links once every core serves them.
    pub fn load(&self, bytes: impl Read, cores: &Cores) -> Result<u64, Error> {
        let storage = self.storage.lock().expect("no holder panics");
        self.serve(&storage, bytes, cores)
    }

    /// Copies `--snapshot` in again, if that is the table whose copy is damaged. Any other file
    /// could be an older table.
    pub fn repair(&self, cores: &Cores) {
        let storage = self.storage.lock().expect("no holder panics");
        let served = cores.serving();
        if !header_of(&self.source).is_some_and(|header| served.has_header(&header)) {
            tracing::error!("--snapshot is not the damaged table; run `carom snapshot load`");
            return;
        }
        let file = File::open(&self.source).doing(format_args!("open {}", self.source.display()));
        if let Err(error) = file.and_then(|file| self.serve(&storage, file, cores)) {
            tracing::error!("cannot replace the damaged table: {error}");
        }
    }

    fn serve(
        &self,
        storage: &Storage<Directory>,
        bytes: impl Read,
        cores: &Cores,
    ) -> Result<u64, Error> {
        let make_room = |snapshot: &_| cores.make_room(snapshot);
        let snapshot = install(storage, &self.source, bytes, "the snapshot", make_room)?;
        let links = snapshot.links();
        cores.replace(&Table::new(Arc::new(snapshot)), false);
        tracing::info!(links, "loaded a snapshot");
        Ok(links)
    }
}

fn install(
    storage: &Storage<Directory>,
    source: &Path,
    bytes: impl Read,
    name: &str,
    make_room: impl FnOnce(&Snapshot<Mapping>) -> Result<(), Error>,
) -> Result<Snapshot<Mapping>, Error> {
    let directory = storage.disk();
    let _writing = directory.writing()?;
    let snapshot = storage.install(storage.begin_snapshot(), name, bytes, make_room)?;
    if let Some(header) = header_of(source).filter(|header| snapshot.has_header(header)) {
        let path = directory.file(SOURCE_HEADER);
        if let Err(cause) = fs::write(&path, header).and_then(|()| File::open(&path)?.sync_all()) {
            tracing::warn!(
                "cannot write {}: {cause}; a restart will load --snapshot again",
                path.display()
            );
        }
    }
    Ok(snapshot)
}

/// For an engine that is about to get its table elsewhere.
pub fn forget_source(directory: &Directory) {
    let _ = fs::remove_file(directory.file(SOURCE_HEADER));
}

fn header_of(path: &Path) -> Option<Header> {
    let mut header = [0; _];
    File::open(path).ok()?.read_exact_at(&mut header, 0).ok()?;
    Some(header)
}
