//! The life of a visit, over either transport.

use super::Trace;
use crate::Report;
use mio::{Registry, Token};
use std::{
    io,
    time::{Duration, Instant},
};

/// What a visitor does once it has its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// A bare FIN, as from Chrome, which sends neither GOAWAY nor close_notify. It comes at once if
    /// the server sends GOAWAY. Over QUIC it is one packet that closes the connection.
    CloseAfter(Duration),
    /// It closes only after the server has.
    Stay,
}

impl Ending {
    /// A browser idles for minutes. This is enough for its close to wake the server separately.
    pub const BROWSER: Self = Self::CloseAfter(Duration::from_millis(2));

    pub(super) fn phase_after_answer(self, now: Instant) -> Phase {
        match self {
            Self::CloseAfter(pause) => Phase::Idle { until: now + pause },
            Self::Stay => Phase::Staying,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Asking,
    Idle {
        until: Instant,
    },
    /// Our FIN is sent. Waiting for the server's lets the last packets be counted.
    Closing,
    Staying,
    Ended,
}

pub trait Visit {
    fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()>;

    fn phase(&self) -> Phase;

    /// When it has to be attended even if nothing comes.
    fn timer(&self) -> Option<Instant>;

    /// Reads what has come, and sends what follows from it. `input` is scratch space.
    fn attend(&mut self, input: &mut Vec<u8>, report: &mut Report) -> io::Result<()>;

    /// Does nothing unless it is idle.
    fn close(&mut self);

    fn is_closed_by_server(&mut self, scratch: &mut Vec<u8>) -> bool;

    fn finish(&mut self) -> Option<Trace>;
}
