//! Connections over QUIC: which are admitted, their turn in the queue of handshakes, and their end.

use super::{
    Server,
    connection::{Protocol, QuicWire, State, Wire},
    deadlines::Deadlines,
    wire::count_handshake,
};
use crate::{
    limits::{
        ENDINGS_PER_ITERATION_MAX, HANDSHAKES_QUEUED_BEFORE_RETRY, QUIC_CONNECTIONS_MAX,
        RETRY_WAIT_MS, UNVALIDATED_MAX,
    },
    message::Channel,
    protocol::http3::{self, ErrorCode},
    respond::Peer,
    transport::quic::{
        self, Arrival, Attempt, CloseCause, Datagram, Endpoint, FirstIds, Home, Outgoing, Packet,
        ResetKey,
    },
};
use std::time::Instant;

const ENABLED: &str = "only a server with QUIC has such a connection";

pub struct Quic {
    pub endpoint: Endpoint,
    /// A second list of these connections alone, since they have a bound of their own.
    idle: Deadlines,
    open: usize,
    /// Those whose address may be forged.
    unidentified: usize,
    /// Until then a client may answer our last Retry, whose token no other reactor can read.
    retried_until_ms: u64,
}

impl<B: AsRef<[u8]>> Server<B> {
    /// Call it before [`Server::set_credentials`].
    pub fn enable_quic(&mut self, home: Home, reset_key: &ResetKey, now: Instant) {
        let limits = &self.batch.limits;
        let endpoint = Endpoint::new(home, reset_key, limits, now);
        let idle = Deadlines::new(limits);
        self.quic =
            Some(Box::new(Quic { endpoint, idle, open: 0, unidentified: 0, retried_until_ms: 0 }));
    }

    /// Has a connection's responses say that HTTP/3 is served on the port that it has come to.
    pub fn advertise_http3(&mut self, id: usize, port: u16) {
        if self.quic.is_some() {
            let public_port = self.batch.responder.front().http3_port;
            self.connections[id].peer.http3_port = public_port.or(Some(port));
        }
    }

    /// QUIC measures round trips, and so needs a finer time than the deadlines do.
    pub fn set_precise_time(&mut self, now: Instant) {
        let Some(quic) = &mut self.quic else { return };
        quic.endpoint.now = now;
        for _ in 0..4 * ENDINGS_PER_ITERATION_MAX {
            let Some(id) = self.quic.as_mut().and_then(|quic| quic.endpoint.pop_due()) else {
                break;
            };
            self.connections[id].quic().expect("its timer ends with it").transport.time_out(now);
            self.mark_changed(id);
        }
    }

    /// When [`Server::set_precise_time`] next has something to do.
    pub fn quic_timer_ms(&self) -> Option<u64> {
        let endpoint = &self.quic.as_ref()?.endpoint;
        let wait = endpoint.earliest_timer()?.saturating_duration_since(endpoint.now);
        Some(self.now().steady_ms + wait.as_millis() as u64)
    }

    /// Until when a drain has to wait for clients of which nothing is kept.
    pub fn expects_clients_until_ms(&self) -> Option<u64> {
        let until_ms = self.quic.as_ref()?.retried_until_ms;
        (until_ms > self.now().steady_ms).then_some(until_ms)
    }

    /// The other reactor that a datagram seems to be for.
    pub fn other_home_of(&self, datagram: &[u8]) -> Option<Home> {
        self.quic.as_ref()?.endpoint.other_home_of(datagram)
    }

    /// For a successor, the handshakes that have begun here. They stay where this says they are.
    pub fn claim_first_ids(&mut self) -> FirstIds {
        let endpoint = &mut self.quic.as_mut().expect(ENABLED).endpoint;
        let mut first_ids = endpoint.moved().clone();
        let wires = self.connections.iter_mut().filter_map(|connection| connection.quic());
        for wire in wires.filter(|wire| !wire.is_established && !wire.transport.is_over()) {
            wire.transport.claim_first_id(endpoint, &mut first_ids);
        }
        first_ids
    }

