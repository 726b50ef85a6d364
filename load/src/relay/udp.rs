//! The relay's UDP.

use super::{Network, Shared};
use crate::visit::quic::socket_to;
use mio::{Events, Interest, Poll, Token, net::UdpSocket};
use std::{
    collections::{HashMap, VecDeque},
    io,
    net::SocketAddr,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

const FRONT: Token = Token(usize::MAX);
const SEED: u64 = 1;
const IDLE_WAIT: Duration = Duration::from_millis(50);
/// The kernel rounds a wait for sockets up to a millisecond, so the last of it is slept.
const STEP: Duration = Duration::from_micros(100);

/// One client, with the socket from which the server sees it.
struct Flow {
    client: SocketAddr,
    socket: UdpSocket,
    is_rebound: bool,
    used_at: Instant,
}

enum Destination {
    Server(Token),
    Client(SocketAddr),
}

/// A datagram on its way.
struct InFlight {
    due: Instant,
    destination: Destination,
    bytes: Vec<u8>,
}

#[derive(Default)]
struct Flows {
    by_token: HashMap<Token, Flow>,
    by_client: HashMap<SocketAddr, Token>,
    opened: usize,
}

impl Flows {
    fn open(
        &mut self,
        poll: &Poll,
        server: SocketAddr,
        client: SocketAddr,
        flows_max: usize,
    ) -> io::Result<Token> {
        let token = Token(self.opened);
        self.opened += 1;
        if self.by_token.len() >= flows_max {
            self.forget_longest_idle();
        }
        let mut socket = socket_to(server)?;
        poll.registry().register(&mut socket, token, Interest::READABLE)?;
        let before = self.by_client.insert(client, token);
        let is_rebound = before.is_some_and(|before| self.by_token.contains_key(&before));
        self.by_token.insert(token, Flow { client, socket, is_rebound, used_at: Instant::now() });
        Ok(token)
    }

    /// Not the oldest, since a new visit takes over the flow of an earlier one with the same port.
    fn forget_longest_idle(&mut self) {
        if let Some((&token, _)) = self.by_token.iter().min_by_key(|(_, flow)| flow.used_at) {
            self.by_token.remove(&token);
        }
    }

    /// Counts as a use of it.
    fn of(&mut self, client: SocketAddr) -> Option<(Token, &Flow)> {
        let token = *self.by_client.get(&client)?;
        let flow = self.by_token.get_mut(&token)?;
        flow.used_at = Instant::now();
        Some((token, flow))
    }
}

pub fn serve(
    mut front: UdpSocket,
    server: SocketAddr,
    network: Network,
    shared: &Shared,
) -> io::Result<()> {
    let mut poll = Poll::new()?;
    poll.registry().register(&mut front, FRONT, Interest::READABLE)?;
    let mut events = Events::with_capacity(64);
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut flows = Flows::default();
    let mut in_flight = VecDeque::<InFlight>::new();
    let mut buffer = [0; 2048];
    while !shared.is_over.load(Relaxed) {
        let wait = if in_flight.is_empty() { IDLE_WAIT } else { Duration::ZERO };
        if poll.poll(&mut events, Some(wait)).is_err() || events.is_empty() {
            std::thread::sleep(STEP);
        }
        let mut launch = |destination, datagram: &[u8]| {
            if random.f64() < network.loss {
                shared.datagrams_lost.fetch_add(1, Relaxed);
            } else {
                let due = Instant::now() + network.delay;
                in_flight.push_back(InFlight { due, destination, bytes: datagram.into() });
            }
        };
        for event in &events {
            if let Some(flow) = flows.by_token.get(&event.token()) {
                while let Ok(bytes) = flow.socket.recv(&mut buffer) {
                    launch(Destination::Client(flow.client), &buffer[..bytes]);
                }
            }
        }
        while let Ok((bytes, client)) = front.recv_from(&mut buffer) {
            let has_short_header = buffer[0] & 0x80 == 0;
            let must_rebind = network.rebinds && has_short_header;
            let token = match flows.of(client) {
                Some((token, flow)) if !must_rebind || flow.is_rebound => token,
                _ => flows.open(&poll, server, client, network.flows_max)?,
            };
            launch(Destination::Server(token), &buffer[..bytes]);
        }
        while let Some(datagram) = in_flight.pop_front_if(|it| it.due <= Instant::now()) {
            match datagram.destination {
                Destination::Client(client) => _ = front.send_to(&datagram.bytes, client),
                Destination::Server(token) => {
                    if let Some(flow) = flows.by_token.get(&token) {
                        let _ = flow.socket.send(&datagram.bytes);
                    }
                }
            }
        }
    }
    Ok(())
}

#[test]
fn the_flow_that_is_forgotten_is_the_longest_idle() {
    let poll = Poll::new().unwrap();
    let server = UdpSocket::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let clients = [1, 2, 3].map(|port| SocketAddr::from(([192, 0, 2, 1], port)));
    let mut flows = Flows::default();
    for client in clients {
        flows.open(&poll, server.local_addr().unwrap(), client, 2).unwrap();
        flows.of(clients[0]).unwrap();
    }
    assert_eq!(clients.map(|client| flows.of(client).is_some()), [true, false, true]);
}
