//! A cap on a running server's memory, at which the kernel kills it.

use crate::{cgroup::Cgroup, process::Process, units::MIB};
use anyhow::Result;

pub struct MemoryCap {
    group: Cgroup,
    /// A cgroup is not charged for what a process had before it joined.
    uncharged_bytes: u64,
}

impl MemoryCap {
    pub fn on(process: &Process, mib: f64) -> Result<Self> {
        let uncharged_bytes = process.own_memory_bytes()?;
        let group = Cgroup::memory(bytes(mib) - uncharged_bytes)?;
        std::fs::write(group.members(), process.id().to_string())?;
        Ok(Self { group, uncharged_bytes })
    }

    pub fn change_to(&self, mib: f64) -> Result<()> {
        self.group.limit_memory(bytes(mib) - self.uncharged_bytes)
    }
}

fn bytes(mib: f64) -> u64 {
    mib as u64 * MIB
}
