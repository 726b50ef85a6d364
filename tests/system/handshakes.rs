//! What a TLS handshake costs a visitor, and where a session can be resumed.

use crate::harness::{ADMIN, API, Authority, KEY, Secure, Site, eventually};
use rustls::{
    ClientConfig, HandshakeKind, NamedGroup,
    compress::{BROTLI_DECOMPRESSOR, ZLIB_DECOMPRESSOR},
    crypto::aws_lc_rs::kx_group::{MLKEM768, SECP256R1, SECP384R1, X25519, X25519MLKEM768},
    version::{TLS12, TLS13},
};
use std::sync::Arc;

fn site() -> Site {
    let site = Site::new();
    site.snapshot("s", "a\t/a\n");
    Authority::new(&site).issue(&site, "one", "go.example");
    site
}

/// The request makes the client read its ticket.
fn visit(site: &Site, client: &Arc<ClientConfig>) -> Secure {
    let mut visitor = site.connect_securely(client, "go.example", "").unwrap();
    visitor.get("/a");
    visitor
}

fn resumes(site: &Site, client: &Arc<ClientConfig>) -> bool {
    visit(site, client).0.get_ref().conn.handshake_kind() == Some(HandshakeKind::Resumed)
}

#[test]
fn one_hello_is_enough_for_any_group_that_the_client_has_a_share_for() {
    use HandshakeKind::{Full, FullWithHelloRetryRequest};
    let site = site();
    let _engine = site.engine(&format!("--snapshot s {}", site.tls_flags()));
    // The client sends a share for its first post-quantum group, and one for its first other.
    let cases = [
        (&TLS13, vec![X25519MLKEM768, X25519, SECP256R1], NamedGroup::X25519MLKEM768, Full),
        (&TLS13, vec![X25519, SECP256R1, SECP384R1], NamedGroup::X25519, Full),
        (&TLS13, vec![SECP256R1, SECP384R1, X25519], NamedGroup::secp256r1, Full),
        (&TLS13, vec![SECP384R1], NamedGroup::secp384r1, Full),
        (
            &TLS13,
            vec![MLKEM768, X25519MLKEM768],
            NamedGroup::X25519MLKEM768,
            FullWithHelloRetryRequest,
        ),
        (&TLS12, vec![SECP384R1, SECP256R1, X25519], NamedGroup::X25519, Full),
        (&TLS12, vec![SECP384R1], NamedGroup::secp384r1, Full),
    ];
    for (version, groups, group, kind) in cases {
        // The second size spreads the hello over many records.
        for record_bytes in [None, Some(64)] {
            let mut client = site.tls_settings(version, "http/1.1", groups.clone());
            client.max_fragment_size = record_bytes;
            let visitor = visit(&site, &Arc::new(client));
            let tls = &visitor.0.get_ref().conn;
            let chosen = tls.negotiated_key_exchange_group().unwrap().name();
            assert_eq!((chosen, tls.handshake_kind()), (group, Some(kind)), "{groups:?}");
        }
    }
    assert_eq!(site.metric(ADMIN, "carom_tls_second_hellos_total"), 2.0);
}

#[test]
fn each_name_gets_its_own_chain_compressed() {
    let site = Site::new();
    site.snapshot("s", "a\t/a\n");
    let authority = Authority::new(&site);
    // The name is long and repeats itself, so that compression shows.
    let long_name = vec!["a".repeat(60); 4].join(".");
    let hosts = ["go.example", &long_name];
    let leaves = [authority.issue(&site, "one", hosts[0]), authority.issue(&site, "two", hosts[1])];
    let flags = format!("--snapshot s {} --tls-cert two.pem --tls-key two.key", site.tls_flags());
    let _engine = site.engine(&flags);
    let flight_bytes = |decompressors: &[_], at: usize| {
        let mut client = site.tls_settings(&TLS13, "http/1.1", vec![X25519]);
        client.cert_decompressors = decompressors.into();
        let name = hosts[at].to_owned().try_into().unwrap();
        let mut tls = rustls::ClientConnection::new(Arc::new(client), name).unwrap();
        let mut socket =
            std::net::TcpStream::connect(site.address(crate::harness::SECURE)).unwrap();
        let (received_bytes, _) = tls.complete_io(&mut socket).unwrap();
        assert_eq!(tls.peer_certificates().unwrap()[0].to_vec(), leaves[at]);
        received_bytes
    };
    let plain_bytes = flight_bytes(&[], 1);
    for decompressor in [BROTLI_DECOMPRESSOR, ZLIB_DECOMPRESSOR].repeat(2) {
        flight_bytes(&[decompressor], 0);
        assert!(flight_bytes(&[decompressor], 1) < plain_bytes - 150);
    }
}

