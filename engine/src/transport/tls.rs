//! One TLS connection, on rustls's unbuffered interface: an idle one holds only its keys.

use super::acceptor::Acceptor;
use rustls::{
    HandshakeKind,
    server::UnbufferedServerConnection,
    unbuffered::{ConnectionState, EncodeError, EncryptError, UnbufferedStatus},
};

const RECORD_BYTES: usize = 16 << 10;
/// More than any cipher suite adds to a record.
const RECORD_OVERHEAD_BYTES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Open,
    Ended,
    Failed,
}

#[derive(Default)]
pub struct Tls {
    /// Made when the hello is whole, since its settings depend on what that offers.
    session: Option<Box<UnbufferedServerConnection>>,
    /// The keys for our own data are there. In TLS 1.3 that is before the handshake's end.
    may_send: bool,
    /// Nothing more may be sent.
    closed: bool,
    closed_by_client: bool,
}

impl Tls {
    /// Whether any of the client's bytes have been acted on.
    pub fn has_begun(&self) -> bool {
        self.session.is_some()
    }

    /// Whether the next input may cost a public-key operation: a hello, a second hello, or the key
    /// exchange of TLS 1.2.
    pub fn awaits_key_exchange(&self) -> bool {
        !self.may_send && !self.closed
    }

    pub fn may_send(&self) -> bool {
        self.may_send
    }

    /// Whether the client has sent the alert that ends its stream.
    pub fn is_closed_by_client(&self) -> bool {
        self.closed_by_client
    }

    pub fn is_established(&self) -> bool {
        self.session.as_ref().is_some_and(|session| !session.is_handshaking())
    }

    pub fn handshake_kind(&self) -> Option<HandshakeKind> {
        self.session.as_ref()?.handshake_kind()
    }

    pub fn chose_http2(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.alpn_protocol() == Some(b"h2"))
    }

    /// Takes the whole records out of `held`. Their content goes to `plain`, and replies to `out`.
    pub fn read(
        &mut self,
        acceptor: &mut Acceptor,
        held: &mut Vec<u8>,
        plain: &mut Vec<u8>,
        out: &mut Vec<u8>,
    ) -> Input {
        if self.session.is_none() {
            let Some(config) = acceptor.choose(held) else { return Input::Open };
            let Ok(session) = UnbufferedServerConnection::new(config.clone()) else {
                return Input::Failed;
            };
            self.session = Some(Box::new(session));
        }
        self.process(held, plain, out)
    }

    fn process(&mut self, held: &mut Vec<u8>, plain: &mut Vec<u8>, out: &mut Vec<u8>) -> Input {
        let mut input = Input::Open;
        let Some(session) = &mut self.session else { return input };
        let mut used_bytes = 0;
        // After a failure, only the alert is still wanted.
        while !self.closed || session.wants_write() {
            let UnbufferedStatus { discard, state } =
                session.process_tls_records(&mut held[used_bytes..]);
            used_bytes += discard;
            match state {
                Ok(ConnectionState::ReadTraffic(mut traffic)) => {
                    while let Some(Ok(record)) = traffic.next_record() {
                        plain.extend_from_slice(record.payload);
                    }
                }
                Ok(ConnectionState::EncodeTlsData(mut data)) => {
                    if let Err(EncodeError::InsufficientSize(needed)) = data.encode(&mut []) {
                        let start = out.len();
                        out.resize(start + needed.required_size, 0);
                        let _ = data.encode(&mut out[start..]);
                    }
                }
                Ok(ConnectionState::TransmitTlsData(data)) => data.done(),
                Ok(ConnectionState::PeerClosed) => {
                    input = Input::Ended;
                    self.closed_by_client = true;
                }
                Ok(ConnectionState::WriteTraffic(_)) => {
                    self.may_send = true;
                    break;
                }
                Ok(_) => break,
                Err(_) => {
                    input = Input::Failed;
                    self.closed = true;
                }
            }
        }
        if self.closed {
            held.clear();
        } else {
            held.drain(..used_bytes);
        }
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
        // Before that, `held` may have a hello that waits in the queue and must not be processed.
        if !self.may_send {
            return plain.is_empty();
        }
        // rustls may have a key update to send first.
        if self.session.as_ref().is_some_and(|session| session.wants_write()) {
            self.process(held, &mut Vec::new(), out);
        }
        let Some(session) = self.session.as_mut().filter(|_| !self.closed) else {
            return plain.is_empty();
        };
        self.closed = close;
        let Ok(ConnectionState::WriteTraffic(mut traffic)) =
            session.process_tls_records(held).state
        else {
            return plain.is_empty();
        };
        let room = plain.len() + (plain.len() / RECORD_BYTES + 1) * RECORD_OVERHEAD_BYTES;
        if !plain.is_empty() && !append(out, room, |free| traffic.encrypt(plain, free)) {
            return false;
        }
        !close || append(out, RECORD_OVERHEAD_BYTES, |free| traffic.queue_close_notify(free))
    }
}

/// Has `write` fill `room` bytes at the end of `out`, or more if it asks. False if it has failed.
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
