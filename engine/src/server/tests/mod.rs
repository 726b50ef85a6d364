//! TLS connections in virtual time, with rustls as the client.

mod quic;

use super::{Server, Wants};
use crate::{
    clock::Now,
    limits::{HANDSHAKE_WAIT_MS_MAX, Limits},
    transport::{
        acceptor::Credentials,
        certificates::{Certificate, Certificates},
        quic::Home,
        tickets::Ticketer,
    },
};
use carom_table::{Snapshot, Table, snapshot::Builder, tickets::Keyring};
use rustls::{
    ClientConfig, ClientConnection, RootCertStore, SupportedProtocolVersion,
    client::{KeyShareSelection, KeyShareSelector},
    crypto::{
        CryptoProvider, SupportedKxGroup,
        aws_lc_rs::{self, kx_group},
    },
    version::{TLS12, TLS13},
};
use std::{io::Write, sync::Arc, time::Instant};

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const PING: &[u8] = b"\0\0\x08\x06\0\0\0\0\0pingping";
const REQUEST: &[u8] = b"\0\0\x06\x01\x05\0\0\0\x01\x82\x87\x84\x01\x01x";

/// Sends a key share for the client's first group alone.
#[derive(Debug)]
struct FirstGroup;

impl KeyShareSelector for FirstGroup {
    fn select_key_shares(
        &self,
        _: Option<usize>,
        _: &[&dyn SupportedKxGroup],
    ) -> KeyShareSelection {
        KeyShareSelection::new().with(0)
    }
}

const HOME: Home = Home { engine: 1, reactor: 0 };

struct Rig {
    server: Server<Vec<u8>>,
    roots: RootCertStore,
    /// By connection.
    clients: Vec<(ClientConnection, Wants)>,
}

impl Rig {
    fn new() -> Self {
        Self::at(HOME)
    }

    fn at(home: Home) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("snapshot");
        Builder::new(&path).unwrap().finish("", |_| {}, drop).unwrap().publish().unwrap();
        let snapshot = Snapshot::open(std::fs::read(path).unwrap()).unwrap();
        let mut server = Server::new(Table::new(Arc::new(snapshot)), Limits::default());
        server.enable_quic(home, &[0; 32], Instant::now());
        let made = rcgen::generate_simple_self_signed(["go.example".into()]).unwrap();
        let (chain, key) = (made.cert.pem(), made.signing_key.serialize_pem());
        let certificate = Certificate::parse(chain.as_bytes(), key.as_bytes()).unwrap();
        server.set_credentials(&Credentials {
            certificates: Arc::new(Certificates::new([certificate].into_iter(), None)),
            ticketer: Arc::new(Ticketer::new(&Keyring::default(), 0)),
        });
        let mut roots = RootCertStore::empty();
        roots.add(made.cert.der().clone()).unwrap();
        Self { server, roots, clients: Vec::new() }
    }

    /// In TLS 1.3 its first hello has a share only for a group that the server lacks.
    fn connect(&mut self, version: &'static SupportedProtocolVersion) {
        let kx_groups = vec![kx_group::MLKEM768, kx_group::X25519];
        let provider = CryptoProvider { kx_groups, ..aws_lc_rs::default_provider() };
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[version])
            .unwrap()
            .with_root_certificates(self.roots.clone())
            .with_no_client_auth();
        config.kx_selector = &FirstGroup;
        config.alpn_protocols.push(b"h2".into());
        let client = ClientConnection::new(config.into(), "go.example".try_into().unwrap());
        assert_eq!(self.server.accept(true, || None), Ok(self.clients.len()));
        self.clients.push((client.unwrap(), Wants::Read));
    }

    fn clients_send(&mut self) {
        for (id, (client, _)) in self.clients.iter_mut().enumerate() {
            let mut bytes = Vec::new();
            while client.write_tls(&mut bytes).unwrap() > 0 {}
            if !bytes.is_empty() {
                self.server.receive(id, &bytes);
            }
        }
    }

    /// Gives the number of clients that have been sent something.
    fn iterate(&mut self, steady_ms: u64) -> usize {
        self.server.set_time(Now { steady_ms, unix_ms: 0 });
        self.server.answer();
        let mut replies = 0;
        while let Some((id, wants)) = self.server.next_changed() {
            self.clients[id].1 = wants;
            let Some(output) = self.server.take_output(id) else { continue };
            let bytes = self.clients[id].0.read_tls(&mut output.unsent()).unwrap();
            self.clients[id].0.process_new_packets().unwrap();
            assert!(self.server.sent(id, output, bytes).is_none());
            replies += 1;
        }
        replies
    }

    /// The one client sends these frames, and the server does all that it has to.
    fn exchange(&mut self, steady_ms: u64, frames: &[u8]) -> Wants {
        self.clients[0].0.writer().write_all(frames).unwrap();
        for _ in 0..4 {
            self.clients_send();
            self.iterate(steady_ms);
        }
        self.clients[0].1
    }
}

