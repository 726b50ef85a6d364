//! Batches that control has not taken yet: a numbered file each, up to a bound.

use crate::threads::YieldPoints;
use carom_table::clicks::Batch;
use std::{
    collections::VecDeque,
    fs::{self, File},
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::{Condvar, Mutex, MutexGuard},
    time::{Duration, UNIX_EPOCH},
};
use tempfile::NamedTempFile;

/// A small file still takes a block.
const BLOCK_BYTES: u64 = 4096;
/// Writing or reading this much takes some tens of microseconds.
const PIECE_BYTES: usize = 32 << 10;
const SENT_BYTES_MAX: usize = 4 << 20;
const SENT_FILES_MAX: usize = 1000;
/// A temporary file of this age is no longer being written.
const ABANDONED_AFTER_S: u64 = 60;
const READ_RETRY_AFTER: Duration = Duration::from_millis(250);
const CREATE_RETRIES: usize = 10;
const CREATE_RETRY_EVERY: Duration = Duration::from_millis(10);

struct Spooled {
    number: u64,
    /// Rounded up to whole blocks.
    bytes: u64,
}

#[derive(Default)]
struct Files {
    /// Oldest first.
    queue: VecDeque<Spooled>,
    bytes: u64,
}

impl Files {
    fn list(directory: &Path) -> Self {
        let mut files = Self::default();
        for (number, path) in crate::directory::numbered_files(directory) {
            files.push(number, path.metadata().map_or(0, |found| found.len()));
        }
        files
    }

    fn push(&mut self, number: u64, bytes: u64) {
        let bytes = bytes.next_multiple_of(BLOCK_BYTES);
        self.queue.push_back(Spooled { number, bytes });
        self.bytes += bytes;
    }
}

pub struct Spool {
    directory: PathBuf,
    bytes_max: u64,
    files: Mutex<Files>,
    changed: Condvar,
}

impl Spool {
    pub fn open(directory: &Path, bytes_max: u64) -> io::Result<Self> {
        fs::create_dir_all(directory)?;
        let files = Files::list(directory);
        Ok(Self {
            directory: directory.into(),
            bytes_max,
            files: Mutex::new(files),
            changed: Condvar::new(),
        })
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().expect("no holder panics")
    }

    fn path(&self, number: u64) -> PathBuf {
        self.directory.join(format!("{number:012}.clicks"))
    }

    pub fn bytes(&self) -> u64 {
        self.files().bytes
    }

    pub fn push(&self, frame: &[u8]) -> io::Result<()> {
        let mut files = self.files();
        if files.bytes + frame.len() as u64 > self.bytes_max {
            return Err(io::ErrorKind::StorageFull.into());
        }
        // During an upgrade two engines write here, so numbers follow the clock and files appear whole.
        let now_us = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let number = files.queue.back().map_or(0, |last| last.number + 1).max(now_us);
        let mut file = self.create_temporary()?;
        let yields = YieldPoints::from_now();
        for piece in frame.chunks(PIECE_BYTES) {
            file.write_all(piece)?;
            if piece.len() == PIECE_BYTES {
                yields.yield_if_early();
            }
        }
        file.persist_noclobber(self.path(number))?;
        files.push(number, frame.len() as u64);
        self.changed.notify_all();
        Ok(())
    }

    /// A burst of visitors can use up the descriptors for a moment, until idle ones have made room.
    fn create_temporary(&self) -> io::Result<NamedTempFile> {
        let create = || {
            let open =
                |path: &Path| File::options().write(true).create_new(true).mode(0o600).open(path);
            tempfile::Builder::new().make_in(&self.directory, open)
        };
        for _ in 0..CREATE_RETRIES {
            match create() {
                Err(error) if is_shortage(&error) => std::thread::sleep(CREATE_RETRY_EVERY),
                result => return result,
            }
        }
        create()
    }

    /// Takes in what another engine has left, and clears away what a killed one had half written.
    pub fn list_again(&self) {
        let mut files = self.files();
        *files = Files::list(&self.directory);
        let Ok(entries) = fs::read_dir(&self.directory) else { return };
        for entry in entries.flatten().filter(is_abandoned) {
            let _ = fs::remove_file(entry.path());
        }
    }

    /// Waits for a batch. Puts the frames of the oldest sound files into `frames`, and gives how
    /// many files it has read.
    pub fn oldest(&self, timeout: Duration, frames: &mut Vec<u8>) -> usize {
        let (files, _) = self
            .changed
            .wait_timeout_while(self.files(), timeout, |files| files.queue.is_empty())
            .expect("no holder panics");
        let numbers: Vec<_> =
            files.queue.iter().take(SENT_FILES_MAX).map(|file| file.number).collect();
        drop(files);

        frames.clear();
        let yields = YieldPoints::from_now();
        let mut read = 0;
        while let Some(&number) = numbers.get(read)
            && frames.len() < SENT_BYTES_MAX
        {
            let path = self.path(number);
            let start = frames.len();
            if read_in_pieces(&path, frames, &yields).is_err_and(|error| is_shortage(&error)) {
                // A shortage is transient, so keep the batch for the next try.
                frames.truncate(start);
                std::thread::sleep(READ_RETRY_AFTER);
                break;
            }
            if let Err(cause) = Batch::take_frame(&mut &frames[start..]) {
                frames.truncate(start);
                // During an upgrade, the other engine may have sent and removed it.
                if path.exists() {
                    tracing::warn!("dropping {}: {cause}", path.display());
                }
            }
            read += 1;
        }
        read
    }

    pub fn remove_oldest(&self, count: usize) {
        let files = &mut *self.files();
        for Spooled { number, bytes } in files.queue.drain(..count) {
            files.bytes -= bytes;
            let _ = fs::remove_file(self.path(number));
        }
        self.changed.notify_all();
    }

    pub fn wait_until_empty(&self, timeout: Duration) {
        drop(
            self.changed.wait_timeout_while(self.files(), timeout, |files| !files.queue.is_empty()),
        );
    }
}

/// Appends the file to `out`.
fn read_in_pieces(path: &Path, out: &mut Vec<u8>, yields: &YieldPoints) -> io::Result<()> {
    let file = File::open(path)?;
    while (&file).take(PIECE_BYTES as u64).read_to_end(out)? == PIECE_BYTES {
        yields.yield_if_early();
    }
    Ok(())
}

/// Whether it is a temporary file, which has no extension, that its writer has left.
fn is_abandoned(entry: &fs::DirEntry) -> bool {
    if entry.path().extension().is_some() {
        return false;
    }
    let Ok(modified) = entry.metadata().and_then(|found| found.modified()) else { return false };
    modified.elapsed().is_ok_and(|age| age.as_secs() > ABANDONED_AFTER_S)
}

fn is_shortage(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM))
}
