//! The whole-system benchmark. `perf/run` builds and starts it; `docs/performance.md` has the method.

mod api;
mod cgroup;
mod chain;
mod chromium;
mod control;
mod deployment;
mod floor;
mod following;
mod lab;
mod pebble;
mod peers;
mod plot;
mod process;
mod results;
mod rounds;
mod scenarios;
mod store;
mod units;

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;

#[derive(Parser)]
#[command(name = "perf/run", about = "Measures carom beside other servers, on loopback")]
pub struct Args {
    /// What to measure [default: all but dashboard, proportion-clickhouse, fairness and soak]
    #[arg(value_parser = scenarios::ALL.map(|(name, _)| name))]
    scenarios: Vec<String>,
    /// Small tables and short rounds: checks every answer, and measures nothing worth keeping
    #[arg(long)]
    quick: bool,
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
    /// Run `visit`, `cost` and `routes` beside this build, and fail if p99 or CPU is over 20% worse than its
    #[arg(long, value_name = "BINARY")]
    compare: Option<PathBuf>,
    /// Where the JSON, the table and the plots go
    #[arg(long, default_value = "perf/results")]
    output: PathBuf,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let lab = lab::Lab::new(&args)?;
    let mut results = results::Results::new(&lab, &args.output)?;
    if let Some(baseline) = &args.compare {
        let verdict = scenarios::with_baseline(&lab, baseline, &args.scenarios, &mut results);
        return results.save().and(verdict);
    }
    for (name, scenario) in scenarios::ALL {
        let is_chosen = if args.scenarios.is_empty() {
            args.quick || !scenarios::LONG.contains(&name)
        } else {
            args.scenarios.iter().any(|chosen| chosen == name)
        };
        if is_chosen {
            scenario(&lab, &mut results)?;
            results.save()?;
        }
    }
    Ok(())
}