#[test]
fn a_lone_engines_sessions_outlive_an_upgrade_and_not_a_restart() {
    let site = site();
    let flags = format!("--snapshot s {}", site.tls_flags());
    let mut old = site.engine(&flags);
    let clients = [&TLS12, &TLS13].map(|version| site.tls_client(version, "http/1.1"));
    assert!(clients.iter().all(|client| !resumes(&site, client)));
    // The kernel spreads these over the cores.
    assert!((0..20).all(|at| resumes(&site, &clients[at % 2])));

    let new = site.spawn(&mut site.command(&format!("engine --take-over {flags}")));
    assert!(old.child.wait().unwrap().success());
    assert!(clients.iter().all(|client| resumes(&site, client)));
    assert_eq!(site.metric(ADMIN, "carom_tls_resumptions_total"), 2.0);

    new.stop();
    let _restarted = site.engine(&flags);
    assert!(clients.iter().all(|client| !resumes(&site, client)));
}

#[test]
fn a_fleet_shares_its_sessions_and_their_keys_reach_no_file_and_no_log() {
    let site = site();
    let sibling = Site::new();
    let downstream = Site::new();
    let api = site.api();
    let servers = [site.control(""), site.follower(&site.tls_flags())];
    let follow = |other: &Site, port| {
        for file in ["one.pem", "one.key"] {
            std::fs::copy(site.path(file), other.path(file)).unwrap();
        }
        other.follower_of(site.address(port), &other.tls_flags())
    };
    let _engines = [follow(&sibling, API), follow(&downstream, ADMIN)];
    for version in [&TLS12, &TLS13] {
        eventually("one session on all three engines", || {
            let client = site.tls_client(version, "http/1.1");
            !resumes(&site, &client) && resumes(&sibling, &client) && resumes(&downstream, &client)
        });
    }

    site.user("ann", "editor").expect(403, "GET ticket-keys", "");
    api.alias(201, "a");
    site.cli("backup saved").ok();
    let keys = ureq::get(format!("http://{}/api/v1/ticket-keys", site.address(API)))
        .config()
        .proxy(None)
        .build()
        .header("Authorization", format!("Bearer {KEY}"))
        .call();
    let keys = keys.unwrap().body_mut().read_to_vec().unwrap();
    let keyring = carom_table::tickets::Keyring::decode(&keys).unwrap();
    assert_eq!(keyring.keys().len(), 2);
    let mut written: Vec<_> = servers.iter().map(|server| server.log().into_bytes()).collect();
    read_all(&site.path(""), &mut written);
    assert!(written.iter().any(|bytes| bytes.starts_with(b"SQLite format 3")));
    for key in keyring.keys() {
        let hex: String = key.secret.iter().map(|byte| format!("{byte:02x}")).collect();
        for secret in [&key.secret, hex.as_bytes()] {
            let holds_it = |bytes: &Vec<u8>| bytes.windows(secret.len()).any(|part| part == secret);
            assert!(!written.iter().any(holds_it));
        }
    }
}

fn read_all(path: &std::path::Path, contents: &mut Vec<Vec<u8>>) {
    if path.is_dir() {
        for entry in std::fs::read_dir(path).unwrap() {
            read_all(&entry.unwrap().path(), contents);
        }
    } else if path.is_file() {
        // A running engine removes its spooled clicks at any time.
        contents.extend(std::fs::read(path));
    }
}
