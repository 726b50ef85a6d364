//! `carom up`: control and an engine as two supervised processes.

mod launcher;
mod settings;
mod supervised;

use crate::{credentials, logging};
use anyhow::Result;
use launcher::Launcher;
use settings::Settings;
use signal_hook::{
    consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR2},
    iterator::Signals,
};
use std::{io::IsTerminal, path::PathBuf};
use supervised::Supervised;
use tracing::dispatcher::with_default;

/// Fields are dropped in order: the engines end while control can still hear from them.
struct Supervisor {
    upgrade: Option<Upgrade>,
    engine: Supervised,
    control: Supervised,
    /// What `engine` and `control` run, and are restarted with.
    current: Launcher,
    /// Where an upgrade finds the new binary.
    program: PathBuf,
}

/// A new engine that has not taken over yet.
struct Upgrade {
    successor: Supervised,
    next: Launcher,
}

pub fn run() -> Result<()> {
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP, SIGCHLD, SIGUSR2])?;
    let on_terminal = std::io::stderr().is_terminal();
    let mut supervisor = Supervisor::start()?;
    with_default(&supervisor.log(), || {
        tracing::info!("to make a link: carom shorten https://example.org/");
    });
    for signal in signals.forever() {
        match signal {
            SIGUSR2 => with_default(&supervisor.log(), || supervisor.upgrade()),
            SIGCHLD => with_default(&supervisor.log(), || supervisor.tend_children())?,
            // Only from a terminal that has closed does it mean the end.
            SIGHUP if !on_terminal => {}
            _ => break,
        }
    }
    Ok(())
}

impl Supervisor {
    fn start() -> Result<Self> {
        let program = super::lifetime::program()?;
        let current = Launcher {
            // Unlike the path, this still leads to our own binary once the file has been replaced.
            program: "/proc/self/exe".into(),
            settings: Settings::read()?,
            key: credentials::new_token()?,
        };
        let control = Supervised::start("control", current.control())?;
        let engine = Supervised::start("the engine", current.engine())?;
        Ok(Self { upgrade: None, engine, control, current, program })
    }

    /// Not the process's global log, since a reload may change its level and its format.
    fn log(&self) -> tracing::Dispatch {
        logging::log(&self.current.settings.up.process)
    }

    fn upgrade(&mut self) {
        if self.upgrade.is_some() {
            tracing::warn!("an upgrade is under way already");
        } else if let Err(error) = self.start_successor() {
            tracing::error!("cannot reload, so nothing has changed: {error:#}");
        }
    }

    fn start_successor(&mut self) -> Result<()> {
        let next = Launcher {
            program: self.program.clone(),
            settings: self.current.settings.read_again()?,
            key: self.current.key.clone(),
        };
        let mut command = next.engine();
        command.arg("--take-over");
        // A successor has to reach control before it takes over, and knows only the new address.
        if self.moves_api(&next) {
            self.control.restart_as(self.current.control_on(next.settings.api));
        }
        let successor =
            Supervised::start("the engine", command).inspect_err(|_| self.move_api_back(&next))?;
        self.upgrade = Some(Upgrade { successor, next });
        Ok(())
    }

    fn tend_children(&mut self) -> Result<()> {
        if let Some(failed) = self.upgrade.take_if(|upgrade| upgrade.successor.has_ended()) {
            self.move_api_back(&failed.next);
            tracing::error!("cannot reload, so nothing has changed: the new engine has ended");
        }
        if let Some(done) = self.upgrade.take_if(|_| self.engine.has_ended()) {
            self.engine = done.successor;
            self.engine.restarted = true;
            self.current = done.next;
            self.control.restart_as(self.current.control());
            with_default(&self.log(), || tracing::info!("upgraded to {}", self.program.display()));
        }
        self.engine.revive()?;
        self.control.revive()
    }

    fn moves_api(&self, next: &Launcher) -> bool {
        next.settings.api.settled != self.current.settings.api.settled
    }

    fn move_api_back(&mut self, abandoned: &Launcher) {
        if self.moves_api(abandoned) {
            self.control.restart_as(self.current.control());
        }
    }
}
