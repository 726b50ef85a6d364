//! A connection's way through `transport`: its PROXY header, its handshake and its encryption.

use super::{
    Server,
    connection::{Connection, Protocol, State, Wire},
};
use crate::{
    limits::{
        HANDSHAKE_WAIT_MS_MAX, HANDSHAKES_PER_ITERATION_MAX, REQUESTS_PER_HANDSHAKE, WIRE_BYTES_MAX,
    },
    message::Channel,
    metrics::CoreCounters,
    protocol::http2::{self, ErrorCode},
    transport::{
        proxy::{self, Header},
        tls::Input,
    },
};
use rustls::HandshakeKind;

impl<B: AsRef<[u8]>> Server<B> {
    pub(super) fn receive_wrapped(&mut self, id: usize, bytes: &[u8]) {
        self.mark_changed(id);
        let now_ms = self.now().steady_ms;
        let connection = &mut self.connections[id];
        if let State::Closing { linger } = &mut connection.state {
            *linger = true;
        }
        let Connection { state: State::Open, wire: Some(wire), .. } = connection else { return };
        self.inputs.fill(&mut wire.held).extend_from_slice(bytes);
        match &wire.tls {
            _ if wire.held.len() > WIRE_BYTES_MAX => self.abort(id),
            _ if wire.awaits_proxy_header => self.read_proxy_header(id),
            _ if wire.queued_at_ms.is_some() => {}
            Some(tls) if tls.awaits_key_exchange() => {
                wire.queued_at_ms = Some(now_ms);
                // A handshake that has begun goes first, or the work spent on it might be lost.
                if tls.has_begun() {
                    self.handshakes.push_front(id);
                } else {
                    self.handshakes.push_back(id);
                }
            }
            _ => self.decrypt(id),
        }
    }

    fn read_proxy_header(&mut self, id: usize) {
        let connection = &mut self.connections[id];
        let Some(wire) = &mut connection.wire else { return };
        let (bytes, client) = match proxy::parse(&wire.held) {
            Some(Header::Whole { bytes, client }) => (bytes, client),
            Some(Header::Partial) => return,
            None => return self.abort(id),
        };
        let mut held = std::mem::take(&mut wire.held);
        wire.awaits_proxy_header = false;
        connection.wire.take_if(|wire| wire.tls.is_none());
        if client.is_some_and(|client| !self.identify(id, client)) {
            self.abort(id);
        } else if bytes < held.len() {
            self.receive(id, &held[bytes..]);
        }
        self.inputs.reclaim(&mut held);
    }

    /// Makes few key exchanges in one iteration, so that a flood of hellos cannot hold up the open
    /// connections. A hello that has waited too long is dropped before it has cost a signature.
    pub(super) fn shake_hands(&mut self) {
        let share = 1 + self.batch.last_size / REQUESTS_PER_HANDSHAKE;
        let mut left = share.min(HANDSHAKES_PER_ITERATION_MAX);
        while left > 0
            && let Some(id) = self.handshakes.pop_front()
        {
            let connection = &mut self.connections[id];
            let queued_at_ms = connection.wire.as_mut().and_then(|wire| wire.queued_at_ms.take());
            let Some(queued_at_ms) = queued_at_ms.filter(|_| connection.state == State::Open)
            else {
                continue;
            };
            if self.now().steady_ms > queued_at_ms + HANDSHAKE_WAIT_MS_MAX {
                self.counters.shed.add(1);
                self.abort(id);
                continue;
            }
            if self.connections[id].is_quic() {
                if self.shake_hands_over_quic(id) {
                    left -= 1;
                }
                continue;
            }
            // A client that has closed its side after a first hello can never finish the handshake.
            let input_ended = self.connections[id].input_ended;
            if !input_ended || self.connections[id].has_begun_tls() {
                self.decrypt(id);
            }
            if input_ended {
                self.ending.push_back(id);
            }
            // A piece of a first hello costs next to nothing.
            if self.connections[id].has_begun_tls() {
                left -= 1;
            }
        }
    }

    fn decrypt(&mut self, id: usize) {
        let connection = &mut self.connections[id];
        let Some(Wire { tls: Some(tls), held, sealed, .. }) = connection.wire.as_deref_mut() else {
            return;
        };
        let Some(acceptor) = &mut self.acceptor else { return };
        let mut decrypted = std::mem::take(&mut self.decrypted);
        let could_send = tls.may_send();
        let was_established = tls.is_established();
        let input = tls.read(acceptor, held, &mut decrypted, self.batch.outputs.fill(sealed));
        if held.is_empty() {
            self.inputs.reclaim(held);
        }
        if !was_established && tls.is_established() {
            count_handshake(tls.handshake_kind(), &self.counters);
        }
        if !could_send && tls.may_send() && tls.chose_http2() {
            let out = self.batch.outputs.fill(&mut connection.output);
            let session = http2::Session::new(self.batch.limits.head_bytes_max, out);
            connection.protocol = Protocol::Http2(Box::new(session));
            connection.peer.channel = Channel::Http2;
        }
        if input == Input::Failed {
            self.counters.tls_errors.add(1);
            connection.state = State::Closing { linger: true };
        } else if !decrypted.is_empty() {
            self.receive_plain(id, &decrypted);
        }
        if input == Input::Ended {
            self.end_input(id);
        }
        decrypted.clear();
        self.decrypted = decrypted;
        self.mark_changed(id);
    }

    /// Encrypts what this iteration has written, with GOAWAY and TLS's closing alert if the
    /// connection is over.
    pub(super) fn seal(&mut self, id: usize) {
        let connection = &mut self.connections[id];
        let closing = connection.has_last_output();
        let Some(Wire { tls: Some(tls), held, sealed, .. }) = connection.wire.as_deref_mut() else {
            return;
        };
        let outputs = &mut self.batch.outputs;
        let plain = &mut connection.output;
        // This is how browsers leave. Their socket is gone, and a goodbye would only draw a reset.
        let has_hung_up = connection.input_ended
            && !tls.is_closed_by_client()
            && matches!(connection.protocol, Protocol::Http2(_));
        let closing = closing && !(has_hung_up && plain.is_empty());
        match &mut connection.protocol {
            Protocol::Http2(session) if closing => {
                session.end(ErrorCode::None, outputs.fill(plain))
            }
            Protocol::Http2(session) if self.batch.draining && !has_hung_up => {
                session.ask_to_leave(plain)
            }
            _ => {}
        }
        if (closing || !plain.is_empty()) && !tls.write(held, plain, closing, outputs.fill(sealed))
        {
            connection.state = State::Closing { linger: true };
        }
        outputs.reclaim(plain);
        if sealed.is_empty() {
            outputs.reclaim(sealed);
        }
    }
}

pub(super) fn count_handshake(kind: Option<HandshakeKind>, counters: &CoreCounters) {
    counters.handshakes.add(1);
    match kind {
        Some(HandshakeKind::Resumed) => counters.resumptions.add(1),
        Some(HandshakeKind::FullWithHelloRetryRequest) => counters.second_hellos.add(1),
        Some(HandshakeKind::Full) | None => {}
    }
}