#[test]
fn every_flight_that_costs_a_key_exchange_is_limited_and_shed() {
    for version in [&TLS13, &TLS12] {
        let mut rig = Rig::new();
        (0..10).for_each(|_| rig.connect(version));
        rig.clients_send();
        assert_eq!([0; 11].map(|at_ms| rig.iterate(at_ms)), [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0]);
        // These are second hellos in TLS 1.3, and the clients' key exchanges in TLS 1.2.
        rig.clients_send();
        assert_eq!([0; 3].map(|at_ms| rig.iterate(at_ms)), [1, 1, 1]);
        assert_eq!(rig.iterate(HANDSHAKE_WAIT_MS_MAX + 1), 0);
        assert_eq!(rig.server.counters().shed.get(), 7);
    }
}

#[test]
fn half_a_flight_counts_against_the_limit_and_a_half_close_waits_for_the_queue() {
    let mut rig = Rig::new();
    (0..3).for_each(|_| rig.connect(&TLS12));
    rig.clients_send();
    assert_eq!([0; 3].map(|at_ms| rig.iterate(at_ms)), [1, 1, 1]);
    for id in 0..3 {
        let mut flight = Vec::new();
        while rig.clients[id].0.write_tls(&mut flight).unwrap() > 0 {}
        // The first record has the key exchange, and draws no reply by itself.
        let first_record = &flight[..5 + usize::from(flight[4])];
        rig.server.receive(id, if id == 0 { &flight } else { first_record });
    }
    rig.server.end_input(0);
    assert_eq!([0; 3].map(|at_ms| rig.iterate(at_ms)), [0, 0, 1]);
    assert!(!rig.clients[0].0.is_handshaking());
    rig.iterate(0);
    assert_eq!(rig.clients[0].1, Wants::Close);
}

#[test]
fn a_crowd_that_leaves_together_is_closed_a_few_at_a_time_and_draws_no_signature() {
    let mut rig = Rig::new();
    (0..100).for_each(|_| rig.connect(&TLS12));
    rig.iterate(0);
    rig.clients_send();
    (0..100).for_each(|id| rig.server.end_input(id));
    let mut closed = Vec::new();
    while rig.server.has_backlog() {
        assert_eq!(rig.iterate(0), 0);
        closed.push(rig.clients.iter().filter(|(_, wants)| *wants == Wants::Close).count());
    }
    assert_eq!(closed[..7], [16, 32, 48, 64, 80, 96, 100]);
}

#[test]
fn pings_move_no_deadline() {
    let settings = b"\0\0\0\x04\0\0\0\0\0".as_slice();
    let no_window = b"\0\0\x06\x04\0\0\0\0\0\0\x04\0\0\0\0".as_slice();
    let unended_request = b"\0\0\x06\x01\x04\0\0\0\x01\x82\x87\x84\x01\x01x".as_slice();
    for (start, deadline_ms) in [
        ([settings, b""], 10_000),
        ([settings, REQUEST], 60_000),
        ([no_window, REQUEST], 10_000),
        ([settings, unended_request], 10_000),
    ] {
        let mut rig = Rig::new();
        rig.connect(&TLS13);
        rig.exchange(0, &[PREFACE, &start.concat()].concat());
        for at_ms in (1000..deadline_ms).step_by(1000) {
            assert_eq!(rig.exchange(at_ms, &PING[..5]), Wants::Read);
            assert_eq!(rig.exchange(at_ms + 1, &PING[5..]), Wants::Read);
        }
        assert_eq!(rig.exchange(deadline_ms, PING), Wants::Close, "{start:?}");
    }
}