    pub fn take_datagrams(&mut self, take: impl FnMut(Outgoing<'_>)) {
        if let Some(quic) = &mut self.quic {
            quic.endpoint.take_outgoing(take);
        }
    }

    pub fn receive_datagram(&mut self, datagram: Datagram<'_>) {
        let Some(quic) = &mut self.quic else { return };
        match quic.endpoint.receive(datagram) {
            Arrival::Handled => {}
            Arrival::New(attempt) => self.admit_quic(attempt, datagram),
            Arrival::Known(id, packet) => self.receive_packet(id, packet),
        }
    }

    fn quic(&mut self) -> &mut Quic {
        self.quic.as_mut().expect(ENABLED)
    }

    fn admit_quic(&mut self, attempt: Attempt, first: Datagram<'_>) {
        let address = attempt.path.remote.ip();
        let front = self.batch.responder.front();
        // QUIC has no PROXY header. The visitor would pass for the proxy, and its headers be believed.
        let is_hidden = front.proxy_protocol && front.trusts(address);
        // What a successor passes on has begun with us.
        let has_begun = first.is_passed_on || attempt.is_validated();
        if is_hidden || (self.batch.draining && !has_begun) {
            self.counters.refused.add(1);
            return self.quic().endpoint.refuse(attempt);
        }
        // Until its address is proved it is nobody's, or a forger could use up another's limits.
        let is_identified = attempt.is_validated();
        let peer = match is_identified {
            true => Peer::at(address, Channel::Http3, front),
            false => Peer { channel: Channel::Http3, ..Peer::default() },
        };
        let is_loaded = self.handshakes.len() >= HANDSHAKES_QUEUED_BEFORE_RETRY
            || self.quic().unidentified >= UNVALIDATED_MAX;
        if is_loaded && !is_identified {
            self.counters.quic_retries.add(1);
            self.quic().retried_until_ms = self.now().steady_ms + RETRY_WAIT_MS;
            return self.quic().endpoint.retry(attempt);
        }
        if self.quic().open >= QUIC_CONNECTIONS_MAX && !self.evict_quic() {
            self.counters.refused.add(1);
            return self.quic().endpoint.refuse(attempt);
        }
        let Ok(id) = self.open_for(peer) else { return self.quic().endpoint.refuse(attempt) };
        self.advertise_http3(id, attempt.path.local.port());

        let quic = self.quic.as_mut().expect(ENABLED);
        quic.idle.add_slots_through(id);
        quic.open += 1;
        quic.unidentified += usize::from(!is_identified);
        self.counters.quic_connections.set(quic.open as u64);
        let wire = QuicWire {
            transport: quic::Connection::new(&mut quic.endpoint, id, attempt, first),
            is_identified,
            is_established: false,
            withheld: Vec::new(),
            unfinished_streams: 0,
        };
        let queued_at_ms = Some(self.now().steady_ms);
        let connection = &mut self.connections[id];
        let out = self.batch.outputs.fill(&mut connection.output);
        let session = http3::Session::new(self.batch.limits.head_bytes_max, out);
        connection.protocol = Protocol::Http3(Box::new(session));
        connection.wire =
            Some(Box::new(Wire { quic: Some(Box::new(wire)), queued_at_ms, ..Wire::default() }));
        self.handshakes.push_back(id);
    }

    /// The connection is gone by the end of this iteration. False if none is idle.
    fn evict_quic(&mut self) -> bool {
        let now_ms = self.now().steady_ms;
        while let Some(id) = self.quic().idle.pop_longest_idle(now_ms) {
            if self.evict_if_idle(id) {
                return true;
            }
        }
        false
    }

    fn receive_packet(&mut self, id: usize, packet: Packet) {
        let now_ms = self.now().steady_ms;
        let Some(Wire { quic: Some(quic), queued_at_ms, .. }) =
            self.connections[id].wire.as_deref_mut()
        else {
            unreachable!("the endpoint forgets a connection before the server does");
        };
        if quic.is_established || quic.transport.handshake_kind().is_some() {
            quic.transport.receive(packet);
            return self.follow_handshake(id);
        }
        quic.transport.hold(packet);
        // A handshake that has begun goes first, or the work spent on it might be lost.
        if queued_at_ms.is_none() {
            *queued_at_ms = Some(now_ms);
            self.handshakes.push_front(id);
        }
    }

    /// False if that has cost no key exchange. Pieces of hellos and junk must not use up the turns.
    #[inline(never)]
    pub(super) fn shake_hands_over_quic(&mut self, id: usize) -> bool {
        let endpoint = &mut self.quic.as_mut().expect(ENABLED).endpoint;
        let transport = &mut self.connections[id].quic().expect(ENABLED).transport;
        let may_have_exchanged = transport.shake_hands(endpoint);
        self.follow_handshake(id);
        may_have_exchanged
    }

    /// Acts on what the last packets have proved, and reads their requests.
    fn follow_handshake(&mut self, id: usize) {
        let quic = self.connections[id].quic().expect(ENABLED);
        if !quic.is_identified && quic.transport.has_proved_address() {
            let address = quic.transport.path().remote.ip();
            if !self.identify(id, address) {
                return self.abort(id);
            }
            self.connections[id].quic().expect(ENABLED).is_identified = true;
            self.quic().unidentified -= 1;
        }
        let connection = &mut self.connections[id];
        let quic = connection.quic().expect(ENABLED);
        if !quic.is_established && quic.transport.is_established() {
            quic.is_established = true;
            count_handshake(quic.transport.handshake_kind(), &self.counters);
            self.counters.quic_handshakes.add(1);
            for (stream, query) in std::mem::take(&mut quic.withheld) {
                self.batch.resume_stream(id, connection, stream, &query);
            }
        }
        self.read_streams(id);
    }

    /// What a driver does for a socket: sends the output, and ends the connection if it is over.
    #[inline(never)]
    pub(super) fn tend_quic(&mut self, id: usize) {
        self.write_streams(id);
        let quic = self.quic.as_mut().expect(ENABLED);
        let connection = &mut self.connections[id];
        let state = connection.state;
        let wire = connection.quic().expect(ENABLED);
        wire.unfinished_streams = wire.transport.unfinished_streams();
        let is_over = wire.transport.is_over() || state != State::Open;
        // When we close, this is the GOAWAY, which quinn would not send once it has closed.
        if state != State::Aborted && !wire.transport.is_over() {
            wire.transport.transmit(&mut quic.endpoint);
        }
        if wire.transport.has_changed_ids_too_often() {
            connection.state = State::Aborted;
        }
        if is_over || connection.state == State::Aborted {
            return self.close_quic(id);
        }
        let waited_for = connection.waiting;
        let has_progressed = connection.progressed;
        self.settle(id);
        let waiting = self.connections[id].waiting;
        if has_progressed || waiting != waited_for {
            let now_ms = self.now().steady_ms;
            self.quic().idle.restart(id, waiting, now_ms);
        }
    }

    fn close_quic(&mut self, id: usize) {
        let quic = self.quic.as_mut().expect(ENABLED);
        let connection = &mut self.connections[id];
        let error = match (&connection.protocol, connection.state) {
            (Protocol::Http3(session), State::Aborted) => {
                session.failure().unwrap_or(ErrorCode::ExcessiveLoad)
            }
            _ => ErrorCode::None,
        };
        let wire = connection.quic().expect(ENABLED);
        let cause = wire.transport.close(&mut quic.endpoint, error as u32);
        self.counters.tls_errors.add((cause == Some(CloseCause::TlsAlert)).into());
        quic.open -= 1;
        quic.unidentified -= usize::from(!wire.is_identified);
        quic.idle.cancel(id);
        self.counters.quic_connections.set(quic.open as u64);
        self.release(id);
    }
}
