//! A place to listen, and how a socket is bound to it.

use socket2::{Domain, Socket, Type};
use std::{
    io,
    net::{Ipv6Addr, SocketAddr, TcpListener, UdpSocket},
    time::{Duration, Instant},
};

/// The kernel lowers it to `net.core.somaxconn`.
const BACKLOG: i32 = 65_535;
/// The kernel takes a killed engine's rings down after its process has gone, and until then they
/// hold its listeners.
const RELEASE_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Endpoint {
    pub address: SocketAddr,
    pub secure: bool,
    /// `[::]` leaves IPv4 to another socket.
    pub only_v6: bool,
}

impl Endpoint {
    pub fn is_dual_stack(self) -> bool {
        self.address.ip() == Ipv6Addr::UNSPECIFIED && !self.only_v6
    }

    /// Whether some visitor could reach both.
    pub fn overlaps(self, other: Self) -> bool {
        self.address.port() == other.address.port() && (self.covers(other) || other.covers(self))
    }

    fn covers(self, other: Self) -> bool {
        let own = self.address.ip();
        let theirs = other.address.ip();
        own == theirs
            || (own.is_unspecified() && own.is_ipv4() == theirs.is_ipv4())
            || self.is_dual_stack()
    }

    /// Fails if another program listens here, and turns port 0 into a real one. Without this check,
    /// `SO_REUSEPORT` would let a second engine join the first and answer some of its visitors.
    pub fn claim(self) -> io::Result<Self> {
        loop {
            let claimed = self.claim_for(Type::STREAM)?;
            let may_need_udp = self.secure && self.address.port() == 0;
            let is_in_use = |error: io::Error| error.kind() == io::ErrorKind::AddrInUse;
            if !may_need_udp || !UdpSocket::bind(claimed.address).is_err_and(is_in_use) {
                return Ok(claimed);
            }
        }
    }

    pub fn claim_for(self, kind: Type) -> io::Result<Self> {
        let deadline = Instant::now() + RELEASE_WAIT;
        loop {
            let socket = self.socket(kind)?;
            match socket.bind(&self.address.into()) {
                Ok(()) => {
                    let address = socket.local_addr()?.as_socket().unwrap_or(self.address);
                    return Ok(Self { address, ..self });
                }
                Err(error)
                    if error.kind() == io::ErrorKind::AddrInUse && Instant::now() < deadline =>
                {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Err(error) => return Err(error),
            }
        }
    }

    pub fn listen(self) -> io::Result<TcpListener> {
        let socket = self.bind(Type::STREAM)?;
        socket.listen(BACKLOG)?;
        Ok(socket.into())
    }

    /// A socket that shares the address with others of this user.
    pub fn bind(self, kind: Type) -> io::Result<Socket> {
        let socket = self.socket(kind)?;
        socket.set_reuse_port(true)?;
        socket.bind(&self.address.into())?;
        Ok(socket)
    }

    fn socket(self, kind: Type) -> io::Result<Socket> {
        let socket = Socket::new(Domain::for_address(self.address), kind, None)?;
        // For UDP this would let any user's program bind the same address.
        socket.set_reuse_address(kind == Type::STREAM)?;
        if self.address.is_ipv6() {
            socket.set_only_v6(self.only_v6)?;
        }
        Ok(socket)
    }
}
