//! The whole-system benchmark. `perf/run` builds and starts it; `docs/performance.md` has the method.

mod api;
mod args;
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
mod stalls;
mod store;
mod units;

use anyhow::Result;
use args::Args;
use clap::Parser;

fn main() -> Result<()> {
    let args = Args::parse();
    let lab = args.set_up_lab()?;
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
