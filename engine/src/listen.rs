//! Listening sockets: one for each reactor on every address, which the kernel balances. They are
//! bound here, or inherited from systemd or from the engine that this one replaces.

mod endpoint;
mod options;
#[cfg(test)]
mod tests;
mod udp;

pub use udp::{UdpListener, UdpWanted, even_out_udp};

use crate::error::{Doing, Error};
use endpoint::Endpoint;
use socket2::SockRef;
use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
};

/// How long the kernel holds a connection for TLS back while its hello has not come.
const HELLO_WAIT_S: i32 = 1;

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

    pub(crate) fn prefer(&self, cpu: Option<usize>) {
        prefer(SockRef::from(&*self.socket), self.address, cpu);
    }

    /// A TLS client sends its hello at once, so taking both together saves a wake-up. A plain
    /// connection may be opened ahead of its request, and is taken as it comes.
    pub(crate) fn defer_if_secure(&self) {
        let wait_s = if self.secure { HELLO_WAIT_S } else { 0 };
        if let Err(cause) = options::accept_with_first_bytes(&self.socket, wait_s) {
            tracing::warn!("cannot defer accepting on {}: {cause}", self.address);
        }
    }

    fn endpoint(&self) -> Endpoint {
        let only_v6 =
            self.address.is_ipv6() && SockRef::from(&*self.socket).only_v6().unwrap_or(false);
        Endpoint { address: self.address, secure: self.secure, only_v6 }
    }

    /// Whether this inherited socket takes the visitors that a new one on `wanted` would.
    fn serves(&self, wanted: Endpoint) -> bool {
        // Nothing but TLS tells two addresses with port 0 apart.
        let is_same_kind = wanted.address.port() != 0 || self.secure == wanted.secure;
        let lacks_ipv4 = wanted.is_dual_stack() && self.endpoint().only_v6;
        self.is_on(wanted.address) && is_same_kind && (self.activated || !lacks_ipv4)
    }

    /// One more socket on the same address, if this one allows that.
    fn sibling(&self) -> io::Result<Self> {
        Self::new(self.endpoint().listen()?, self.secure, self.activated)
    }
}

/// Among the sockets of its address, this one gets the visitors that arrive on `cpu`.
fn prefer(socket: SockRef<'_>, address: SocketAddr, cpu: Option<usize>) {
    // The kernel reads -1 as no preference, which clears a predecessor's.
    if let Err(cause) = socket.set_cpu_affinity(cpu.unwrap_or(usize::MAX))
        && cpu.is_some()
    {
        tracing::warn!("cannot steer the connections of {address}: {cause}");
    }
}

/// The sockets of each address.
pub struct Groups {
    pub tcp: Vec<Vec<Listener>>,
    pub udp: Vec<Vec<UdpListener>>,
}

/// An inherited socket is never closed while its address is wanted, since that would reset the
/// connections in its queue. With `udp`, each address for TLS also gets sockets for QUIC.
pub fn open(
    plain: &[SocketAddr],
    secure: &[SocketAddr],
    inherited: Vec<Listener>,
    udp: Option<UdpWanted>,
    reactors: usize,
) -> Result<Groups, Error> {
    let mut tcp = open_groups(&wanted(plain, secure, &inherited), inherited)?;
    let secure = tcp.iter().map(|group| group[0].endpoint()).filter(|endpoint| endpoint.secure);
    let udp = match udp {
        Some(wanted) => wanted.open(secure, reactors)?,
        None => Vec::new(),
    };
    // Only once no address can fail: a sibling takes visitors from the predecessor at once, and
    // giving the upgrade up would reset them.
    for group in &mut tcp {
        if let Err(cause) = even_out(group, reactors) {
            warn_of_uneven_load(group, reactors, &cause);
        }
    }
    Ok(Groups { tcp, udp })
}

