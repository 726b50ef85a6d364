//! HTTP/3 on a real network's terms: loss, NATs, floods, several cores, upgrades and drains.
//! `tests/conformance` and `tests/services/http3.rs` have other people's clients.

use crate::harness::{ADMIN, Authority, DRIVERS, Done, SECURE, Server, Site, eventually};
use carom_load::{
    Ending, Initials, Network, Relay, Report, Synthetic, TlsClient, VisitPlan, Visits,
};
use std::{
    fs::File,
    net::{SocketAddr, UdpSocket},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

const HOST: &str = "go.example";
const FAR: Network = Network { delay: Duration::from_millis(25), ..Network::DIRECT };

fn links() -> Synthetic {
    Synthetic::new(["https://example.org/".to_owned()].into(), 100)
}

fn prepare() -> Site {
    let site = Site::new();
    Authority::new(&site).issue(&site, "one", HOST);
    links().write_all(File::create(site.path("rows")).unwrap(), ["", "\t", "\n"]).unwrap();
    site.run("snapshot build rows -o s").ok();
    site
}

fn engine_flags(site: &Site, flags: &str) -> String {
    format!("--snapshot s --http3 {} {flags}", site.tls_flags())
}

fn start(flags: &str) -> (Site, Server) {
    let site = prepare();
    let engine = site.engine(&engine_flags(&site, flags));
    (site, engine)
}

fn visits(server: SocketAddr, client: TlsClient, ending: Ending) -> Visits {
    let plan = VisitPlan { under_way_max: 16, ending, ..VisitPlan::default() };
    let mut visits = Visits::over_quic(server, HOST, Arc::new(links()), client, plan).unwrap();
    visits.sleeps = true;
    visits
}

#[track_caller]
fn all_succeed(visits: &mut Visits, count: u64) -> Report {
    let report = visits.run(count).unwrap();
    assert_eq!((report.faults(), report.right), (None, count));
    report
}

#[track_caller]
fn visit(server: SocketAddr, count: u64) {
    all_succeed(&mut visits(server, TlsClient::Hybrid, Ending::BROWSER), count);
}

#[test]
fn every_kind_of_hello_is_answered_and_nothing_is_kept_of_a_visit() {
    for io in DRIVERS {
        let (site, _engine) = start(&format!("--io {io}"));
        for (client, second_hellos) in
            [(TlsClient::Hybrid, 0.0), (TlsClient::Classic, 0.0), (TlsClient::Retried, 20.0)]
        {
            all_succeed(&mut visits(site.address(SECURE), client, Ending::BROWSER), 20);
            assert_eq!(site.metric(ADMIN, "carom_tls_second_hellos_total"), second_hellos);
        }
        assert_eq!(site.metric(ADMIN, "carom_quic_handshakes_total"), 60.0);
        eventually("the closes", || site.metric(ADMIN, "carom_connections{") == 0.0);
        assert_eq!(site.metric(ADMIN, "carom_timeouts_total"), 0.0);
    }
}

#[test]
fn answers_over_tcp_name_the_port_only_where_that_helps() {
    for (flags, expected) in [
        ("--http3", Some(r#"h3=":8443"; ma=86400"#)),
        ("--http3 --http3-public-port 443", Some(r#"h3=":443"; ma=86400"#)),
        ("--http3 --trusted-proxy 127.0.0.0/8", None),
        ("--http3=false", None),
        ("", None),
    ] {
        let site = prepare();
        let _engine = site.engine(&format!("--snapshot s {} {flags}", site.tls_flags()));
        let answer = site.secure_visitor(HOST, "http/1.1").unwrap().get("/unknown");
        assert_eq!(answer.header("alt-svc"), expected, "{flags}");
        assert_eq!(site.visitor().get("/unknown").header("alt-svc"), None);
        assert_eq!(
            UdpSocket::bind(site.address(SECURE)).is_ok(),
            matches!(flags, "" | "--http3=false")
        );
    }
}

#[test]
fn a_start_fails_clearly_without_tls_or_with_the_port_taken() {
    let site = prepare();
    site.run("engine --snapshot s --http3").fails(2, "--http3 needs --tls-listen");
    let _taken = UdpSocket::bind(site.address(SECURE)).unwrap();
    site.run(&format!("engine {}", engine_flags(&site, ""))).fails(1, "by UDP (--http3)");
}

#[test]
fn the_doctor_gives_the_record_for_each_domain() {
    let site = Site::new();
    assert_eq!(
        site.run("doctor go.example https://Go.example/ bücher.example:8443 --json").json()["https_records"],
        serde_json::json!([
            r#"_8443._https.xn--bcher-kva.example. 3600 IN HTTPS 1 xn--bcher-kva.example. alpn="h3,h2""#,
            r#"go.example. 3600 IN HTTPS 1 . alpn="h3,h2""#,
        ])
    );
    assert!(site.run("doctor").ok().contains("IN HTTPS 1 ."));
    for wrong in ["192.0.2.1", "go.example:80", "go.example/path"] {
        site.run(&format!("doctor {wrong}")).fails(2, "expected a domain");
    }
}

#[test]
fn a_returning_visitor_asks_with_its_hello_whichever_core_it_reaches() {
    let (site, _engine) = start("--cores 2");
    let relay = Relay::start(site.address(SECURE), FAR).unwrap();
    // Long enough for the next ticket to come.
    let mut visits = visits(relay.address, TlsClient::Resumed, Ending::CloseAfter(6 * FAR.delay));
    all_succeed(&mut visits, TlsClient::Resumed.warm_up_visits());
    assert_eq!(site.metric(ADMIN, "carom_quic_datagrams_passed_total"), 0.0);
    all_succeed(&mut visits, 64);
    // On a busy machine the rest of a hello can come too late for a move. With none, it would be half.
    assert!(site.metric(ADMIN, "carom_quic_early_requests_total") > 50.0);
    assert!(site.metric(ADMIN, "carom_quic_datagrams_passed_total") > 0.0);
}

#[test]
fn with_loss_every_visit_ends_right() {
    let (site, _engine) = start("");
    let network = Network { delay: Duration::from_millis(5), loss: 0.02, ..FAR };
    let relay = Relay::start(site.address(SECURE), network).unwrap();
    all_succeed(&mut visits(relay.address, TlsClient::Resumed, Ending::CloseAfter(FAR.delay)), 400);
    assert!(relay.datagrams_lost() > 20);
}

#[test]
fn a_visit_survives_a_nat_that_moves_it_to_another_core() {
    let (site, _engine) = start("--cores 2");
    let relay = Relay::start(site.address(SECURE), Network { rebinds: true, ..FAR }).unwrap();
    visit(relay.address, 40);
    // Every close has come from the new port, and has found its connection.
    eventually("the closes", || site.metric(ADMIN, "carom_quic_connections") == 0.0);
    assert_eq!(site.metric(ADMIN, "carom_timeouts_total"), 0.0);
    assert!(site.metric(ADMIN, "carom_quic_datagrams_passed_total") > 0.0);
}

#[test]
fn a_wildcard_listener_replies_from_the_address_that_was_asked() {
    for any in ["0.0.0.0", "[::]"] {
        let site = prepare();
        let flags = format!(
            "--snapshot s --http3 --tls-listen {any}:0 --tls-cert one.pem --tls-key one.key"
        );
        let engine = site.engine(&flags);
        let log = engine.log();
        let (_, rest) = log.split_once(&format!("serving HTTP/3 on {any}:")).unwrap();
        let port = rest.split(' ').next().unwrap().parse().unwrap();
        visit(site.address(port), 5);
    }
}

#[test]
fn an_address_that_is_not_validated_gets_three_times_its_bytes_at_most() {
    let site = prepare();
    // A chain that is larger than the limit allows.
    let authority = Authority::new(&site);
    let chain: String = (0..20)
        .map(|_| {
            authority.issue(&site, "one", HOST);
            std::fs::read_to_string(site.path("one.pem")).unwrap()
        })
        .fold(String::new(), |rest, first| first + &rest);
    site.write("long.pem", chain);
    let tls = format!("--tls-listen {} --tls-key one.key", site.address(SECURE));
    for chain in ["one.pem", "long.pem"] {
        let _engine = site.engine(&format!(
            "--snapshot s --http3 {tls} --tls-cert {chain} --request-timeout-ms 2000"
        ));
        let initials = Initials::record(site.address(SECURE), HOST, 1).unwrap();
        let sent_bytes = initials.wave();
        eventually("the timeout", || site.metric(ADMIN, "carom_timeouts_total") == 1.0);
        let reply_bytes = initials.take_reply_bytes();
        assert!(
            (2 * sent_bytes..=3 * sent_bytes).contains(&reply_bytes),
            "{reply_bytes} for {sent_bytes}"
        );
        all_succeed(&mut visits(site.address(SECURE), TlsClient::Classic, Ending::BROWSER), 1);
    }
}

#[test]
fn a_flood_of_initials_is_held_within_a_bound_and_others_are_served() {
    let (site, engine) = start("--cores 1 --request-timeout-ms 600000");
    let initials = Initials::record(site.address(SECURE), HOST, 2000).unwrap();
    let open = || site.metric(ADMIN, "carom_quic_connections");
    eventually("the bound", || {
        initials.wave();
        assert_eq!(site.secure_visitor(HOST, "http/1.1").unwrap().get("/unknown").status, 404);
        open() >= 1024.0
    });
    initials.wave();
    visit(site.address(SECURE), 10);
    eventually("the visitors' closes", || open() == 1024.0);
    assert!(site.metric(ADMIN, "carom_quic_retries_total") >= 10.0);
    assert!(!engine.log().contains("WARN"));
}

#[test]
fn only_a_proved_address_counts_against_its_client() {
    let (site, _engine) =
        start("--cores 1 --exempt ::1 --client-connections-max 2 --browser-idle-timeout-ms 60000");
    Initials::record(site.address(SECURE), HOST, 10).unwrap().wave();
    eventually("the hellos", || site.metric(ADMIN, "carom_quic_connections") == 10.0);
    let mut staying = visits(site.address(SECURE), TlsClient::Hybrid, Ending::Stay);
    all_succeed(&mut staying, 2);
    assert_eq!(staying.run(1).unwrap().failed, 1);
    assert!(site.secure_visitor(HOST, "http/1.1").is_err());
}

#[test]
fn a_balancer_that_speaks_proxy_cannot_pass_quic_on() {
    let (site, engine) = start("--proxy-protocol --trusted-proxy 127.0.0.0/8");
    let report = visits(site.address(SECURE), TlsClient::Hybrid, Ending::BROWSER).run(1).unwrap();
    assert!(report.faults().unwrap().contains("refused"));
    assert!(
        site.metric(ADMIN, "carom_connections_refused_total") > 0.0
            && engine.log().contains("no PROXY header")
    );
}

#[test]
fn idle_browsers_are_closed_in_time_or_to_make_room() {
    for (flags, counter) in [
        ("--browser-idle-timeout-ms 0", "carom_timeouts_total"),
        ("--browser-idle-timeout-ms 100", "carom_timeouts_total"),
        ("--browser-idle-timeout-ms 60000 --connections-max 40", "carom_connections_evicted_total"),
    ] {
        let (site, _engine) = start(&format!("--cores 1 {flags}"));
        all_succeed(&mut visits(site.address(SECURE), TlsClient::Hybrid, Ending::Stay), 100);
        let left = if flags.contains("-max") { 40.0 } else { 0.0 };
        eventually(flags, || site.metric(ADMIN, "carom_quic_connections") == left);
        assert_eq!(site.metric(ADMIN, counter), 100.0 - left);
    }
}

#[test]
fn twenty_upgrades_under_load_fail_no_visit() {
    let (site, first) = start("");
    let relay = Relay::start(site.address(SECURE), FAR).unwrap();
    let done = AtomicBool::new(false);
    let answered = AtomicU64::new(0);
    let mut engines = vec![first];
    let mut passed_on = 0.0;
    std::thread::scope(|scope| {
        let _ending = Done(&done);
        for (server, client) in
            [(site.address(SECURE), TlsClient::Hybrid), (relay.address, TlsClient::Resumed)]
        {
            let (done, answered) = (&done, &answered);
            scope.spawn(move || {
                let _ending = Done(done);
                let plan = VisitPlan {
                    rate: Some(100.0),
                    ending: Ending::CloseAfter(3 * FAR.delay),
                    ..VisitPlan::default()
                };
                let mut visits =
                    Visits::over_quic(server, HOST, Arc::new(links()), client, plan).unwrap();
                visits.sleeps = true;
                while !done.load(Relaxed) {
                    answered.fetch_add(all_succeed(&mut visits, 20).right, Relaxed);
                }
            });
        }
        for at in 0..20 {
            let flags = format!("--take-over --io {} --cores {}", DRIVERS[at / 2 % 2], 1 + at % 2);
            let successor =
                site.spawn(&mut site.command(&format!("engine {}", engine_flags(&site, &flags))));
            // The earlier ones may still be draining.
            let old = engines.last().unwrap();
            eventually("the takeover", || old.log().contains("has taken over"));
            engines.push(successor);
            let before = answered.load(Relaxed);
            eventually("more visits", || answered.load(Relaxed) > before || done.load(Relaxed));
            passed_on += site.metric(ADMIN, "carom_quic_datagrams_passed_total");
        }
    });
    assert!(passed_on > 0.0, "no visit was under way in any upgrade");
    assert!(engines[..20].iter_mut().all(|old| old.child.wait().unwrap().success()));
}

#[test]
fn a_hello_that_is_sent_again_after_upgrades_reaches_the_engine_that_has_answered_it() {
    let (site, first) = start("--cores 1");
    let initials = Initials::record(site.address(SECURE), HOST, 10).unwrap();
    initials.wave();
    eventually("the hellos", || site.metric(ADMIN, "carom_quic_connections") == 10.0);

    let mut engines = vec![first];
    for cores in [2, 1] {
        let flags = engine_flags(&site, &format!("--take-over --cores {cores}"));
        let successor = site.spawn(&mut site.command(&format!("engine {flags}")));
        eventually("the takeover", || engines.last().unwrap().log().contains("has taken over"));
        engines.push(successor);
        eventually("the hellos to be passed on", || {
            initials.wave();
            site.metric(ADMIN, "carom_quic_datagrams_passed_total") >= 10.0
        });
        assert_eq!(site.metric(ADMIN, "carom_connections_accepted_total"), 0.0);
    }
}

/// The token in the reset that a packet for an unknown connection draws.
fn reset_token(site: &Site) -> Vec<u8> {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
    let packet = [0x40; 100];
    let mut reply = [0; 100];
    let mut reply_bytes = 0;
    eventually("a reset", || {
        socket.send_to(&packet, site.address(SECURE)).unwrap();
        socket.recv(&mut reply).map(|bytes| reply_bytes = bytes).is_ok()
    });
    assert!(reply_bytes < packet.len());
    reply[reply_bytes - 16..reply_bytes].to_vec()
}

#[test]
fn after_a_crash_the_engine_can_reset_its_old_connections_and_no_other_engine_can() {
    let (site, engine) = start("");
    let token = reset_token(&site);
    drop(engine);
    let _engine = site.engine(&engine_flags(&site, "--cores 2"));
    assert!((0..8).all(|_| reset_token(&site) == token));
    let (other, _other_engine) = start("");
    assert_ne!(reset_token(&other), token);
}

/// A visit whose handshake the engine has begun, and whose request is still a long way off.
fn during_a_slow_visit(site: &Site, act: impl FnOnce()) {
    let slow = Network { delay: Duration::from_millis(500), ..FAR };
    let relay = Relay::start(site.address(SECURE), slow).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| visit(relay.address, 1));
        eventually("the hello", || site.metric(ADMIN, "carom_connections_accepted_total") > 0.0);
        act();
    });
}

#[test]
fn a_drain_lets_a_visit_end() {
    let (site, engine) = start("");
    during_a_slow_visit(&site, || assert!(engine.stop().success()));
}

#[test]
fn an_upgrade_can_turn_http3_off_and_on() {
    let (site, mut first) = start("");
    let mut second = None;
    during_a_slow_visit(&site, || {
        let command = format!("engine --snapshot s --take-over {}", site.tls_flags());
        second = Some(site.spawn(&mut site.command(&command)));
    });
    assert!(first.child.wait().unwrap().success());
    let _third =
        site.spawn(&mut site.command(&format!("engine {}", engine_flags(&site, "--take-over"))));
    assert!(second.unwrap().child.wait().unwrap().success());
    visit(site.address(SECURE), 5);
}
