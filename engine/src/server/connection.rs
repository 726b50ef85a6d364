//! One connection's state, and what follows from it for its socket and its deadline.

use super::wire::Wire;
use crate::limits::{BACKLOG_BYTES_MAX, LINGER_MS, Limits, REQUESTS_PER_TURN_MAX};
use crate::{protocol::http1::chunked::Chunked, respond::guard::Client};

#[derive(Default)]
pub enum Phase {
    /// The slot holds no connection.
    #[default]
    Free,
    Head,
    /// Bytes left of a body whose request is answered already.
    Body(u64),
    /// The answer waits until the body's framing has proved valid.
    Chunked {
        head: Box<[u8]>,
        body: Chunked,
    },
    /// The input is HTTP/2's frames.
    Streams,
    /// No more requests are taken. With `linger`, the client may still be sending.
    Closing {
        linger: bool,
    },
    Aborted,
}

/// What a driver is to do with a socket, besides sending its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wants {
    Read,
    /// Stop reading: the client has to take its answers first.
    Pause,
    /// Send the rest; [`Wants::Close`] follows.
    Finish,
    /// End our side of the stream, and read on until the client ends its own.
    Linger,
    Close,
    /// Close now, with output unsent.
    Abort,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Waiting {
    #[default]
    NextRequest,
    RestOfRequest,
    Reader,
    Disk,
    End,
}

#[derive(Default)]
pub struct Connection {
    pub phase: Phase,
    /// Received and not yet parsed.
    pub input: Vec<u8>,
    /// How much of a long backlog in `input` is parsed already.
    pub input_start: usize,
    /// Neither moves nor changes until all of it is sent: the kernel may be reading it.
    pub output: Vec<u8>,
    pub sent_bytes: usize,
    pub wire: Option<Box<Wire>>,
    pub client: Client,
    /// As an IPv6 address.
    pub peer: [u8; 16],
    pub deadline_ms: u64,
    pub waiting: Waiting,
    /// Requests of this turn that have no answer yet.
    pub asked: u16,
    /// `input` may hold whole requests, which had to wait for their turn.
    pub backlogged: bool,
    pub input_ended: bool,
    pub has_asked: bool,
    /// A request of it waits for the disk.
    pub parked: bool,
    /// Something was answered or sent, which earns a new deadline.
    pub progressed: bool,
    /// It is in the list that the driver goes through.
    pub changed: bool,
}

impl Connection {
    #[inline(always)]
    pub fn may_ask(&self) -> bool {
        self.output.is_empty() && self.asked < REQUESTS_PER_TURN_MAX && !self.parked
    }

    #[inline(always)]
    pub fn is_answered(&self) -> bool {
        self.asked == 0 && !self.parked
    }

    #[inline(always)]
    pub fn wants(&self) -> Wants {
        match self.phase {
            Phase::Free | Phase::Aborted => Wants::Abort,
            Phase::Closing { linger } => {
                match (linger && !self.input_ended, self.output.is_empty() && self.is_answered()) {
                    (true, true) => Wants::Linger,
                    (true, false) => Wants::Pause,
                    (false, true) => Wants::Close,
                    (false, false) => Wants::Finish,
                }
            }
            _ if self.input_ended
                || (self.backlogged
                    && self.input.len() - self.input_start >= BACKLOG_BYTES_MAX) =>
            {
                Wants::Pause
            }
            _ => Wants::Read,
        }
    }

    /// Bytes that trickle in move no deadline; only progress or a new thing to wait for does.
    #[inline(always)]
    pub fn update_deadline(&mut self, steady_ms: u64, limits: &Limits, drain_idle_ms: Option<u64>) {
        let waiting = match self.phase {
            _ if !self.output.is_empty() => Waiting::Reader,
            _ if self.parked => Waiting::Disk,
            Phase::Closing { .. } => Waiting::End,
            Phase::Head | Phase::Streams if self.input.is_empty() => Waiting::NextRequest,
            _ => Waiting::RestOfRequest,
        };
        if std::mem::take(&mut self.progressed) || waiting != self.waiting {
            self.waiting = waiting;
            self.deadline_ms = steady_ms
                + match waiting {
                    Waiting::NextRequest => drain_idle_ms.unwrap_or(if self.has_asked {
                        limits.idle_timeout_ms
                    } else {
                        limits.request_timeout_ms
                    }),
                    Waiting::End => LINGER_MS,
                    _ => limits.request_timeout_ms,
                };
        }
    }
}
