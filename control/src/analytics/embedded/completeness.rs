//! From which day on the raw clicks are all there. `--raw-click-days` may have been lower before, or 0.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// It holds the number of a UTC day since 1970.
const FILE: &str = ".complete-from";

pub struct Completeness {
    directory: PathBuf,
    first_day: AtomicU64,
}

impl Completeness {
    /// `directory` is that of the Parquet files.
    pub fn read(directory: &Path) -> Self {
        let day =
            fs::read_to_string(directory.join(FILE)).ok().and_then(|text| text.trim().parse().ok());
        Self { directory: directory.into(), first_day: AtomicU64::new(day.unwrap_or(0)) }
    }

    pub fn first_day(&self) -> u64 {
        self.first_day.load(Relaxed)
    }

    /// For the writer, when a click of this day is left out or removed.
    pub fn note_missing(&self, day: u64) -> io::Result<()> {
        if day < self.first_day() {
            return Ok(());
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
        writeln!(file, "{}", day + 1)?;
        file.as_file().sync_all()?;
        file.persist(self.directory.join(FILE))?;
        File::open(&self.directory)?.sync_all()?;
        self.first_day.store(day + 1, Relaxed);
        Ok(())
    }
}
