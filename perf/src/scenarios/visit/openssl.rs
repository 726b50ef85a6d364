//! A second opinion from a client that shares no code with our generator.

use super::contest::Contest;
use crate::{
    lab::{HOST, Lab},
    peers::Server,
    results::{Results, Spread},
};
use anyhow::{Context, Result, ensure};
use carom_load::{Synthetic, TlsClient};
use std::{
    fs,
    process::{Command, Stdio},
};

/// `s_time` makes one connection at a time and asks over HTTP/1.0, so its ratio is only near ours.
const SAME_RANGE: std::ops::RangeInclusive<f64> = 0.75..=1.33;

/// Fails if OpenSSL sees another handshake than the generator did. CPU is only reported.
pub fn confirm(
    lab: &Lab,
    client: TlsClient,
    contest: &Contest,
    [carom, nginx]: [&Server; 2],
    results: &mut Results,
) -> Result<()> {
    configure(lab, client)?;
    for server in [carom, nginx] {
        let (hellos, group) = handshake(lab, server)?;
        let ours = contest.handshakes(server).next().context("no visit was made")?;
        ensure!(
            hellos == ours.hellos && group == ours.group,
            "{}: OpenSSL saw {hellos} hellos and {group}, but the generator saw {ours:?}",
            server.name
        );
        let name = format!("OpenSSL's hellos and group with {}", server.name);
        results.figure(&name, format!("{hellos}, {group}, as the generator's"));
    }

    let mut ratios = Vec::new();
    for _ in 0..lab.rounds.div_ceil(9) {
        ratios.push(cpu_us(lab, nginx)? / cpu_us(lab, carom)?);
    }
    let theirs = Spread::of(ratios);
    let ours = Spread::ratio(contest.cpu_us(nginx), contest.cpu_us(carom));
    let verdict = if SAME_RANGE.contains(&(theirs.median / ours.median)) { "in" } else { "OUT OF" };
    results.figure(
        "nginx's CPU against carom's under `openssl s_time`",
        format!("{theirs}, {verdict} the generator's range"),
    );
    Ok(())
}

/// Through a file, since `s_time` has no flag for groups. A star marks those that get a share.
fn configure(lab: &Lab, client: TlsClient) -> Result<()> {
    let hybrid = if client == TlsClient::Hybrid { "*X25519MLKEM768:" } else { "" };
    let config = format!(
        "openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = client\n[client]\n\
         Groups = {hybrid}*X25519:P-256:P-384\n\
         Ciphersuites = TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384\n"
    );
    Ok(fs::write(lab.path("openssl.cnf"), config)?)
}

fn run(lab: &Lab, tool: &str, server: &Server, arguments: &[&str]) -> Result<String> {
    let output = Command::new(lab.peer("openssl")?)
        .env("OPENSSL_CONF", lab.path("openssl.cnf"))
        .args([tool, "-connect", &server.process.address.to_string()])
        .args(arguments)
        .stdin(Stdio::null())
        .output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "openssl {tool} failed with {}: {complaint}", server.name);
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The number of hellos, and the group under the name that rustls has for it.
fn handshake(lab: &Lab, server: &Server) -> Result<(usize, String)> {
    let trace = run(lab, "s_client", server, &["-servername", HOST, "-alpn", "h2", "-trace"])?;
    let (_, server_hello) = trace.rsplit_once("ServerHello,").context("no ServerHello")?;
    let group = server_hello
        .lines()
        .find_map(|line| line.trim().strip_prefix("NamedGroup: ")?.split(' ').next())
        .context("no group in the ServerHello")?;
    Ok((trace.matches("ClientHello,").count(), group.replace("ecdh_x25519", "X25519")))
}

/// The server's CPU for each connection, over a second or two.
fn cpu_us(lab: &Lab, server: &Server) -> Result<f64> {
    let target = format!("/{}", Synthetic::code(0).escape_ascii());
    let (report, cpu) = server
        .charged("", || run(lab, "s_time", server, &["-new", "-time", "1", "-www", &target]))?;
    let connections: f64 = report
        .lines()
        .find_map(|line| line.split_once(" connections in ")?.0.parse().ok())
        .with_context(|| format!("s_time made no connection: {report}"))?;
    Ok(cpu.as_secs_f64() * 1e6 / connections)
}
