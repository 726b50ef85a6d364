//! One QUIC connection, from its first datagram to its close.

mod streams;

pub use streams::StreamEvent;

use super::{
    Attempt, Datagram, Endpoint, FirstIds, Packet, Path,
    handshake::Handshake,
    home::{self, destination_id},
    sessions::Holder,
    settings::DATAGRAM_BYTES,
};
use crate::limits::{HELLO_BYTES_MAX, HELLO_WAIT_MS, ID_CHANGES_MAX};
use quinn_proto::{ConnectionError, ConnectionHandle, ConnectionId, EndpointEvent, ServerConfig};
use rustls::HandshakeKind;
use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

/// In one call to the kernel. It is what a new connection's congestion window holds.
const SEGMENTS_MAX: usize = 10;
/// What may go to an address that is not validated, for each byte from it (RFC 9000, section 8).
const AMPLIFICATION_MAX: u64 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CloseCause {
    /// The client has closed it, or gone silent.
    ClientLeft,
    TlsAlert,
    BrokenRule,
}

impl CloseCause {
    fn of(cause: &ConnectionError) -> Self {
        const ALERTS: std::ops::Range<u64> = 0x100..0x200;
        match cause {
            ConnectionError::TransportError(error) if ALERTS.contains(&error.code.into()) => {
                Self::TlsAlert
            }
            ConnectionError::TransportError(_) => Self::BrokenRule,
            _ => Self::ClientLeft,
        }
    }
}

enum Stage {
    /// It waits for its turn, and has cost no public-key operation yet.
    Queued(Attempt, Arc<ServerConfig>),
    Accepted(ConnectionHandle, Box<quinn_proto::Connection>),
    Over,
}

pub struct Connection {
    /// The server's for it.
    number: usize,
    stage: Stage,
    path: Path,
    handshake: Arc<Handshake>,
    /// The ID that the client has made up for us, and the size of the datagram that brought it.
    first_id: Box<[u8]>,
    first_bytes: u64,
    /// The one that we have chosen in its place.
    own_id: Option<ConnectionId>,
    is_validated: bool,
    /// Nothing is sent before then while the hello is not whole. That saves a packet, and leaves
    /// the client free to hear from another reactor.
    quiet_until: Option<Instant>,
    /// Those that have come while it waited for its turn.
    held: Vec<Packet>,
    /// Those not yet reported. quinn would keep one for every frame, and a set has one for each stream.
    events: BTreeSet<StreamEvent>,
    has_own_stream: bool,
    id_changes: u16,
    /// Why it has ended, unless we have closed it.
    close_cause: Option<CloseCause>,
    timer: Option<Instant>,
}

impl Connection {
    pub fn new(
        endpoint: &mut Endpoint,
        number: usize,
        attempt: Attempt,
        first: Datagram<'_>,
    ) -> Self {
        let path = attempt.path;
        let holder = Holder { home: endpoint.home, address: path.remote.ip(), since: endpoint.now };
        let (handshake, config) = endpoint.settings.for_connection(holder);
        let first_id: Box<[u8]> = destination_id(first.bytes).unwrap_or_default().into();
        // No other reactor could read the token of our Retry.
        if !first.is_passed_on && !attempt.is_validated() {
            handshake.findings().may_move = true;
            endpoint.copies.insert(first_id.clone(), vec![first.bytes.into()]);
        }
        Self {
            number,
            is_validated: attempt.is_validated(),
            stage: Stage::Queued(attempt, config),
            path,
            handshake,
            first_id,
            first_bytes: first.bytes.len() as u64,
            quiet_until: Some(endpoint.now + Duration::from_millis(HELLO_WAIT_MS)),
            held: Vec::new(),
            own_id: None,
            events: BTreeSet::new(),
            has_own_stream: false,
            id_changes: 0,
            close_cause: None,
            timer: None,
        }
    }

    fn inner(&mut self) -> Option<&mut quinn_proto::Connection> {
        match &mut self.stage {
            Stage::Accepted(_, inner) => Some(inner),
            Stage::Queued(..) | Stage::Over => None,
        }
    }

    /// The one with which the client began.
    pub fn path(&self) -> Path {
        self.path
    }

    /// Whether the client has shown that it receives at its address, now or when it got its ticket.
    pub fn has_proved_address(&self) -> bool {
        self.is_validated || self.handshake.findings().is_returning
    }

    /// `None` until the key exchange is done.
    pub fn handshake_kind(&self) -> Option<HandshakeKind> {
        self.handshake.findings().kind
    }

    /// Until then, whatever has been read may be a recording that someone else has sent.
    pub fn is_established(&self) -> bool {
        matches!(&self.stage, Stage::Accepted(_, inner) if !inner.is_handshaking() && !inner.is_closed())
    }

    pub fn is_over(&self) -> bool {
        match &self.stage {
            Stage::Queued(..) => false,
            Stage::Accepted(_, inner) => inner.is_closed(),
            Stage::Over => true,
        }
    }

    pub fn has_changed_ids_too_often(&self) -> bool {
        self.id_changes > ID_CHANGES_MAX
    }

    /// Keeps a packet that may cost a key exchange for [`Connection::shake_hands`].
    pub fn hold(&mut self, packet: Packet) {
        if self.held.iter().map(|packet| packet.bytes).sum::<usize>() < HELLO_BYTES_MAX {
            self.held.push(packet);
        }
    }

