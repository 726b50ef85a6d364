//! One connection's state, and what follows from it for its socket and its deadline.

use super::deadlines::Waiting;
use crate::{
    limits::{BACKLOG_BYTES_MAX, REQUESTS_PER_BATCH_MAX},
    protocol::{Awaits, http1, http2, http3},
    respond::{Peer, SavedQuery},
    transport::{quic, tls::Tls},
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    /// The slot holds no connection.
    #[default]
    Free,
    Open,
    /// No more requests are taken. With `linger`, the client may still be sending.
    Closing {
        linger: bool,
    },
    Aborted,
}

pub enum Protocol {
    Http1(http1::Decoder),
    Http2(Box<http2::Session>),
    Http3(Box<http3::Session>),
}

impl Default for Protocol {
    fn default() -> Self {
        Self::Http1(http1::Decoder::Head)
    }
}

/// What a connection's requests so far say of its future.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Usage {
    #[default]
    Unused,
    /// A browser has opened one link, and is unlikely to ask again.
    OneVisit,
    Other,
}

/// What a driver is to do with a socket, besides sending its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wants {
    Read,
    /// Stop reading: the client has to take its responses first.
    Pause,
    /// Send the rest; [`Wants::Close`] follows.
    Finish,
    /// End our side of the stream, and read on until the client ends its own.
    Linger,
    Close,
    /// Close now, with output unsent.
    Abort,
}

/// What stands between a socket and its requests. A plain connection has none.
#[derive(Default)]
pub struct Wire {
    pub awaits_proxy_header: bool,
    pub tls: Option<Tls>,
    pub quic: Option<Box<QuicWire>>,
    /// Received, and not yet a whole header or record.
    pub held: Vec<u8>,
    /// Encrypted, and not yet taken by the driver.
    pub sealed: Vec<u8>,
    /// Since when it is in the queue of handshakes.
    pub queued_at_ms: Option<u64>,
}

pub struct QuicWire {
    pub transport: quic::Connection,
    /// Its address is believed, so it counts as that client's and its requests are read.
    pub is_identified: bool,
    /// What it has asked before may be a replay.
    pub is_established: bool,
    /// Requests from before then that need an errand, with their streams.
    pub withheld: Vec<(u32, SavedQuery)>,
    /// What the transport last said of the streams whose end is not acknowledged.
    pub unfinished_streams: usize,
}

#[derive(Default)]
pub struct Connection {
    pub state: State,
    pub protocol: Protocol,
    pub wire: Option<Box<Wire>>,
    pub peer: Peer,
    /// Received and not yet parsed.
    pub input: Vec<u8>,
    /// How much of a long backlog in `input` is parsed already.
    pub input_start: usize,
    /// What the protocol has written, before any encryption.
    pub output: Vec<u8>,
    pub waiting: Waiting,
    pub usage: Usage,
    /// How many requests it has in this batch.
    pub asked: u16,
    /// The driver has an `Output` of it.
    pub sending: bool,
    /// What it has to send includes a response, or a part of one.
    pub answering: bool,
    /// `input` may hold whole requests, which have to wait for earlier responses to go out.
    pub backlogged: bool,
    pub input_ended: bool,
    /// A request of it waits, and the later ones with it.
    pub parked: bool,
    /// How many of its streams wait for an errand. They hold up no others.
    pub parked_streams: u16,
    /// It is closing to make room.
    pub evicted: bool,
    /// It has earned a new deadline.
    pub progressed: bool,
    /// It is in the list that the driver goes through.
    pub changed: bool,
}

impl Connection {
    #[inline(always)]
    pub fn may_ask(&self) -> bool {
        !self.sending && self.asked < REQUESTS_PER_BATCH_MAX && !self.parked
    }

    #[inline(always)]
    pub fn is_answered(&self) -> bool {
        self.asked == 0 && !self.parked && self.parked_streams == 0
    }

