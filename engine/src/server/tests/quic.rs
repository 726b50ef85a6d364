//! QUIC's place in the queue of handshakes, with quinn as the client.

use super::{HOME, Rig};
use crate::{
    limits::{DrainWaits, HANDSHAKE_WAIT_MS_MAX, HANDSHAKES_QUEUED_BEFORE_RETRY, RETRY_WAIT_MS},
    transport::quic::{Datagram, FirstIds, Home, Path, Route},
};
use quinn_proto::{
    ClientConfig, Connection, DatagramEvent, Dir, Endpoint, crypto::rustls::QuicClientConfig,
};
use rustls::{
    crypto::{CryptoProvider, aws_lc_rs},
    version::TLS13,
};
use std::{net::SocketAddr, sync::Arc, time::Instant};

impl Rig {
    fn client(&self) -> (Endpoint, Connection) {
        connect(self.client_config())
    }

    fn client_config(&self) -> ClientConfig {
        let kx_groups = vec![aws_lc_rs::kx_group::X25519MLKEM768];
        let provider = CryptoProvider { kx_groups, ..aws_lc_rs::default_provider() };
        let mut tls = rustls::ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[&TLS13])
            .unwrap()
            .with_root_certificates(self.roots.clone())
            .with_no_client_auth();
        tls.alpn_protocols.push(b"h3".into());
        ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()))
    }

    /// That of a client which has got a ticket here.
    fn returning_hello(&mut self) -> [Vec<u8>; 2] {
        let config = self.client_config();
        let (mut endpoint, mut client) = connect(config.clone());
        for _ in 0..2 {
            self.all_arrives(&mut client);
            self.iterate(0);
            self.deliver(&mut endpoint, &mut client);
        }
        hello_of(&mut connect(config).1)
    }

    fn hello(&self) -> [Vec<u8>; 2] {
        hello_of(&mut self.client().1)
    }

    fn arrives(&mut self, bytes: &[u8]) {
        self.server.receive_datagram(Datagram { path: path(), bytes, is_passed_on: false });
    }

    /// Gives the number of datagrams that the client has had to send.
    fn all_arrives(&mut self, client: &mut Connection) -> usize {
        let mut datagrams = 0;
        let mut datagram = Vec::new();
        while client.poll_transmit(Instant::now(), 1, &mut datagram).is_some() {
            self.arrives(&std::mem::take(&mut datagram));
            datagrams += 1;
        }
        datagrams
    }

    fn hellos_arrive(&mut self, count: usize) {
        for _ in 0..count {
            for datagram in self.hello() {
                self.arrives(&datagram);
            }
        }
    }

    /// Hands a client all that the server has to send, which must be for it.
    fn deliver(&mut self, endpoint: &mut Endpoint, client: &mut Connection) {
        self.server.take_datagrams(|outgoing| {
            let Route::ToClient { segment_bytes } = outgoing.route else {
                panic!("it is passed on")
            };
            for datagram in outgoing.bytes.chunks(segment_bytes.unwrap_or(usize::MAX)) {
                let (now, server) = (Instant::now(), path().local);
                match endpoint.handle(now, server, None, None, datagram.into(), &mut Vec::new()) {
                    Some(DatagramEvent::ConnectionEvent(_, event)) => client.handle_event(event),
                    _ => panic!("it is for another client"),
                }
            }
        });
    }

    /// A client that has had the server's first flight, and has not yet replied.
    fn answered_client(&mut self) -> Connection {
        let (mut endpoint, mut client) = self.client();
        hello_of(&mut client).iter().for_each(|datagram| self.arrives(datagram));
        self.iterate(0);
        self.deliver(&mut endpoint, &mut client);
        client
    }

    /// Gives the number of first flights, which are longer than any other reply.
    fn iterate_quic(&mut self, steady_ms: u64) -> usize {
        self.iterate(steady_ms);
        let mut flights = 0;
        self.server.take_datagrams(|outgoing| flights += usize::from(outgoing.bytes.len() > 1200));
        flights
    }
}

fn connect(config: ClientConfig) -> (Endpoint, Connection) {
    let mut endpoint = Endpoint::new(Arc::default(), None, false, None);
    let (_, client) = endpoint.connect(Instant::now(), config, path().local, "go.example").unwrap();
    (endpoint, client)
}

/// It takes two datagrams.
fn hello_of(client: &mut Connection) -> [Vec<u8>; 2] {
    [(); 2].map(|()| {
        let mut datagram = Vec::new();
        assert!(client.poll_transmit(Instant::now(), 1, &mut datagram).is_some());
        datagram
    })
}

fn path() -> Path {
    let at = |ip: [u8; 4]| SocketAddr::from((ip, 443));
    Path { local: at([192, 0, 2, 1]), remote: at([192, 0, 2, 2]) }
}

#[test]
fn key_exchanges_are_limited_and_shed() {
    let mut rig = Rig::new();
    rig.hellos_arrive(10);
    assert_eq!([0; 3].map(|at_ms| rig.iterate_quic(at_ms)), [1, 1, 1]);
    assert_eq!(rig.iterate_quic(HANDSHAKE_WAIT_MS_MAX + 1), 0);
    assert_eq!(rig.server.counters().shed.get(), 7);
}

