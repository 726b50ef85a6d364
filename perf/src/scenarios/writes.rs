//! Control's speed, and what its changes cost a reactor.

use crate::{
    control::{self, KEY, get, metric},
    deployment::Deployment,
    lab::{self, Lab},
    peers,
    results::{Results, Spread, Target},
    rounds,
    store::Store,
    units::{MIB, ms},
};
use anyhow::{Result, ensure};
use carom_load::{Pace, Plan};
use std::{path::Path, time::Instant};

const LARGE_TO_SMALL_RATE_MIN: f64 = 0.8;
const POSTGRES_RATE_MIN: f64 = 5000.0;

pub fn through_control(lab: &Lab, results: &mut Results) -> Result<()> {
    mix(lab, results)?;
    lab::pin(&[lab.server_cpu, lab.client_cpu])?;
    let mut rates = Vec::new();
    // A database that --store names keeps its links, and the second import adds the rest.
    for links in [lab.links / 10, lab.links] {
        let name = format!("control-{links}");
        let (deployment, imported) =
            Deployment::start_on(lab, Store::chosen(lab)?, &name, links, &[])?;
        let mut figure =
            |what: &str, value: String| results.figure(&format!("{links} links: {what}"), value);
        figure("links a second through `import`", format!("{imported:.0}"));
        let rate = creates(lab, &deployment, &mut figure)?;
        rates.push(rate);
        figure(
            "a reactor's longest stretch on changes, CPU µs",
            metric(deployment.admin, "carom_longest_update")?.to_string(),
        );
        figure(
            "the engine's own memory, MiB",
            (deployment.engine.process.own_memory_bytes()? / MIB).to_string(),
        );
        let page = format!("{}/api/v1/links?cursor={}", deployment.api, links / 2);
        figure("a page of the list, ms", timed_ms(lab, || get(&page).map(drop))?.to_string());
        let api = deployment.control.address;
        let store = deployment.into_store();
        figure(
            "control's start and stop, ms",
            timed_ms(lab, || {
                control::start(lab, &lab.carom, &name, api, &store.flags()).map(drop)
            })?
            .to_string(),
        );
        if store.is_postgres() {
            let name = format!("{links} links: creates a second on PostgreSQL");
            results.target(&name, Spread::of([rate]), Target::AtLeast(POSTGRES_RATE_MIN));
        }
    }
    results.target(
        "Creates a second with ten times the links, against before",
        Spread::of([rates[1] / rates[0]]),
        Target::AtLeast(LARGE_TO_SMALL_RATE_MIN),
    );
    lab::pin(&[lab.client_cpu])
}

/// Links a second.
struct Rates {
    import: f64,
    bulk: f64,
    create: f64,
}

