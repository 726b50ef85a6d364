//! Steady creates, swapped tables and broken connections, until memory has levelled off.

use crate::{
    control::{KEY, load_snapshot},
    deployment::Deployment,
    lab::Lab,
    peers::Server,
    process::{Process, free_address},
    results::{Results, Spread, Target},
    store::Store,
    units::MIB,
};
use anyhow::{Result, ensure};
use carom_load::{Mode, Pace, Plan};
use std::{
    io::Write,
    net::TcpStream,
    time::{Duration, Instant},
};

/// The last two windows of this length are compared. Each is long enough for an engine's compaction.
const WINDOW_MINUTES: usize = 10;
/// The first window may still hold what the import has left.
const MINUTES_MIN: usize = 3 * WINDOW_MINUTES;
const WRITERS: usize = 16;
/// An engine keeps more changes in memory as its snapshot grows, until that has 256 MiB.
const STORED_LINKS: u64 = 4_000_000;
/// Memory is level once the last window is no more than this above the one before it.
const RISE_PERCENT_MAX: f64 = 2.0;
/// A smaller process is allowed the same rise as one of this size.
const SMALL_BYTES: u64 = 64 << 20;

/// What a process has used in each minute.
struct Watched<'a> {
    name: &'static str,
    process: &'a Process,
    /// Not counting mapped files: the table grows with every create, as it should.
    peaks_bytes: Vec<u64>,
    descriptors: Vec<usize>,
}

impl<'a> Watched<'a> {
    fn new(name: &'static str, process: &'a Process) -> Self {
        Self { name, process, peaks_bytes: Vec::new(), descriptors: Vec::new() }
    }

    fn sample(&mut self, minute: usize) -> Result<()> {
        self.peaks_bytes.resize(minute + 1, 0);
        self.peaks_bytes[minute] = self.peaks_bytes[minute].max(self.process.own_memory_bytes()?);
        self.descriptors.resize(minute + 1, 0);
        self.descriptors[minute] = self.process.descriptors()?;
        Ok(())
    }

    fn rise_percent(&self) -> f64 {
        let mut windows = self.peaks_bytes.rchunks(WINDOW_MINUTES);
        let last = windows.next().unwrap_or_default();
        let previous = windows.next().unwrap_or_default();
        let rise_percent = |before: Option<&u64>, after: Option<&u64>| {
            let [before, after] = [before, after].map(|bytes| bytes.copied().unwrap_or(0));
            after.saturating_sub(before) as f64 * 100.0 / before.max(SMALL_BYTES) as f64
        };
        // One early spike would hide a steady rise from the highest minutes, but not from the lowest.
        let highest = rise_percent(previous.iter().max(), last.iter().max());
        let lowest = rise_percent(previous.iter().min(), last.iter().min());
        highest.max(lowest)
    }

    fn report(&self, results: &mut Results) {
        let Self { name, descriptors, .. } = self;
        let peaks_mib: Vec<_> = self.peaks_bytes.iter().map(|bytes| bytes / MIB).collect();
        results.figure(
            &format!("{name}, in each minute"),
            format!("{peaks_mib:?} MiB, {descriptors:?} descriptors"),
        );
        if self.peaks_bytes.len() < MINUTES_MIN {
            return results.figure(&format!("{name}: whether it is level"), "the run is too short");
        }
        results.target(
            &format!("{name}: the rise of its memory in the last {WINDOW_MINUTES} minutes, %"),
            Spread::of([self.rise_percent()]),
            Target::AtMost(RISE_PERCENT_MAX),
        );
    }
}

pub fn until_memory_levels_off(lab: &Lab, results: &mut Results) -> Result<()> {
    let links = 20_000;
    let one_minute = if lab.quick { Duration::from_millis(100) } else { Duration::from_secs(60) };
    let stored = if lab.quick { links } else { STORED_LINKS };
    let (deployment, _) = Deployment::start_on(lab, Store::chosen(lab)?, "soak", stored, &[])?;
    let listen = free_address()?;
    let admin = free_address()?;
    let snapshot = lab.snapshot(links)?;
    let mut command = lab.on(&[lab.server_cpu], &lab.carom);
    command.env("CAROM_API_KEY", KEY).args([
        "engine",
        "--io",
        "epoll",
        "--admin",
        &admin.to_string(),
        "--listen",
        &listen.to_string(),
        "--snapshot",
    ]);
    let alone = Server::start(
        lab,
        "alone",
        command.arg(&snapshot).arg("--data").arg(lab.path("alone")),
        listen,
        lab.links(links),
    )?;
    let mut generators = Vec::new();
    for server in [&deployment.engine, &alone] {
        for mode in [Mode::Pipelined(4), Mode::ConnectionPerRequest] {
            let plan = Plan {
                mode,
                rate: Some(2000.0),
                miss_share: 0.1,
                browser_headers: true,
                ..Plan::default()
            };
            let mut generator = server.generator(plan)?;
            generator.sleeps = true;
            generators.push(generator);
        }
    }
    let mut round = || {
        for generator in &mut generators {
            let faults = generator.run(lab.round)?.faults();
            ensure!(faults.is_none(), "{}", faults.unwrap_or_default());
            generator.reconnect();
        }
        for address in [listen, deployment.engine.process.address] {
            for junk in ["GET /a HT", "\0\0", "GET /a HTTP/1.0\r\n\r\n"] {
                TcpStream::connect(address)?.write_all(junk.as_bytes())?;
            }
        }
        load_snapshot(lab, admin, &snapshot)
    };
    let mut watched = [
        Watched::new("The following engine", &deployment.engine.process),
        Watched::new("The engine alone", &alone.process),
        Watched::new("Control", &deployment.control),
    ];
    let mut created = 0;
    for minute in 0..lab.soak_minutes as usize {
        let end = Instant::now() + one_minute;
        let (rounds, writes) =
            deployment.write(WRITERS, Pace::PerSecond(lab.soak_rate.into()), || {
                loop {
                    round()?;
                    watched.iter_mut().try_for_each(|watched| watched.sample(minute))?;
                    if Instant::now() >= end {
                        return anyhow::Ok(());
                    }
                }
            })?;
        rounds?;
        created += writes.right;
        let is_level = watched.iter().all(|watched| watched.rise_percent() <= RISE_PERCENT_MAX);
        if is_level && minute + 1 >= MINUTES_MIN {
            break;
        }
    }
    results.figure("Links created in the soak", created);
    for watched in &watched {
        watched.report(results);
    }
    Ok(())
}
