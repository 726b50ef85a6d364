//! HTTP with no I/O and no clock of its own: bytes and the time go in, bytes come out.
//!
//! A driver's turn: [`Http::set_time`]; [`Http::receive`], [`Http::sent`] and the like for all that
//! happened; [`Http::answer`]; then [`Http::next_changed`] for each socket that needs attention.

mod batch;
mod connection;
mod disk;
mod pool;
mod wire;

pub use crate::clock::Now;
pub use connection::Wants;
pub use disk::Read;

use crate::protocol::http1::response::Refusal;
use crate::respond::guard::Client;
use crate::transport::tls::Tls;
use crate::{
    Certificates, Front,
    access_log::AccessLog,
    limits::{BACKLOG_BYTES_MAX, HANDSHAKES_QUEUED_MAX, Limits},
    metrics::CoreCounters,
    rings::clicks::Recorder,
};
use batch::Turn;
use carom_table::Table;
use connection::{Connection, Phase, Waiting};
use pool::Pool;
use std::{collections::VecDeque, net::IpAddr, sync::Arc};
use wire::Wire;

/// Up to this size a partial head is parsed again on every arrival; beyond it, once a line.
const SHORT_HEAD_BYTES: usize = 512;

/// Why a new connection is not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnedAway {
    Full,
    ClientHasTooMany,
}

/// All connections of one reactor, each known by a small number.
pub struct Http<B> {
    turn: Turn<B>,
    connections: Vec<Connection>,
    free: Vec<usize>,
    changed: VecDeque<usize>,
    /// Connections whose answers are out and whose backlog can be read.
    resumable: Vec<usize>,
    /// Held bytes and new ones are joined here, so that a connection holds only what is left.
    joined: Vec<u8>,
    decrypted: Vec<u8>,
    /// The connections whose hello waits for its turn, and since when.
    handshakes: VecDeque<(usize, u64)>,
    inputs: Pool,
    outputs: Pool,
    earliest_deadline_ms: u64,
    counters: Arc<CoreCounters>,
}

impl<B: AsRef<[u8]>> Http<B> {
    pub fn new(table: Table<B>, limits: Limits) -> Self {
        Self {
            turn: Turn::new(table, limits),
            connections: Vec::new(),
            free: Vec::new(),
            changed: VecDeque::new(),
            resumable: Vec::new(),
            joined: Vec::new(),
            decrypted: Vec::new(),
            handshakes: VecDeque::new(),
            inputs: Pool::new(2 << 10),
            outputs: Pool::new(32 << 10),
            earliest_deadline_ms: u64::MAX,
            counters: Arc::default(),
        }
    }

    pub(crate) fn counters(&self) -> &Arc<CoreCounters> {
        &self.counters
    }

    /// The table, which may change only between [`Http::answer`] and the next input.
    pub fn table_mut(&mut self) -> &mut Table<B> {
        debug_assert!(self.turn.is_empty());
        &mut self.turn.replier.table
    }

    pub(crate) fn record(&mut self, clicks: Option<Recorder>, requests: Option<AccessLog>) {
        (self.turn.replier.recorder, self.turn.replier.access_log) = (clicks, requests);
    }

    pub fn set_front(&mut self, front: Front) {
        self.turn.replier.front = front;
    }

    /// For new connections. The open ones keep what they began with.
    pub(crate) fn set_certificates(&mut self, certificates: Option<Arc<Certificates>>) {
        self.turn.replier.certificates = certificates;
    }

    /// Until its first table has come, an engine answers 503 and not 404.
    pub fn set_table_known(&mut self, known: bool) {
        self.turn.replier.absent = if known { Refusal::NotFound } else { Refusal::Unavailable };
    }

    #[inline]
    pub fn set_time(&mut self, now: Now) {
        self.turn.replier.clock.set(now);
        self.turn.replier.guard.set_time(now.steady_ms);
    }

    #[inline]
    pub fn now(&self) -> Now {
        self.turn.replier.clock.now
    }

    pub fn open_count(&self) -> usize {
        self.connections.len() - self.free.len()
    }

    /// A plain connection from nobody in particular. `None` at the limit on connections.
    pub fn open(&mut self) -> Option<usize> {
        self.accept(false, || None).ok()
    }