    /// Whether its output so far is all that it will have.
    #[inline(always)]
    pub fn has_last_output(&self) -> bool {
        matches!(self.state, State::Closing { .. }) && self.is_answered()
    }

    /// Whether it has requests that could not be taken up while it was sending.
    #[inline(always)]
    pub fn is_held_up(&self) -> bool {
        self.backlogged || self.parked
    }

    /// Whether input that may hold whole requests has yet to be looked at.
    pub fn has_unread(&self) -> bool {
        self.backlogged || self.wire.as_ref().is_some_and(|wire| wire.queued_at_ms.is_some())
    }

    #[inline(always)]
    pub fn is_quic(&self) -> bool {
        matches!(self.protocol, Protocol::Http3(_))
    }

    pub fn quic(&mut self) -> Option<&mut QuicWire> {
        self.wire.as_mut()?.quic.as_deref_mut()
    }

    pub fn has_begun_tls(&self) -> bool {
        self.wire.as_ref().and_then(|wire| wire.tls.as_ref()).is_some_and(Tls::has_begun)
    }

    pub fn is_reading_head(&self) -> bool {
        matches!(self.protocol, Protocol::Http1(http1::Decoder::Head))
    }

    /// Whether a request in HTTP/1 has begun, which has to be refused if it goes no further.
    pub fn owes_request(&self) -> bool {
        matches!(&self.protocol, Protocol::Http1(decoder) if decoder.owes_request(&self.input))
    }

    /// The bytes for the socket.
    #[inline(always)]
    pub fn outgoing(&mut self) -> &mut Vec<u8> {
        match &mut self.wire {
            Some(wire) => &mut wire.sealed,
            None => &mut self.output,
        }
    }

    #[inline(always)]
    pub fn has_output(&self) -> bool {
        self.sending
            || !self.output.is_empty()
            || self.wire.as_ref().is_some_and(|wire| !wire.sealed.is_empty())
    }

    #[inline(always)]
    pub fn wants(&self) -> Wants {
        match self.state {
            State::Free | State::Aborted => Wants::Abort,
            State::Closing { linger } => {
                let is_done = !self.has_output() && self.is_answered();
                match (linger && !self.input_ended, is_done) {
                    (true, true) => Wants::Linger,
                    (true, false) => Wants::Pause,
                    (false, true) => Wants::Close,
                    (false, false) => Wants::Finish,
                }
            }
            State::Open => {
                let unread_bytes = self.input.len() - self.input_start;
                let is_full = self.backlogged && unread_bytes >= BACKLOG_BYTES_MAX;
                if self.input_ended || is_full { Wants::Pause } else { Wants::Read }
            }
        }
    }

    #[inline(always)]
    pub fn waiting(&self) -> Waiting {
        if self.answering {
            return Waiting::Reader;
        }
        if self.parked || self.parked_streams > 0 {
            return Waiting::Parked;
        }
        if self.state != State::Open {
            return Waiting::End;
        }
        let awaits = match &self.protocol {
            Protocol::Http1(http1::Decoder::Head) if self.input.is_empty() => Awaits::NextRequest,
            Protocol::Http1(_) => Awaits::RestOfRequest,
            Protocol::Http2(session) => session.awaits(&self.input),
            Protocol::Http3(session) => match self.wire.as_ref().and_then(|it| it.quic.as_ref()) {
                Some(quic) if quic.is_established => session.awaits(quic.unfinished_streams),
                _ => return Waiting::Handshake,
            },
        };
        match (awaits, self.usage) {
            (Awaits::Window, _) => Waiting::Reader,
            (Awaits::RestOfRequest, _) => Waiting::RestOfRequest,
            (Awaits::NextRequest, Usage::Unused) => Waiting::FirstRequest,
            (Awaits::NextRequest, Usage::OneVisit) => Waiting::NextVisit,
            (Awaits::NextRequest, Usage::Other) => Waiting::NextRequest,
        }
    }
}
