//! The command line, and the lab that it asks for.

use crate::{
    lab::{Lab, pin, read_urls},
    scenarios,
};
use anyhow::{Context, Result, bail};
use clap::Parser;
use rustix::thread::{CpuSet, sched_getaffinity};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

#[derive(Parser)]
#[command(name = "perf/run", about = "Measures carom beside other servers, on loopback")]
pub struct Args {
    /// What to measure [default: all but dashboard, proportion-clickhouse, fairness and soak]
    #[arg(value_parser = scenarios::ALL.map(|(name, _)| name))]
    pub scenarios: Vec<String>,
    /// Small tables and short rounds: checks every answer, and measures nothing worth keeping
    #[arg(long)]
    pub quick: bool,
    /// Links in carom's table; nginx, HAProxy and the visits have at most a million
    #[arg(long, default_value_t = 10_000_000)]
    links: u64,
    #[arg(long, default_value_t = 45)]
    rounds: usize,
    #[arg(long, default_value_t = 80)]
    round_ms: u64,
    /// Files of real URLs, one a line [default: made-up URLs of the same mean length]
    #[arg(long, num_args = 1..)]
    urls: Vec<PathBuf>,
    #[arg(long, default_value = "target/release/carom")]
    carom: PathBuf,
    /// The conda-forge environment that has nginx, Caddy and OpenSSL
    #[arg(long, default_value = "target/peers", value_name = "DIR")]
    peers: PathBuf,
    /// Which clients visit [default: all]
    #[arg(long, value_delimiter = ',', value_parser = scenarios::CLIENTS.map(|client| client.name))]
    clients: Vec<String>,
    /// Visits a second [default: what takes carom half a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    visit_rate: Option<u32>,
    /// Which heavy requests `fairness` sends [default: all]
    #[arg(long, value_delimiter = ',', value_parser = scenarios::CASES.map(|case| case.name))]
    cases: Vec<String>,
    /// Have the kernel kill a server of `fairness` that goes over its aim for memory; needs root
    #[arg(long)]
    cap_memory: bool,
    /// How long each case of `fairness` lasts, and the creates at full speed of `writes`
    #[arg(long, default_value_t = 10, value_name = "SECONDS")]
    stretch_s: u64,
    /// For `fairness`, `writes` or `soak`: an empty database, or `postgres` to have Debian's server
    /// started for each control [default: SQLite]
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// Everyone else's links in `proportion`, which also runs with ten times as many
    #[arg(long, default_value_t = 100_000, value_name = "N")]
    others: u64,
    /// A database of countries for `routes` [default: a header names the country]
    #[arg(long, value_name = "FILE")]
    geoip: Option<String>,
    /// Creates a second in the soak
    #[arg(long, default_value_t = 1000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    soak_rate: u32,
    /// When the soak ends if memory has not levelled off
    #[arg(long, default_value_t = 120, value_name = "MINUTES", value_parser = clap::value_parser!(u32).range(1..))]
    soak_minutes: u32,
    /// Run `visit`, `cost`, `routes`, `clicks`, `writes` and `snapshot` beside this build, and fail if p99, CPU or time is over 20% worse than its
    #[arg(long, value_name = "BINARY")]
    pub compare: Option<PathBuf>,
    /// Where the JSON, the table and the plots go
    #[arg(long, default_value = "perf/results")]
    pub output: PathBuf,
}

impl Args {
    pub fn set_up_lab(&self) -> Result<Lab> {
        let allowed = sched_getaffinity(None)?;
        let cpus: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).collect();
        let [server_cpu, client_cpu, ..] = cpus[..] else {
            bail!("this needs two CPUs: one to serve and one to ask")
        };
        std::fs::create_dir_all("target")?;
        let mut files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
        files.current = files.maximum;
        rustix::process::setrlimit(rustix::process::Resource::Nofile, files)?;
        let lab = Lab {
            carom: self.carom.canonicalize().with_context(|| self.carom.display().to_string())?,
            server_cpu,
            client_cpu,
            links: if self.quick { 20_000 } else { self.links },
            rounds: if self.quick { 2 } else { self.rounds },
            round: Duration::from_millis(if self.quick { 50 } else { self.round_ms }),
            quick: self.quick,
            urls: read_urls(&self.urls)?,
            clients: self.clients.clone(),
            visit_rate: self.visit_rate,
            cases: self.cases.clone(),
            cap_memory: self.cap_memory,
            stretch: Duration::from_millis(if self.quick { 100 } else { self.stretch_s * 1000 }),
            store: self.store.clone(),
            others: if self.quick { 500 } else { self.others },
            geoip: self.geoip.clone(),
            soak_rate: self.soak_rate,
            soak_minutes: if self.quick { 10 } else { self.soak_minutes },
            peers: std::path::absolute(&self.peers)?,
            // Not the system's temporary directory, which may be in memory.
            scratch: tempfile::Builder::new()
                .prefix("perf-")
                .tempdir_in(Path::new("target").canonicalize()?)?,
        };
        pin(&[client_cpu])?;
        Ok(lab)
    }
}
