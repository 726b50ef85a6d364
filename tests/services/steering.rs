//! `--steer`, which needs Linux 6.2, and a loopback that delivers on the sender's CPU.

use crate::{
    harness::{ADMIN, Site, eventually},
    sockets,
};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

#[test]
fn a_connection_goes_to_the_core_that_took_its_packet() {
    let site = Site::new();
    site.snapshot("s", "a\t/a\n");
    let _engine = site.engine("--snapshot s --cores 2 --steer");
    assert_steered(&site);
}

#[test]
fn so_it_does_with_more_sockets_than_cores() {
    let site = Site::new();
    let _engine = sockets::activate(&site, 3, sockets::ROOT, "--steer");
    assert_steered(&site);
}

fn assert_steered(site: &Site) {
    let allowed = sched_getaffinity(None).unwrap();
    for (core, cpu) in (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).take(2).enumerate() {
        let mut only = CpuSet::new();
        only.set(cpu);
        sched_setaffinity(None, &only).unwrap();
        let _visitors: Vec<_> = (0..40).map(|_| site.visitor()).collect();
        let open = format!("carom_connections{{core=\"{core}\"}}");
        eventually("all on one core", || site.metric(ADMIN, &open) == 40.0);
    }
}
