//! The time that `carom snapshot build` takes for one TSV file.

use crate::{
    lab::Lab,
    results::{Results, Spread},
};
use anyhow::Result;
use std::{path::Path, time::Instant};
use tempfile::TempPath;

/// Each build takes seconds, so fewer rounds do than for a server.
const ROUNDS_MAX: usize = 6;

pub fn build_time(lab: &Lab, results: &mut Results) -> Result<()> {
    let rows = write_rows(lab)?;
    let seconds = (0..lab.rounds.min(ROUNDS_MAX)).map(|_| seconds_to_build(lab, &lab.carom, &rows));
    let seconds: Vec<_> = seconds.collect::<Result<_>>()?;
    let name = format!("Seconds to build a snapshot of {} links", lab.links);
    results.figure(&name, Spread::of(seconds));
    Ok(())
}

pub fn time_against(lab: &Lab, baseline: &Path) -> Result<Spread> {
    let rows = write_rows(lab)?;
    let seconds = |binary| seconds_to_build(lab, binary, &rows);
    // Each goes first in every second round.
    let turns = (0..lab.rounds.min(ROUNDS_MAX)).map(|round| match round % 2 {
        0 => Ok(seconds(&lab.carom)? / seconds(baseline)?),
        _ => Ok((seconds(baseline)? / seconds(&lab.carom)?).recip()),
    });
    Ok(Spread::of(turns.collect::<Result<Vec<_>>>()?))
}

fn write_rows(lab: &Lab) -> Result<TempPath> {
    let rows = tempfile::Builder::new().suffix(".tsv").tempfile_in(lab.path(""))?;
    let file = rows.as_file();
    lab.links(lab.links).write_all(file, ["", "\t", "\n"])?;
    // Otherwise the first build would share the disk with this file.
    file.sync_all()?;
    Ok(rows.into_temp_path())
}

fn seconds_to_build(lab: &Lab, binary: &Path, rows: &Path) -> Result<f64> {
    let start = Instant::now();
    let snapshot = lab.build_with(binary, "rows", &[rows])?;
    let took = start.elapsed();
    std::fs::remove_file(snapshot)?;
    Ok(took.as_secs_f64())
}
