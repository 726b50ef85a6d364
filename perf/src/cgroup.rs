//! A control group of either version, which caps one process's CPU or memory. It takes root.

use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

const ROOT: &str = "/sys/fs/cgroup";

pub struct Cgroup {
    path: PathBuf,
    is_version_1: bool,
}

impl Cgroup {
    /// `percent` of one CPU, in periods of 10 ms.
    pub fn cpu(percent: u32) -> Result<Self> {
        let group = Self::new("cpu")?;
        let quota_us = percent * 100;
        if group.is_version_1 {
            group.set("cpu.cfs_period_us", 10_000)?;
            group.set("cpu.cfs_quota_us", quota_us)?;
        } else {
            group.set("cpu.max", format!("{quota_us} 10000"))?;
        }
        Ok(group)
    }

    pub fn memory(bytes: u64) -> Result<Self> {
        let group = Self::new("memory")?;
        group.limit_memory(bytes).map(|()| group)
    }

    pub fn limit_memory(&self, bytes: u64) -> Result<()> {
        self.set(if self.is_version_1 { "memory.limit_in_bytes" } else { "memory.max" }, bytes)
    }

    fn new(controller: &str) -> Result<Self> {
        let own_tree = Path::new(ROOT).join(controller);
        let is_version_1 = own_tree.is_dir();
        let tree = if is_version_1 { own_tree } else { ROOT.into() };
        let path = tree.join(format!("carom-perf-{:08x}", fastrand::u32(..)));
        fs::create_dir(&path)
            .with_context(|| format!("cannot make {}; this scenario needs root", path.display()))?;
        Ok(Self { path, is_version_1 })
    }

    fn set(&self, name: &str, value: impl ToString) -> Result<()> {
        let file = self.path.join(name);
        fs::write(&file, value.to_string())
            .with_context(|| format!("cannot set {}", file.display()))
    }

    /// The file that takes a member's process id.
    pub fn members(&self) -> PathBuf {
        self.path.join("cgroup.procs")
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.path);
    }
}
