//! The sockets for QUIC: one for each reactor on every address for TLS.

use super::{endpoint::Endpoint, options};
use crate::error::{Doing, Error};
use quinn_udp::UdpSocketState;
use socket2::{SockRef, Type};
use std::{
    io,
    net::{SocketAddr, UdpSocket},
    sync::Arc,
};

/// Each way. The kernel lowers it to `net.core.rmem_max` and `wmem_max`.
const BUFFER_BYTES: usize = 4 << 20;
/// More hellos than that buffer holds. Under a flood, a queue would never be found empty.
const DISCARDED_MAX: usize = 8192;

#[derive(Clone)]
pub struct UdpListener {
    pub socket: Arc<UdpSocket>,
    pub state: Arc<UdpSocketState>,
    pub address: SocketAddr,
    /// Whether the kernel cuts one call's bytes into datagrams. `state` would stop saying so after
    /// any send to an address that is invalid, which a client can bring about.
    pub offloads: bool,
}

impl UdpListener {
    fn new(socket: Arc<UdpSocket>) -> io::Result<Self> {
        let state = Arc::new(UdpSocketState::new((&socket).into())?);
        options::receive_plainly(&socket);
        SockRef::from(&socket).set_recv_buffer_size(BUFFER_BYTES)?;
        SockRef::from(&socket).set_send_buffer_size(BUFFER_BYTES)?;
        let offloads = state.max_gso_segments() > 1;
        Ok(Self { address: socket.local_addr()?, socket, state, offloads })
    }

    /// Another socket on the same address.
    fn sibling(&self) -> io::Result<Self> {
        let only_v6 = SockRef::from(&self.socket).only_v6().unwrap_or(false);
        let endpoint = Endpoint { address: self.address, secure: true, only_v6 };
        Self::bind(endpoint)
    }

    fn bind(endpoint: Endpoint) -> io::Result<Self> {
        Self::new(Arc::new(endpoint.bind(Type::DGRAM)?.into()))
    }

    fn discard_queue(&self) {
        for _ in 0..DISCARDED_MAX {
            let outcome = self.socket.recv(&mut [0]);
            if outcome.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                return;
            }
        }
    }

    pub fn prefer(&self, cpu: Option<usize>) {
        super::prefer(SockRef::from(&self.socket), self.address, cpu);
    }

    /// Whether a datagram can be sent from `local` through it.
    pub fn covers(&self, local: SocketAddr) -> bool {
        let own = self.address.ip();
        let is_wildcard = own.is_unspecified() && own.is_ipv4() == local.is_ipv4();
        self.address.port() == local.port() && (is_wildcard || own == local.ip())
    }
}

pub struct UdpWanted {
    pub inherited: Vec<Arc<UdpSocket>>,
    /// A predecessor may hold an address for a few seconds more, and shares it meanwhile.
    pub is_upgrade: bool,
}

impl UdpWanted {
    pub(super) fn open(
        mut self,
        endpoints: impl Iterator<Item = Endpoint>,
        reactors: usize,
    ) -> Result<Vec<Vec<UdpListener>>, Error> {
        let open = |endpoint: Endpoint| {
            self.open_group(endpoint, reactors)
                .doing(format_args!("listen on {} by UDP (--http3)", endpoint.address))
        };
        endpoints.map(open).collect()
    }

    /// Every inherited socket is kept, since the kernel goes on giving each its share.
    fn open_group(&mut self, endpoint: Endpoint, reactors: usize) -> io::Result<Vec<UdpListener>> {
        let serves = |socket: &mut Arc<UdpSocket>| {
            let only_v6 = SockRef::from(&*socket).only_v6().unwrap_or(false);
            socket.local_addr().ok() == Some(endpoint.address) && only_v6 == endpoint.only_v6
        };
        let inherited: Vec<_> = self.inherited.extract_if(.., serves).collect();
        if !inherited.is_empty() {
            return inherited.into_iter().map(UdpListener::new).collect();
        }
        if !self.is_upgrade {
            endpoint.claim_for(Type::DGRAM)?;
        }
        (0..reactors).map(|_| UdpListener::bind(endpoint)).collect()
    }
}

/// Adds sockets to an inherited group until each reactor has as many. Nobody may be reading it.
///
/// The kernel then deals the flows out anew, so a hello that waits in one socket could be sent again
/// to another, and be answered twice. What waits is therefore dropped, and QUIC repeats it.
pub fn even_out_udp(group: &mut Vec<UdpListener>, reactors: usize) {
    let inherited = group.len();
    while !group.len().is_multiple_of(reactors) {
        match group[0].sibling() {
            Ok(socket) => group.push(socket),
            Err(cause) => {
                tracing::warn!(
                    "the {reactors} cores will be loaded unevenly: cannot add a socket on {} by UDP: {cause}",
                    group[0].address
                );
                break;
            }
        }
    }
    if group.len() > inherited {
        for socket in &*group {
            socket.discard_queue();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_waits_is_dropped_only_if_sockets_are_added() {
        let any_port = SocketAddr::from(([127, 0, 0, 1], 0));
        let endpoint = Endpoint { address: any_port, secure: true, only_v6: false };
        let mut group = vec![UdpListener::bind(endpoint).unwrap()];
        let client = UdpSocket::bind(any_port).unwrap();
        for (reactors, sockets, is_kept) in [(1, 1, true), (4, 4, false), (2, 4, true)] {
            client.send_to(b"hello", group[0].address).unwrap();
            even_out_udp(&mut group, reactors);
            assert_eq!(group.len(), sockets);
            assert_eq!(group.iter().any(|it| it.socket.recv(&mut [0]).is_ok()), is_kept);
        }
    }
}
