//! Connection IDs that name the reactor which has the connection.
//!
//! The kernel picks a reactor by a datagram's addresses. Those change when a NAT rebinds, and an
//! upgrade gives the sockets to another process. Whoever gets a datagram can see here where it belongs.

use crate::transport::nonces::Nonces;
use quinn_proto::{ConnectionId, ConnectionIdGenerator};
use rustls::crypto::SecureRandom;
use std::{cell::Cell, time::Duration};

/// With 64 random bits, a client that uses one has proved its address (RFC 9000, section 8.1).
const ID_BYTES: usize = Home::BYTES + 8;

thread_local!(static LAST_ISSUED: Cell<Option<ConnectionId>> = const { Cell::new(None) });

/// quinn does not say which ID it has given to a connection that it has just accepted.
pub(super) fn last_issued() -> Option<ConnectionId> {
    LAST_ISSUED.get()
}

/// One reactor of one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Home {
    /// Drawn at random when an engine starts.
    pub engine: u32,
    pub reactor: u16,
}

impl Home {
    pub(super) const BYTES: usize = 6;

    pub(super) fn write_to_start_of(self, bytes: &mut [u8]) {
        bytes[..4].copy_from_slice(&self.engine.to_be_bytes());
        bytes[4..Self::BYTES].copy_from_slice(&self.reactor.to_be_bytes());
    }

    pub(super) fn at_start_of(bytes: &[u8]) -> Option<Self> {
        let (engine, rest) = bytes.split_first_chunk()?;
        let reactor = rest.first_chunk()?;
        Some(Self { engine: u32::from_be_bytes(*engine), reactor: u16::from_be_bytes(*reactor) })
    }

    /// An ID that a client has made up can have our length by chance, and then names nobody.
    pub(super) fn of_id(id: &[u8]) -> Option<Self> {
        Self::at_start_of(id).filter(|_| id.len() == ID_BYTES)
    }
}

impl ConnectionIdGenerator for Home {
    fn generate_cid(&mut self) -> ConnectionId {
        let mut id = [0; ID_BYTES];
        self.write_to_start_of(&mut id);
        Nonces.fill(&mut id[Self::BYTES..]).expect("aws-lc gives random bytes");
        let id = ConnectionId::new(&id);
        LAST_ISSUED.set(Some(id));
        id
    }

    fn cid_len(&self) -> usize {
        ID_BYTES
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

/// Only the packets of a handshake have one.
pub(super) fn has_long_header(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|first| first & 0x80 != 0)
}

/// The ID that a datagram is sent to, which every version of QUIC has in one place (RFC 8999).
pub(super) fn destination_id(datagram: &[u8]) -> Option<&[u8]> {
    if !has_long_header(datagram) {
        return datagram.get(1..=ID_BYTES);
    }
    let [_flags, _, _, _, _, id_bytes, rest @ ..] = datagram else { return None };
    rest.get(..usize::from(*id_bytes))
}
