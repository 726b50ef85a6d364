//! Runs an engine under the traffic that a profile-guided build should favour. `deploy/optimize`
//! builds it with instrumentation, which spares it building all of carom twice.

use anyhow::{Result, ensure};
use carom_engine::{CertificateFiles, Clicks, Config, Engine, Front, Io, Limits, Pin, Source};
use carom_load::{Generator, Links, Mode, Plan, Report, Synthetic, TlsClient, VisitPlan, Visits};
use carom_table::{Record, snapshot::Builder};
use std::{
    net::{SocketAddr, TcpListener},
    path::Path,
    sync::Arc,
    time::Duration,
};

const HOST: &str = "go.example";
const LINKS: u64 = 100_000;
const EACH_LOAD: Duration = Duration::from_millis(200);

fn main() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let links = Arc::new(Synthetic::new(["https://example.org/articles/".into()].into(), LINKS));
    write_snapshot(&links, &directory.path().join("links"))?;
    let made = rcgen::generate_simple_self_signed([HOST.into()])?;
    std::fs::write(directory.path().join("chain.pem"), made.cert.pem())?;
    std::fs::write(directory.path().join("key.pem"), made.signing_key.serialize_pem())?;
    // `None` is io_uring, where the machine that builds allows it.
    for (name, io) in [("default", None), ("epoll", Some(Io::Epoll))] {
        let config = config(directory.path(), name, io)?;
        let (plain, secure) = (config.listen[0], config.tls_listen[0]);
        let engine = Engine::start(config, |_| {}, || {})?;
        visit(secure, &links)?;
        ask(plain, &links)?;
        engine.drain();
    }
    Ok(())
}

fn write_snapshot(links: &Synthetic, path: &Path) -> Result<()> {
    let mut rows = Vec::new();
    links.write_all(&mut rows, ["", "\t", "\n"])?;
    let mut builder = Builder::new(path)?;
    for (key, destination) in str::from_utf8(&rows)?.lines().filter_map(|row| row.split_once('\t'))
    {
        let (key, destination) = (key.as_bytes(), destination.as_bytes());
        builder.add(&Record { key, destination, ..Record::default() }, 0);
    }
    Ok(builder.finish("", |_| {}, drop)?.publish()?)
}

fn config(directory: &Path, name: &str, io: Option<Io>) -> Result<Config> {
    let free_address = || TcpListener::bind("127.0.0.1:0")?.local_addr();
    Ok(Config {
        listen: vec![free_address()?],
        tls_listen: vec![free_address()?],
        http3: true,
        certificates: vec![CertificateFiles {
            chain: directory.join("chain.pem"),
            key: directory.join("key.pem"),
        }],
        activated: Vec::new(),
        admin: "127.0.0.1:0".parse()?,
        data: directory.join(name),
        take_over: false,
        source: Source::Snapshot(directory.join("links")),
        cores: Some(1),
        pin: Pin::Never,
        steer: false,
        io,
        memory_bytes: None,
        limits: Limits { client_misses_max: 0, ..Limits::default() },
        front: Front::default(),
        clicks: Clicks {
            ship: false,
            log: Some("/dev/null".into()),
            sample: 1,
            spool_bytes_max: 0,
        },
        access_log: None,
        drain_delay: Duration::ZERO,
        stale_after: None,
        secrets: Vec::new(),
    })
}

/// There are enough of them for a handshake's code to count as hot beside a request's.
fn visit(server: SocketAddr, links: &Arc<Synthetic>) -> Result<()> {
    for (client, count) in [
        (TlsClient::Hybrid, 6000),
        (TlsClient::Classic, 3000),
        (TlsClient::Resumed, 2000),
        (TlsClient::Tls12, 1000),
    ] {
        let plan = VisitPlan { under_way_max: 8, ..VisitPlan::default() };
        check(&Visits::new(server, HOST, links.clone(), client, plan)?.run(count)?)?;
        if client != TlsClient::Tls12 {
            check(&Visits::over_quic(server, HOST, links.clone(), client, plan)?.run(count / 2)?)?;
        }
    }
    Ok(())
}

fn ask(server: SocketAddr, links: &Arc<Synthetic>) -> Result<()> {
    for mode in [Mode::KeepAlive, Mode::Pipelined(16), Mode::ConnectionPerRequest] {
        for browser_headers in [false, true] {
            let plan = Plan { mode, browser_headers, miss_share: 0.05, ..Plan::default() };
            let links: Arc<dyn Links> = links.clone();
            check(&Generator::new(server, HOST, links, plan)?.run(EACH_LOAD)?)?;
        }
    }
    Ok(())
}

fn check(report: &Report) -> Result<()> {
    ensure!(
        report.right > 0 && report.faults().is_none(),
        "training failed: {:?}",
        report.faults()
    );
    Ok(())
}
