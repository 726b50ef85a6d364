//! A control with links, and an engine that follows it.

use crate::{
    control::{self, KEY},
    lab::Lab,
    peers::Server,
    process::{Process, free_address},
    rounds,
    store::Store,
};
use anyhow::Result;
use carom_load::{Pace, Report, Writes};
use std::{net::SocketAddr, path::Path};

pub struct Deployment {
    pub engine: Server,
    pub admin: SocketAddr,
    pub control: Process,
    pub api: String,
    /// Last, so that it outlives control.
    store: Store,
}

impl Deployment {
    /// Also gives the links a second that `carom import` took.
    pub fn start(lab: &Lab, name: &str, links: u64, engine_flags: &[&str]) -> Result<(Self, f64)> {
        Self::start_on(lab, Store::default(), name, links, engine_flags)
    }

    pub fn start_on(
        lab: &Lab,
        store: Store,
        name: &str,
        links: u64,
        engine_flags: &[&str],
    ) -> Result<(Self, f64)> {
        Self::start_build(lab, &lab.carom, store, name, links, engine_flags)
    }

    pub fn start_build(
        lab: &Lab,
        binary: &Path,
        store: Store,
        name: &str,
        links: u64,
        engine_flags: &[&str],
    ) -> Result<(Self, f64)> {
        let api = free_address()?;
        let listen = free_address()?;
        let admin = free_address()?;
        let control = control::start(lab, binary, name, api, &store.flags())?;
        let api = format!("http://{api}");
        let mut command = lab.on(&[lab.server_cpu], binary);
        command.env("CAROM_API_KEY", KEY).args([
            "engine",
            "--control",
            &api,
            "--listen",
            &listen.to_string(),
            "--admin",
            &admin.to_string(),
        ]);
        let engine = Server::start(
            lab,
            name,
            command.args(engine_flags).arg("--data").arg(lab.path(name)),
            listen,
            lab.links(links),
        )?;
        control::await_ready(admin)?;
        let took = control::import(lab, binary, control.address, links)?;
        Ok((Self { engine, admin, control, api, store }, links as f64 / took.as_secs_f64()))
    }

    /// Ends control and the engine.
    pub fn into_store(self) -> Store {
        self.store
    }

    pub fn write<T>(
        &self,
        clients: usize,
        pace: Pace<'_>,
        work: impl FnOnce() -> T,
    ) -> Result<(T, Report)> {
        let (result, report) = Writes { api: &self.api, key: KEY, clients, pace }.during(work);
        Ok((result, rounds::sound(report)?))
    }
}
