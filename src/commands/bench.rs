//! `carom bench`

use crate::{args::bench::Bench, credentials, expected::Expected, output::print};
use anyhow::{Context, Result, bail};
use carom_load::{Generator, Keys, Mode, Pace, Plan, Report, Writes};
use serde_json::{Value, json};
use std::{
    io,
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

const WRITE_CLIENTS: usize = 8;
const PERCENTILES: [(&str, f64); 5] =
    [("p50", 50.0), ("p90", 90.0), ("p99", 99.0), ("p99.9", 99.9), ("max", 100.0)];

pub fn run(args: &Bench, json: bool) -> Result<()> {
    let url = url::Url::parse(&args.url)?;

    let server = url
        .socket_addrs(|| None)?
        .into_iter()
        .min_by_key(|address| address.is_ipv6())
        .context("the host has no address")?;
    std::net::TcpStream::connect(server).with_context(|| format!("cannot reach {}", args.url))?;
    let links = Arc::new(Expected::read(&args.files)?);
    let sent = Arc::<AtomicU64>::default();
    let load = |seed: u16| {
        let mut generator = Generator::new(
            server,
            url.host_str().unwrap_or_default(),
            links.clone(),
            plan(args, seed),
        )?;
        generator.sent = sent.clone();
        generator.run(Duration::from_secs_f64(args.duration))
    };
    let key = credentials::for_control(&args.connection.api).unwrap_or_default();
    let clients = if args.writes > 0.0 { WRITE_CLIENTS } else { 0 };
    let writers = Writes {
        api: &args.connection.api,
        key: &key,
        clients,
        pace: Pace::Share(args.writes, &sent),
    };
    let (reads, writes) = writers.during(|| on_threads(args.threads, load));
    let reads = reads?;

    let mut text = line("reads", &reads);
    if clients > 0 {
        text += &format!("\n{}", line("writes", &writes));
    }
    let document = json!({
        "reads": figures(&reads),
        "writes": (clients > 0).then(|| figures(&writes)),
        "generator_saturated": reads.saturated(),
    });
    print(json, &document, text)?;
    if reads.saturated() {
        say!(
            "warning: the generator was saturated, so the server may be faster than this; add --threads or machines"
        );
    }
    match reads.faults().or(writes.faults()) {
        Some(faults) => bail!("{faults}"),
        None => Ok(()),
    }
}

/// Runs `load` with the number of each thread. The counts are summed, and the times are averaged.
fn on_threads(count: u16, load: impl Fn(u16) -> io::Result<Report> + Sync) -> io::Result<Report> {
    let load = &load;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|number| scope.spawn(move || load(number))).collect();
        let mut total = Report::default();
        for thread in threads {
            total.add(&thread.join().expect("no generator panics")?);
        }
        total.elapsed /= u32::from(count);
        total.idle /= u32::from(count);
        Ok(total)
    })
}

fn plan(args: &Bench, seed: u16) -> Plan {
    let pipelined = args.pipeline.map_or(Mode::KeepAlive, |depth| Mode::Pipelined(depth.into()));
    Plan {
        more_headers: "",
        mode: if args.close { Mode::ConnectionPerRequest } else { pipelined },
        connections: args.connections.div_ceil(args.threads).into(),
        keys: if args.zipf == 0.0 { Keys::Uniform } else { Keys::Zipf(args.zipf) },
        miss_share: args.misses,
        browser_headers: args.browser_headers,
        rate: args.rate.map(|rate| rate / f64::from(args.threads)),
        seed: seed.into(),
        tls: args.url.starts_with("https:"),
    }
}

fn line(name: &str, report: &Report) -> String {
    let latency = PERCENTILES
        .map(|(name, percentile)| format!("{name} {:.0}", report.latency_us(percentile)))
        .join(", ");
    let Report { right, wrong, failed, .. } = report;
    format!(
        "{name}: {:.0} a second; {right} right, {wrong} wrong, {failed} failed\n  latency in µs: {latency}",
        report.per_second()
    )
}

fn figures(report: &Report) -> Value {
    let latency: Value = PERCENTILES
        .map(|(name, percentile)| (name, report.latency_us(percentile)))
        .into_iter()
        .collect();
    json!({
        "per_second": report.per_second(),
        "right": report.right,
        "wrong": report.wrong,
        "failed": report.failed,
        "latency_us": latency,
    })
}
