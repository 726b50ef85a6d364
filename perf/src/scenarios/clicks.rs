//! How fast control counts clicks, and how fast it reports.

use super::writes::timed_ms;
use crate::{
    api::{BROWSER, now_ms},
    control::{KEY, get, metric, total_clicks},
    deployment::Deployment,
    lab::Lab,
    results::{Results, Spread},
    store::Store,
};
use anyhow::{Result, ensure};
use carom_load::{Mode, Plan, Synthetic};
use carom_table::clicks::{Batch, Click, DAY_MS};
use std::{
    path::Path,
    time::{Duration, Instant},
};

const COUNTED_WITHIN: Duration = Duration::from_secs(120);

pub fn recorded_and_counted(lab: &Lab, results: &mut Results) -> Result<()> {
    let (deployment, _) = Deployment::start(lab, "clicks", lab.links / 10, &[])?;
    in_control(lab, &deployment, results)?;
    one_busy_link(lab, &deployment, results)
}

/// What this build's control spends on a click, against the control of `baseline`.
pub fn cpu_against(lab: &Lab, baseline: &Path) -> Result<Spread> {
    let start = |name, binary| {
        let (deployment, _) =
            Deployment::start_build(lab, binary, Store::default(), name, lab.links / 10, &[])?;
        warm_up(lab, &deployment)?;
        anyhow::Ok(deployment)
    };
    let baseline = start("clicks-baseline", baseline)?;
    let carom = start("clicks", &lab.carom)?;
    // Long enough that control writes its staged clicks out to files.
    let duration = lab.round * 32;
    let mut ratios = Vec::new();
    for seed in 1..=lab.rounds as u64 {
        let before = count(&baseline, duration, seed)?;
        ratios.push(before.per_cpu_second / count(&carom, duration, seed)?.per_cpu_second);
    }
    Ok(Spread::of(ratios))
}

fn in_control(lab: &Lab, deployment: &Deployment, results: &mut Results) -> Result<()> {
    warm_up(lab, deployment)?;
    let Counting { per_cpu_second, behind } = count(deployment, lab.round * 100, 1)?;
    results.figure(
        "Clicks counted for each CPU second of control, 100,000 a second under Zipf",
        format!("{per_cpu_second:.0}"),
    );
    results.figure(
        "Seconds from the last of them until all are counted",
        format!("{:.1}", behind.as_secs_f64()),
    );
    Ok(())
}

/// The first click compiles the user-agent parser.
fn warm_up(lab: &Lab, deployment: &Deployment) -> Result<()> {
    count(deployment, lab.round, 0).map(drop)
}

struct Counting {
    per_cpu_second: f64,
    /// From the last click until all were counted.
    behind: Duration,
}

/// Sends 100,000 clicks a second, and waits until control has counted them. `seed` chooses the
/// draws of links.
fn count(deployment: &Deployment, duration: Duration, seed: u64) -> Result<Counting> {
    let mut generator = deployment.engine.generator(Plan {
        mode: Mode::Pipelined(16),
        browser_headers: true,
        rate: Some(100_000.0),
        seed,
        ..Plan::default()
    })?;
    generator.sleeps = true;
    // Of the most popular link, which every round clicks.
    let counted = || total_clicks(deployment.control.address, 0);
    let counted_before = counted()?;
    let before = deployment.control.cpu("")?;
    let report = generator.run(duration)?;
    let ended = Instant::now();
    std::thread::sleep(Duration::from_millis(700));
    while metric(deployment.admin, "carom_click_spool_bytes")? > 0.0 || counted()? == counted_before
    {
        ensure!(ended.elapsed() < COUNTED_WITHIN, "the clicks have not been counted");
        std::thread::sleep(Duration::from_millis(20));
    }
    let cpu = deployment.control.cpu("")? - before;
    let behind = ended.elapsed();
    Ok(Counting { per_cpu_second: report.right as f64 / cpu.as_secs_f64(), behind })
}

fn one_busy_link(lab: &Lab, deployment: &Deployment, results: &mut Results) -> Result<()> {
    let link = lab.links / 10 - 1;
    let now_ms = now_ms();
    let mut random = fastrand::Rng::with_seed(1);
    let batches = 200;
    let per_batch = lab.links / 100;
    let before = total_clicks(deployment.control.address, link)?;
    let texts: Vec<_> =
        [BROWSER.to_owned()].into_iter().chain((0..40).map(|at| format!("value{at}"))).collect();
    for number in 1..=batches {
        let click = |_| Click {
            at_ms: now_ms - (batches - number) * 365 * DAY_MS / batches - random.u64(..2 * DAY_MS),
            key: 0,
            visitor: random.u32(..),
            texts: [0, random.u32(1..40), random.u32(1..40), 1],
        };
        let keys = vec![Synthetic::code(link).into()];
        let clicks = (0..per_batch).map(click).collect();
        let batch = Batch {
            shipper: 1,
            number,
            weight: 1,
            keys,
            texts: texts.clone(),
            clicks,
            misses: Vec::new(),
        };
        let request =
            ureq::post(format!("{}/api/v1/clicks", deployment.api)).config().proxy(None).build();
        request.header("Authorization", format!("Bearer {KEY}")).send(batch.encode())?;
    }
    ensure!(
        total_clicks(deployment.control.address, link)? == before + batches * per_batch,
        "the count is wrong"
    );
    let url = format!(
        "{}/api/v1/links/{}/analytics?tz=Asia/Kolkata",
        deployment.api,
        Synthetic::code(link).escape_ascii()
    );
    results.figure(
        &format!("Analytics of a link with {} clicks over a year, ms", batches * per_batch),
        timed_ms(lab, || get(&url).map(drop))?,
    );
    Ok(())
}
