//! Batches that control has not taken yet: a numbered file each, up to a bound.

use carom_table::clicks::Batch;
use std::{
    collections::VecDeque,
    fs, io,
    path::{Path, PathBuf},
    sync::{Condvar, Mutex, MutexGuard},
    time::Duration,
};

/// A small file still takes a block.
const BLOCK_BYTES: u64 = 4096;
const SENT_BYTES_MAX: usize = 4 << 20;

#[derive(Default)]
struct Files {
    /// Each one's number and size, oldest first.
    queue: VecDeque<(u64, u64)>,
    bytes: u64,
}

impl Files {
    fn push(&mut self, number: u64, bytes: u64) {
        self.bytes += self.queue.push_back_mut((number, bytes.next_multiple_of(BLOCK_BYTES))).1;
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
        let mut files = Files::default();
        for (number, path) in crate::directory::numbered_files(directory) {
            files.push(number, path.metadata()?.len());
        }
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
        let number = files.queue.back().map_or(1, |(last, _)| last + 1);
        fs::write(self.path(number), frame)
            .inspect_err(|_| drop(fs::remove_file(self.path(number))))?;
        files.push(number, frame.len() as u64);
        self.changed.notify_all();
        Ok(())
    }

    /// Waits for a batch. Gives how many files it read, and the frames of the sound ones.
    pub fn oldest(&self, patience: Duration) -> (usize, Vec<u8>) {
        let (files, _) = self
            .changed
            .wait_timeout_while(self.files(), patience, |files| files.queue.is_empty())
            .expect("no holder panics");
        let numbers: Vec<_> = files.queue.iter().take(1000).map(|(number, _)| *number).collect();
        drop(files);
        let (mut read, mut frames) = (0, Vec::new());
        while let Some(&number) = numbers.get(read).filter(|_| frames.len() < SENT_BYTES_MAX) {
            let frame = fs::read(self.path(number)).unwrap_or_default();
            match Batch::take_frame(&mut &frame[..]) {
                Ok(_) => frames.extend(frame),
                Err(cause) => tracing::warn!("dropping {}: {cause}", self.path(number).display()),
            }
            read += 1;
        }
        (read, frames)
    }

    pub fn remove_oldest(&self, count: usize) {
        let files = &mut *self.files();
        for (number, bytes) in files.queue.drain(..count) {
            files.bytes -= bytes;
            let _ = fs::remove_file(self.path(number));
        }
        self.changed.notify_all();
    }

    pub fn wait_until_empty(&self, patience: Duration) {
        drop(
            self.changed
                .wait_timeout_while(self.files(), patience, |files| !files.queue.is_empty()),
        );
    }
}
