//! A control group of either version, which caps one process's CPU or memory. It takes root.

use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

const ROOT: &str = "/sys/fs/cgroup";

pub struct Cgroup(PathBuf);

impl Cgroup {
    /// `percent` of one CPU, in periods of 10 ms.
    pub fn cpu(percent: u32) -> Result<Self> {
        let quota_us = percent * 100;
        Self::new(
            "cpu",
            &[("cpu.cfs_period_us", "10000".into()), ("cpu.cfs_quota_us", quota_us.to_string())],
            ("cpu.max", format!("{quota_us} 10000")),
        )
    }

    pub fn memory(bytes: u64) -> Result<Self> {
        Self::new(
            "memory",
            &[("memory.limit_in_bytes", bytes.to_string())],
            ("memory.max", bytes.to_string()),
        )
    }

    fn new(
        controller: &str,
        version_1: &[(&str, String)],
        version_2: (&str, String),
    ) -> Result<Self> {
        let (own_tree, version_2) = (Path::new(ROOT).join(controller), [version_2]);
        let (tree, settings) =
            if own_tree.is_dir() { (own_tree, version_1) } else { (ROOT.into(), &version_2[..]) };
        let group = Self(tree.join(format!("carom-perf-{}", std::process::id())));
        fs::create_dir(&group.0)
            .and_then(|()| {
                settings.iter().try_for_each(|(name, value)| fs::write(group.0.join(name), value))
            })
            .with_context(|| {
                format!("cannot set up {}; this scenario needs root", group.0.display())
            })?;
        Ok(group)
    }

    /// The file that takes a member's process id.
    pub fn members(&self) -> PathBuf {
        self.0.join("cgroup.procs")
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
