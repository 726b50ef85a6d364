//! The time that `carom snapshot build` takes.

use crate::{lab::Lab, results::Spread};
use anyhow::{Result, ensure};
use std::{fs::File, path::Path, time::Instant};

/// The two builds take turns on one TSV file.
pub fn time_against(lab: &Lab, baseline: &Path) -> Result<Spread> {
    let rows = lab.path("rows.tsv");
    let snapshot = lab.path("rows.snapshot");
    let mut file = File::create(&rows)?;
    lab.links(lab.links).write_all(&mut file, ["", "\t", "\n"])?;
    // Otherwise the first build would share the disk with this file.
    file.sync_all()?;
    let seconds = |binary: &Path| {
        let mut build = lab.on_both(binary);
        build.args(["snapshot", "build"]).arg(&rows).arg("-o").arg(&snapshot);
        let start = Instant::now();
        let output = build.output()?;
        let took = start.elapsed();
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        std::fs::remove_file(&snapshot)?;
        Ok(took.as_secs_f64())
    };
    // Each goes first in every second round.
    let turns = (0..lab.rounds).map(|round| match round % 2 {
        0 => Ok(seconds(&lab.carom)? / seconds(baseline)?),
        _ => Ok((seconds(baseline)? / seconds(&lab.carom)?).recip()),
    });
    let ratios: Vec<_> = turns.collect::<Result<_>>()?;
    std::fs::remove_file(rows)?;
    Ok(Spread::of(ratios))
}
