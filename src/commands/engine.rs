//! `carom engine`

use super::lifetime::{self, Lifetime};
use crate::{
    archive::Archive,
    args::servers::{EngineCommand, Process},
    credentials, outbound,
};
use anyhow::{Context, Result};
use carom_engine::{CertificateFiles, Config, Control, Engine, Listener, Seed, Source};
use clap::error::ErrorKind;
use std::{sync::Arc, time::Duration};

pub fn run(
    EngineCommand { snapshot, control, take_over, engine, process }: EngineCommand,
) -> Result<()> {
    let wrong_usage = |message: &str| -> ! {
        clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
    };
    let key = |url: &str| {
        std::env::var(lifetime::ENGINE_KEY)
            .ok()
            .or_else(|| credentials::for_control(url))
            .unwrap_or_default()
    };
    let tls = &engine.tls;
    let activated = activated_sockets()?;
    let seed = process
        .archive()?
        .map(|archive| Arc::new(move || archive.get(carom_table::snapshot::ARCHIVED_NAME)) as Seed);
    let may_inherit = !activated.is_empty() || take_over;
    if let Some(mistake) = tls.mistake(snapshot.is_some(), may_inherit) {
        wrong_usage(mistake);
    }
    let mut source = match (snapshot, control.is_empty()) {
        (Some(snapshot), true) => Source::Snapshot(snapshot),
        (None, false) => Source::Control(Control {
            urls: control,
            key: Arc::new(key),
            tls: outbound::tls(process.ca_file.as_deref())?,
            seed,
            region: process.region.clone().unwrap_or_default(),
            accepted_store: engine.accept_store.clone(),
        }),
        _ => wrong_usage("an engine needs either --snapshot SNAP or --control URL"),
    };
    let lifetime = Lifetime::begin(&process)?;
    carom_engine::allocator::tune_for_engine();
    let downloaded = download(&mut source, &process)?;
    let token = credentials::new_token()?;
    let config = Config {
        limits: engine.clients.limits(),
        front: engine.front()?,
        clicks: engine.clicks.settings(),
        certificates: tls
            .tls_cert
            .iter()
            .zip(&tls.tls_key)
            .map(|(chain, key)| CertificateFiles { chain: chain.clone(), key: key.clone() })
            .collect(),
        tls_listen: tls.tls_listen.clone(),
        http3: tls.http3,
        listen: engine.listen,
        activated,
        admin: engine.admin,
        data: process.data.join("engine"),
        take_over,
        source,
        cores: engine.cores.map(Into::into),
        pin: engine.pin,
        steer: engine.steer,
        io: engine.io,
        memory_bytes: engine.memory,
        access_log: engine.access_log,
        drain_delay: Duration::from_millis(engine.drain_delay_ms.into()),
        stale_after: engine.stale_after_s.map(|seconds| Duration::from_secs(seconds.into())),
        secrets: credentials::api_key().into_iter().chain([token.clone()]).collect(),
    };
    let program = lifetime::program()?;
    let on_admin = |admin| {
        credentials::leave(admin, &token);
        // Ahead of a predecessor's end, which systemd would otherwise take for the service's.
        lifetime::announce_ready();
    };
    let engine = Engine::start(config, on_admin, lifetime.ender())?;
    drop(downloaded);
    lifetime.wait(|| {
        let mut successor = std::process::Command::new(&program);
        match successor.args(std::env::args_os().skip(1)).env("CAROM_TAKE_OVER", "1").spawn() {
            Ok(mut child) => _ = std::thread::spawn(move || child.wait()),
            Err(cause) => tracing::error!("cannot start {}: {cause}", program.display()),
        }
    });
    engine.drain();
    Ok(())
}

/// Has `source` name a temporary copy of a snapshot in S3. If that fails, an engine with a saved table serves it.
fn download(source: &mut Source, process: &Process) -> Result<Option<tempfile::NamedTempFile>> {
    let Source::Snapshot(path) = source else { return Ok(None) };
    if !path.starts_with("s3:") {
        return Ok(None);
    }
    std::fs::create_dir_all(&process.data)?;
    let copy = tempfile::Builder::new().prefix("from-s3-").tempfile_in(&process.data)?;
    match Archive::download(path, process.ca_file.as_deref(), copy.as_file()) {
        Ok(()) => *path = copy.path().into(),
        Err(error) => tracing::error!("{error:#}"),
    }
    Ok(Some(copy))
}

/// The socket with `FileDescriptorName=https` is for TLS.
fn activated_sockets() -> Result<Vec<Listener>> {
    const NO_LISTENER: &str = "a socket from systemd is no TCP listener";
    let mut passed = listenfd::ListenFd::from_env();
    let names = std::env::var("LISTEN_FDNAMES").unwrap_or_default();
    let mut listeners = Vec::new();
    for at in 0..passed.len() {
        let is_tls = names.split(':').nth(at) == Some("https");
        if let Some(socket) = passed.take_tcp_listener(at).context(NO_LISTENER)? {
            listeners.push(Listener::activated(socket, is_tls).context(NO_LISTENER)?);
        }
    }
    Ok(listeners)
}
