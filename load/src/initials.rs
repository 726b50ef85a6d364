//! The first packets of QUIC connections, faster than a server can answer them, from a client that
//! never reads a reply. That is how they look when their addresses are forged.

use crate::{
    TlsClient,
    visit::quic::{Dialer, socket_to},
};
use mio::net::UdpSocket;
use std::{io, net::SocketAddr, time::Instant};

pub struct Initials {
    socket: UdpSocket,
    /// Made once and sent again and again, which costs the client no cryptography.
    datagrams: Vec<Vec<u8>>,
}

impl Initials {
    /// Each connection has a sound hello of its own, in one datagram.
    pub fn record(server: SocketAddr, host: &str, connections: usize) -> io::Result<Self> {
        let dialer = Dialer::new(server, TlsClient::Classic);
        let record = |_| {
            let (.., mut connection) = dialer.dial(host)?;
            let mut datagram = Vec::new();
            let hello = connection.poll_transmit(Instant::now(), 1, &mut datagram);
            hello.map(|_| datagram).ok_or_else(|| io::Error::other("QUIC has made no hello"))
        };
        let datagrams = (0..connections).map(record).collect::<io::Result<_>>()?;
        Ok(Self { socket: socket_to(server)?, datagrams })
    }

    /// Sends each once, and gives the bytes of those that the kernel has taken.
    pub fn wave(&self) -> usize {
        self.datagrams.iter().flat_map(|datagram| self.socket.send(datagram)).sum()
    }

    /// The bytes that the server has sent since the last call, as far as the socket had room.
    pub fn take_reply_bytes(&self) -> usize {
        let mut datagram = [0; 2048];
        std::iter::from_fn(|| self.socket.recv(&mut datagram).ok()).sum()
    }
}
