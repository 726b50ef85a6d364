//! Whether reactors in one process slow each other, with no sockets and no generator in the way.

use crate::{
    lab::Lab,
    results::{Results, Spread},
};
use anyhow::{Context, Result};
use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
};

fn round(spinners: &mut [Child]) -> Result<f64> {
    for spinner in spinners.iter_mut() {
        writeln!(spinner.stdin.as_ref().expect("piped"))?;
    }
    let rate = |spinner: &mut Child| {
        let line = BufReader::new(spinner.stdout.as_mut().expect("piped"))
            .lines()
            .next()
            .context("spin has failed")?;
        Ok(line?.parse::<f64>()?)
    };
    spinners.iter_mut().map(rate).sum()
}

pub fn threads_and_processes(lab: &Lab, results: &mut Results) -> Result<()> {
    let spin = |cpus: &[usize]| {
        let mut command = lab.on_both(lab.beside_us("spin")?);
        command
            .arg(lab.snapshot(lab.links)?)
            .arg(lab.round.as_millis().to_string())
            .args(cpus.iter().map(usize::to_string));
        anyhow::Ok(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?)
    };
    let mut spinners = [
        spin(&[lab.server_cpu, lab.client_cpu])?,
        spin(&[lab.server_cpu])?,
        spin(&[lab.client_cpu])?,
    ];
    round(&mut spinners)?;
    let mut threads = Vec::new();
    let mut processes = Vec::new();
    for _ in 0..lab.rounds {
        threads.push(round(&mut spinners[..1])?);
        processes.push(round(&mut spinners[1..])?);
    }
    spinners.iter_mut().try_for_each(|spinner| spinner.wait().map(drop))?;
    results.figure(
        "Millions of requests a second, two reactors, no sockets",
        Spread::of(threads.iter().map(|rate| rate / 1e6)),
    );
    results
        .figure("Two reactors' work against two processes'", Spread::ratio(&threads, &processes));
    Ok(())
}
