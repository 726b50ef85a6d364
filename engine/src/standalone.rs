//! Serving snapshot files: the one named at the start, and those loaded later.

use crate::{
    cores::Cores,
    directory::Directory,
    error::{Doing, Error},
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
    directory: Mutex<Arc<Directory>>,
    source: PathBuf,
}

impl Standalone {
    pub fn open(directory: Arc<Directory>, source: &Path) -> Result<(Self, Table<Mapping>), Error> {
        let saved = directory.latest().map(|(_, snapshot)| snapshot);
        let unchanged = header_of(source)
            .is_some_and(|now| Some(now) == header_of(&directory.file(SOURCE_HEADER)));
        let install = || {
            let name = source.display().to_string();
            let file = File::open(source).doing(format_args!("open {name} (--snapshot)"))?;
            install(&directory, source, file, &name, |snapshot| {
                directory.budget.map_or(Ok(()), |budget| {
                    budget.cache_bytes(snapshot.index_bytes_max()).map(drop)
                })
            })
        };
        let snapshot = match saved {
            Some(saved) if unchanged => saved,
            Some(saved) => install().unwrap_or_else(|error| {
                tracing::warn!("{error}; serving the table that was loaded last");
                saved
            }),
            None => install()?,
        };
        Ok((
            Self { directory: Mutex::new(directory), source: source.into() },
            Table::new(Arc::new(snapshot)),
        ))
    }

    /// Returns the number of links once every core serves them.
    pub fn load(&self, bytes: impl Read, cores: &Cores) -> Result<u64, Error> {
        let directory = self.directory.lock().expect("no holder panics");
        let snapshot = install(&directory, &self.source, bytes, "the snapshot", |snapshot| {
            cores.make_room(snapshot)
        })?;
        let links = snapshot.links();
        cores.replace(&Table::new(Arc::new(snapshot)), false);
        tracing::info!(links, "loaded a snapshot");
        Ok(links)
    }
}

fn install(
    directory: &Directory,
    source: &Path,
    bytes: impl Read,
    name: &str,
    make_room: impl FnOnce(&Snapshot<Mapping>) -> Result<(), Error>,
) -> Result<Snapshot<Mapping>, Error> {
    let snapshot = directory.install(bytes, name, make_room)?;
    if let Some(header) =
        header_of(source).filter(|header| snapshot.backing().as_ref().starts_with(header))
    {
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
