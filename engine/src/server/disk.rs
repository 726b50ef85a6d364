//! Requests that wait for a read from disk. Each holds up the later ones of its connection, and
//! no other connection's.

use super::{Http, connection::Connection};
use crate::limits::{READS_IN_FLIGHT_MAX, READS_WAITING_MAX};
use crate::{
    protocol::http1::response::Refusal,
    respond::{Replier, Request},
};
use carom_table::{Target, snapshot::Block};
use hashbrown::HashMap;
use std::{collections::VecDeque, fs::File};

/// What `O_DIRECT` asks of an offset, a length and an address.
const ALIGN_BYTES: usize = 4096;

/// A request with its own copy of what otherwise lasts for a turn.
struct Parked {
    request: Request,
    target: [Vec<u8>; 3],
    noted: Option<Vec<u8>>,
    waits_for: Option<u64>,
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
    pub fn park<B: AsRef<[u8]>>(
        &mut self,
        request: Request,
        waits_for: Option<u64>,
        connection: &mut Connection,
        replier: &Replier<B>,
    ) {
        let Target { host, path, query } = replier.target(&request);
        let noted = request
            .sender
            .noted
            .zip(replier.recorder.as_ref())
            .map(|(noted, recorder)| recorder.save(noted));
        if let Some(hash) = waits_for {
            let waiters = self.waiters.entry(hash).or_default();
            self.unstarted.extend(waiters.is_empty().then_some(hash));
            waiters.push(request.connection);
        }
        connection.parked = true;
        let target = [host, path, query].map(Into::into);
        self.parked.entry(request.connection).or_default().push(Parked {
            request,
            target,
            noted,
            waits_for,
        });
    }

    /// Whether another read can be queued.
    pub fn has_room(&self) -> bool {
        self.waiters.len() < READS_WAITING_MAX
    }

    /// Asks a connection's requests again, if the first of them no longer waits.
    pub fn unpark<B: AsRef<[u8]>>(
        &mut self,
        id: usize,
        connection: &mut Connection,
        replier: &mut Replier<B>,
        requests: &mut Vec<Request>,
    ) {
        if !connection.output.is_empty()
            || self.parked.get(&id).is_none_or(|all| all[0].waits_for.is_some())
        {
            return;
        }
        connection.parked = false;
        for Parked { mut request, target: [host, path, query], noted, .. } in
            self.parked.remove(&id).into_iter().flatten()
        {
            request.lookup = request.lookup.and_then(|_| {
                replier.ask(Some(Target { host: &host, path: &path, query: &query }))
            });
            request.sender.noted = noted
                .zip(replier.recorder.as_mut())
                .map(|(saved, recorder)| recorder.restore(&saved));
            connection.asked += 1;
            requests.push(request);
        }
    }

    /// Ends the wait of a connection's requests for `hash`, or for anything.
    pub fn wake(&mut self, id: usize, hash: Option<u64>, failed: bool) {
        for parked in self.parked.get_mut(&id).into_iter().flatten() {
            if parked.waits_for.take_if(|waited| hash.is_none_or(|hash| hash == *waited)).is_some()
                && failed
            {
                parked.request.lookup = Err(Refusal::Unavailable);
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

impl<B: AsRef<[u8]>> Http<B> {
    #[inline]
    pub fn next_read(&mut self) -> Option<Read> {
        let disk = &mut self.turn.disk;
        let hash = disk.unstarted.pop_front_if(|_| disk.in_flight < READS_IN_FLIGHT_MAX)?;
        let block = self
            .turn
            .replier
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
            .is_none_or(|records| self.turn.replier.table.learn(&read.block, &records).is_err());
        self.counters.disk_errors.add(failed.into());
        self.turn.disk.in_flight -= 1;
        for id in self.turn.disk.waiters.remove(&read.block.hash).into_iter().flatten() {
            self.turn.disk.wake(id, Some(read.block.hash), failed);
            self.resumable.push(id);
        }
    }
}
