//! Ten minutes of writes, swapped tables and broken connections. Memory and descriptors must stay flat.

use super::writes::Deployment;
use crate::{
    control::KEY,
    lab::Lab,
    peers::Server,
    process::{Process, free_address},
    results::Results,
};
use anyhow::{Result, ensure};
use carom_load::{Mode, Pace, Plan};
use std::{
    io::Write,
    net::TcpStream,
    time::{Duration, Instant},
};

const STRETCHES: u32 = 10;

pub fn for_ten_minutes(lab: &Lab, results: &mut Results) -> Result<()> {
    let (links, stretch) =
        (20_000, if lab.quick { Duration::from_millis(100) } else { Duration::from_secs(60) });
    let (deployment, _) = Deployment::start(lab, "soak", links, &[])?;
    let (listen, admin, snapshot) =
        (free_address()?, free_address()?.to_string(), lab.snapshot(links)?);
    let mut command = lab.on(&[lab.server_cpu], &lab.carom);
    command.env("CAROM_API_KEY", KEY).args([
        "engine",
        "--io",
        "epoll",
        "--admin",
        &admin,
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
    for (server, mode) in [&deployment.engine, &alone]
        .into_iter()
        .flat_map(|server| [(server, Mode::Pipelined(4)), (server, Mode::ConnectionPerRequest)])
    {
        generators
            .push_mut(server.generator(Plan {
                mode,
                rate: Some(2000.0),
                miss_share: 0.1,
                browser_headers: true,
                ..Plan::default()
            })?)
            .sleeps = true;
    }
    let mut round = || {
        for generator in &mut generators {
            let faults = generator.run(lab.round)?.faults();
            ensure!(faults.is_none(), "{}", faults.unwrap_or_default());
            generator.reconnect();
        }
        for (address, junk) in
            [listen, deployment.engine.process.address].into_iter().flat_map(|address| {
                ["GET /a HT", "\0\0", "GET /a HTTP/1.0\r\n\r\n"].map(|junk| (address, junk))
            })
        {
            TcpStream::connect(address)?.write_all(junk.as_bytes())?;
        }
        let load = lab
            .on_both(&lab.carom)
            .env("CAROM_API_KEY", KEY)
            .args(["snapshot", "load", "--admin", &admin])
            .arg(&snapshot)
            .output()?;
        ensure!(load.status.success(), "{}", String::from_utf8_lossy(&load.stderr));
        Ok(())
    };
    let watched: [(&str, &Process); 3] = [
        ("the following engine", &deployment.engine.process),
        ("the engine alone", &alone.process),
        ("control", &deployment.control),
    ];
    let mut samples = watched.map(|_| (Vec::new(), Vec::new()));
    for _ in 0..STRETCHES {
        let end = Instant::now() + stretch;
        deployment
            .write(2, Pace::PerSecond(200.0), || {
                std::iter::from_fn(|| (Instant::now() < end).then(&mut round))
                    .collect::<Result<()>>()
            })?
            .0?;
        for ((_, process), (memory, descriptors)) in watched.iter().zip(&mut samples) {
            memory.push(process.own_memory_bytes()? >> 20);
            descriptors.push(process.descriptors()?);
        }
    }
    for ((name, _), (memory, descriptors)) in watched.iter().zip(samples) {
        results.figure(
            &format!("{name}, after each {stretch:?}"),
            format!("{memory:?} MiB, {descriptors:?} descriptors"),
        );
    }
    Ok(())
}
