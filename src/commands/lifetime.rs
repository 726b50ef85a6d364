//! What every server does at its start, and how it learns that it is to end.

use crate::{args::servers::Process, logging};
use anyhow::{Result, ensure};
use rustix::process::{Signal, getppid, set_parent_process_death_signal};
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    iterator::Signals,
};

pub struct Lifetime(Signals);

impl Lifetime {
    pub fn begin(process: &Process) -> Result<Self> {
        logging::start(process);
        let signals = Signals::new([SIGTERM, SIGINT])?;
        if let Ok(supervisor) = std::env::var(super::up::SUPERVISOR) {
            // Even `kill -9` of `carom up` then leaves no child holding its ports.
            set_parent_process_death_signal(Some(Signal::KILL))?;
            ensure!(
                getppid().is_some_and(|parent| parent.as_raw_pid().to_string() == supervisor),
                "`carom up` has ended"
            );
        }
        Ok(Self(signals))
    }

    pub fn wait(mut self) {
        self.0.forever().next();
        tracing::info!("draining");
    }
}
