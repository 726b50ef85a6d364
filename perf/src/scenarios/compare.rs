//! This build beside another, in the same run.

use crate::{lab::Lab, peers, results::Results, rounds};
use anyhow::{Result, ensure};
use std::path::Path;

const WORSE_MAX: f64 = 1.2;

pub fn with_baseline(lab: &Lab, baseline: &Path, results: &mut Results) -> Result<()> {
    let servers = [
        peers::carom(lab, "baseline", baseline, lab.links, &[])?,
        peers::carom(lab, "carom", &lab.carom, lab.links, &[])?,
    ];
    let mut worse = Vec::new();
    for (title, plan) in super::cost::plans() {
        let floor = peers::floor(lab, plan)?;
        let ours = &results.compare(
            title,
            &rounds::run(lab, &rounds::alike(servers.iter().chain([&floor]), plan))?,
        )[1];
        for (what, ratio) in [("CPU per request", ours.cpu_ratio), ("p99", ours.p99_ratio)] {
            worse.extend(
                (ratio.median > WORSE_MAX)
                    .then(|| format!("{title}: {what} is {ratio} times the baseline's")),
            );
        }
    }
    ensure!(worse.is_empty(), "{}", worse.join("\n"));
    Ok(())
}
