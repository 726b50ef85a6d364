//! A socket that never blocks, with or without TLS.

use crate::tls::{self, TlsClient};
use mio::net::TcpStream;
use rustls::{ClientConfig, ClientConnection};
use std::{
    io::{self, ErrorKind::WouldBlock, Read, Write},
    sync::{Arc, LazyLock},
};

/// Without ML-KEM, which some servers lack, so that every server is offered the same work.
static CONFIG: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| TlsClient::Classic.config().into());

pub struct Stream {
    socket: TcpStream,
    tls: Option<Box<ClientConnection>>,
}

impl Stream {
    /// With TLS if there is a `host` to name.
    pub fn new(socket: TcpStream, host: Option<&str>) -> io::Result<Self> {
        let connect = |host| tls::connect(&CONFIG, host).map(Box::new);
        Ok(Self { socket, tls: host.map(connect).transpose()? })
    }

    /// Sends what it can, and takes that out of `unsent`.
    pub fn send(&mut self, unsent: &mut Vec<u8>) -> io::Result<()> {
        let sent = match &mut self.tls {
            None if unsent.is_empty() => Ok(()),
            None => self.socket.write(unsent).map(|bytes| drop(unsent.drain(..bytes))),
            Some(tls) => {
                unsent.drain(..tls.writer().write(unsent)?);
                write_records(tls, &mut self.socket)
            }
        };
        sent.or_else(|error| if error.kind() == WouldBlock { Ok(()) } else { Err(error) })
    }

    /// Also says whether the socket is known to be empty now.
    pub fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, bool)> {
        let Some(tls) = &mut self.tls else {
            return self.socket.read(buffer).map(|bytes| (bytes, bytes < buffer.len()));
        };
        loop {
            match tls.reader().read(buffer) {
                Err(error) if error.kind() == WouldBlock => {}
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok((0, true)),
                other => return other.map(|bytes| (bytes, false)),
            }
            tls.read_tls(&mut self.socket)?;
            tls.process_new_packets().map_err(io::Error::other)?;
        }
    }
}

fn write_records(tls: &mut ClientConnection, socket: &mut TcpStream) -> io::Result<()> {
    while tls.wants_write() {
        tls.write_tls(socket)?;
    }
    Ok(())
}
