//! One visit's TCP socket, from its opening to its close.

use super::{
    Closing, Exchange, Packets, Script, Trace,
    dialogue::Dialogue,
    life::{Ending, Phase, Visit},
};
use crate::Report;
use mio::{Interest, Registry, Token, net::TcpStream};
use socket2::{Domain, Socket, Type};
use std::{
    io::{self, ErrorKind::WouldBlock, Read, Write},
    mem,
    net::{Shutdown, SocketAddr},
    time::{Duration, Instant},
};

/// Ethernet's, so that packets are counted as a network would carry them. Loopback's is 64 KiB.
const SEGMENT_BYTES_MAX: u32 = 1460;

pub struct Connection {
    socket: TcpStream,
    /// `None` once the visit is finished, so that one that stays holds little memory.
    dialogue: Option<Box<dyn Dialogue>>,
    ending: Ending,
    due: Instant,
    phase: Phase,
    exchanges: Vec<Exchange>,
    /// Spent in the dialogue since the last flight was sent.
    computing: Duration,
    round_trips: usize,
    closing: Closing,
}

impl Connection {
    pub fn open(
        server: SocketAddr,
        dialogue: Box<dyn Dialogue>,
        ending: Ending,
        due: Instant,
    ) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(server), Type::STREAM.nonblocking(), None)?;
        socket.set_tcp_nodelay(true)?;
        socket.set_tcp_mss(SEGMENT_BYTES_MAX)?;
        match socket.connect(&server.into()) {
            Err(error) if error.raw_os_error() != Some(libc::EINPROGRESS) => return Err(error),
            _ => {}
        }
        Ok(Self {
            socket: TcpStream::from_std(socket.into()),
            dialogue: Some(dialogue),
            ending,
            due,
            phase: Phase::Asking,
            exchanges: Vec::new(),
            computing: Duration::ZERO,
            round_trips: 0,
            closing: Closing::LeftOpen,
        })
    }

    /// Empties the socket into `input`. If no more will ever come, says why.
    fn read(&mut self, input: &mut Vec<u8>) -> Option<io::Error> {
        input.clear();
        match self.socket.read_to_end(input) {
            Ok(_) => Some(io::Error::other("the server closed the connection")),
            Err(error) if error.kind() == WouldBlock => None,
            Err(error) => Some(error),
        }
    }

    /// Gives the next flight, which may be empty.
    fn advance(&mut self, input: &[u8], report: &mut Report) -> io::Result<Vec<u8>> {
        let mut flight = Vec::new();
        let Some(dialogue) = &mut self.dialogue else { return Ok(flight) };
        let start = Instant::now();
        let verdict = dialogue.advance(input, &mut flight)?;
        let now = Instant::now();
        self.computing += now - start;
        if let Some(verdict) = verdict {
            report.count_answer(now - self.due, verdict);
            // TCP's handshake is the first.
            self.round_trips = 1 + self.exchanges.len();
            self.phase = self.ending.phase_after_answer(now);
        }
        Ok(flight)
    }

    /// A flight is far smaller than a socket's buffer, so it never has to wait.
    fn send(&mut self, flight: &[u8]) -> io::Result<()> {
        if !flight.is_empty() {
            self.socket.write_all(flight)?;
            self.exchanges.push(Exchange {
                computing: mem::take(&mut self.computing),
                sent_bytes: flight.len(),
                received_bytes: 0,
            });
        }
        Ok(())
    }
}

impl Visit for Connection {
    /// The first event says that the socket is connected.
    fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        registry.register(&mut self.socket, token, Interest::READABLE | Interest::WRITABLE)
    }

    fn phase(&self) -> Phase {
        self.phase
    }

    fn timer(&self) -> Option<Instant> {
        None
    }

    fn attend(&mut self, input: &mut Vec<u8>, report: &mut Report) -> io::Result<()> {
        let end = self.read(input);
        match (&mut self.closing, self.exchanges.last_mut()) {
            (Closing::ByClient { farewell_bytes, .. }, _) => *farewell_bytes += input.len(),
            (_, Some(exchange)) => exchange.received_bytes += input.len(),
            (_, None) => {}
        }
        let flight = self.advance(input, report)?;
        match (end, self.phase) {
            (Some(cause), Phase::Asking) => return Err(cause),
            (Some(_), Phase::Closing) => self.phase = Phase::Ended,
            (Some(_), _) => {
                self.closing = Closing::ByServer;
                self.phase = Phase::Ended;
            }
            (None, Phase::Asking) => self.send(&flight)?,
            (None, _) => {
                // A server may be gone as soon as it has answered, and the next event says so.
                let _ = self.send(&flight);
                if self.dialogue.as_ref().is_some_and(|dialogue| dialogue.is_dismissed()) {
                    self.close();
                }
            }
        }
        Ok(())
    }

    fn close(&mut self) {
        let (Phase::Idle { until }, Ending::CloseAfter(pause)) = (self.phase, self.ending) else {
            return;
        };
        // It fails only after a reset, which has an event of its own.
        let _ = self.socket.shutdown(Shutdown::Write);
        let early_by = until.saturating_duration_since(Instant::now());
        self.closing = Closing::ByClient { after: pause - early_by, farewell_bytes: 0 };
        self.phase = Phase::Closing;
    }

    fn is_closed_by_server(&mut self, scratch: &mut Vec<u8>) -> bool {
        self.read(scratch).is_some()
    }

    fn finish(&mut self) -> Option<Trace> {
        Some(Trace {
            handshake: self.dialogue.take().and_then(|dialogue| dialogue.handshake()),
            round_trips: self.round_trips,
            packets: Packets::of(&self.socket),
            script: Script { exchanges: mem::take(&mut self.exchanges), closing: self.closing },
        })
    }
}
