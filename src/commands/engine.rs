//! `carom engine`

use super::lifetime::Lifetime;
use crate::{args::servers::EngineCommand, credentials};
use anyhow::Result;
use carom_engine::{Config, Control, Engine, Source};
use clap::error::ErrorKind;
use std::sync::Arc;

pub fn run(EngineCommand { snapshot, control, engine, process }: EngineCommand) -> Result<()> {
    let key = |url: &str| {
        std::env::var(super::up::ENGINE_KEY)
            .ok()
            .or_else(|| credentials::for_control(url))
            .unwrap_or_default()
    };
    let source = match (snapshot, control.is_empty()) {
        (Some(snapshot), true) => Source::Snapshot(snapshot),
        (None, false) => Source::Control(Control { urls: control, key: Arc::new(key) }),
        _ => clap::Error::raw(
            ErrorKind::ArgumentConflict,
            "an engine needs either --snapshot SNAP or --control URL\n",
        )
        .exit(),
    };
    let lifetime = Lifetime::begin(&process)?;
    let token = credentials::new_token()?;
    let config = Config {
        limits: engine.limits(),
        clicks: engine.clicks(),
        listen: engine.listen,
        admin: engine.admin,
        data: process.data.join("engine"),
        source,
        cores: engine.cores.map(Into::into),
        io: engine.io,
        secrets: credentials::api_key().into_iter().chain([token.clone()]).collect(),
    };
    let engine = Engine::start(config, |admin| credentials::leave(admin, &token))?;
    lifetime.wait();
    engine.drain();
    Ok(())
}
