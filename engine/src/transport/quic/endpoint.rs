//! One reactor's end of QUIC: which connection a datagram is for, and what all connections share.

use super::{
    FirstIds, Home, Outgoing, Path, home, outbox::Outbox, resets::ResetKey, settings::Settings,
};
use crate::{
    limits::{HELLO_BYTES_MAX, Limits, UNVALIDATED_MAX},
    transport::certificates::Certificates,
};
use quinn_proto::{ConnectionEvent, ConnectionId, DatagramEvent, Incoming};
use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    sync::Arc,
    time::Instant,
};

#[derive(Clone, Copy)]
pub struct Datagram<'a> {
    pub path: Path,
    pub bytes: &'a [u8],
    /// Another reactor has received it, so it goes no further.
    pub is_passed_on: bool,
}

/// The first datagram of a new connection. It has to be admitted, retried or refused.
pub struct Attempt {
    pub(super) incoming: Box<Incoming>,
    pub path: Path,
}

impl Attempt {
    /// Whether it answers a Retry, which proves the client's address.
    pub fn is_validated(&self) -> bool {
        self.incoming.remote_address_validated()
    }
}

/// A later datagram.
pub struct Packet {
    pub(super) event: ConnectionEvent,
    pub(super) bytes: usize,
    pub(super) destination_id: ConnectionId,
    pub(super) path: Path,
}

#[expect(clippy::large_enum_variant, reason = "it is only returned, and most are the large kind")]
pub enum Arrival {
    /// It has been dropped, answered or kept.
    Handled,
    New(Attempt),
    /// For the connection with this number.
    Known(usize, Packet),
}

pub struct Endpoint {
    pub(super) inner: quinn_proto::Endpoint,
    pub(super) settings: Settings,
    pub(super) home: Home,
    pub now: Instant,
    pub(super) outbox: Outbox,
    /// The number of each connection, by quinn's handle for it.
    pub(super) numbers: Vec<usize>,
    pub(super) timers: BTreeSet<(Instant, usize)>,
    /// The datagrams of connections that may yet move to another reactor, by the client's first ID.
    pub(super) copies: HashMap<Box<[u8]>, Vec<Box<[u8]>>>,
    /// Where the last of them have gone. Their clients use that ID until they hear a reply.
    moved: FirstIds,
    moved_in_order: VecDeque<Box<[u8]>>,
}

impl Endpoint {
    pub fn new(home: Home, reset_key: &ResetKey, limits: &Limits, now: Instant) -> Self {
        let settings = Settings::new(limits);
        Self {
            inner: settings.endpoint(home, reset_key),
            settings,
            home,
            now,
            outbox: Outbox::default(),
            numbers: Vec::new(),
            timers: BTreeSet::new(),
            copies: HashMap::new(),
            moved: FirstIds::default(),
            moved_in_order: VecDeque::new(),
        }
    }

    pub fn set_certificates(&mut self, certificates: &Arc<Certificates>) {
        self.settings.set_certificates(certificates);
    }

    /// The other reactor that a datagram is for, if there is such a reactor.
    pub fn other_home_of(&self, datagram: &[u8]) -> Option<Home> {
        let by_own_id = || Home::of_id(home::destination_id(datagram)?);
        self.moved.home_of(datagram).or_else(by_own_id).filter(|home| *home != self.home)
    }

    /// The handshakes that have begun here and gone to another reactor.
    pub fn moved(&self) -> &FirstIds {
        &self.moved
    }

    pub fn receive(&mut self, Datagram { path, bytes, .. }: Datagram<'_>) -> Arrival {
        let id = home::destination_id(bytes).unwrap_or_default();
        if home::has_long_header(bytes)
            && let Some(copies) = self.copies.get_mut(id)
            && copies.iter().map(|copy| copy.len()).sum::<usize>() < HELLO_BYTES_MAX
        {
            copies.push(bytes.into());
        }
        let local_ip = Some(path.local.ip());
        let scratch = &mut self.outbox.scratch;
        match self.inner.handle(self.now, path.remote, local_ip, None, bytes.into(), scratch) {
            None => Arrival::Handled,
            Some(DatagramEvent::Response(transmit)) => {
                self.outbox.send(path.local, &transmit);
                Arrival::Handled
            }
            Some(DatagramEvent::NewConnection(incoming)) => {
                Arrival::New(Attempt { incoming: Box::new(incoming), path })
            }
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                // quinn has found a connection for it, so its length is one that QUIC allows.
                let destination_id = ConnectionId::new(id);
                let packet = Packet { event, bytes: bytes.len(), destination_id, path };
                Arrival::Known(self.numbers[handle.0], packet)
            }
        }
    }

    /// Has the client begin again with a token that proves its address. Nothing is kept meanwhile.
    pub fn retry(&mut self, attempt: Attempt) {
        match self.inner.retry(*attempt.incoming, &mut self.outbox.scratch) {
            Ok(transmit) => self.outbox.send(attempt.path.local, &transmit),
            Err(refused) => self.inner.ignore(refused.into_incoming()),
        }
    }

    /// A browser then goes on over TCP, without waiting for a timeout.
    pub fn refuse(&mut self, attempt: Attempt) {
        let transmit = self.inner.refuse(*attempt.incoming, &mut self.outbox.scratch);
        self.outbox.send(attempt.path.local, &transmit);
    }

    /// Sends all that a client has sent to its first ID to another reactor, now and later.
    pub(super) fn move_to(&mut self, home: Home, first_id: &[u8], path: Path) {
        for copy in self.copies.remove(first_id).into_iter().flatten() {
            self.outbox.pass_on(home, path, &copy);
        }
        self.moved.insert(first_id, home);
        self.moved_in_order.push_back(first_id.into());
        if self.moved_in_order.len() > UNVALIDATED_MAX
            && let Some(oldest) = self.moved_in_order.pop_front()
        {
            self.moved.remove(&oldest);
        }
    }

    pub fn earliest_timer(&self) -> Option<Instant> {
        self.timers.first().map(|(at, _)| *at)
    }

    /// A connection whose timer has run out.
    pub fn pop_due(&mut self) -> Option<usize> {
        self.earliest_timer().filter(|at| *at <= self.now)?;
        self.timers.pop_first().map(|(_, number)| number)
    }

    pub fn take_outgoing(&mut self, take: impl FnMut(Outgoing<'_>)) {
        self.outbox.empty(take);
    }
}
