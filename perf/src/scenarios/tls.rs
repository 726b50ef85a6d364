//! Server CPU over TLS, beside nginx with the same certificate.

use crate::{
    lab::Lab,
    peers::{self, Server},
    results::{Results, Spread},
    rounds::{self, alike},
};
use anyhow::{Result, ensure};
use carom_load::{Links, Mode, Plan};
use std::{path::PathBuf, process::Command};

pub fn beside_nginx(lab: &Lab, results: &mut Results) -> Result<()> {
    for (kind, algorithm) in
        [("ECDSA P-256", "ec -pkeyopt ec_paramgen_curve:P-256"), ("RSA 2048", "rsa:2048")]
    {
        let files = certificate(lab, algorithm)?;
        let [chain, key] = files.each_ref().map(|path| path.to_string_lossy());
        let servers = [
            peers::carom(
                lab,
                "carom",
                &lab.carom,
                lab.links,
                &["--tls-cert", &chain, "--tls-key", &key],
            )?,
            peers::nginx(lab, Some(&files))?,
        ];
        let plan = Plan { tls: true, ..Plan::default() };
        let handshakes = Plan { mode: Mode::ConnectionPerRequest, connections: 8, ..plan };
        results.compare(
            &format!("A full TLS handshake and one request, {kind}"),
            &rounds::run(lab, &alike(&servers, handshakes))?,
        );
        if kind.starts_with("ECDSA") {
            results.compare("Keep-alive over TLS", &rounds::run(lab, &alike(&servers, plan))?);
            [1, 16].into_iter().try_for_each(|streams| h2(lab, &servers, streams, results))?;
        }
    }
    Ok(())
}

fn certificate(lab: &Lab, algorithm: &str) -> Result<[PathBuf; 2]> {
    let arguments = format!(
        "req -x509 -nodes -out chain.pem -keyout key.pem -subj /CN=perf -addext subjectAltName=DNS:{} -newkey {algorithm}",
        peers::HOST
    );
    ensure!(
        Command::new("openssl")
            .current_dir(lab.path(""))
            .args(arguments.split(' '))
            .output()?
            .status
            .success(),
        "openssl has failed"
    );
    Ok([lab.path("chain.pem"), lab.path("key.pem")])
}

/// Through h2load, which checks the status and not the `Location`.
fn h2(lab: &Lab, servers: &[Server; 2], streams: usize, results: &mut Results) -> Result<()> {
    let (requests, mut targets) =
        (if lab.quick { 1000 } else { 20_000 * streams.isqrt() }, Vec::new());
    for link in 0..1000 {
        servers[0].links.write_target(link, &mut targets);
        targets.push(b'\n');
    }
    std::fs::write(lab.path("targets"), targets)?;
    let mut cpu_us = [Vec::new(), Vec::new()];
    for at in (0..lab.rounds.div_ceil(3) * 2).map(|turn| turn % 2) {
        let (process, mut h2load) = (&servers[at].process, Command::new("h2load"));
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
