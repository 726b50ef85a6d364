//! HTTP/3 as aioquic and Chromium speak it, with every kind of link.

use crate::{
    browser::{Browser, Manner},
    harness::{ADMIN, Api, Authority, BROWSER, DRIVERS, Ran, SECURE, Server, Site, eventually},
};
use carom_load::{Network, Relay};
use serde_json::{Value, json};
use std::process::Command;

const HOST: &str = "go.example";
const SECRET: &str = "https://example.org/secret";
const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 \
                      (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1";

/// `tests/conformance/visit.py` says what a manner is.
fn aioquic(site: &Site, host: &str, manner: &str, requests: Value) -> Ran {
    let mut python = Command::new("python");
    python.arg("-B").arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/visit.py"));
    python.args([&site.address(SECURE).to_string(), host]).arg(site.path("ca.pem"));
    Ran::of(python.args([manner, &requests.to_string()]))
}

/// Each status, with its `Location` if it has one.
fn briefly(answers: &Value) -> Vec<String> {
    let brief = |answer: &Value| {
        let parts = [":status", "location"].map(|name| answer[name].as_str());
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    answers.as_array().unwrap().iter().map(brief).collect()
}

fn get(path: &str) -> Value {
    json!({"path": path, "headers": {"user-agent": IPHONE}})
}

fn post(path: &str, password: &str) -> Value {
    json!({"method": "POST", "path": path, "body": format!("password={password}")})
}

fn start(site: &Site, flags: &str) -> (Api, [Server; 2]) {
    Authority::new(site).issue(site, "one", HOST);
    let control = site.control("");
    let engine = site.follower(&format!("--http3 {} {flags}", site.tls_flags()));
    let api = site.api();
    let routes = json!([
        {"when": {"device": ["ios"], "scheme": "https", "network": ["127.0.0.0/8"]}, "long_url": "https://example.org/ios"}
    ]);
    for link in [
        json!({"custom_alias": "plain", "long_url": "https://example.org/plain"}),
        json!({"custom_alias": "routed", "long_url": "https://example.org/", "routes": routes}),
        json!({"custom_alias": "locked", "long_url": SECRET, "password": "right"}),
        json!({"custom_alias": "once", "long_url": SECRET, "max_clicks": 1}),
    ] {
        api.expect(201, "POST links", link);
    }
    (api, [control, engine])
}

#[test]
fn routes_passwords_limits_clicks_and_the_log_work_as_over_tcp() {
    for io in DRIVERS {
        let site = Site::new();
        let (api, _servers) = start(&site, &format!("--io {io} --hsts-s 9 --access-log log"));
        let requests = json!([
            get("/plain"), get("/routed"), {"path": "/routed"}, get("/locked"),
            post("/locked", "wrong"), post("/locked", "right"), get("/once"), get("/unknown"),
        ]);
        let answers = aioquic(&site, HOST, "new", requests).json();
        assert_eq!(
            briefly(&answers),
            [
                "302 https://example.org/plain",
                "302 https://example.org/ios",
                "302 https://example.org/",
                "200",
                "403",
                &format!("303 {SECRET}"),
                &format!("302 {SECRET}"),
                "404",
            ]
        );
        assert_eq!(answers[0]["strict-transport-security"], "max-age=9");
        assert_eq!(answers[0]["cache-control"], "private, no-store");
        assert!(answers[3]["body"].as_str().unwrap().contains("<form"));
        assert_eq!(briefly(&aioquic(&site, HOST, "new", json!([get("/once")])).json()), ["410"]);
        eventually("the click", || api.get("links/plain")["total_clicks"] == 1);
        let log = || std::fs::read_to_string(site.path("log")).unwrap();
        eventually("the log", || log().matches(r#""protocol":"h3""#).count() == 9);
        assert_eq!(site.metric(ADMIN, "carom_requests_total{status=\"302\"}"), 4.0);
    }
}

#[test]
fn early_data_is_answered_at_once_and_a_replay_spends_no_click_and_passes_no_password() {
    let site = Site::new();
    let (api, _servers) = start(&site, "");
    let requests = json!([get("/once"), post("/locked", "right"), get("/plain")]);
    let stalled = aioquic(&site, HOST, "replayed", requests.clone()).json();
    assert_eq!(briefly(&stalled), ["", "", "302 https://example.org/plain"]);
    let forged = aioquic(&site, HOST, "forged", requests.clone()).json();
    assert_eq!(briefly(&forged), ["", "", ""]);
    assert_eq!(site.metric(ADMIN, "carom_quic_early_requests_total"), 3.0);

    let finished = aioquic(&site, HOST, "early", requests).json();
    assert_eq!(briefly(&finished)[..2], [format!("302 {SECRET}"), format!("303 {SECRET}")]);
    assert_eq!(site.metric(ADMIN, "carom_quic_early_requests_total"), 6.0);
    assert_eq!(site.ask("GET /once", BROWSER, "").status, 410);
    eventually("both clicks, and none of a replay", || api.get("links/plain")["total_clicks"] == 2);
}

#[test]
fn links_are_read_from_disk_and_certificates_chosen_by_name_and_reloaded() {
    let site = Site::new();
    let authority = Authority::new(&site);
    authority.issue(&site, "one", HOST);
    authority.issue(&site, "two", "*.two.example");
    site.snapshot("s", &(0..30_000).map(|at| format!("c{at}\t/{at:090}\n")).collect::<String>());
    let second = "--tls-cert two.pem --tls-key two.key";
    let _engine = site.engine(&format!(
        "--snapshot s --cores 1 --memory 5M --http3 {} {second}",
        site.tls_flags()
    ));
    let links = || (0..300).map(|at| at * 97);
    let requests = links().map(|at| json!({"path": format!("/c{at}")})).collect();
    let answers = aioquic(&site, "a.two.example", "new", requests).json();
    assert_eq!(briefly(&answers), links().map(|at| format!("302 /{at:090}")).collect::<Vec<_>>());
    assert!(site.metric(ADMIN, "carom_disk_reads_total") > 200.0);

    let visit = || aioquic(&site, "new.example", "new", json!([{"path": "/c1"}]));
    visit().fails(1, "hostname");
    authority.issue(&site, "two", "new.example");
    eventually("the new certificate", || visit().code == Some(0));
}

#[test]
fn a_client_that_guesses_is_shut_out_over_both_transports() {
    let site = Site::new();
    let _servers = start(&site, "--cores 1 --exempt ::1 --client-misses-max 2");
    // The count starts again with each minute.
    eventually("a minute with both", || {
        let answers = aioquic(&site, HOST, "new", json!([get("/x"), get("/y"), get("/plain")]));
        briefly(&answers.json())[2] == "429" && site.visit("/plain") == "429"
    });
}

/// Chromium takes a private authority over QUIC only for a host that it is told to force QUIC on.
fn chromium(site: &Site, forced_port: u16) -> Browser {
    let named = format!("--host-resolver-rules=MAP {HOST} {}", site.address(SECURE).ip());
    let forced = format!("--origin-to-force-quic-on={HOST}:{forced_port}");
    let trusted = format!("--ignore-certificate-errors-spki-list={}", key_hash(site));
    Browser::with_flags(site, Manner::Desktop, &["--enable-quic", &named, &forced, &trusted])
}

fn key_hash(site: &Site) -> String {
    let line =
        "openssl pkey -in one.key -pubout -outform der | openssl dgst -sha256 -binary | base64";
    Ran::of(Command::new("sh").args(["-c", line]).current_dir(site.path(""))).ok()
}

/// Gives the version of HTTP that has brought the page.
fn open(browser: &Browser, port: u16, path: &str) -> Value {
    browser.command("url", json!({"url": format!("https://{HOST}:{port}{path}")}));
    browser.script("performance.getEntriesByType('navigation')[0].nextHopProtocol")
}

fn serve_pages(site: &Site, flags: &str) -> Server {
    Authority::new(site).issue(site, "one", HOST);
    let links = json!([
        {"short_code": "a", "long_url": "/b+"},
        {"short_code": "b", "long_url": "https://example.org/b"},
        {"short_code": "asks", "long_url": "/b+", "confirm": true},
    ]);
    site.snapshot_of("s", links);
    site.engine(&format!("--snapshot s --http3 {} {flags}", site.tls_flags()))
}

#[test]
fn chromium_follows_a_redirect_posts_a_form_and_comes_back_with_early_data() {
    let site = Site::new();
    let _engine = serve_pages(&site, "--idle-timeout-ms 1000");
    let browser = chromium(&site, SECURE);
    assert_eq!(open(&browser, SECURE, "/a"), "h3");
    browser.sees("https://example.org/b");
    assert_eq!(open(&browser, SECURE, "/asks"), "h3");
    browser.script("document.forms[0].submit()");
    browser.sees("https://example.org/b");
    eventually("early data", || {
        eventually("the idle close", || site.metric(ADMIN, "carom_quic_connections") == 0.0);
        assert_eq!(open(&browser, SECURE, "/a"), "h3");
        site.metric(ADMIN, "carom_quic_early_requests_total") > 0.0
    });
    assert_eq!(site.metric(ADMIN, "carom_tls_second_hellos_total"), 0.0);
}

#[test]
fn chromium_learns_of_http3_from_alt_svc() {
    let site = Site::new();
    let _engine = serve_pages(&site, "--idle-timeout-ms 200");
    let browser = chromium(&site, 1);
    assert_eq!(open(&browser, SECURE, "/b+"), "h2");
    eventually("a visit over QUIC", || open(&browser, SECURE, "/a") == "h3");
}

#[test]
fn where_udp_is_blocked_chromium_goes_on_over_tcp() {
    let site = Site::new();
    let relay =
        Relay::start(site.address(SECURE), Network { loss: 1.0, ..Network::DIRECT }).unwrap();
    let port = relay.address.port();
    let _engine = serve_pages(&site, &format!("--idle-timeout-ms 200 --http3-public-port {port}"));
    let browser = chromium(&site, 1);
    eventually("Chromium to have tried QUIC", || {
        assert_eq!(open(&browser, port, "/a"), "h2");
        browser.sees("https://example.org/b");
        relay.datagrams_lost() > 3
    });
}
