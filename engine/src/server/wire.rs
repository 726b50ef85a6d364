//! What can stand between a socket and its requests: a PROXY header, TLS, and HTTP/2's frames.
//! A plain connection has no `Wire`, and passes none of this.

use super::{Http, connection::Phase};
use crate::limits::{HANDSHAKE_WAIT_MS_MAX, HANDSHAKES_PER_TURN_MAX, WIRE_BYTES_MAX};
use crate::{
    protocol::http2::{Fault, Session},
    transport::{
        proxy::{self, Header},
        tls::{Input, Tls},
    },
};

#[derive(Default)]
pub struct Wire {
    pub awaits_proxy_header: bool,
    pub tls: Option<Tls>,
    pub h2: Option<Box<Session>>,
    /// Received, and not yet a whole header or record.
    pub held: Vec<u8>,
    /// To send, and not yet encrypted.
    pub plain: Vec<u8>,
    /// To send once the connection's output has gone.
    pub sealed: Vec<u8>,
    /// It is in the queue of handshakes.
    pub queued: bool,
}

impl<B: AsRef<[u8]>> Http<B> {
    pub(super) fn receive_wrapped(&mut self, id: usize, bytes: &[u8]) {
        self.mark_changed(id);
        let connection = &mut self.connections[id];
        if let Phase::Closing { linger } = &mut connection.phase {
            return *linger = true;
        }
        let Some(wire) =
            connection.wire.as_mut().filter(|_| !matches!(connection.phase, Phase::Aborted))
        else {
            return;
        };
        self.inputs.fill(&mut wire.held).extend_from_slice(bytes);
        match &wire.tls {
            _ if wire.held.len() > WIRE_BYTES_MAX => self.abort(id),
            _ if wire.awaits_proxy_header => self.read_proxy_header(id),
            Some(tls) if tls.awaits_hello() => {
                if !std::mem::replace(&mut wire.queued, true) {
                    self.handshakes.push_back((id, self.turn.replier.clock.now.steady_ms));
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
        let held = std::mem::take(&mut wire.held);
        wire.awaits_proxy_header = false;
        connection.wire.take_if(|wire| wire.tls.is_none());
        if client.is_some_and(|client| !self.identify(id, client)) {
            self.abort(id);
        } else if bytes < held.len() {
            self.receive(id, &held[bytes..]);
        }
    }

    /// Answers a few hellos a turn, so that a flood of them cannot starve the open connections.
    /// One that has waited too long is dropped before it has cost a signature.
    pub(super) fn shake_hands(&mut self) {
        let mut left = HANDSHAKES_PER_TURN_MAX;
        while left > 0
            && let Some((id, since_ms)) = self.handshakes.pop_front()
        {
            let Some(wire) = self.connections[id].wire.as_mut().filter(|wire| wire.queued) else {
                continue;
            };
            wire.queued = false;
            if self.now().steady_ms > since_ms + HANDSHAKE_WAIT_MS_MAX {
                self.counters.shed.add(1);
                self.abort(id);
            } else {
                self.decrypt(id);
                left -= usize::from(
                    self.connections[id].wire.as_ref().is_some_and(|wire| !wire.sealed.is_empty()),
                );
            }
        }
    }

    fn decrypt(&mut self, id: usize) {
        let connection = &mut self.connections[id];
        let Some(Wire { tls: Some(tls), h2, held, plain, sealed, .. }) =
            connection.wire.as_deref_mut()
        else {
            return;
        };
        let (mut decrypted, was_established) =
            (std::mem::take(&mut self.decrypted), tls.is_established());
        let input = tls.read(held, &mut decrypted, sealed);
        if held.is_empty() {
            self.inputs.reclaim(held);
        }
        if !was_established && tls.is_established() {
            self.counters.handshakes.add(1);
            if tls.chose_h2() && matches!(connection.phase, Phase::Head) {
                *h2 = Some(Box::new(Session::new(self.turn.limits.head_bytes_max, plain)));
                connection.phase = Phase::Streams;
            }
        }
        match input {
            Input::Failed => {
                self.counters.tls_errors.add(1);
                connection.phase = Phase::Closing { linger: true };
            }
            _ if decrypted.is_empty() => {}
            _ => self.receive_plain(id, &decrypted),
        }
        if input == Input::Ended {
            self.end_input(id);
        }
        decrypted.clear();
        self.decrypted = decrypted;
        self.mark_changed(id);
    }

    /// Encrypts what this turn has written, and makes it the output if that is free.
    pub(super) fn seal(&mut self, id: usize) {
        let connection = &mut self.connections[id];
        let closing = matches!(connection.phase, Phase::Closing { .. }) && connection.is_answered();
        let Some(Wire { tls: Some(tls), h2, held, plain, sealed, .. }) =
            connection.wire.as_deref_mut()
        else {
            return;
        };
        match h2 {
            Some(session) if closing => session.end(Fault::None, plain),
            Some(session) if self.turn.drain_idle_ms.is_some() => session.ask_to_leave(plain),
            _ => {}
        }
        if (closing || !plain.is_empty())
            && !tls.write(held, plain, closing, self.outputs.fill(sealed))
        {
            connection.phase = Phase::Closing { linger: true };
        }
        self.outputs.reclaim(plain);
        if connection.output.is_empty() && !sealed.is_empty() {
            std::mem::swap(&mut connection.output, sealed);
        }
        if sealed.is_empty() {
            self.outputs.reclaim(sealed);
        }
    }
}
