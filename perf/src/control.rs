//! Starting a control, filling it, and calling it or an engine's admin listener.

use crate::{lab::Lab, process::Process};
use anyhow::{Context, Result, ensure};
use carom_load::Synthetic;
use std::{
    fs::File,
    net::SocketAddr,
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

pub const KEY: &str = "perf";

/// Its data is in the scratch directory `name`.
pub fn start(
    lab: &Lab,
    binary: &Path,
    name: &str,
    api: SocketAddr,
    flags: &[&str],
) -> Result<Process> {
    let mut command = lab.on_both(binary);
    command
        .env("CAROM_API_KEY", KEY)
        .args(["control", "--api", &api.to_string(), "--data"])
        .arg(lab.path(name))
        .args(flags);
    let control = Process::start(&mut command, api, &lab.path(&format!("{}.log", api.port())))?;
    await_ready(api).map(|()| control)
}

pub fn await_ready(server: SocketAddr) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(600);
    while let Err(cause) = get(&format!("http://{server}/readyz")) {
        ensure!(Instant::now() < deadline, "{server} did not become ready: {cause}");
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// Gives the time that `carom import` took.
pub fn import(lab: &Lab, binary: &Path, api: SocketAddr, links: u64) -> Result<Duration> {
    let file = lab.path("import.tsv");
    lab.links(links).write_all(File::create(&file)?, ["", "\t", "\n"])?;
    let mut import = lab.on_both(binary);
    import
        .env("CAROM_API_KEY", KEY)
        .args(["import", "--api", &format!("http://{api}")])
        .arg(file)
        .stdout(Stdio::null());
    let start = Instant::now();
    ensure!(import.status()?.success(), "the import has failed");
    Ok(start.elapsed())
}

/// Has a running engine serve this snapshot.
pub fn load_snapshot(lab: &Lab, admin: SocketAddr, snapshot: &Path) -> Result<()> {
    let mut load = lab.on_both(&lab.carom);
    load.env("CAROM_API_KEY", KEY).args(["snapshot", "load", "--admin", &admin.to_string()]);
    let output = load.arg(snapshot).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

pub fn total_clicks(api: SocketAddr, link: u64) -> Result<u64> {
    let report =
        get(&format!("http://{api}/api/v1/links/{}", Synthetic::code(link).escape_ascii()))?;
    Ok(serde_json::from_str::<serde_json::Value>(&report)?["total_clicks"].as_u64().unwrap_or(0))
}

pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().new_agent()
}

pub fn fetch(agent: &ureq::Agent, url: &str) -> Result<Vec<u8>> {
    let request = agent.get(url).header("Authorization", format!("Bearer {KEY}"));
    Ok(request.call()?.body_mut().read_to_vec()?)
}

pub fn get(url: &str) -> Result<String> {
    Ok(String::from_utf8(fetch(&agent(), url)?)?)
}

pub fn metric(server: SocketAddr, start: &str) -> Result<f64> {
    let text = get(&format!("http://{server}/metrics"))?;
    Ok(text
        .lines()
        .find(|line| line.starts_with(start))
        .and_then(|line| line.rsplit(' ').next())
        .context(start.to_owned())?
        .parse()?)
}
