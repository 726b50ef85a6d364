//! Interleaved rounds. A noisy machine drifts over seconds, so servers take short turns,
//! and are compared round by round.

use crate::{
    lab::{HOST, Lab},
    peers::Server,
};
use anyhow::{Result, bail};
use carom_load::{Generator, Links, Plan, Report};
use std::{io, sync::Arc, time::Duration};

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

/// A server with its load, of whatever kind.
pub struct Contestant<'a> {
    pub name: String,
    pub server: &'a Server,
    /// Only threads whose names start like this are charged.
    pub threads: &'static str,
    /// Loads the server for about this long.
    pub load: Box<dyn FnMut(Duration) -> io::Result<Report> + 'a>,
}

#[derive(Clone, Copy)]
pub struct Schedule {
    pub rounds: usize,
    pub turn: Duration,
}

impl Schedule {
    /// For an engine with clicks on. It ships them in batches, and a short turn would charge it
    /// for far more batches than steady load does.
    pub fn long_turns(lab: &Lab) -> Self {
        let turn = if lab.quick { lab.round } else { lab.round * 6 };
        Self { rounds: lab.rounds.div_ceil(3), turn }
    }
}

pub fn run(lab: &Lab, entrants: &[Entrant<'_>]) -> Result<Vec<Series>> {
    if entrants.iter().any(|entrant| entrant.server.following.is_some()) {
        run_for(entrants, Schedule::long_turns(lab))
    } else {
        run_for(entrants, Schedule { rounds: lab.rounds, turn: lab.round })
    }
}

pub fn run_for(entrants: &[Entrant<'_>], schedule: Schedule) -> Result<Vec<Series>> {
    let mut contestants = Vec::new();
    for entrant in entrants {
        let mut generator = entrant.server.generator(entrant.plan)?;
        contestants.push(Contestant {
            name: entrant.name.clone(),
            server: entrant.server,
            threads: entrant.threads,
            load: Box::new(move |turn| generator.run(turn)),
        });
    }
    interleave(contestants, schedule)
}

pub fn interleave(mut contestants: Vec<Contestant<'_>>, schedule: Schedule) -> Result<Vec<Series>> {
    let mut all: Vec<_> = contestants
        .iter()
        .map(|contestant| Series { name: contestant.name.clone(), ..Series::default() })
        .collect();
    // Round 0 opens the connections, and is not counted.
    for round in 0..=schedule.rounds {
        for place in 0..contestants.len() {
            // Every other round goes backwards, so that nobody always follows the same server.
            let at = if round % 2 == 0 { place } else { contestants.len() - 1 - place };
            let (report, cpu) = contestants[at].take_turn(schedule.turn)?;
            if round > 0 {
                let series = &mut all[at];
                series.cpu_us.push(cpu.as_secs_f64() * 1e6 / report.right as f64);
                series.p99_us.push(report.latency_us(99.0));
                series.total.add(&report);
            }
        }
    }
    Ok(all)
}

impl<'a> Contestant<'a> {
    /// Requests for these links, which need not be the server's own. All its threads are charged.
    pub fn asking(
        name: &str,
        server: &'a Server,
        links: Arc<dyn Links>,
        plan: Plan,
    ) -> Result<Self> {
        let mut generator = Generator::new(server.process.address, HOST, links, plan)?;
        let load = Box::new(move |turn| generator.run(turn));
        Ok(Self { name: name.into(), server, threads: "", load })
    }

    /// Also gives the CPU time that the turn cost the server.
    fn take_turn(&mut self, turn: Duration) -> Result<(Report, Duration)> {
        let (report, cpu) = self.server.charged(self.threads, || Ok((self.load)(turn)?))?;
        if let Some(faults) = report.faults() {
            bail!("{}: {faults}", self.name);
        }
        Ok((report, cpu))
    }
}

/// A wrong or missing answer ends the run.
pub fn sound(report: Report) -> Result<Report> {
    match report.faults() {
        Some(faults) => bail!("{faults}"),
        None => Ok(report),
    }
}
