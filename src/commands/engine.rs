//! `carom engine`

use crate::{args::servers::EngineCommand, credentials, logging};
use anyhow::Result;
use carom_engine::{Config, Engine};
use clap::error::ErrorKind;
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    iterator::Signals,
};

pub fn run(EngineCommand { snapshot, engine, process }: EngineCommand) -> Result<()> {
    let Some(snapshot) = snapshot else {
        clap::Error::raw(ErrorKind::MissingRequiredArgument, "an engine needs --snapshot SNAP\n")
            .exit();
    };
    logging::start(&process);
    let mut signals = Signals::new([SIGTERM, SIGINT])?;
    let token = credentials::new_token()?;
    let config = Config {
        limits: engine.limits(),
        listen: engine.listen,
        admin: engine.admin,
        data: process.data.join("engine"),
        snapshot,
        cores: engine.cores.map(Into::into),
        io: engine.io,
        secrets: credentials::api_key().into_iter().chain([token.clone()]).collect(),
    };
    let engine = Engine::start(config, |admin| credentials::leave(admin, &token))?;
    signals.forever().next();
    tracing::info!("draining");
    engine.drain();
    Ok(())
}
