//! A stretch of network on loopback: it takes TCP and UDP on one port, and passes both on late.

mod tcp;
mod udp;

use std::{
    io,
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

#[derive(Clone, Copy, Debug)]
pub struct Network {
    /// Each way.
    pub delay: Duration,
    /// The share of datagrams that are dropped, each way. TCP loses nothing.
    pub loss: f64,
    /// As a NAT does, it gives a client another port once its handshake is over.
    pub rebinds: bool,
    /// Each takes a descriptor. Beyond this many the longest idle is forgotten, which fails its visit
    /// if that is still in its handshake.
    pub flows_max: usize,
}

impl Network {
    pub const DIRECT: Self =
        Self { delay: Duration::ZERO, loss: 0.0, rebinds: false, flows_max: 500 };
}

/// It stops when it is dropped.
pub struct Relay {
    pub address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    is_over: AtomicBool,
    datagrams_lost: AtomicU64,
}

impl Relay {
    /// On a free port of the server's own IP address.
    pub fn start(server: SocketAddr, network: Network) -> io::Result<Self> {
        let (listener, socket) = loop {
            let listener = TcpListener::bind((server.ip(), 0))?;
            match mio::net::UdpSocket::bind(listener.local_addr()?) {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
                socket => break (listener, socket?),
            }
        };
        let relay = Self { address: listener.local_addr()?, shared: Arc::default() };
        let shared = relay.shared.clone();
        std::thread::spawn(move || tcp::serve(&listener, server, network.delay, &shared.is_over));
        let shared = relay.shared.clone();
        std::thread::spawn(move || {
            udp::serve(socket, server, network, &shared).expect("the relay failed")
        });
        Ok(relay)
    }

    pub fn datagrams_lost(&self) -> u64 {
        self.shared.datagrams_lost.load(Relaxed)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.shared.is_over.store(true, Relaxed);
        // Ends the wait for the next connection.
        let _ = TcpStream::connect(self.address);
    }
}
