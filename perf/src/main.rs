//! The whole-system benchmark. `perf/run` builds and starts it; `docs/performance.md` has the method.

mod cgroup;
mod lab;
mod peers;
mod plot;
mod process;
mod results;
mod rounds;
mod scenarios;

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;

#[derive(Parser)]
#[command(name = "perf/run", about = "Measures carom beside other servers, on loopback")]
pub struct Args {
    /// What to measure [default: all but the soak]
    #[arg(value_parser = scenarios::ALL.map(|(name, _)| name))]
    scenarios: Vec<String>,
    /// Small tables and short rounds: checks every answer, and measures nothing worth keeping
    #[arg(long)]
    quick: bool,
    /// Links in carom's table; nginx and HAProxy hold at most a million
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
    /// In place of the scenarios: fail if p99 or CPU per request is over 20% worse than this build's
    #[arg(long, value_name = "BINARY", conflicts_with = "scenarios")]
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
        let verdict = scenarios::with_baseline(&lab, baseline, &mut results);
        return results.save().and(verdict);
    }
    for (name, scenario) in scenarios::ALL {
        if (args.scenarios.is_empty() && (name != "soak" || args.quick))
            || args.scenarios.iter().any(|chosen| chosen == name)
        {
            scenario(&lab, &mut results)?;
            results.save()?;
        }
    }
    Ok(())
}
