//! TLS on the engine, and on control.

use crate::harness::{ADMIN, API, Authority, DRIVERS, Ran, SECURE, Site, Visitor, eventually};
use rustls::{
    HandshakeKind,
    version::{TLS12, TLS13},
};

fn site_with_a_certificate() -> (Site, Authority) {
    let site = Site::new();
    site.snapshot("s", &format!("a\t/a\nlong\t/{}\n", "x".repeat(8000)));
    let authority = Authority::new(&site);
    authority.issue(&site, "one", "go.example");
    (site, authority)
}

#[test]
fn both_versions_answer_pipelines_resume_and_close_cleanly() {
    let (site, _) = site_with_a_certificate();
    for (io, version) in DRIVERS.into_iter().flat_map(|io| [(io, &TLS12), (io, &TLS13)]) {
        let _engine =
            site.engine(&format!("--snapshot s --io {io} --hsts-s 60 {}", site.tls_flags()));
        let client = site.tls_client(version, "http/1.1");
        for kind in [HandshakeKind::Full, HandshakeKind::Resumed] {
            let mut visitor = site.connect_securely(&client, "go.example", "").unwrap();
            assert_eq!(visitor.0.get_ref().conn.handshake_kind(), Some(kind));
            visitor
                .send(
                    "GET /long HTTP/1.1\r\nHost: x\r\n\r\n".repeat(700)
                        + "GET /no HTTP/1.0\r\n\r\n",
                )
                .unwrap();
            for _ in 0..700 {
                assert_eq!(visitor.answer().unwrap().brief().len(), 8005);
            }
            let last = visitor.answer().unwrap();
            assert_eq!(
                (last.status, last.header("strict-transport-security")),
                (404, Some("max-age=60"))
            );
            // Without the closing alert, this read would fail.
            assert_eq!(visitor.rest().unwrap(), "");
        }
        assert_eq!(site.visitor().get("/a").header("strict-transport-security"), None);
        eventually("no connection", || site.metric(ADMIN, "carom_connections{") == 0.0);
    }
}

#[test]
fn certificates_are_chosen_by_name_and_reloaded_and_a_bad_one_changes_nothing() {
    let (site, authority) = site_with_a_certificate();
    let wildcard = authority.issue(&site, "two", "*.two.example");
    let engine = site
        .engine(&format!("--snapshot s {} --tls-cert two.pem --tls-key two.key", site.tls_flags()));
    let served =
        |host| site.secure_visitor(host, "http/1.1").map(|visitor| visitor.certificate()).ok();
    assert_eq!([served("A.two.example"), served("a.b.two.example")], [Some(wildcard), None]);

    let mut open = site.secure_visitor("go.example", "http/1.1").unwrap();
    let renewed = Some(authority.issue(&site, "one", "go.example"));
    eventually("the new certificate", || served("go.example") == renewed);
    std::fs::copy(site.path("two.key"), site.path("one.key")).unwrap();
    eventually("a warning", || engine.log().contains("the key is not that of"));
    assert_eq!((served("go.example"), open.get("/a").status), (renewed, 302));
    drop(engine);
    site.run(&format!("engine --snapshot s {}", site.tls_flags()))
        .fails(1, "one.pem with one.key: the key is not that of");
    site.run("engine --snapshot s --tls-listen 127.0.0.1:0").fails(2, "needs --tls-cert");
}

#[test]
fn junk_and_silence_on_the_tls_port_end_the_connection() {
    let (site, _) = site_with_a_certificate();
    let _engine =
        site.engine(&format!("--snapshot s --request-timeout-ms 300 {}", site.tls_flags()));
    for (sent, alerted) in
        [(&b"GET / HTTP/1.1\r\n\r\n"[..], true), (b"\x16\x03\x01\x01\x00\x01", false), (b"", false)]
    {
        let mut visitor = Visitor::try_new(site.address(SECURE)).unwrap();
        visitor.send(sent).unwrap();
        assert_eq!(visitor.rest().unwrap().starts_with('\x15'), alerted);
    }
}

#[test]
fn plain_requests_go_to_https_only_where_there_is_a_certificate() {
    let (site, _) = site_with_a_certificate();
    let _engine = site.engine(&format!("--snapshot s --https-only {}", site.tls_flags()));
    assert_eq!(
        ["GO.example/a?b=%20", "other.example/a"].map(|target| site.visit(target)),
        ["301 https://GO.example/a?b=%20", "302 /a"]
    );
    assert_eq!(
        site.secure_visitor("go.example", "http/1.1").unwrap().get("go.example/a").brief(),
        "302 /a"
    );
}

#[test]
fn commands_and_engines_reach_control_over_tls() {
    let (site, authority) = site_with_a_certificate();
    let address = site.address(9443);
    authority.issue(&site, "api", &address.ip().to_string());
    let _control = site.control(&format!(
        "--api-tls-listen {address} --api-tls-cert api.pem --api-tls-key api.key"
    ));
    let _engine = site.start(
        &mut site.keyed(&format!("engine --control https://{address} --ca-file ca.pem")),
        ADMIN,
    );
    let shorten = format!("shorten https://example.org/ --alias a --api https://{address}");
    site.cli(&shorten).fails(1, "certificate");
    Ran::of(site.keyed(&shorten).env("CAROM_CA_FILE", "ca.pem")).ok();
    eventually("the link", || site.is_ready(API) && site.visit("/a") == "302 https://example.org/");
}
