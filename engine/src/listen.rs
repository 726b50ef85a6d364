//! Listening sockets: one for each reactor on every address, which the kernel balances. They are
//! bound here, or inherited from systemd or from the engine that this one replaces.

use crate::{
    Config,
    error::{Doing, Error},
};
use socket2::{Domain, SockRef, Socket, Type};
use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::{Duration, Instant},
};

/// The kernel lowers it to `net.core.somaxconn`.
const BACKLOG: i32 = 65_535;
const RELEASE_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Listener {
    pub(crate) socket: Arc<TcpListener>,
    pub(crate) address: SocketAddr,
    pub(crate) secure: bool,
    /// It came from systemd, and is served even if no flag names it.
    pub(crate) activated: bool,
}

impl Listener {
    pub fn activated(socket: TcpListener, secure: bool) -> io::Result<Self> {
        Self::new(socket, secure, true)
    }

    pub(crate) fn new(socket: TcpListener, secure: bool, activated: bool) -> io::Result<Self> {
        // Accepted sockets inherit this.
        SockRef::from(&socket).set_tcp_nodelay(true)?;
        socket.set_nonblocking(true)?;
        Ok(Self { address: socket.local_addr()?, socket: Arc::new(socket), secure, activated })
    }

    pub(crate) fn is_on(&self, wanted: SocketAddr) -> bool {
        self.address.ip() == wanted.ip() && [0, self.address.port()].contains(&wanted.port())
    }

    pub(crate) fn url(&self) -> String {
        format!("http{}://{}", if self.secure { "s" } else { "" }, self.address)
    }

    /// Among the sockets of its address, this one gets the connections that arrive on `cpu`.
    pub(crate) fn prefer(&self, cpu: Option<usize>) {
        // The kernel reads -1 as no preference, which clears a predecessor's.
        if let Err(cause) = SockRef::from(&*self.socket).set_cpu_affinity(cpu.unwrap_or(usize::MAX))
            && cpu.is_some()
        {
            tracing::warn!("cannot steer the connections of {}: {cause}", self.address);
        }
    }

    /// One more socket on the same address, if this one allows that.
    fn sibling(&self) -> io::Result<Self> {
        let only_v6 = self.address.is_ipv6() && SockRef::from(&*self.socket).only_v6()?;
        Self::new(listen(self.address, only_v6)?, self.secure, self.activated)
    }
}

/// The sockets of each address. An inherited one is never closed while its address is wanted,
/// since that would reset the connections in its queue.
pub fn open(
    config: &Config,
    mut inherited: Vec<Listener>,
    reactors: usize,
) -> Result<Vec<Vec<Listener>>, Error> {
    let mut wanted: Vec<_> = config
        .listen
        .iter()
        .map(|&address| (address, false))
        .chain(config.tls_listen.iter().map(|&address| (address, true)))
        .collect();
    for listener in inherited.iter().filter(|listener| listener.activated) {
        // systemd's `ListenStream=80` is `[::]:80`, which takes IPv4 too.
        let is_same = |address: &SocketAddr| {
            listener.is_on(*address)
                || (listener.address.ip().is_unspecified()
                    && listener.address.port() == address.port())
        };
        match wanted.iter_mut().find(|(address, _)| is_same(address)) {
            Some((address, _)) => *address = listener.address,
            None => wanted.push((listener.address, listener.secure)),
        }
    }
    let open_one = |&(address, secure): &(SocketAddr, bool)| {
        let found = inherited
            .iter()
            .find(|listener| {
                listener.is_on(address) && (address.port() != 0 || listener.secure == secure)
            })
            .map(|listener| listener.address);
        let mut group: Vec<_> = inherited
            .extract_if(.., |listener| Some(listener.address) == found)
            .map(|listener| Listener { secure, ..listener })
            .collect();
        if group.is_empty() {
            let only_v6 =
                wanted.iter().any(|(other, _)| other.is_ipv4() && other.port() == address.port());
            // `SO_REUSEPORT` would let a second engine join this one unnoticed and answer some of
            // its visitors. A bind without it fails in that case, and turns port 0 into a real one.
            let first = || {
                let free =
                    bind_alone(address, only_v6)?.local_addr()?.as_socket().unwrap_or(address);
                Listener::new(listen(free, only_v6)?, secure, false)
            };
            group.push(first().doing(format_args!(
                "listen on {address} (--{}listen)",
                if secure { "tls-" } else { "" }
            ))?);
        }
        while group.len() < reactors {
            match group[0].sibling() {
                Ok(sibling) => group.push(sibling),
                Err(cause) => {
                    tracing::warn!(
                        "the cores share a socket on {address}, and may be loaded unevenly: {cause}"
                    );
                    break;
                }
            }
        }
        Ok(group)
    };
    wanted.iter().map(open_one).collect()
}

/// One reactor's sockets: at least one of each address.
pub fn share(groups: &[Vec<Listener>], reactor: usize, reactors: usize) -> Vec<Listener> {
    let of = |group: &Vec<Listener>| {
        group
            .iter()
            .cycle()
            .take(group.len().max(reactors))
            .skip(reactor)
            .step_by(reactors)
            .cloned()
            .collect::<Vec<_>>()
    };
    groups.iter().flat_map(of).collect()
}

fn listen(address: SocketAddr, only_v6: bool) -> io::Result<TcpListener> {
    let socket = bind(address, only_v6, true)?;
    socket.listen(BACKLOG).map(|()| socket.into())
}

/// The kernel takes a killed engine's rings down after its process has gone, and until then they
/// hold its listeners.
fn bind_alone(address: SocketAddr, only_v6: bool) -> io::Result<Socket> {
    let deadline = Instant::now() + RELEASE_WAIT;
    loop {
        match bind(address, only_v6, false) {
            Err(error) if error.kind() == io::ErrorKind::AddrInUse && Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(1))
            }
            other => return other,
        }
    }
}

fn bind(address: SocketAddr, only_v6: bool, share: bool) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    socket.set_reuse_port(share)?;
    if address.is_ipv6() {
        socket.set_only_v6(only_v6)?;
    }
    socket.bind(&address.into())?;
    Ok(socket)
}
