//! The engine's face to the internet: listeners, proxies, limits on clients, previews and readiness.

use crate::harness::{
    ADMIN, Authority, BROWSER, DRIVERS, Ran, SECURE, Server, Site, VISITORS, Visitor,
    environment_of, eventually,
};
use rustix::process::Signal;
use std::{net::TcpListener, os::unix::net::UnixDatagram, process::Command};

fn start(flags: &str) -> (Site, Server) {
    let site = Site::new();
    site.snapshot("s", "a\thttps://example.org/?a=<b>&c\nc+\t/plus\nc\t/c\ngone\t\t410\n");
    let engine = site.engine(&format!("--snapshot s --cores 1 {flags}"));
    (site, engine)
}

/// Limits start afresh every minute or second, so a try that spans that moment is repeated.
fn within_one_window(what: &str, mut holds: impl FnMut(u8) -> bool) {
    assert!((1..10).any(&mut holds), "{what}");
}

#[test]
fn serves_several_addresses_of_both_families_on_one_port() {
    let port = TcpListener::bind("[::1]:0").unwrap().local_addr().unwrap().port();
    let (_site, _engine) = start(&format!("--listen [::1]:{port} --listen 127.0.0.1:{port}"));
    for address in [format!("[::1]:{port}"), format!("127.0.0.1:{port}")] {
        assert_eq!(Visitor::try_new(address.parse().unwrap()).unwrap().get("/c").status, 302);
    }
}

#[test]
fn a_client_that_guesses_is_shut_out_and_nobody_else() {
    let (site, _engine) =
        start("--client-misses-max 3 --exempt 127.0.0.2 --trusted-proxy 127.0.0.3");
    let statuses = |mut visitor: Visitor, header: &str| {
        ["x", "y", "z", "c"].map(|code| {
            visitor.send(format!("GET /{code} HTTP/1.1\r\nHost: x\r\n{header}\r\n")).unwrap();
            visitor.answer().unwrap().status
        })
    };
    let from = |source: &str| Visitor::from(source, site.address(VISITORS));
    within_one_window("a direct client", |at| {
        statuses(from(&format!("127.0.1.{at}")), "") == [404, 404, 404, 429]
    });
    within_one_window("one behind a proxy", |at| {
        statuses(from("127.0.0.3"), &format!("X-Forwarded-For: 192.0.2.{at}\r\n"))[3] == 429
    });
    assert_eq!(
        [
            statuses(from("127.0.0.2"), "")[3],
            statuses(from("127.0.0.3"), "")[3],
            from("127.0.0.4").get("/c").status
        ],
        [302; 3]
    );
}

#[test]
fn loopback_is_exempt_unless_told_otherwise() {
    for (flags, status) in [("", 302), ("--exempt ::1", 429)] {
        let (site, _engine) = start(&format!("--client-connections-max 1 {flags}"));
        let mut first = site.visitor();
        first.get("/c");
        assert_eq!(site.visitor().get("/c").status, status);
        drop(first);
        eventually("room", || {
            site.visitor().try_get("/c").is_ok_and(|answer| answer.status == 302)
        });
    }
}

#[test]
fn a_link_over_its_limit_leaves_the_others_alone() {
    let (site, _engine) = start("--link-requests-max 2");
    let mut visitor = site.visitor();
    within_one_window("the limit", |_| {
        ["/c", "/c", "/c"].map(|target| visitor.get(target).status)[2] == 429
    });
    assert_eq!(visitor.get("/a").status, 302);
}

#[test]
fn a_proxy_header_is_demanded_of_trusted_peers_and_of_no_others() {
    const HEADER: &str = "PROXY TCP4 192.0.2.1 192.0.2.2 1 2\r\n";
    for io in DRIVERS {
        let site = Site::new();
        site.snapshot("s", "c\t/c\n");
        Authority::new(&site).issue(&site, "one", "go.example");
        let _engine = site.engine(&format!("--snapshot s --cores 1 --io {io} --proxy-protocol --trusted-proxy 127.0.0.1 --client-connections-max 2 {}", site.tls_flags()));
        let behind = |source, header: &str| {
            let mut visitor = Visitor::from(source, site.address(VISITORS));
            for byte in header.bytes() {
                visitor.send([byte]).unwrap();
            }
            (visitor.try_get("/c").ok().map(|answer| answer.status), visitor)
        };
        let (status, _held) = behind("127.0.0.1", HEADER);
        let mut secure = site
            .connect_securely(
                &site.tls_client(&rustls::version::TLS13, "http/1.1"),
                "go.example",
                HEADER,
            )
            .unwrap();
        assert_eq!((status, secure.get("/c").status), (Some(302), 302));
        // The first shows that the limit counts the client in the header.
        let others =
            [("127.0.0.1", HEADER), ("127.0.0.1", ""), ("127.0.0.2", HEADER), ("127.0.0.2", "")];
        assert_eq!(
            others.map(|(source, header)| behind(source, header).0),
            [None, None, Some(400), Some(302)]
        );
    }
}

