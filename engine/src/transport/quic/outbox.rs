//! The datagrams that one iteration has made.

use super::Home;
use quinn_proto::Transmit;
use std::net::SocketAddr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    /// The address that the client has asked, which on a wildcard listener is one of several.
    pub local: SocketAddr,
    pub remote: SocketAddr,
}

#[derive(Clone, Copy)]
pub enum Route {
    /// With a size, the bytes are several datagrams, of which only the last may be shorter.
    ToClient { segment_bytes: Option<usize> },
    /// It has come from the client, and is for this reactor.
    ToReactor(Home),
}

pub struct Outgoing<'a> {
    pub route: Route,
    pub path: Path,
    pub bytes: &'a [u8],
}

#[derive(Default)]
pub struct Outbox {
    /// quinn writes here, since it needs a buffer that starts with its datagram.
    pub scratch: Vec<u8>,
    bytes: Vec<u8>,
    /// Each with its length in `bytes`.
    items: Vec<(Route, Path, usize)>,
}

impl Outbox {
    /// Takes what quinn has just written to `scratch`.
    pub fn send(&mut self, local: SocketAddr, transmit: &Transmit) {
        let route = Route::ToClient { segment_bytes: transmit.segment_size };
        self.items.push((route, Path { local, remote: transmit.destination }, transmit.size));
        self.bytes.extend_from_slice(&self.scratch[..transmit.size]);
        self.scratch.clear();
    }

    pub fn pass_on(&mut self, home: Home, path: Path, datagram: &[u8]) {
        self.items.push((Route::ToReactor(home), path, datagram.len()));
        self.bytes.extend_from_slice(datagram);
    }

    pub fn empty(&mut self, mut take: impl FnMut(Outgoing<'_>)) {
        let mut rest = &self.bytes[..];
        for (route, path, length) in self.items.drain(..) {
            let bytes = rest.split_off(..length).expect("each item has its bytes");
            take(Outgoing { route, path, bytes });
        }
        self.bytes.clear();
    }
}
