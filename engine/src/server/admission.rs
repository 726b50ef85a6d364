//! Taking a new connection, and forgetting one that has ended.

use super::{
    Server,
    connection::{Connection, State, Wire},
};
use crate::{limits::HANDSHAKES_QUEUED_MAX, message::Channel, respond::Peer, transport::tls::Tls};
use std::net::IpAddr;

/// Why a new connection is not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnedAway {
    Full,
    ClientHasTooMany,
}

impl<B: AsRef<[u8]>> Server<B> {
    /// A plain connection from nobody in particular. `None` if there is no room.
    pub fn open(&mut self) -> Option<usize> {
        self.accept(false, || None).ok()
    }

    /// Gives a new connection its number.
    pub fn accept(
        &mut self,
        secure: bool,
        address: impl FnOnce() -> Option<IpAddr>,
    ) -> Result<usize, TurnedAway> {
        let address = address();
        let channel = if secure { Channel::Tls } else { Channel::Plain };
        let front = self.batch.responder.front();
        let awaits_proxy_header =
            front.proxy_protocol && address.is_some_and(|address| front.trusts(address));
        let peer = match address {
            Some(address) => Peer::at(address, channel, front),
            None => Peer { channel, ..Peer::default() },
        };
        let id = self.open_for(peer)?;
        if secure || awaits_proxy_header {
            let tls = secure.then(Tls::default);
            let wire = Wire { awaits_proxy_header, tls, ..Wire::default() };
            self.connections[id].wire = Some(Box::new(wire));
        }
        Ok(id)
    }

    #[inline]
    pub(super) fn open_for(&mut self, peer: Peer) -> Result<usize, TurnedAway> {
        self.admit(&peer).inspect_err(|_| self.counters.refused.add(1))?;
        let id = self.free.pop().unwrap_or_else(|| {
            self.connections.push(Connection::default());
            self.deadlines.add_slot();
            self.connections.len() - 1
        });
        let connection = &mut self.connections[id];
        connection.state = State::Open;
        connection.peer = peer;
        connection.progressed = true;
        self.newly_accepted += 1;
        self.counters.accepted.add(1);
        self.counters.connections.set(self.open_count() as u64);
        self.mark_changed(id);
        Ok(id)
    }

    /// The client's own limit comes first, so that one who is over it evicts nobody.
    fn admit(&mut self, peer: &Peer) -> Result<(), TurnedAway> {
        let can_shake_hands =
            self.acceptor.is_some() && self.handshakes.len() < HANDSHAKES_QUEUED_MAX;
        if peer.channel != Channel::Plain && !can_shake_hands {
            return Err(TurnedAway::Full);
        }
        if !self.batch.responder.guard.connect(peer.client) {
            return Err(TurnedAway::ClientHasTooMany);
        }
        let connections_max = self.batch.limits.connections_max;
        let has_room = self.open_count() - self.evicted < connections_max
            || (self.evicted < connections_max && self.evict());
        if !has_room {
            self.batch.responder.guard.disconnect(peer.client);
            return Err(TurnedAway::Full);
        }
        Ok(())
    }

    /// Takes the address that a PROXY header names, or that a client has proved over QUIC. False if
    /// that client has too many connections.
    pub(super) fn identify(&mut self, id: usize, address: IpAddr) -> bool {
        let responder = &mut self.batch.responder;
        let Peer { channel, http3_port, .. } = self.connections[id].peer;
        let peer = Peer { http3_port, ..Peer::at(address, channel, responder.front()) };
        if !responder.guard.connect(peer.client) {
            self.counters.refused.add(1);
            return false;
        }
        self.connections[id].peer = peer;
        true
    }

    /// Forgets a connection that [`Server::next_changed`] has just named and whose socket is closed.
    pub fn release(&mut self, id: usize) {
        let mut connection = std::mem::take(&mut self.connections[id]);
        self.inputs.reclaim(&mut connection.input);
        self.batch.outputs.reclaim(&mut connection.output);
        self.batch.responder.guard.disconnect(connection.peer.client);
        if connection.parked {
            self.waits.parking.forget(id);
        }
        if connection.parked_streams > 0 {
            self.waits.errands.forget(id);
        }
        self.evicted -= usize::from(connection.evicted);
        self.deadlines.cancel(id);
        self.free.push(id);
        self.counters.connections.set(self.open_count() as u64);
    }
}
