//! Sorting records into partitions by hash, in one nameless file.

use super::layout::shard_of;
use crate::{Error, Record, memory};
use std::{
    fs::File,
    io::{self, Write},
    ops::Range,
    os::unix::fs::FileExt,
    path::Path,
    sync::mpsc::{SyncSender, sync_channel},
    thread::JoinHandle,
};

pub const PARTITION_BITS: u32 = 10;
const CHUNK_BYTES: usize = 64 << 10;
/// A chunk counts as full with less room than this, so that a usual record never makes it grow.
const CHUNK_SLACK_BYTES: usize = 1024;
const QUEUED_CHUNKS_MAX: usize = 256;

pub struct Entry<'a> {
    pub hash: u64,
    pub origin: u64,
    /// Starts with the encoded record.
    bytes: &'a [u8],
}

impl<'a> Entry<'a> {
    pub fn record(&self) -> Record<'a> {
        Record::take(&mut { self.bytes }).expect("decoded once already")
    }
}

/// For each partition, where its chunks lie in the file.
type Chunks = Vec<Vec<Range<u64>>>;

/// Full chunks go to a thread of their own, so that writing overlaps with parsing.
pub struct Spill {
    tails: Vec<Vec<u8>>,
    full: SyncSender<(usize, Vec<u8>)>,
    writer: JoinHandle<io::Result<(File, Chunks)>>,
}

impl Spill {
    pub fn new(directory: &Path) -> io::Result<Self> {
        let mut file = tempfile::tempfile_in(directory)?;
        let (full, queue) = sync_channel::<(usize, Vec<u8>)>(QUEUED_CHUNKS_MAX);
        let writer = std::thread::spawn(move || {
            let mut chunks = vec![Vec::new(); 1 << PARTITION_BITS];
            let mut end = 0;
            for (partition, chunk) in queue {
                file.write_all(&chunk)?;
                chunks[partition].push(end..end + chunk.len() as u64);
                end += chunk.len() as u64;
            }
            Ok((file, chunks))
        });
        Ok(Self { tails: vec![Vec::new(); 1 << PARTITION_BITS], full, writer })
    }

    /// A failed write shows in [`Spill::finish`].
    pub fn push(&mut self, hash: u64, origin: u64, record: &Record<'_>) {
        let partition = shard_of(hash, PARTITION_BITS);
        let tail = &mut self.tails[partition];
        tail.extend_from_slice(&hash.to_le_bytes());
        tail.extend_from_slice(&origin.to_le_bytes());
        record.encode(tail);
        if tail.len() > CHUNK_BYTES - CHUNK_SLACK_BYTES {
            let chunk = std::mem::replace(tail, Vec::with_capacity(CHUNK_BYTES));
            let _ = self.full.send((partition, chunk));
        }
        // The tails are too many for the cache, and the next record here would wait for memory.
        memory::prefetch(tail, tail.len() + memory::LINE_BYTES);
        memory::prefetch(tail, tail.len() + 2 * memory::LINE_BYTES);
    }

    pub fn finish(self) -> io::Result<Partitions> {
        drop(self.full);
        let (file, chunks) = self.writer.join().expect("the spill thread does not panic")?;
        Ok(Partitions { file, chunks, tails: self.tails })
    }
}

pub struct Partitions {
    file: File,
    chunks: Chunks,
    tails: Vec<Vec<u8>>,
}

impl Partitions {
    pub fn bytes(&self) -> u64 {
        let spilled: u64 = self.chunks.iter().flatten().map(|chunk| chunk.end - chunk.start).sum();
        spilled + self.tails.iter().map(|tail| tail.len() as u64).sum::<u64>()
    }

    /// One partition's entries by hash, then key, then origin.
    pub fn sorted<'a>(
        &self,
        partition: usize,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Vec<Entry<'a>>, Error> {
        buffer.clear();
        for chunk in &self.chunks[partition] {
            let start = buffer.len();
            buffer.resize(start + (chunk.end - chunk.start) as usize, 0);
            self.file.read_exact_at(&mut buffer[start..], chunk.start)?;
        }
        buffer.extend_from_slice(&self.tails[partition]);
        let mut rest = &buffer[..];
        let mut entries = Vec::new();
        while let Some((words, bytes)) = rest.split_first_chunk::<16>() {
            let [hash, origin] = [0, 1].map(|at| u64::from_le_bytes(words.as_chunks().0[at]));
            entries.push(Entry { hash, origin, bytes });
            rest = bytes;
            Record::take(&mut rest)
                .ok_or_else(|| Error::damaged("the temporary file has changed"))?;
        }
        entries.sort_unstable_by(|a, b| {
            a.hash
                .cmp(&b.hash)
                .then_with(|| (a.record().key, a.origin).cmp(&(b.record().key, b.origin)))
        });
        Ok(entries)
    }
}
