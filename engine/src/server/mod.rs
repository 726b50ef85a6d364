//! One reactor's connections, with no I/O and no clock of their own: bytes and the time go in, and
//! bytes come out. This is where `transport`, `protocol` and `respond` are joined.
//!
//! In each iteration of its loop a driver calls [`Server::set_time`]; then [`Server::receive`],
//! [`Server::sent`] and the like for all that has happened; then [`Server::answer`]; and then
//! [`Server::next_changed`] until no socket is left that needs attention. A connection over QUIC has
//! no socket of its own, so that call attends to it by itself, and leaves its datagrams to be taken.

mod admission;
mod batch;
mod connection;
mod deadlines;
mod disk;
mod errands;
mod http3;
mod output;
mod parking;
mod pool;
mod quic;
#[cfg(test)]
mod tests;
mod timeouts;
mod wire;

pub use admission::TurnedAway;
pub use connection::Wants;
pub use disk::Read;
pub use output::Output;

use crate::{
    clock::Now,
    front::Front,
    limits::{BACKLOG_BYTES_MAX, ENDINGS_PER_ITERATION_MAX, Limits},
    message::Status,
    metrics::CoreCounters,
    respond::Responder,
    rings::{access_log::AccessRecorder, clicks::ClickRecorder},
    transport::acceptor::{Acceptor, Credentials},
};
use batch::{Batch, Waits};
use carom_table::Table;
use connection::{Connection, State};
use deadlines::Deadlines;
use pool::Pool;
use std::{collections::VecDeque, sync::Arc};

/// Up to this size a partial head is parsed again on every arrival; beyond it, once a line.
const SHORT_HEAD_BYTES: usize = 512;
/// A buffer for input that has grown beyond this is freed, and not used again.
const POOLED_INPUT_BYTES_MAX: usize = 4 << 10;

/// All connections of one reactor, each known by a small number.
pub struct Server<B> {
    batch: Batch<B>,
    waits: Waits,
    connections: Vec<Connection>,
    free: Vec<usize>,
    /// How many of the open connections are closing to make room.
    evicted: usize,
    deadlines: Deadlines,
    /// The connections that the driver has to look at.
    changed: VecDeque<usize>,
    /// Those whose responses are out and whose backlog can be read.
    resumable: Vec<usize>,
    /// Those that wait for a key exchange.
    handshakes: VecDeque<usize>,
    /// Those whose client has gone. Closing one costs more than a request, and a crowd that leaves
    /// together must not hold up those who stay.
    ending: VecDeque<usize>,
    /// How many connections have come since the last batch.
    newly_accepted: usize,
    acceptor: Option<Acceptor>,
    quic: Option<Box<quic::Quic>>,
    /// Held bytes and new ones are joined here, so that a connection holds only what is left.
    joined: Vec<u8>,
    decrypted: Vec<u8>,
    inputs: Pool,
    counters: Arc<CoreCounters>,
}

impl<B: AsRef<[u8]>> Server<B> {
    pub fn new(table: Table<B>, limits: Limits) -> Self {
        Self {
            batch: Batch::new(Responder::new(table, limits), limits),
            waits: Waits::default(),
            connections: Vec::new(),
            free: Vec::new(),
            evicted: 0,
            deadlines: Deadlines::new(&limits),
            changed: VecDeque::new(),
            resumable: Vec::new(),
            handshakes: VecDeque::new(),
            ending: VecDeque::new(),
            newly_accepted: 0,
            acceptor: None,
            quic: None,
            joined: Vec::new(),
            decrypted: Vec::new(),
            inputs: Pool::new(POOLED_INPUT_BYTES_MAX),
            counters: Arc::default(),
        }
    }

    pub(crate) fn counters(&self) -> &Arc<CoreCounters> {
        &self.counters
    }

