//! Control on MariaDB and on SQLite: its rate of creates, and the lag of 100 followers.

use crate::{
    control::{self, KEY, agent, fetch},
    lab::{self, Lab},
    process::{Process, free_address},
    results::Results,
    rounds::sound,
};
use anyhow::{Context, Result, ensure};
use carom_load::{Pace, Writes};
use carom_table::{Snapshot, feed::Changes};
use std::{
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::UNIX_EPOCH,
};

const FOLLOWERS: usize = 100;

pub fn on_each_store(lab: &Lab, results: &mut Results) -> Result<()> {
    lab::pin(&[lab.server_cpu, lab.client_cpu])?;
    let mariadb = start_mariadb(lab)?;
    let url = format!("mysql://root@{}/test", mariadb.address);
    for (name, flags) in [("MariaDB", &["--store", url.as_str()][..]), ("SQLite", &[])] {
        let address = free_address()?;
        let _control = control::start(lab, &lab.carom, name, address, flags)?;
        let api = format!("http://{address}");
        let span = || std::thread::sleep(lab.round * lab.rounds as u32);
        let write =
            |clients, pace| sound(Writes { api: &api, key: KEY, clients, pace }.during(span).1);
        let start = Snapshot::open(fetch(&agent(), &format!("{api}/api/v1/snapshot"))?)?
            .position()
            .to_owned();
        let done = AtomicBool::new(false);
        let (paced, lags) = std::thread::scope(|scope| {
            let (api, start, done) = (&api, &start, &done);
            let followers: Vec<_> = (0..FOLLOWERS)
                .map(|number| scope.spawn(move || follow(api, number, start.clone(), done)))
                .collect();
            let paced = write(64, Pace::PerSecond(1000.0));
            done.store(true, Relaxed);
            (
                paced,
                followers
                    .into_iter()
                    .map(|follower| follower.join().expect("no follower panics"))
                    .collect::<Result<Vec<_>>>(),
            )
        });
        let mut lags = lags?.concat();
        lags.sort_unstable();
        let [median, p99, most] = [50, 99, 100].map(|percent| {
            lags.get(lags.len().saturating_sub(1) * percent / 100).copied().unwrap_or(0)
        });
        results.figure(
            &format!(
                "{name}: lag in ms of {FOLLOWERS} followers at {:.0} writes a second",
                paced?.per_second()
            ),
            format!("median {median}, p99 {p99}, most {most}"),
        );
        // The next write waits for the followers that have left, and is not counted.
        write(1, Pace::PerSecond(100.0))?;
        results.figure(
            &format!("{name}: durable creates a second from 64 clients"),
            format!("{:.0}", write(64, Pace::Flat)?.per_second()),
        );
    }
    lab::pin(&[lab.client_cpu])
}

fn start_mariadb(lab: &Lab) -> Result<Process> {
    let address = free_address()?;
    // At its start a server deletes the temporary tables that it finds, those of other servers too.
    let files = [("datadir", lab.path("mariadb")), ("tmpdir", lab.path(""))]
        .map(|(flag, directory)| format!("--{flag}={}", directory.display()));
    let installed =
        Command::new("mariadb-install-db").arg("--no-defaults").args(&files).output()?;
    ensure!(installed.status.success(), "mariadb-install-db has failed");
    let flags = format!(
        "--no-defaults --user=root --skip-grant-tables --socket=socket --innodb-buffer-pool-size=1G --bind-address=127.0.0.1 --port={}",
        address.port()
    );
    Process::start(
        Command::new("mariadbd").args(flags.split(' ')).args(files),
        address,
        &lab.path("mariadb.log"),
    )
}

/// Polls and checks frames as an engine does, and holds no table. Each lag is counted from the
/// commit before those that have just come, so it is no less than that of the oldest of them.
fn follow(api: &str, number: usize, start: String, done: &AtomicBool) -> Result<Vec<u64>> {
    let agent = agent();
    let mut position = start.clone();
    let mut lags = Vec::new();
    while !done.load(Relaxed) {
        let url = format!("{api}/api/v1/feed?after={position}&engine={number}&wait_ms=200");
        let (changes, outcome) = Changes::read(fetch(&agent, &url)?, &position);
        outcome?;
        let before_ms: u64 = position.rsplit('-').next().context("a position")?.parse()?;
        if position != start && changes.position() != position {
            let now_ms = UNIX_EPOCH.elapsed().map_or(0, |now| now.as_millis() as u64);
            lags.push(now_ms.saturating_sub(before_ms));
        }
        position = changes.position().into();
    }
    Ok(lags)
}
