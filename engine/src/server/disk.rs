//! Requests that wait for a read from disk. Each holds up the later ones of its connection, and
//! no other connection's.

use super::Server;
use crate::{
    limits::{READS_IN_FLIGHT_MAX, READS_WAITING_MAX},
    message::Status,
    protocol::http1::Persistence,
    respond::SavedQuery,
};
use carom_table::snapshot::Block;
use hashbrown::HashMap;
use std::{collections::VecDeque, fs::File};

/// What `O_DIRECT` asks of an offset, a length and an address.
const ALIGN_BYTES: usize = 4096;

/// Where in its connection a response belongs.
#[derive(Clone, Copy)]
pub enum ReplyTo {
    Http1(Persistence),
    /// The stream.
    Http2(u32),
}

pub struct Parked {
    pub query: SavedQuery,
    pub reply_to: ReplyTo,
    /// The hash that has to be read. With none, it waits only for the requests ahead of it.
    pub waits_for: Option<u64>,
}

#[derive(Default)]
pub struct Disk {
    /// By connection, in their order.
    parked: HashMap<usize, Vec<Parked>>,
    /// The connections that wait for each hash. It is read once, however many they are.
    waiters: HashMap<u64, Vec<usize>>,
    unstarted: VecDeque<u64>,
    in_flight: usize,
}

impl Disk {
    #[cold]
    pub fn park(&mut self, id: usize, parked: Parked) {
        if let Some(hash) = parked.waits_for {
            let waiters = self.waiters.entry(hash).or_default();
            if waiters.is_empty() {
                self.unstarted.push_back(hash);
            }
            waiters.push(id);
        }
        self.parked.entry(id).or_default().push(parked);
    }

    /// Whether another read can be queued.
    pub fn has_room(&self) -> bool {
        self.waiters.len() < READS_WAITING_MAX
    }

    /// All of a connection's requests, if the first of them no longer waits.
    pub fn take_ready(&mut self, id: usize) -> Option<Vec<Parked>> {
        let is_ready = self.parked.get(&id)?[0].waits_for.is_none();
        if is_ready { self.parked.remove(&id) } else { None }
    }

    /// Ends the wait of a connection's requests for `hash`, or for anything.
    pub fn wake(&mut self, id: usize, hash: Option<u64>, failed: bool) {
        for parked in self.parked.get_mut(&id).into_iter().flatten() {
            if parked.waits_for.take_if(|waited| hash.is_none_or(|hash| hash == *waited)).is_some()
                && failed
            {
                parked.query.refuse(Status::Unavailable);
            }
        }
    }

    pub fn forget(&mut self, id: usize) {
        self.parked.remove(&id);
    }
}

/// A read for a driver to make.
pub struct Read {
    block: Block,
    buffer: Vec<u8>,
}

impl Read {
    /// The file, the offset in it, and where the bytes go. That place stays if the `Read` moves.
    pub fn parts(&mut self) -> (&File, u64, &mut [u8]) {
        let (start, bytes) =
            (self.buffer.as_ptr().align_offset(ALIGN_BYTES), self.buffer.len() - ALIGN_BYTES);
        (
            &self.block.file,
            self.block.range.start / ALIGN_BYTES as u64 * ALIGN_BYTES as u64,
            &mut self.buffer[start..][..bytes],
        )
    }
}

impl<B: AsRef<[u8]>> Server<B> {
    #[inline]
    pub fn next_read(&mut self) -> Option<Read> {
        let disk = &mut self.disk;
        let hash = disk.unstarted.pop_front_if(|_| disk.in_flight < READS_IN_FLIGHT_MAX)?;
        let block = self
            .batch
            .responder
            .table
            .snapshot()
            .block_of(hash)
            .expect("an engine's tables are all read from disk, or none is");
        disk.in_flight += 1;
        self.counters.disk_reads.add(1);
        let bytes = (block.range.end - block.range.start / ALIGN_BYTES as u64 * ALIGN_BYTES as u64)
            as usize;
        Some(Read { block, buffer: vec![0; bytes.next_multiple_of(ALIGN_BYTES) + ALIGN_BYTES] })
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
        self.disk.in_flight -= 1;
        for id in self.disk.waiters.remove(&read.block.hash).into_iter().flatten() {
            self.disk.wake(id, Some(read.block.hash), failed);
            self.resumable.push(id);
        }
    }
}