#[test]
fn the_second_half_of_a_hello_waits_for_a_turn_too() {
    let mut rig = Rig::new();
    let hellos = [(); 3].map(|()| rig.hello());
    for half in [0, 1] {
        hellos.iter().for_each(|hello| rig.arrives(&hello[half]));
        assert_eq!([0; 3].map(|at_ms| rig.iterate_quic(at_ms)), [half; 3]);
    }
}

#[test]
fn junk_takes_no_turn_from_tcp() {
    let mut rig = Rig::new();
    rig.connect(&TLS13);
    let [first, mut junk] = rig.hello();
    rig.arrives(&first);
    rig.iterate(0);
    junk[600] ^= 1;
    let [mut new_junk, _] = rig.hello();
    new_junk[600] ^= 1;
    rig.arrives(&new_junk);
    rig.clients_send();
    rig.arrives(&junk);
    assert_eq!(rig.iterate(0), 1);
}

#[test]
fn a_long_queue_draws_a_retry_whose_answer_is_taken_even_in_a_drain() {
    let mut rig = Rig::new();
    rig.hellos_arrive(HANDSHAKES_QUEUED_BEFORE_RETRY);
    assert_eq!(rig.server.expects_clients_until_ms(), None);
    let (mut endpoint, mut client) = rig.client();
    rig.arrives(&hello_of(&mut client)[0]);
    assert_eq!(rig.server.expects_clients_until_ms(), Some(RETRY_WAIT_MS));
    rig.deliver(&mut endpoint, &mut client);
    while rig.iterate_quic(0) > 0 {}

    rig.server.drain(DrainWaits::BEFORE_STOP);
    rig.hellos_arrive(1);
    assert_eq!(rig.iterate_quic(0), 0);
    hello_of(&mut client).iter().for_each(|datagram| rig.arrives(datagram));
    assert_eq!(rig.iterate_quic(0), 1);
}

#[test]
fn a_reply_proves_only_the_address_that_it_comes_from() {
    let mut rig = Rig::new();
    let mut client = rig.answered_client();
    let mut reply = Vec::new();
    assert!(client.poll_transmit(Instant::now(), 1, &mut reply).is_some());
    let elsewhere = Path { remote: SocketAddr::from(([192, 0, 2, 3], 443)), ..path() };
    for (path, is_proof) in [(elsewhere, false), (path(), true)] {
        rig.server.receive_datagram(Datagram { path, bytes: &reply, is_passed_on: false });
        rig.iterate(0);
        assert_eq!(rig.server.connections[0].quic().unwrap().is_identified, is_proof);
    }
}

#[test]
fn the_frames_of_a_stream_that_is_not_read_leave_one_event() {
    let mut rig = Rig::new();
    let mut client = rig.answered_client();
    rig.all_arrives(&mut client);
    assert!(rig.server.connections[0].quic().unwrap().is_established);

    rig.server.connections[0].parked = true;
    let stream = client.streams().open(Dir::Bi).unwrap();
    for _ in 0..20 {
        client.send_stream(stream).write(&[0]).unwrap();
        assert_eq!(rig.all_arrives(&mut client), 1);
    }
    let transport = &mut rig.server.connections[0].quic().unwrap().transport;
    assert_eq!(std::iter::from_fn(|| transport.next_stream_event()).count(), 1);
}

#[test]
fn a_successor_is_told_of_a_handshake_until_it_has_ended() {
    let mut rig = Rig::new();
    let [half, _] = rig.hello();
    let mut client = rig.answered_client();
    rig.all_arrives(&mut client);
    assert_eq!(rig.server.claim_first_ids(), FirstIds::default());

    rig.arrives(&half);
    assert_eq!(rig.server.claim_first_ids().home_of(&half), Some(HOME));
}

#[test]
fn a_successor_is_told_of_the_reactor_that_answers_a_returning_visitor() {
    let neighbour = Home { reactor: 1, ..HOME };
    for (has_had_its_turn, claimant, flights_here) in [(true, HOME, 0), (false, neighbour, 1)] {
        let hello = Rig::new().returning_hello();
        let mut rig = Rig::at(neighbour);
        hello.iter().for_each(|datagram| rig.arrives(datagram));
        if has_had_its_turn {
            rig.server.answer();
        }
        assert_eq!(rig.server.claim_first_ids().home_of(&hello[0]), Some(claimant));
        assert_eq!(rig.iterate_quic(0), flights_here);
    }
}

#[test]
fn a_stop_waits_three_seconds_for_a_handshake_and_an_upgrade_the_usual_ten() {
    for (waits, end_ms) in [(DrainWaits::BEFORE_STOP, 3000), (DrainWaits::AFTER_UPGRADE, 10_000)] {
        let mut rig = Rig::new();
        rig.hellos_arrive(1);
        rig.iterate(0);
        rig.server.drain(waits);
        for (at_ms, open) in [(0, 1), (end_ms - 1, 1), (end_ms, 0)] {
            rig.iterate(at_ms);
            assert_eq!(rig.server.open_count(), open, "{at_ms}");
        }
    }
}
