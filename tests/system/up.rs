//! `carom up` on a first day.

use crate::harness::{ADMIN, API, Server, Site, VISITORS, eventually};
use rustix::process::{Pid, Signal, kill_process};
use std::net::TcpStream;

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
    first.iter().for_each(|&child| kill_process(child, Signal::KILL).unwrap());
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
    site.anonymous().with("Authorization", &format!("Bearer {}", shown[0].1)).get("keys");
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
