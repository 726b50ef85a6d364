//! What every server does at its start, and how it learns that it is to end or be replaced.

use crate::{args::servers::Process, logging};
use anyhow::{Result, ensure};
use rustix::process::{Signal, getppid, set_parent_process_death_signal};
use sd_notify::NotifyState;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR2},
    iterator::Signals,
};
use std::path::PathBuf;

/// Variables by which the children of `carom up` learn their parent, and a key that they share.
pub const SUPERVISOR: &str = "CAROM_UP_PID";
pub const ENGINE_KEY: &str = "CAROM_UP_ENGINE_KEY";

pub struct Lifetime(Signals);

impl Lifetime {
    pub fn begin(process: &Process) -> Result<Self> {
        logging::start(process);
        // Files reload by themselves, and a SIGHUP that is sent out of habit must do no harm.
        let signals = Signals::new([SIGTERM, SIGINT, SIGHUP, SIGUSR2])?;
        if let Ok(supervisor) = std::env::var(SUPERVISOR) {
            // Even `kill -9` of `carom up` then leaves no child holding its ports.
            set_parent_process_death_signal(Some(Signal::KILL))?;
            ensure!(
                getppid().is_some_and(|parent| parent.as_raw_pid().to_string() == supervisor),
                "`carom up` has ended"
            );
        }
        Ok(Self(signals))
    }

    /// Makes [`Lifetime::wait`] return.
    pub fn ender(&self) -> impl FnOnce() + Send + use<> {
        let handle = self.0.handle();
        move || handle.close()
    }

    pub fn wait(mut self, upgrade: impl Fn()) {
        for signal in self.0.forever() {
            match signal {
                SIGUSR2 if is_supervised() => {
                    tracing::warn!("to upgrade, send SIGUSR2 to `carom up`")
                }
                SIGUSR2 => upgrade(),
                SIGHUP => {}
                _ => {
                    if !is_supervised() {
                        let _ = sd_notify::notify(&[NotifyState::Stopping]);
                    }
                    break;
                }
            }
        }
        tracing::info!("draining");
    }
}

fn is_supervised() -> bool {
    std::env::var_os(SUPERVISOR).is_some()
}

/// Tells systemd, if it is there.
pub fn announce_ready() {
    let _ = if is_supervised() {
        // `carom up` stays the service's main process.
        sd_notify::notify(&[NotifyState::Ready])
    } else {
        sd_notify::notify(&[NotifyState::Ready, NotifyState::MainPid(std::process::id())])
    };
}

/// Where an upgrade finds the new binary. Call it at the start, while this one is still there.
pub fn program() -> std::io::Result<PathBuf> {
    // The path as it was given, so that a link to the binary can be turned to another.
    match std::env::args_os().next().map(PathBuf::from).filter(|path| path.components().count() > 1)
    {
        Some(path) => std::path::absolute(path),
        None => std::env::current_exe(),
    }
}
