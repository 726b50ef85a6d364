//! One TLS connection, on rustls's unbuffered interface: an idle one holds only its keys.

use rustls::{
    ServerConfig,
    server::UnbufferedServerConnection,
    unbuffered::{
        ConnectionState, EncodeError, EncryptError, InsufficientSizeError, UnbufferedStatus,
    },
};
use std::sync::Arc;

const RECORD_BYTES: usize = 16 << 10;
/// More than any cipher suite adds to a record.
const RECORD_OVERHEAD_BYTES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Open,
    Ended,
    Failed,
}

pub struct Tls {
    connection: UnbufferedServerConnection,
    /// Nothing more may be sent.
    closed: bool,
}

impl Tls {
    pub fn new(config: Arc<ServerConfig>) -> Option<Self> {
        Some(Self { connection: UnbufferedServerConnection::new(config).ok()?, closed: false })
    }

    /// Whether the next input is the client's first flight, whose answer takes a signature.
    pub fn awaits_hello(&self) -> bool {
        self.connection.protocol_version().is_none() && !self.closed
    }

    pub fn is_established(&self) -> bool {
        !self.connection.is_handshaking()
    }

    pub fn chose_h2(&self) -> bool {
        self.connection.alpn_protocol() == Some(b"h2")
    }

    /// Takes the whole records out of `held`. Their content goes to `plain`, and replies to `out`.
    pub fn read(&mut self, held: &mut Vec<u8>, plain: &mut Vec<u8>, out: &mut Vec<u8>) -> Input {
        let (mut input, mut used) = (Input::Open, 0);
        // After a failure, only the alert is still wanted.
        while !self.closed || self.connection.wants_write() {
            let UnbufferedStatus { discard, state } =
                self.connection.process_tls_records(&mut held[used..]);
            used += discard;
            match state {
                Ok(ConnectionState::ReadTraffic(mut traffic)) => {
                    while let Some(Ok(record)) = traffic.next_record() {
                        plain.extend_from_slice(record.payload);
                    }
                }
                Ok(ConnectionState::EncodeTlsData(mut data)) => {
                    if let Err(EncodeError::InsufficientSize(InsufficientSizeError {
                        required_size,
                    })) = data.encode(&mut [])
                    {
                        let start = out.len();
                        out.resize(start + required_size, 0);
                        let _ = data.encode(&mut out[start..]);
                    }
                }
                Ok(ConnectionState::TransmitTlsData(data)) => data.done(),
                Ok(ConnectionState::PeerClosed) => input = Input::Ended,
                Ok(_) => break,
                Err(_) => (input, self.closed) = (Input::Failed, true),
            }
        }
        held.drain(..if self.closed { held.len() } else { used });
        input
    }

    /// Encrypts `plain` onto `out`, then with `close` the alert that ends the stream. False if the
    /// connection cannot carry it.
    pub fn write(
        &mut self,
        held: &mut Vec<u8>,
        plain: &[u8],
        close: bool,
        out: &mut Vec<u8>,
    ) -> bool {
        // `rustls` may have a key update to send first.
        if self.connection.wants_write() {
            self.read(held, &mut Vec::new(), out);
        }
        if self.closed || self.awaits_hello() {
            return plain.is_empty();
        }
        self.closed = close;
        let Ok(ConnectionState::WriteTraffic(mut traffic)) =
            self.connection.process_tls_records(held).state
        else {
            return plain.is_empty();
        };
        let room = plain.len() + (plain.len() / RECORD_BYTES + 1) * RECORD_OVERHEAD_BYTES;
        (plain.is_empty() || append(out, room, |free| traffic.encrypt(plain, free)))
            && (!close
                || append(out, RECORD_OVERHEAD_BYTES, |free| traffic.queue_close_notify(free)))
    }
}

fn append(
    out: &mut Vec<u8>,
    mut room: usize,
    mut write: impl FnMut(&mut [u8]) -> Result<usize, EncryptError>,
) -> bool {
    let start = out.len();
    loop {
        out.resize(start + room, 0);
        match write(&mut out[start..]) {
            Err(EncryptError::InsufficientSize(needed)) if needed.required_size > room => {
                room = needed.required_size
            }
            written => {
                out.truncate(start + written.as_ref().unwrap_or(&0));
                return written.is_ok();
            }
        }
    }
}