    /// The table, which may change only between [`Server::answer`] and the next input.
    pub fn table_mut(&mut self) -> &mut Table<B> {
        assert!(self.batch.is_empty(), "a lookup under way refers to the table");
        &mut self.batch.responder.table
    }

    pub(crate) fn record(&mut self, clicks: Option<ClickRecorder>, log: Option<AccessRecorder>) {
        self.batch.responder.clicks = clicks;
        self.batch.responder.access_log = log;
    }

    pub fn set_front(&mut self, front: Front) {
        self.batch.responder.set_front(front);
    }

    /// For new handshakes. Those under way keep what they began with.
    pub fn set_credentials(&mut self, credentials: &Credentials) {
        self.acceptor = Some(Acceptor::new(credentials));
        if let Some(quic) = &mut self.quic {
            quic.endpoint.set_certificates(&credentials.certificates);
        }
        self.batch.responder.certificates = Some(credentials.certificates.clone());
    }

    /// Until its first table has come, an engine answers 503 and not 404.
    pub fn set_table_known(&mut self, known: bool) {
        self.batch.responder.table_known = known;
    }

    #[inline]
    pub fn set_time(&mut self, now: Now) {
        self.batch.clock.set(now);
        self.batch.responder.guard.set_time(now.steady_ms);
    }

    #[inline]
    pub fn now(&self) -> Now {
        self.batch.clock.now
    }

    pub fn open_count(&self) -> usize {
        self.connections.len() - self.free.len()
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
            let rest = self.batch.read(id, connection, bytes);
            if !rest.is_empty() {
                self.inputs.fill(&mut connection.input).extend_from_slice(rest);
            }
        } else {
            let held_bytes = connection.input.len() + bytes.len();
            let long_head = connection.is_reading_head()
                && (SHORT_HEAD_BYTES..self.batch.limits.head_bytes_max).contains(&held_bytes);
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
        // One iteration can deliver megabytes. Moving those for every few requests would be quadratic.
        if more.is_empty() && connection.input.len() - connection.input_start > BACKLOG_BYTES_MAX {
            let held = std::mem::take(&mut connection.input);
            let rest = self.batch.read(id, connection, &held[connection.input_start..]);
            connection.input_start = held.len() - rest.len();
            connection.input = held;
            if connection.backlogged {
                return;
            }
        }
        let start = std::mem::take(&mut connection.input_start);
        self.joined.clear();
        self.joined.extend_from_slice(&connection.input[start..]);
        self.joined.extend_from_slice(more);
        connection.input.clear();
        match self.batch.read(id, connection, &self.joined) {
            [] => self.inputs.reclaim(&mut connection.input),
            rest => connection.input.extend_from_slice(rest),
        }
    }

    /// The client has closed its side. What it asked before is still answered.
    pub fn end_input(&mut self, id: usize) {
        if !std::mem::replace(&mut self.connections[id].input_ended, true) {
            self.ending.push_back(id);
        }
    }

    /// The socket has failed.
    pub fn abort(&mut self, id: usize) {
        if std::mem::replace(&mut self.connections[id].state, State::Aborted) != State::Aborted {
            self.ending.push_back(id);
        }
    }

    /// Whether [`Server::answer`] has work even if nothing more happens.
    #[inline]
    pub fn has_backlog(&self) -> bool {
        !self.resumable.is_empty() || self.waits.errands.has_reports() || self.has_rationed_work()
    }

    /// Whether work waits of which each iteration does only a little.
    #[inline]
    pub fn has_rationed_work(&self) -> bool {
        !self.handshakes.is_empty()
            || !self.ending.is_empty()
            || self.deadlines.earliest_ms() <= self.now().steady_ms
    }

