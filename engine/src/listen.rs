//! Listening sockets: one for each reactor on every address, which the kernel balances.

use crate::error::{Doing, Error};
use socket2::{Domain, Socket, Type};
use std::{
    io,
    net::{SocketAddr, TcpListener},
    time::{Duration, Instant},
};

/// The kernel lowers it to `net.core.somaxconn`.
const BACKLOG: i32 = 65_535;
const RELEASE_WAIT: Duration = Duration::from_secs(2);

pub fn shared(address: SocketAddr, reactors: usize) -> Result<Vec<TcpListener>, Error> {
    let listen_all = || {
        // `SO_REUSEPORT` would let a second engine join this one unnoticed and answer some of its
        // visitors. A bind without it fails in that case, and turns port 0 into a real one.
        let address = bind_alone(address)?.local_addr()?.as_socket().unwrap_or(address);
        let listen = |_| {
            let socket = bind(address, true)?;
            // Accepted sockets inherit this.
            socket.set_tcp_nodelay(true)?;
            socket.set_nonblocking(true)?;
            socket.listen(BACKLOG)?;
            Ok(socket.into())
        };
        (0..reactors).map(listen).collect::<io::Result<_>>()
    };
    listen_all().doing(format_args!("listen on {address} (--listen)"))
}

/// The kernel takes a killed engine's rings down after its process has gone, and until then they
/// hold its listeners.
fn bind_alone(address: SocketAddr) -> io::Result<Socket> {
    let deadline = Instant::now() + RELEASE_WAIT;
    loop {
        match bind(address, false) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse && Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(1))
            }
            other => return other,
        }
    }
}

fn bind(address: SocketAddr, share: bool) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.set_reuse_port(share)?;
    socket.bind(&address.into())?;
    Ok(socket)
}
