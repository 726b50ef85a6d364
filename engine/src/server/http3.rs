//! Between the streams of QUIC and HTTP/3: bytes up to the session, and its actions down.

use super::{
    Server,
    connection::{Connection, Protocol, QuicWire, State},
};
use crate::{
    message::StreamEnd,
    protocol::http3::{Action, Flow, Session},
    transport::quic::StreamEvent,
};

impl<B: AsRef<[u8]>> Server<B> {
    /// Takes what requests it can. The others wait in QUIC, within its windows.
    #[inline(never)]
    pub(super) fn read_streams(&mut self, id: usize) {
        self.mark_changed(id);
        let connection = &mut self.connections[id];
        connection.backlogged = false;
        while connection.state == State::Open {
            if !connection.may_ask() {
                connection.backlogged = true;
                return;
            }
            let (session, quic, _) = parts(connection);
            if !quic.is_identified {
                return;
            }
            let stream = match quic.transport.next_stream_event() {
                None => return,
                Some(StreamEvent::Readable(stream)) => stream,
                Some(StreamEvent::Stopped(stream)) => {
                    session.cancel(stream);
                    if session.failure().is_some() {
                        connection.state = State::Aborted;
                    }
                    continue;
                }
            };
            let is_early = !quic.is_established;
            let end = match quic.transport.read(stream, &mut self.decrypted) {
                None => continue,
                Some(StreamEnd::NotYet) if self.decrypted.is_empty() => continue,
                Some(end) => end,
            };
            let asked_before = connection.asked;
            let flow = self.batch.read_http3(id, connection, stream, (&self.decrypted, end));
            self.decrypted.clear();
            if is_early && connection.asked > asked_before {
                self.counters.early_requests.add(1);
            }
            if let Flow::Stop(error) = flow {
                let (_, quic, _) = parts(connection);
                quic.transport.stop_reading(stream, error as u32);
            }
        }
    }

    /// Gives QUIC as much of the output as its windows take.
    pub(super) fn write_streams(&mut self, id: usize) {
        let connection = &mut self.connections[id];
        let is_closing = matches!(connection.state, State::Closing { .. });
        let (session, quic, output) = parts(connection);
        if is_closing {
            session.end(output);
        } else if self.batch.draining {
            session.ask_to_leave(output);
        }
        let mut read_bytes = 0;
        let mut kept_bytes = 0;
        // Later bytes for a stream must not overtake those that had no room.
        let mut blocked = Vec::new();
        session.actions.retain_mut(|action| match action {
            Action::Reset { stream, error } => {
                quic.transport.reset(*stream, *error as u32);
                false
            }
            Action::Send { stream, bytes, ends } => {
                let mut unsent = read_bytes..read_bytes + *bytes;
                read_bytes = unsent.end;
                if !blocked.contains(stream) {
                    unsent.start += quic.transport.write(*stream, &output[unsent.clone()], *ends);
                }
                *bytes = unsent.len();
                output.copy_within(unsent, kept_bytes);
                kept_bytes += *bytes;
                let is_blocked = *bytes > 0;
                if is_blocked {
                    blocked.push(*stream);
                }
                is_blocked
            }
        });
        output.truncate(kept_bytes);
        if output.is_empty() {
            self.batch.outputs.reclaim(output);
        }
    }
}

fn parts(connection: &mut Connection) -> (&mut Session, &mut QuicWire, &mut Vec<u8>) {
    let Connection { protocol: Protocol::Http3(session), wire: Some(wire), output, .. } =
        connection
    else {
        unreachable!("only a connection over QUIC comes here");
    };
    (session, wire.quic.as_mut().expect("HTTP/3 runs on QUIC"), output)
}
