//! Server CPU over TLS in what a visit leaves out: connections that are reused, and an RSA key.

use crate::{
    chain::{Chain, KeyKind},
    lab::Lab,
    peers::{self, Server},
    results::{Results, Spread},
    rounds::{self, alike},
};
use anyhow::{Result, ensure};
use carom_load::{Links, Mode, Plan};
use std::process::Command;

pub fn beside_nginx(lab: &Lab, results: &mut Results) -> Result<()> {
    let chain = Chain::issue(lab, KeyKind::Rsa2048)?;
    let servers = [
        peers::carom(lab, "carom", &lab.carom, lab.links, &chain.flags())?,
        peers::nginx(lab, Some(&chain))?,
    ];
    let plan = Plan { tls: true, ..Plan::default() };
    let handshakes = Plan { mode: Mode::ConnectionPerRequest, connections: 8, ..plan };
    results.compare(
        "A full TLS handshake with an RSA 2048 key, and one request",
        &rounds::run(lab, &alike(&servers, handshakes))?,
    );
    results.compare("Keep-alive over TLS", &rounds::run(lab, &alike(&servers, plan))?);
    [1, 16].into_iter().try_for_each(|streams| h2(lab, &servers, streams, results))
}

/// Through h2load, which checks the status and not the `Location`.
fn h2(lab: &Lab, servers: &[Server; 2], streams: usize, results: &mut Results) -> Result<()> {
    let requests = if lab.quick { 1000 } else { 20_000 * streams.isqrt() };
    let mut targets = Vec::new();
    for link in 0..1000 {
        servers[0].links.write_target(link, &mut targets);
        targets.push(b'\n');
    }
    std::fs::write(lab.path("targets"), targets)?;
    let mut cpu_us = [Vec::new(), Vec::new()];
    for at in (0..lab.rounds.div_ceil(3) * 2).map(|turn| turn % 2) {
        let process = &servers[at].process;
        let mut h2load = Command::new("h2load");
        h2load
            .args(
                format!("-c 16 -m {streams} -n {requests} -B https://{} -i", process.address)
                    .split(' '),
            )
            .arg(lab.path("targets"));
        let before = process.cpu("")?;
        let report = String::from_utf8(h2load.output()?.stdout)?;
        ensure!(
            report.contains("protocol: h2") && report.contains(&format!(" {requests} 3xx")),
            "{}: {report}",
            servers[at].name
        );
        cpu_us[at].push((process.cpu("")? - before).as_secs_f64() * 1e6 / requests as f64);
    }
    let figure = format!(
        "{} CPU µs a request; nginx takes {} times that",
        Spread::of(cpu_us[0].clone()),
        Spread::ratio(&cpu_us[1], &cpu_us[0])
    );
    results.figure(&format!("HTTP/2, {streams} streams a connection"), figure);
    Ok(())
}