    /// Asks for the peer's address only if it is needed: that takes a system call.
    pub fn accept(
        &mut self,
        secure: bool,
        peer: impl FnOnce() -> Option<IpAddr>,
    ) -> Result<usize, TurnedAway> {
        let (limits, replier) = (&self.turn.limits, &self.turn.replier);
        let full = self.open_count() >= limits.connections_max
            || (secure && self.handshakes.len() >= HANDSHAKES_QUEUED_MAX);
        let tls = replier
            .certificates
            .as_ref()
            .filter(|_| secure && !full)
            .and_then(|certificates| Tls::new(certificates.config.clone()));
        if full || secure != tls.is_some() {
            self.counters.refused.add(1);
            return Err(TurnedAway::Full);
        }
        let needs_peer = replier.recorder.is_some()
            || replier.front.proxy_protocol
            || limits.client_connections_max > 0
            || limits.client_misses_max > 0;
        let peer = needs_peer.then(peer).flatten();
        let awaits_proxy_header =
            replier.front.proxy_protocol && peer.is_some_and(|peer| replier.front.trusts(peer));
        let id = self.free.pop().unwrap_or_else(|| {
            self.connections.push(Connection::default());
            self.connections.len() - 1
        });
        if peer.is_some_and(|peer| !self.identify(id, peer)) {
            self.free.push(id);
            return Err(TurnedAway::ClientHasTooMany);
        }
        let connection = &mut self.connections[id];
        (connection.phase, connection.progressed) = (Phase::Head, true);
        connection.wire = (secure || awaits_proxy_header)
            .then(|| Box::new(Wire { awaits_proxy_header, tls, ..Wire::default() }));
        self.counters.accepted.add(1);
        self.counters.connections.set(self.open_count() as u64);
        self.mark_changed(id);
        Ok(id)
    }

    /// Notes who is at the other end, unless that client has too many connections.
    fn identify(&mut self, id: usize, address: IpAddr) -> bool {
        let client = Client::at(address, &self.turn.replier.front);
        if !self.turn.replier.guard.connect(client) {
            self.counters.refused.add(1);
            return false;
        }
        self.connections[id].client = client;
        self.connections[id].peer = match address {
            IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
            IpAddr::V6(address) => address.octets(),
        };
        true
    }

    /// Forgets a connection that [`Http::next_changed`] has just named and whose socket is closed.
    pub fn release(&mut self, id: usize) {
        let mut connection = std::mem::take(&mut self.connections[id]);
        self.inputs.reclaim(&mut connection.input);
        self.outputs.reclaim(&mut connection.output);
        self.turn.replier.guard.disconnect(connection.client);
        if connection.parked {
            self.turn.disk.forget(id);
        }
        self.free.push(id);
        self.counters.connections.set(self.open_count() as u64);
    }

    #[inline]
    pub fn receive(&mut self, id: usize, bytes: &[u8]) {
        if self.connections[id].wire.is_some() {
            self.receive_wrapped(id, bytes)
        } else {
            self.receive_plain(id, bytes)
        }
    }

    #[inline]
    fn receive_plain(&mut self, id: usize, bytes: &[u8]) {
        let connection = &mut self.connections[id];
        if connection.input.is_empty() {
            let rest = self.turn.read(id, connection, bytes);
            if !rest.is_empty() {
                self.inputs.fill(&mut connection.input).extend_from_slice(rest);
            }
        } else {
            let held_bytes = connection.input.len() + bytes.len();
            let long_head = matches!(connection.phase, Phase::Head)
                && (SHORT_HEAD_BYTES..self.turn.limits.head_bytes_max).contains(&held_bytes);
            if connection.backlogged || (long_head && memchr::memchr(b'\n', bytes).is_none()) {
                connection.input.extend_from_slice(bytes);
            } else {
                self.read_held(id, bytes);
            }
        }
        self.mark_changed(id);
    }

    fn read_held(&mut self, id: usize, more: &[u8]) {
        let connection = &mut self.connections[id];
        // One turn can deliver megabytes. Moving those for every few requests would be quadratic.
        if more.is_empty() && connection.input.len() - connection.input_start > BACKLOG_BYTES_MAX {
            let held = std::mem::take(&mut connection.input);
            let rest = self.turn.read(id, connection, &held[connection.input_start..]);
            connection.input_start = held.len() - rest.len();
            connection.input = held;
            if connection.backlogged {
                return;
            }
        }
        self.joined.clear();
        self.joined
            .extend_from_slice(&connection.input[std::mem::take(&mut connection.input_start)..]);
        self.joined.extend_from_slice(more);
        connection.input.clear();
        match self.turn.read(id, connection, &self.joined) {
            [] => self.inputs.reclaim(&mut connection.input),
            rest => connection.input.extend_from_slice(rest),
        }
    }

    /// The client has closed its side. What it asked before is still answered.
    pub fn end_input(&mut self, id: usize) {
        self.connections[id].input_ended = true;
        self.resumable.push(id);
        self.mark_changed(id);
    }

    /// The socket has failed.
    pub fn abort(&mut self, id: usize) {
        self.connections[id].phase = Phase::Aborted;
        self.mark_changed(id);
    }