    /// Takes its turn in the queue of handshakes. False if that has cost no key exchange.
    pub fn shake_hands(&mut self, endpoint: &mut Endpoint) -> bool {
        match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Queued(attempt, config) => self.accept(endpoint, attempt, config),
            other => self.stage = other,
        }
        for packet in std::mem::take(&mut self.held) {
            self.receive(packet);
        }
        let findings = *self.handshake.findings();
        if let Some(home) = findings.belongs_to {
            endpoint.move_to(home, &self.first_id, self.path);
            self.forget(endpoint);
        } else if findings.has_hello {
            self.end_quiet(endpoint);
        }
        findings.kind.is_some() || (findings.has_hello && self.is_over())
    }

    fn accept(&mut self, endpoint: &mut Endpoint, attempt: Attempt, config: Arc<ServerConfig>) {
        let Endpoint { inner, outbox, numbers, now, .. } = endpoint;
        match inner.accept(*attempt.incoming, *now, &mut outbox.scratch, Some(config)) {
            Ok((handle, connection)) => {
                numbers.resize(numbers.len().max(handle.0 + 1), 0);
                numbers[handle.0] = self.number;
                self.own_id = home::last_issued();
                self.stage = Stage::Accepted(handle, Box::new(connection));
                self.collect_events();
            }
            Err(refusal) => {
                self.close_cause = Some(CloseCause::of(&refusal.cause));
                if let Some(transmit) = refusal.response {
                    outbox.send(self.path.local, &transmit);
                }
            }
        }
    }

    fn end_quiet(&mut self, endpoint: &mut Endpoint) {
        self.quiet_until = None;
        self.stay(endpoint);
    }

    /// Notes that this reactor has the handshake, which then moves to no other.
    pub fn claim_first_id(&mut self, endpoint: &mut Endpoint, first_ids: &mut FirstIds) {
        self.stay(endpoint);
        first_ids.insert(&self.first_id, endpoint.home);
    }

    fn stay(&mut self, endpoint: &mut Endpoint) {
        if std::mem::take(&mut self.handshake.findings().may_move) {
            endpoint.copies.remove(&self.first_id);
        }
    }

    pub fn receive(&mut self, packet: Packet) {
        let echoes_id = self.own_id == Some(packet.destination_id);
        self.is_validated |= echoes_id && packet.path.remote == self.path.remote;
        if let Some(inner) = self.inner() {
            inner.handle_event(packet.event);
        }
        self.is_validated |= self.is_established();
        self.collect_events();
    }

    /// For a connection that [`Endpoint::pop_due`] has named.
    pub fn time_out(&mut self, now: Instant) {
        self.timer = None;
        if let Some(inner) = self.inner() {
            inner.handle_timeout(now);
        }
        self.collect_events();
    }

    /// Puts all that can be sent into the endpoint's outbox, and sets the timer.
    pub fn transmit(&mut self, endpoint: &mut Endpoint) {
        if self.quiet_until.is_some_and(|until| until <= endpoint.now) && self.inner().is_some() {
            self.end_quiet(endpoint);
        }
        let Stage::Accepted(handle, inner) = &mut self.stage else { return };
        while let Some(event) = inner.poll_endpoint_events() {
            self.id_changes = self.id_changes.saturating_add(1);
            // `forget` says that, so that no other connection has the handle before then.
            if !event.is_drained()
                && let Some(reply) = endpoint.inner.handle_event(*handle, event)
            {
                inner.handle_event(reply);
            }
        }
        while self.quiet_until.is_none() {
            let segments = match self.is_validated {
                true => SEGMENTS_MAX,
                false => segments_before_validation(inner, self.first_bytes),
            };
            if segments == 0 {
                break;
            }
            match inner.poll_transmit(endpoint.now, segments, &mut endpoint.outbox.scratch) {
                Some(transmit) => endpoint.outbox.send(self.path.local, &transmit),
                None => break,
            }
        }
        endpoint.outbox.scratch.clear();
        let at = [inner.poll_timeout(), self.quiet_until].into_iter().flatten().min();
        self.set_timer(endpoint, at);
    }

    fn set_timer(&mut self, endpoint: &mut Endpoint, at: Option<Instant>) {
        if at != self.timer {
            if let Some(before) = std::mem::replace(&mut self.timer, at) {
                endpoint.timers.remove(&(before, self.number));
            }
            endpoint.timers.extend(at.map(|at| (at, self.number)));
        }
    }

    /// Tells the client, and keeps nothing: what else it sends draws a stateless reset at most.
    pub fn close(&mut self, endpoint: &mut Endpoint, error: u32) -> Option<CloseCause> {
        self.end_quiet(endpoint);
        if let Stage::Accepted(_, inner) = &mut self.stage
            && self.close_cause != Some(CloseCause::ClientLeft)
        {
            inner.close(endpoint.now, error.into(), Default::default());
            self.transmit(endpoint);
        }
        self.forget(endpoint);
        self.close_cause
    }

    fn forget(&mut self, endpoint: &mut Endpoint) {
        self.set_timer(endpoint, None);
        match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Queued(attempt, _) => endpoint.refuse(attempt),
            Stage::Accepted(handle, _) => {
                endpoint.inner.handle_event(handle, EndpointEvent::drained());
            }
            Stage::Over => {}
        }
    }
}

/// quinn keeps the limit too, but sends a whole datagram if a single byte is left of it.
fn segments_before_validation(connection: &quinn_proto::Connection, first_bytes: u64) -> usize {
    let stats = connection.stats();
    let allowed_bytes = AMPLIFICATION_MAX * (first_bytes + stats.udp_rx.bytes);
    let left_bytes = allowed_bytes.saturating_sub(stats.udp_tx.bytes) as usize;
    (left_bytes / DATAGRAM_BYTES).min(SEGMENTS_MAX)
}