/// One reactor's sockets: at least one of each address.
pub fn share<T: Clone>(groups: &[Vec<T>], reactor: usize, reactors: usize) -> Vec<T> {
    let mut share = Vec::new();
    for group in groups {
        // In a group with too few sockets, several reactors get the same one.
        let places = (reactor..group.len().max(reactors)).step_by(reactors);
        share.extend(places.map(|place| group[place % group.len()].clone()));
    }
    share
}

/// The addresses that flags name, and those of systemd's sockets.
fn wanted(plain: &[SocketAddr], secure: &[SocketAddr], inherited: &[Listener]) -> Vec<Endpoint> {
    let plain = plain.iter().map(|&address| (address, false));
    let secure = secure.iter().map(|&address| (address, true));
    let mut wanted: Vec<_> = plain.chain(secure).collect();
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
    let has_ipv4 = |port| wanted.iter().any(|(other, _)| other.is_ipv4() && other.port() == port);
    wanted
        .iter()
        .map(|&(address, secure)| Endpoint { address, secure, only_v6: has_ipv4(address.port()) })
        .collect()
}

fn open_groups(
    wanted: &[Endpoint],
    mut inherited: Vec<Listener>,
) -> Result<Vec<Vec<Listener>>, Error> {
    let held: Vec<_> = inherited.iter().map(Listener::endpoint).collect();
    let mut groups = Vec::new();
    for &endpoint in wanted {
        let mut group = take_group(&mut inherited, endpoint);
        if group.is_empty() {
            let flag = if endpoint.secure { "--tls-listen" } else { "--listen" };
            let first = open_first(endpoint, wanted, &held);
            group.push(first.doing(format_args!("listen on {} ({flag})", endpoint.address))?);
        }
        groups.push(group);
    }
    Ok(groups)
}

/// Removes the sockets that serve `wanted` from `inherited`.
fn take_group(inherited: &mut Vec<Listener>, wanted: Endpoint) -> Vec<Listener> {
    let Some(found) = inherited.iter().find(|listener| listener.serves(wanted)) else {
        return Vec::new();
    };
    let address = found.address;
    inherited
        .extract_if(.., |listener| listener.address == address)
        .map(|listener| Listener { secure: wanted.secure, ..listener })
        .collect()
}

/// The first socket of a new address. `held` is where the predecessor listens.
fn open_first(endpoint: Endpoint, wanted: &[Endpoint], held: &[Endpoint]) -> io::Result<Listener> {
    // As from 127.0.0.1:80 to 0.0.0.0:80: the address is in use, but only until the upgrade ends.
    let is_moving = held.iter().any(|old| old.overlaps(endpoint))
        && wanted.iter().filter(|other| other.overlaps(endpoint)).count() == 1;
    let endpoint = if is_moving { endpoint } else { endpoint.claim()? };
    Listener::new(endpoint.listen()?, endpoint.secure, false)
}

/// Adds sockets until every reactor can have the same number, since the kernel gives each socket
/// an equal share of the connections. Four sockets for three reactors become six.
///
/// Closing one instead would reset its handshakes. A BPF program could pass it over, but would stay
/// on the sockets and starve the reactors of an older engine that inherits them.
fn even_out(group: &mut Vec<Listener>, reactors: usize) -> io::Result<()> {
    while !group.len().is_multiple_of(reactors) {
        group.push(group[0].sibling()?);
    }
    Ok(())
}

fn warn_of_uneven_load(group: &[Listener], reactors: usize, cause: &io::Error) {
    let address = group[0].address;
    // The kernel lets a socket join only those of its own user, and systemd's belong to root.
    let help = if group[0].activated {
        format!(
            "; in the socket unit, set ReusePort=yes and give its ListenStream= line {reactors} \
             times, or let the engine bind the address itself"
        )
    } else {
        String::new()
    };
    tracing::warn!(
        "the {reactors} cores will be loaded unevenly: cannot add a socket on {address}: {cause}{help}"
    );
}
