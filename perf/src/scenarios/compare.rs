//! This build beside another, in the same run. For `visit` and `cost`, both follow a control.

use super::{clicks, cost, routes, snapshot, visit, writes};
use crate::{
    chain::{Chain, KeyKind},
    floor,
    lab::Lab,
    peers::{self, Server},
    results::{Results, Spread},
    rounds::{self, Series},
};
use anyhow::{Result, bail, ensure};
use std::path::Path;

const WORSE_MAX: f64 = 1.2;
const SCENARIOS: [&str; 6] = ["visit", "cost", "routes", "clicks", "writes", "snapshot"];

pub fn with_baseline(
    lab: &Lab,
    baseline: &Path,
    chosen: &[String],
    results: &mut Results,
) -> Result<()> {
    if let Some(other) = chosen.iter().find(|name| !SCENARIOS.contains(&name.as_str())) {
        bail!("--compare runs {}, and not {other}", SCENARIOS.join(", "));
    }
    let wanted = |scenario: &str| chosen.is_empty() || chosen.iter().any(|name| name == scenario);
    let mut worse = Vec::new();
    if wanted("visit") {
        let chain = Chain::issue(lab, KeyKind::EcdsaP256)?;
        let [baseline, carom] = &both(lab, baseline, &chain.flags())?;
        let rate = visit::rate(lab, carom)?;
        for client in visit::chosen_clients(lab) {
            let contest = visit::Contest::run(lab, client, rate, carom, &[baseline, carom])?;
            results.compare(&contest.title, &contest.series);
            visit::wire::tabulate(&contest, carom, results);
            worse.extend(regressions(&contest.title, &contest.series, results));
        }
    }
    if wanted("cost") {
        let [baseline, carom] = &both(lab, baseline, &[])?;
        for load in cost::loads() {
            let floor = floor::for_requests(lab, load.plan)?;
            let all = rounds::run(lab, &rounds::alike([&floor, baseline, carom], load.plan))?;
            results.compare(load.title, &all);
            worse.extend(regressions(load.title, &all, results));
        }
    }
    if wanted("routes") {
        routes::beside_baseline(lab, baseline, results)?;
    }
    if wanted("clicks") {
        let ratio = clicks::cpu_against(lab, baseline)?;
        worse.extend(regression("Counting clicks", "CPU", ratio, results));
    }
    if wanted("writes") {
        for (title, ratio) in writes::time_against(lab, baseline)? {
            worse.extend(regression(title, "time", ratio, results));
        }
    }
    if wanted("snapshot") {
        let ratio = snapshot::time_against(lab, baseline)?;
        worse.extend(regression("Building a snapshot", "time", ratio, results));
    }
    ensure!(lab.quick || worse.is_empty(), "{}", worse.join("\n"));
    Ok(())
}

fn both(lab: &Lab, baseline: &Path, flags: &[&str]) -> Result<[Server; 2]> {
    Ok([
        peers::carom_following(lab, "baseline", baseline, lab.common_links(), flags)?,
        peers::carom_following(lab, "carom", &lab.carom, lab.common_links(), flags)?,
    ])
}

fn regressions(title: &str, all: &[Series], results: &mut Results) -> Vec<String> {
    let [_floor, baseline, carom] = all else { unreachable!("three servers take part") };
    let ratios = [
        ("CPU", Spread::ratio(&carom.cpu_us, &baseline.cpu_us)),
        ("p99", Spread::ratio(&carom.p99_us, &baseline.p99_us)),
    ];
    ratios.into_iter().filter_map(|(what, ratio)| regression(title, what, ratio, results)).collect()
}

/// Records the ratio, and describes it if it is too high.
fn regression(title: &str, what: &str, ratio: Spread, results: &mut Results) -> Option<String> {
    results.figure(&format!("{title}: carom's {what} against the baseline's"), ratio);
    (ratio.median > WORSE_MAX).then(|| format!("{title}: {what} is {ratio} times the baseline's"))
}
