//! Listening sockets: one for each reactor on every address, which the kernel balances.

use crate::error::{Doing, Error};
use socket2::{Domain, Socket, Type};
use std::{
    io,
    net::{SocketAddr, TcpListener},
};

/// The kernel lowers it to `net.core.somaxconn`.
const BACKLOG: i32 = 65_535;

pub fn shared(address: SocketAddr, reactors: usize) -> Result<Vec<TcpListener>, Error> {
    let listen_all = || {
        // `SO_REUSEPORT` would let a second engine join this one unnoticed and answer some of its
        // visitors. A bind without it fails in that case, and turns port 0 into a real one.
        let address = bind(address, false)?.local_addr()?.as_socket().unwrap_or(address);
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

fn bind(address: SocketAddr, share: bool) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.set_reuse_port(share)?;
    socket.bind(&address.into())?;
    Ok(socket)
}