/// The time for each link against `baseline`'s, for each way to store links. The two builds take
/// turns, each on a new store.
pub fn time_against(lab: &Lab, baseline: &Path) -> Result<[(&'static str, Spread); 3]> {
    const NAME: &str = "writes";
    let rates = |binary| {
        let (deployment, import) =
            Deployment::start_build(lab, binary, Store::default(), NAME, lab.links / 10, &[])?;
        let create = create_rate(lab, &deployment)?;
        let bulk = bulk_rate(lab, &deployment)?;
        drop(deployment);
        std::fs::remove_dir_all(lab.path(NAME))?;
        anyhow::Ok(Rates { import, bulk, create })
    };
    lab::pin(&[lab.server_cpu, lab.client_cpu])?;
    let turns = (0..lab.rounds).map(|_| Ok((rates(baseline)?, rates(&lab.carom)?)));
    let turns: Vec<_> = turns.collect::<Result<_>>()?;
    lab::pin(&[lab.client_cpu])?;
    let ratio =
        |rate: fn(&Rates) -> f64| Spread::of(turns.iter().map(|(old, new)| rate(old) / rate(new)));
    Ok([
        ("An import", ratio(|rates| rates.import)),
        ("A bulk request", ratio(|rates| rates.bulk)),
        ("Single creates", ratio(|rates| rates.create)),
    ])
}

pub fn timed_ms(lab: &Lab, work: impl Fn() -> Result<()>) -> Result<Spread> {
    let once = |_| {
        let start = Instant::now();
        work().map(|()| ms(start.elapsed()))
    };
    Ok(Spread::of((0..lab.rounds).map(once).collect::<Result<Vec<_>>>()?))
}

/// Gives the creates a second at full speed.
fn creates(
    lab: &Lab,
    deployment: &Deployment,
    figure: &mut impl FnMut(&str, String),
) -> Result<f64> {
    let span = || std::thread::sleep(lab.round * lab.rounds as u32);
    let count = |bound: &str| {
        metric(
            deployment.control.address,
            &format!("carom_propagation_seconds_bucket{{le=\"{bound}\"}}"),
        )
    };
    let counts = || ["0.001", "0.005", "+Inf"].map(count).into_iter().collect::<Result<Vec<_>>>();
    let before = counts()?;
    let (_, paced) = deployment.write(16, Pace::PerSecond(1000.0), span)?;
    let within: Vec<_> =
        counts()?.iter().zip(before).map(|(after, before)| after - before).collect();
    let shares =
        format!("{:.2}%, {:.2}%", within[0] / within[2] * 100.0, within[1] / within[2] * 100.0);
    figure(
        &format!(
            "commits confirmed by the engine within 1 ms and 5 ms, at {:.0} a second",
            paced.per_second()
        ),
        shares,
    );
    let rate = create_rate(lab, deployment)?;
    figure("durable creates a second from 64 clients", format!("{rate:.0}"));
    figure("links a second through bulk create", format!("{:.0}", bulk_rate(lab, deployment)?));
    Ok(rate)
}

fn create_rate(lab: &Lab, deployment: &Deployment) -> Result<f64> {
    let (_, flat) = deployment.write(64, Pace::Flat, || std::thread::sleep(lab.stretch))?;
    Ok(flat.per_second())
}

/// Links a second, in requests of the largest size.
fn bulk_rate(lab: &Lab, deployment: &Deployment) -> Result<f64> {
    let (size, batches) = if lab.quick { (1000, 2) } else { (50_000, 6) };
    let links: Vec<_> = lab
        .urls
        .iter()
        .cycle()
        .take(size)
        .map(|url| serde_json::json!({"long_url": url}))
        .collect();
    let body = serde_json::json!({"links": links}).to_string();
    let start = Instant::now();
    for _ in 0..batches {
        let request = ureq::post(format!("{}/api/v1/bulk", deployment.api));
        let request = request.config().proxy(None).http_status_as_error(false).build();
        let answer = request
            .header("Authorization", format!("Bearer {KEY}"))
            .send(&body)?
            .body_mut()
            .read_to_string()?;
        ensure!(answer.starts_with("{\"failed\":0,"), "a bulk create has failed: {answer:.300}");
    }
    Ok((size * batches) as f64 / start.elapsed().as_secs_f64())
}

/// The writes run throughout, so that both engines share the machine with them alike. The table is
/// small, so that compactions fall within the run.
fn mix(lab: &Lab, results: &mut Results) -> Result<()> {
    const READS_PER_SECOND: f64 = 50_000.0;
    let links = lab.links / 100;
    let (deployment, _) = Deployment::start(lab, "with writes", links, &["--no-clicks"])?;
    let unchanging = peers::carom(lab, "reads only", &lab.carom, links, &[])?;
    let mut entrants = rounds::alike(
        [&unchanging, &deployment.engine],
        Plan { rate: Some(READS_PER_SECOND), ..Plan::default() },
    );
    for entrant in &mut entrants {
        entrant.threads = "reactor";
    }
    let before = metric(deployment.admin, "carom_compactions_total")?;
    let (all, _) = deployment.write(4, Pace::PerSecond(READS_PER_SECOND / 99.0), || {
        rounds::run_for(&entrants, rounds::Schedule { rounds: lab.rounds * 4, turn: lab.round })
    })?;
    let all = all?;
    results.compare("A reactor's CPU under a 99:1 mix", &all);
    let total = |series: &rounds::Series| series.cpu_us.iter().sum::<f64>();
    let compactions = metric(deployment.admin, "carom_compactions_total")? - before;
    results.figure(
        &format!("The same ratio over all rounds, with {compactions} compactions"),
        format!("{:.3}", total(&all[1]) / total(&all[0])),
    );
    Ok(())
}