    /// Ends the connections that are over, and answers every request that has come.
    #[inline]
    pub fn answer(&mut self) {
        // As many may go as have come, so that the queue cannot grow without end.
        let endings = ENDINGS_PER_ITERATION_MAX + std::mem::take(&mut self.newly_accepted);
        if !self.ending.is_empty() {
            self.resumable.extend(self.ending.drain(..endings.min(self.ending.len())));
        }
        if !self.handshakes.is_empty() {
            self.shake_hands();
        }
        if self.waits.errands.has_reports() {
            self.take_reports();
        }
        while let Some(id) = self.resumable.pop() {
            self.resume(id);
        }
        if self.deadlines.earliest_ms() <= self.now().steady_ms {
            self.expire();
        }
        self.batch.answer(&mut self.connections, &mut self.waits, &self.counters);
    }

    fn resume(&mut self, id: usize) {
        if self.connections[id].state == State::Free {
            return;
        }
        if self.connections[id].parked {
            self.batch.unpark(id, &mut self.connections[id], &mut self.waits.parking);
        }
        if self.connections[id].is_quic() {
            return self.read_streams(id);
        }
        self.read_held(id, &[]);
        let connection = &mut self.connections[id];
        if connection.input_ended && connection.state == State::Open && !connection.has_unread() {
            if connection.owes_request() {
                self.batch.refuse(id, connection, Status::BadRequest);
            } else {
                connection.state = State::Closing { linger: false };
            }
        }
        self.mark_changed(id);
    }

    /// Has [`Server::next_changed`] name this connection.
    #[inline(always)]
    pub fn mark_changed(&mut self, id: usize) {
        if !std::mem::replace(&mut self.connections[id].changed, true) {
            self.changed.push_back(id);
        }
    }

    /// The next connection whose socket needs attention. It may have output to take.
    #[inline]
    pub fn next_changed(&mut self) -> Option<(usize, Wants)> {
        let mut id = self.changed.pop_front()?;
        while self.connections[id].wire.is_some() {
            if !self.connections[id].is_quic() {
                self.seal(id);
                break;
            }
            self.tend_quic(id);
            id = self.changed.pop_front()?;
        }
        self.settle(id);
        Some((id, self.connections[id].wants()))
    }

    /// Draws the consequences of what has changed: for held-up requests, and for the deadline.
    #[inline(always)]
    fn settle(&mut self, id: usize) {
        let now_ms = self.now().steady_ms;
        let connection = &mut self.connections[id];
        connection.changed = false;
        if connection.answering && !connection.has_output() {
            connection.answering = false;
            if connection.is_held_up() {
                self.resumable.push(id);
            }
        }
        // Bytes that trickle in move no deadline. Only progress does, or a new thing to wait for.
        let waiting = connection.waiting();
        if std::mem::take(&mut connection.progressed) || waiting != connection.waiting {
            connection.waiting = waiting;
            self.deadlines.restart(id, waiting, now_ms);
        }
    }

    /// Hands over what a connection has to send. It gives no more until that has come back
    /// through [`Server::sent`].
    #[inline]
    pub fn take_output(&mut self, id: usize) -> Option<Output> {
        let connection = &mut self.connections[id];
        if connection.sending || connection.outgoing().is_empty() {
            return None;
        }
        connection.sending = true;
        let is_last = connection.has_last_output();
        Some(Output::new(std::mem::take(connection.outgoing()), is_last))
    }

    /// Says how much of `output` has been sent. Gives it back if some is left.
    #[inline]
    #[must_use]
    pub fn sent(&mut self, id: usize, output: Output, bytes: usize) -> Option<Output> {
        self.mark_changed(id);
        let connection = &mut self.connections[id];
        // Replies to pings and the like earn no more time.
        connection.progressed |= connection.answering;
        match output.advance(bytes) {
            output::Advanced::Partly(rest) => return Some(rest),
            output::Advanced::Wholly(mut buffer) => self.batch.outputs.reclaim(&mut buffer),
        }
        connection.sending = false;
        // After a response, it is `settle` that resumes the connection.
        if !connection.answering && connection.is_held_up() {
            self.resumable.push(id);
        }
        None
    }
}
