//! Which CPUs the reactors run on.
//!
//! A pinned reactor cannot move away from a neighbour on its CPU, so by default reactors are
//! pinned only where no other engine is likely to be.

use crate::error::{Doing, Error};
use rustix::thread::{CpuSet, sched_getaffinity};
use std::{
    io,
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram},
    },
    sync::Mutex,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pin {
    #[default]
    Auto,
    Always,
    Never,
}

pub struct Placement {
    /// For each reactor, the CPU that it is pinned to.
    pub cpus: Vec<Option<usize>>,
    claims: Mutex<Vec<Claim>>,
}

/// Tells the other engines on this machine that a CPU is taken. It is a name in the abstract
/// socket namespace, which the kernel frees however the process ends.
struct Claim {
    cpu: usize,
    _name: UnixDatagram,
}

impl Claim {
    fn take(cpu: usize) -> Option<Self> {
        let name = SocketAddr::from_abstract_name(format!("carom-cpu-{cpu}")).ok()?;
        let socket = UnixDatagram::bind_addr(&name).ok()?;
        let _ = socket.shutdown(std::net::Shutdown::Both);
        Some(Self { cpu, _name: socket })
    }
}

impl Placement {
    /// With no number `wanted`, there is a reactor for every CPU that the process may use.
    pub fn choose(wanted: Option<usize>, pin: Pin) -> Result<Self, Error> {
        let affinity =
            sched_getaffinity(None).map_err(io::Error::from).doing("read the CPU affinity")?;
        let allowed: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&cpu| affinity.is_set(cpu)).collect();
        // Unlike the affinity, this heeds a container's CPU quota.
        let quota = std::thread::available_parallelism().map_or(1, usize::from);
        let reactors = wanted.unwrap_or(quota);
        if allowed.len() < reactors {
            return Err(Error::Setup(format!(
                "--cores is {reactors}, but this process may run on only {} CPUs",
                allowed.len()
            )));
        }
        Ok(Self::among(&allowed, quota, reactors, pin))
    }

    fn among(allowed: &[usize], quota: usize, reactors: usize, pin: Pin) -> Self {
        let claim_first = |cpus: &[usize]| -> Vec<Claim> {
            cpus.iter().filter_map(|&cpu| Claim::take(cpu)).take(reactors).collect()
        };
        let floating = Self { cpus: vec![None; reactors], claims: Mutex::default() };
        // Under a quota, other containers share these CPUs, and their claims cannot be seen.
        if pin == Pin::Never || (pin == Pin::Auto && quota < allowed.len()) {
            return floating;
        }
        // With a reactor on every allowed CPU, there is nowhere better for one to move to.
        if pin == Pin::Always || reactors == allowed.len() {
            let first = &allowed[..reactors];
            let cpus = first.iter().copied().map(Some).collect();
            return Self { cpus, claims: Mutex::new(claim_first(first)) };
        }
        let claims = claim_first(allowed);
        if claims.len() < reactors {
            return floating;
        }
        let cpus = claims.iter().map(|claim| Some(claim.cpu)).collect();
        Self { cpus, claims: Mutex::new(claims) }
    }

    /// Lets a successor have these CPUs.
    pub fn release(&self) {
        self.claims.lock().expect("no holder panics").clear();
    }

    /// After an upgrade that has failed.
    pub fn reclaim(&self) {
        let claims = self.cpus.iter().flatten().filter_map(|&cpu| Claim::take(cpu));
        self.claims.lock().expect("no holder panics").extend(claims);
    }
}

#[test]
fn engines_pin_only_to_cpus_that_they_have_to_themselves() {
    // Numbers that no real CPU has, and no other run of this test.
    let base = (std::process::id() as usize + 1) * 10_000;
    let allowed = [base, base + 1, base + 2];
    let place = |quota, reactors, pin| Placement::among(&allowed, quota, reactors, pin);
    assert_eq!(place(2, 2, Pin::Auto).cpus, [None, None]);
    assert_eq!(place(3, 1, Pin::Never).cpus, [None]);

    let first = place(3, 1, Pin::Auto);
    let second = place(3, 1, Pin::Auto);
    assert_eq!([&first.cpus[..], &second.cpus], [[Some(base)], [Some(base + 1)]]);
    assert_eq!(place(3, 2, Pin::Auto).cpus, [None, None]);
    assert_eq!(place(3, 3, Pin::Auto).cpus, allowed.map(Some));
    assert_eq!(place(2, 1, Pin::Always).cpus, [Some(base)]);

    first.release();
    assert_eq!(place(3, 1, Pin::Auto).cpus, [Some(base)]);
    first.reclaim();
    assert_eq!(place(3, 1, Pin::Auto).cpus, [Some(base + 2)]);
}
