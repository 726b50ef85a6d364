//! Hellos faster than a server can answer them.
//!
//! One handshake's hellos are recorded and sent again and again. That costs the client no
//! cryptography, and the server all of it.

use crate::{TlsClient, generator::PATIENCE, tls};
use rustls::HandshakeKind;
use std::{
    io::{self, Read, Write},
    net::{SocketAddr, TcpStream},
};

/// The first byte of a record that is a hello, and not an alert.
const HANDSHAKE_RECORD: u8 = 22;

pub struct Flood {
    server: SocketAddr,
    /// Two if the server asks for a retry.
    hellos: Vec<Vec<u8>>,
}

impl Flood {
    pub fn record(server: SocketAddr, host: &str, client: TlsClient) -> io::Result<Self> {
        let mut tls = tls::connect(&client.config_for_http2(), host)?;
        let mut socket = connect(server)?;
        let mut hellos = Vec::new();
        while tls.is_handshaking() {
            if tls.wants_write() {
                let mut hello = Vec::new();
                tls::drain(&mut tls, &mut hello)?;
                socket.write_all(&hello)?;
                hellos.push(hello);
            }
            if tls.read_tls(&mut socket)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            tls.process_new_packets().map_err(io::Error::other)?;
        }
        let retried = tls.handshake_kind() == Some(HandshakeKind::FullWithHelloRetryRequest);
        hellos.truncate(if retried { 2 } else { 1 });
        Ok(Self { server, hellos })
    }

    pub fn hellos(&self) -> usize {
        self.hellos.len()
    }

    /// Opens this many connections, sends each hello on all of them at once, and abandons them.
    /// Gives the number on which the server answered every hello. It may shed the others.
    pub fn wave(&self, connections: usize) -> io::Result<usize> {
        let mut sockets =
            (0..connections).map(|_| connect(self.server)).collect::<io::Result<Vec<_>>>()?;
        let mut reply = vec![0; 16 << 10];
        for hello in &self.hellos {
            sockets.retain_mut(|socket| socket.write_all(hello).is_ok());
            sockets.retain_mut(|socket| {
                matches!(socket.read(&mut reply), Ok(1..)) && reply[0] == HANDSHAKE_RECORD
            });
        }
        Ok(sockets.len())
    }
}

fn connect(server: SocketAddr) -> io::Result<TcpStream> {
    let socket = TcpStream::connect(server)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    Ok(socket)
}
