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
        let mut sockets: Vec<_> = self.inherited.extract_if(.., serves).collect();
        if !self.is_upgrade {
            endpoint.claim_for(Type::DGRAM)?;
        }
        while sockets.is_empty() || !sockets.len().is_multiple_of(reactors) {
            sockets.push(Arc::new(endpoint.bind(Type::DGRAM)?.into()));
        }
        sockets.into_iter().map(UdpListener::new).collect()
    }
}
