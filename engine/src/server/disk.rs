//! The reads from disk that parked requests wait for.

use super::{Server, parking::Wait};
use crate::{
    limits::{READS_IN_FLIGHT_MAX, READS_WAITING_MAX},
    message::Status,
};
use carom_table::snapshot::Block;
use hashbrown::HashMap;
use std::{collections::VecDeque, fs::File};

/// What `O_DIRECT` asks of an offset, a length and an address.
const ALIGN_BYTES: usize = 4096;

#[derive(Default)]
pub struct Disk {
    /// The connections that wait for each hash. It is read once, however many they are.
    waiters: HashMap<u64, Vec<usize>>,
    unstarted: VecDeque<u64>,
    in_flight: usize,
}

impl Disk {
    #[cold]
    pub fn read_for(&mut self, id: usize, hash: u64) -> Wait {
        let waiters = self.waiters.entry(hash).or_default();
        if waiters.is_empty() {
            self.unstarted.push_back(hash);
        }
        waiters.push(id);
        Wait::Disk(hash)
    }

    /// Whether another read can be queued.
    pub fn has_room(&self) -> bool {
        self.waiters.len() < READS_WAITING_MAX
    }
}

/// A read for a driver to make.
pub struct Read {
    block: Block,
    buffer: Vec<u8>,
}

impl Read {
    fn new(block: Block) -> Self {
        let bytes = (block.range.end - aligned_start(&block)) as usize;
        // With room to start at an aligned address, wherever the allocator puts it.
        let buffer = vec![0; bytes.next_multiple_of(ALIGN_BYTES) + ALIGN_BYTES];
        Self { block, buffer }
    }

    /// The file, the offset in it, and where the bytes go. That place stays if the `Read` moves.
    pub fn parts(&mut self) -> (&File, u64, &mut [u8]) {
        let start = self.buffer.as_ptr().align_offset(ALIGN_BYTES);
        let bytes = self.buffer.len() - ALIGN_BYTES;
        (&self.block.file, aligned_start(&self.block), &mut self.buffer[start..][..bytes])
    }
}

/// The offset in the file at which the read for a block begins.
fn aligned_start(block: &Block) -> u64 {
    block.range.start / ALIGN_BYTES as u64 * ALIGN_BYTES as u64
}

impl<B: AsRef<[u8]>> Server<B> {
    #[inline]
    pub fn next_read(&mut self) -> Option<Read> {
        let disk = &mut self.waits.disk;
        let hash = disk.unstarted.pop_front_if(|_| disk.in_flight < READS_IN_FLIGHT_MAX)?;
        let snapshot = self.batch.responder.table.snapshot();
        let block =
            snapshot.block_of(hash).expect("an engine's tables are all read from disk, or none is");
        disk.in_flight += 1;
        self.counters.disk_reads.add(1);
        Some(Read::new(block))
    }

    /// A read that has failed has 0 `bytes`.
    pub fn read_done(&mut self, mut read: Read, bytes: usize) {
        let range = read.block.range.clone();
        let (_, offset, filled) = read.parts();
        let records = filled[..bytes]
            .get((range.start - offset) as usize..(range.end - offset) as usize)
            .map(<[u8]>::to_vec);
        let failed = records
            .is_none_or(|records| self.batch.responder.table.learn(&read.block, &records).is_err());
        self.counters.disk_errors.add(failed.into());
        self.waits.disk.in_flight -= 1;
        for id in self.waits.disk.waiters.remove(&read.block.hash).into_iter().flatten() {
            for query in self.waits.parking.wake(id, Wait::Disk(read.block.hash)) {
                if failed {
                    query.refuse(Status::Unavailable);
                }
            }
            self.resumable.push(id);
        }
    }
}