    /// What is left to send. It stays where it is until it is all sent, or the connection released.
    #[inline]
    pub fn output(&self, id: usize) -> &[u8] {
        let connection = &self.connections[id];
        &connection.output[connection.sent_bytes..]
    }

    #[inline]
    pub fn sent(&mut self, id: usize, bytes: usize) {
        let connection = &mut self.connections[id];
        connection.sent_bytes += bytes;
        connection.progressed = true;
        if connection.sent_bytes == connection.output.len() {
            connection.sent_bytes = 0;
            self.outputs.reclaim(&mut connection.output);
            if connection.backlogged || connection.input_ended || connection.parked {
                self.resumable.push(id);
            }
        }
        self.mark_changed(id);
    }

    /// Whether [`Http::answer`] has work even if nothing more happens.
    pub fn has_backlog(&self) -> bool {
        !self.resumable.is_empty() || !self.handshakes.is_empty()
    }

    /// Answers every request of this turn.
    #[inline]
    pub fn answer(&mut self) {
        if !self.handshakes.is_empty() {
            self.shake_hands();
        }
        while let Some(id) = self.resumable.pop() {
            self.resume(id);
        }
        self.turn.answer(&mut self.connections, &mut self.outputs, &self.counters);
    }

    fn resume(&mut self, id: usize) {
        if matches!(self.connections[id].phase, Phase::Free) {
            return;
        }
        if self.connections[id].parked {
            self.turn.unpark(id, &mut self.connections[id]);
        }
        self.read_held(id, &[]);
        let connection = &mut self.connections[id];
        if connection.input_ended && !connection.backlogged && connection.output.is_empty() {
            match connection.phase {
                Phase::Head | Phase::Body(_) if connection.input.is_empty() => {
                    connection.phase = Phase::Closing { linger: false };
                }
                Phase::Streams => connection.phase = Phase::Closing { linger: false },
                Phase::Head | Phase::Chunked { .. } => {
                    self.turn.refuse(id, connection, Refusal::Malformed)
                }
                _ => {}
            }
        }
        self.mark_changed(id);
    }

    /// Has [`Http::next_changed`] name this connection.
    #[inline(always)]
    pub fn mark_changed(&mut self, id: usize) {
        if !std::mem::replace(&mut self.connections[id].changed, true) {
            self.changed.push_back(id);
        }
    }

    #[inline]
    pub fn next_changed(&mut self) -> Option<(usize, Wants)> {
        let id = self.changed.pop_front()?;
        if self.connections[id].wire.is_some() {
            self.seal(id);
        }
        let connection = &mut self.connections[id];
        connection.changed = false;
        connection.update_deadline(
            self.turn.replier.clock.now.steady_ms,
            &self.turn.limits,
            self.turn.drain_idle_ms,
        );
        self.earliest_deadline_ms = self.earliest_deadline_ms.min(connection.deadline_ms);
        Some((id, connection.wants()))
    }

    /// When [`Http::expire`] may next have something to do.
    pub fn earliest_deadline_ms(&self) -> Option<u64> {
        (self.open_count() > 0).then_some(self.earliest_deadline_ms)
    }

    /// Ends the connections whose deadline has passed. Call it before [`Http::answer`].
    pub fn expire(&mut self) {
        let now_ms = self.now().steady_ms;
        if now_ms < self.earliest_deadline_ms {
            return;
        }
        self.earliest_deadline_ms = u64::MAX;
        for id in 0..self.connections.len() {
            let connection = &mut self.connections[id];
            if connection.asked > 0
                || connection.progressed
                || matches!(connection.phase, Phase::Free)
            {
                continue;
            }
            if connection.deadline_ms > now_ms {
                self.earliest_deadline_ms = self.earliest_deadline_ms.min(connection.deadline_ms);
                continue;
            }
            match (connection.waiting, &connection.phase) {
                (_, Phase::Aborted) => continue,
                (Waiting::Disk, _) => {
                    self.turn.disk.wake(id, None, true);
                    self.resumable.push(id);
                }
                (Waiting::Reader, _) => connection.phase = Phase::Aborted,
                (Waiting::RestOfRequest, Phase::Head | Phase::Chunked { .. }) => {
                    self.turn.refuse(id, connection, Refusal::Timeout);
                }
                _ => connection.phase = Phase::Closing { linger: false },
            }
            self.counters.timeouts.add(1);
            self.mark_changed(id);
        }
    }

    /// From now on each connection ends after its next answer, and idle ones after `idle_ms`.
    pub fn drain(&mut self, idle_ms: u64) {
        self.turn.drain_idle_ms = Some(idle_ms);
        for id in 0..self.connections.len() {
            let connection = &mut self.connections[id];
            if matches!(connection.phase, Phase::Head | Phase::Streams) {
                connection.progressed |= connection.input.is_empty();
                self.mark_changed(id);
            }
        }
    }
}