#[test]
fn a_preview_shows_the_destination_unless_a_link_has_that_path() {
    let (site, _engine) = start("--report-url https://control.example/report");
    let page = site.visitor().get("go.example/a+").body;
    assert!(
        page.contains(">https://example.org/?a=&lt;b&gt;&amp;c<")
            && page.contains("/report?url=go%2Eexample%2Fa\""),
        "{page}"
    );
    let page = site.visitor().get("go.example:8080/a+?caf%C3%A9=1").body;
    assert!(
        page.contains("The link /a?café=1 leads") && page.contains("%2Fa%3Fcaf%25C3%25A9%3D1\""),
        "{page}"
    );
    assert_eq!(
        ["/c+", "/gone+", "/none+"].map(|target| site.visit(target)),
        ["302 /plus", "410", "404"]
    );
}

#[test]
fn the_access_log_has_every_request_and_no_address() {
    let (site, engine) = start("--access-log log");
    site.send("GET /c?secret=1", BROWSER);
    site.send("HEAD /\"", "");
    engine.stop();
    let log = std::fs::read_to_string(site.path("log")).unwrap();
    let line = |line| {
        serde_json::from_str::<serde_json::Value>(line)
            .map(|line| format!("{} {} {}", line["method"], line["path"], line["status"]))
            .unwrap()
    };
    assert_eq!(
        log.lines().map(line).collect::<Vec<_>>(),
        [r#""GET" "/c" 302"#, r#""HEAD" "/\"" 404"#]
    );
    assert!(!log.contains("127."));
}

#[test]
fn readiness_fails_while_a_delayed_drain_still_serves() {
    let (site, engine) = start("--drain-delay-ms 60000");
    engine.signal(Signal::TERM);
    eventually("readiness to fail", || !site.is_ready(ADMIN));
    assert_eq!(site.visit("/c"), "302 /c");
}

#[test]
fn readiness_fails_while_the_feed_is_stale() {
    let site = Site::new();
    let control = site.control("");
    let _engine = site.follower("--stale-after-s 1");
    site.api().alias(201, "a");
    control.signal(Signal::STOP);
    eventually("readiness to fail", || !site.is_ready(ADMIN));
    assert!(site.visit("/a").starts_with("302"));
    control.signal(Signal::CONT);
    eventually("readiness", || site.is_ready(ADMIN));
}

#[test]
fn takes_sockets_from_systemd_and_tells_it_when_it_is_ready() {
    let site = Site::new();
    site.snapshot("s", "c\t/c\n");
    Authority::new(&site).issue(&site, "one", "go.example");
    let notices = UnixDatagram::bind(site.path("notify")).unwrap();
    let [plain, secure] = [9000, SECURE]
        .map(|port| std::os::fd::OwnedFd::from(TcpListener::bind(site.address(port)).unwrap()));
    let carom = site.command("");
    let mut shell = Command::new("sh");
    shell.args(["-c", "export LISTEN_PID=$$; exec \"$0\" engine --snapshot s --tls-cert one.pem --tls-key one.key 3<&0 4>&1 </dev/null >/dev/null 2>&1"]).arg(carom.get_program());
    shell.current_dir(site.path("")).envs(environment_of(&carom));
    shell
        .envs([("LISTEN_FDS", "2"), ("LISTEN_FDNAMES", "http:https")])
        .env("NOTIFY_SOCKET", site.path("notify"));
    let mut early = Visitor::try_new(site.address(9000)).unwrap();
    let engine = Server::of(shell.stdin(plain).stdout(secure).spawn().unwrap());
    assert_eq!(
        [
            early.get("/c").status,
            site.secure_visitor("go.example", "http/1.1").unwrap().get("/c").status
        ],
        [302; 2]
    );
    let notice = || {
        let mut text = [0; 100];
        notices
            .recv(&mut text)
            .map(|bytes| String::from_utf8_lossy(&text[..bytes]).into_owned())
            .unwrap()
    };
    assert_eq!(notice(), format!("READY=1\nMAINPID={}\n", engine.child.id()));
    engine.stop();
    assert_eq!(notice(), "STOPPING=1\n");
}

#[test]
fn the_doctor_sees_that_io_uring_is_refused() {
    let site = Site::new();
    let mut doctor = site.command("doctor --json");
    crate::confine::without_io_uring(&mut doctor);
    assert!(
        Ran::of(&mut doctor).json()["findings"][1]["advice"].as_str().unwrap().contains("seccomp")
    );
    assert_eq!(site.run("doctor --json").json()["findings"][1]["verdict"], "ok");
}
