//! Interleaved rounds. A noisy machine drifts over seconds, so servers take short turns,
//! and are compared round by round.

use crate::{lab::Lab, peers::Server};
use anyhow::{Result, bail};
use carom_load::{Plan, Report};
use std::time::Duration;

/// One server under one plan.
pub struct Entrant<'a> {
    pub name: String,
    pub server: &'a Server,
    pub plan: Plan,
    /// Only threads whose names start like this are charged.
    pub threads: &'static str,
}

pub fn alike<'a>(servers: impl IntoIterator<Item = &'a Server>, plan: Plan) -> Vec<Entrant<'a>> {
    servers
        .into_iter()
        .map(|server| Entrant { name: server.name.clone(), server, plan, threads: "" })
        .collect()
}

/// One entrant's rounds.
#[derive(Default)]
pub struct Series {
    pub name: String,
    pub cpu_us: Vec<f64>,
    pub p99_us: Vec<f64>,
    pub total: Report,
}

pub fn run(lab: &Lab, entrants: &[Entrant<'_>]) -> Result<Vec<Series>> {
    run_for(lab, entrants, lab.rounds)
}

pub fn run_for(lab: &Lab, entrants: &[Entrant<'_>], rounds: usize) -> Result<Vec<Series>> {
    let mut generators = entrants
        .iter()
        .map(|entrant| entrant.server.generator(entrant.plan))
        .collect::<Result<Vec<_>>>()?;
    let mut all: Vec<_> = entrants
        .iter()
        .map(|entrant| Series { name: entrant.name.clone(), ..Series::default() })
        .collect();
    // Round 0 opens the connections, and is not counted.
    for round in 0..=rounds {
        for turn in 0..entrants.len() {
            // Every other round goes backwards, so that nobody always follows the same server.
            let at = if round % 2 == 0 { turn } else { entrants.len() - 1 - turn };
            let (process, series) = (&entrants[at].server.process, &mut all[at]);
            let before = process.cpu(entrants[at].threads)?;
            let report = generators[at].run(lab.round)?;
            // The scheduler's count is up to date only once the server has gone to sleep.
            std::thread::sleep(Duration::from_millis(2));
            let cpu = process.cpu(entrants[at].threads)?.saturating_sub(before);
            if let Some(faults) = report.faults() {
                bail!("{}: {faults}", series.name);
            }
            if round > 0 {
                series.cpu_us.push(cpu.as_secs_f64() * 1e6 / report.right as f64);
                series.p99_us.push(report.latency_us(99.0));
                series.total.add(&report);
            }
        }
    }
    Ok(all)
}

/// A wrong or missing answer ends the run.
pub fn sound(report: Report) -> Result<Report> {
    match report.faults() {
        Some(faults) => bail!("{faults}"),
        None => Ok(report),
    }
}
