//! How connections spread over two cores when the engine's sockets are root's, as systemd's are.

use crate::harness::{ADMIN, Server, Site, VISITORS, environment_of, eventually};
use socket2::{Domain, Socket, Type};
use std::{
    fs,
    os::{fd::OwnedFd, unix::fs::chown},
    process::{Command, Stdio},
};

pub const ROOT: u32 = 0;
const NOBODY: u32 = 65_534;

/// Starts an engine on two cores as `user`, with one to three sockets on the visitors' address.
pub fn activate(site: &Site, sockets: usize, user: u32, flags: &str) -> Server {
    site.snapshot("s", "a\t/a\n");
    for name in ["", "s"] {
        chown(site.path(name), Some(user), Some(user)).unwrap();
    }
    // The sockets reach the shell as its standard streams. The binary is run through a descriptor,
    // since the user may have no right to its directory.
    let script = format!(
        "export LISTEN_PID=$$ LISTEN_FDS={sockets}
        exec 3<&0 4>&1 5>&2 6<\"$0\" </dev/null >/dev/null 2>log
        exec setpriv --reuid {user} --regid {user} --clear-groups \
            /proc/self/fd/6 engine --snapshot s --cores 2 {flags}"
    );
    let stream = |place| if place < sockets { listen(site).into() } else { Stdio::null() };
    let carom = site.command("");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &script])
        .arg(carom.get_program())
        .current_dir(site.path(""))
        .envs(environment_of(&carom))
        .stdin(stream(0))
        .stdout(stream(1))
        .stderr(stream(2));
    let mut engine = Server::of(shell.spawn().unwrap());
    eventually("readiness", || {
        assert!(engine.child.try_wait().unwrap().is_none(), "{}", log(site));
        site.is_ready(ADMIN)
    });
    engine
}

/// What a `ListenStream=` line makes under `ReusePort=yes`.
fn listen(site: &Site) -> OwnedFd {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.set_reuse_address(true).unwrap();
    socket.set_reuse_port(true).unwrap();
    socket.bind(&site.address(VISITORS).into()).unwrap();
    socket.listen(1024).unwrap();
    socket.into()
}

fn log(site: &Site) -> String {
    fs::read_to_string(site.path("log")).unwrap()
}

#[track_caller]
fn assert_even(site: &Site) {
    let _visitors: Vec<_> = (0..900).map(|_| site.visitor()).collect();
    eventually("every connection", || site.metric(ADMIN, "carom_connections{") == 900.0);
    // 75 is five standard deviations, and half the way to a spread of two to one.
    let first = site.metric(ADMIN, "carom_connections{core=\"0\"}");
    assert!((first - 450.0).abs() < 75.0, "the first core has {first} of 900");
    assert!(!log(site).contains("unevenly"));
}

#[test]
fn three_sockets_spread_evenly_over_two_cores() {
    let site = Site::new();
    let _engine = activate(&site, 3, ROOT, "");
    assert_even(&site);
}

#[test]
fn another_user_gets_an_even_spread_from_a_socket_for_each_core() {
    let site = Site::new();
    let _engine = activate(&site, 2, NOBODY, "");
    assert_even(&site);
}

#[test]
fn another_user_with_one_socket_serves_and_is_told_what_to_change() {
    let site = Site::new();
    let _engine = activate(&site, 1, NOBODY, "");
    assert_eq!(site.visit("/a"), "302 /a");
    assert!(log(&site).contains("give its ListenStream= line 2 times"), "{}", log(&site));
}
