//! `carom up` on a first day, and when its settings change.

use crate::harness::{ADMIN, API, KEY, Ran, Server, Site, VISITORS, Visitor, eventually};
use rustix::process::{Pid, Signal, kill_process};
use std::net::{SocketAddr, TcpListener, TcpStream};

fn children(up: &Server) -> Vec<Pid> {
    let listed =
        std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", up.child.id())).unwrap();
    listed.split_whitespace().map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap()).collect()
}

fn all_ports_close(site: &Site) {
    eventually("the children's end", || {
        [VISITORS, API, ADMIN].iter().all(|&port| TcpStream::connect(site.address(port)).is_err())
    });
}

#[test]
fn shortens_with_no_setup_and_outlives_its_children() {
    let site = Site::new();
    let up = site.start(&mut site.command("up --cores 1 --unguessable"), ADMIN);
    let short_url = site.run("shorten https://example.org/").ok();
    let target = short_url.strip_prefix(&format!("http://{}", site.address(VISITORS))).unwrap();
    assert_eq!((target.len(), &*site.visit(target)), (23, "302 https://example.org/"));
    let first = children(&up);
    for &child in &first {
        kill_process(child, Signal::KILL).unwrap();
    }
    eventually("new children", || {
        children(&up).iter().filter(|child| !first.contains(child)).count() == 2
            && site.is_ready(API)
            && site.is_ready(ADMIN)
    });
    assert_eq!(site.visit(target), "302 https://example.org/");
    site.run("links list").ok();
    let log = up.log();
    let shown: Vec<_> = log.lines().filter_map(|line| line.split_once("once: ")).collect();
    assert_eq!(shown.len(), 1);
    site.bearing(shown[0].1).get("keys");
    assert_eq!(up.stop().code(), Some(0));
    all_ports_close(&site);
}

#[test]
fn leaves_no_child_when_it_is_killed_or_cannot_start() {
    let site = Site::new();
    drop(site.start(&mut site.command("up"), ADMIN));
    all_ports_close(&site);
    site.run("up --cores 5000").fails(1, "--cores is 5000");
    all_ports_close(&site);
}

/// Starts `carom up` with `settings` as its file, and no variable for the addresses in it.
fn up_with_file(site: &Site, flags: &str, settings: &str) -> Server {
    write_settings(site, settings);
    let mut command = site.keyed(&format!("up --config carom.toml --cores 1 {flags}"));
    let up = site.start(command.env_remove("CAROM_LISTEN").env_remove("CAROM_API_LISTEN"), ADMIN);
    eventually("control", || up.log().contains("dashboard and API on"));
    up
}

/// `HOST` stands for the site's own address.
fn write_settings(site: &Site, settings: &str) {
    site.write("carom.toml", settings.replace("HOST", &site.address(0).ip().to_string()));
}

/// Returns once `outcome` has been logged once more.
fn reload(site: &Site, up: &Server, settings: &str, outcome: &str) {
    let before = up.log().matches(outcome).count();
    write_settings(site, settings);
    up.signal(Signal::USR2);
    eventually(outcome, || up.log().matches(outcome).count() > before);
}

/// Makes a link through the API on `port`, once that is up, and gives its short URL.
fn shorten(site: &Site, port: u16) -> String {
    eventually("control", || site.is_ready(port));
    let mut command = site.command("shorten https://example.org/");
    command.env("CAROM_API", format!("http://{}", site.address(port))).env("CAROM_API_KEY", KEY);
    Ran::of(&mut command).ok()
}

/// Follows a short URL, and gives the address in it.
fn follow(short_url: &str) -> SocketAddr {
    let (address, code) = short_url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let address = address.parse().unwrap();
    eventually("the redirect", || {
        let answer = Visitor::try_new(address).and_then(|mut to| to.try_get(&format!("/{code}")));
        answer.is_ok_and(|answer| answer.brief() == "302 https://example.org/")
    });
    address
}

#[test]
fn a_reload_applies_the_file_as_it_is_now() {
    let site = Site::new();
    let up = up_with_file(&site, "", "listen = 'HOST:8080'\napi = 'HOST:8081'");
    assert_eq!(follow(&shorten(&site, API)), site.address(VISITORS));

    let moved = "listen = 'HOST:9080'\napi = 'HOST:9081'\nlog_format = 'json'";
    reload(&site, &up, moved, "\"message\":\"upgraded to");
    assert_eq!(follow(&shorten(&site, 9081)), site.address(9080));
    eventually("the old ports to close", || {
        [VISITORS, API].iter().all(|&port| TcpStream::connect(site.address(port)).is_err())
    });

    reload(&site, &up, &format!("{moved}\npublic_url = 'https://go.example'"), "upgraded to");
    assert!(shorten(&site, 9081).starts_with("https://go.example/"));
    assert!(!up.log().contains("starting it again") && up.stop().success());
}

#[test]
fn a_reload_keeps_flags_variables_and_a_port_that_was_chosen() {
    let site = Site::new();
    let up = up_with_file(&site, &format!("--api {}", site.address(API)), "listen = 'HOST:0'");
    let chosen = follow(&shorten(&site, API));
    reload(&site, &up, "listen = 'HOST:0'\napi = 'HOST:9081'\nadmin = 'HOST:9082'", "upgraded to");
    assert_eq!(follow(&shorten(&site, API)), chosen);
    assert!(site.is_ready(ADMIN) && !site.is_ready(9081) && !site.is_ready(9082));
}

#[test]
fn a_reload_that_fails_is_reported_and_changes_nothing() {
    let site = Site::new();
    let up = up_with_file(&site, "", "listen = 'HOST:8080'\napi = 'HOST:8081'");
    let _taken = TcpListener::bind(site.address(9000)).unwrap();
    let cases = [
        ("listen = 'HOST:9080'\napi = 'HOST:9000'", "(--api)"),
        ("listen = 'HOST:9000'\napi = 'HOST:9081'", "(--listen)"),
        ("listen = 'HOST:9080'\napi = 'HOST:8081'\nlisen = 1", "no setting `lisen`"),
        (
            "listen = 'HOST:9080'\napi = 'HOST:8081'\nrate_limit = 'many'",
            "carom.toml: `rate_limit`",
        ),
        ("listen = 'HOST:9080'\napi = 'HOST:8081'\ndata = 'other'", "takes a restart"),
        ("listen = []\napi = 'HOST:8081'", "`listen` is empty"),
        ("listen = [", "carom.toml: line 1: unclosed array"),
    ];
    for (settings, reason) in cases {
        reload(&site, &up, settings, "nothing has changed");
        assert!(up.log().contains(reason), "{reason}");
        assert_eq!(follow(&shorten(&site, API)), site.address(VISITORS), "{reason}");
    }

    // Children that die while the file is broken come back with the settings that they had.
    let first = children(&up);
    for &child in &first {
        kill_process(child, Signal::KILL).unwrap();
    }
    eventually("new children", || {
        children(&up).iter().filter(|child| !first.contains(child)).count() == 2
    });
    assert_eq!(follow(&shorten(&site, API)), site.address(VISITORS));
}
