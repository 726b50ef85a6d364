//! Visits to a small server that can behave in each of the ways that real ones do.

use carom_load::{Closing, Ending, Report, Synthetic, TlsClient, Trace, VisitPlan, Visits};
use rustls::{
    CertificateCompressionAlgorithm, ServerConfig, ServerConnection, StreamOwned,
    compress::{CertCompressor, CompressionFailed, CompressionLevel},
    crypto::aws_lc_rs,
    pki_types::PrivateKeyDer,
};
use std::{
    io::{self, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

const HOST: &str = "go.example";
const LOCATION: &str = "https://example.org/";
const SETTINGS: &[u8] = &[0, 0, 0, 4, 0, 0, 0, 0, 0];
const GOAWAY: &[u8] = &[0, 0, 8, 7, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0];

#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Ordinary,
    EarlySettings,
    GoAway,
    CloseWithAnswer,
    CloseUnanswered,
    WrongLocation,
    CompressCertificate,
}

fn start_server(habit: Habit) -> SocketAddr {
    let certified = rcgen::generate_simple_self_signed([HOST.into()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(certified.signing_key.serialize_der().into());
    let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certified.cert.der().clone()], key)
        .unwrap();
    config.alpn_protocols = vec![b"h2".into()];
    config.send_half_rtt_data = habit == Habit::EarlySettings;
    config.cert_compressors =
        if habit == Habit::CompressCertificate { vec![&StoredBrotli] } else { Vec::new() };
    let config = Arc::new(config);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let tls = ServerConnection::new(config.clone()).unwrap();
            std::thread::spawn(move || serve(StreamOwned::new(tls, socket), habit));
        }
    });
    address
}

fn serve(mut stream: StreamOwned<ServerConnection, TcpStream>, habit: Habit) -> io::Result<()> {
    stream.sock.set_nodelay(true)?;
    // rustls holds this back until it may be sent.
    stream.conn.writer().write_all(SETTINGS)?;
    if stream.read(&mut [0; 4096])? == 0 || habit == Habit::CloseUnanswered {
        return Ok(());
    }
    let location = if habit == Habit::WrongLocation { "https://example.net/" } else { LOCATION };
    let block = [b"\x08\x03302\x0f\x1f", &[location.len() as u8][..], location.as_bytes()].concat();
    let headers = [&[0, 0, block.len() as u8, 1, 5, 0, 0, 0, 1], &block[..]].concat();
    let goaway = if habit == Habit::GoAway { GOAWAY } else { &[] };
    stream.write_all(&[&headers, goaway].concat())?;
    if habit == Habit::CloseWithAnswer {
        stream.conn.send_close_notify();
        return stream.flush();
    }
    io::copy(&mut stream, &mut io::sink()).map(drop)
}

static COMPRESSED: AtomicBool = AtomicBool::new(false);

/// Wraps the input in one uncompressed block (RFC 7932, section 9.2).
#[derive(Debug)]
struct StoredBrotli;

impl CertCompressor for StoredBrotli {
    fn compress(&self, input: Vec<u8>, _: CompressionLevel) -> Result<Vec<u8>, CompressionFailed> {
        COMPRESSED.store(true, Relaxed);
        let head = (input.len() as u32 - 1) << 4 | 1 << 20;
        Ok([&head.to_le_bytes()[..3], &input, &[0b11]].concat())
    }

    fn algorithm(&self) -> CertificateCompressionAlgorithm {
        CertificateCompressionAlgorithm::Brotli
    }
}

/// One visit, after those that the client needs to warm up.
fn visit(habit: Habit, client: TlsClient, ending: Ending) -> (Report, Option<Trace>) {
    let links = Synthetic::new([LOCATION.to_owned()].into(), 10).answered_with(LOCATION);
    let plan = VisitPlan { under_way_max: 1, ending, ..VisitPlan::default() };
    let mut visits = Visits::new(start_server(habit), HOST, Arc::new(links), client, plan).unwrap();
    visits.run(client.warm_up_visits()).unwrap();
    (visits.run(1).unwrap(), visits.take_traces().pop())
}

fn answered(habit: Habit, client: TlsClient, ending: Ending) -> Trace {
    let (report, trace) = visit(habit, client, ending);
    assert_eq!((report.right, report.faults()), (1, None));
    trace.unwrap()
}

#[test]
fn each_client_makes_its_own_handshake() {
    for (client, hellos, resumed, round_trips) in [
        (TlsClient::Hybrid, 1, false, 3),
        (TlsClient::Resumed, 1, true, 3),
        (TlsClient::Tls12, 1, false, 4),
        (TlsClient::Retried, 2, false, 4),
    ] {
        let trace = answered(Habit::Ordinary, client, Ending::BROWSER);
        let handshake = trace.handshake.unwrap();
        assert_eq!(
            (handshake.hellos, handshake.resumed, trace.round_trips),
            (hellos, resumed, round_trips),
            "{client:?}"
        );
    }
}

#[test]
fn early_settings_are_acknowledged_early() {
    let trace = answered(Habit::EarlySettings, TlsClient::Hybrid, Ending::BROWSER);
    assert_eq!(trace.round_trips, 3);
    assert_eq!(trace.script.exchanges.len(), 2, "the ack goes with the request");
}

#[test]
fn the_trace_says_who_closed() {
    let patient = Ending::CloseAfter(Duration::from_secs(10));
    let closing = |habit, ending| answered(habit, TlsClient::Hybrid, ending).script.closing;
    assert!(matches!(closing(Habit::Ordinary, Ending::Stay), Closing::LeftOpen));
    assert!(matches!(closing(Habit::CloseWithAnswer, patient), Closing::ByServer));
    assert!(matches!(
        closing(Habit::GoAway, patient),
        Closing::ByClient { after, .. } if after < Duration::from_secs(5)
    ));
}

#[test]
fn a_compressed_certificate_is_read() {
    answered(Habit::CompressCertificate, TlsClient::Hybrid, Ending::BROWSER);
    assert!(COMPRESSED.load(Relaxed));
}

#[test]
fn a_wrong_or_missing_answer_is_a_fault() {
    let (report, _) = visit(Habit::WrongLocation, TlsClient::Hybrid, Ending::BROWSER);
    assert_eq!((report.right, report.wrong, report.failed), (0, 1, 0));
    let (report, _) = visit(Habit::CloseUnanswered, TlsClient::Hybrid, Ending::BROWSER);
    assert_eq!((report.right, report.wrong, report.failed), (0, 0, 1));
}
