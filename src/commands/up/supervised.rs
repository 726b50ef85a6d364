//! A child process that is started again when it ends.

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::SIGCHLD;
use std::{
    process::{Child, Command},
    time::{Duration, Instant},
};

/// A child that keeps dying is started no more often than this.
const RESTART_EVERY: Duration = Duration::from_millis(500);

pub struct Supervised {
    name: &'static str,
    command: Command,
    child: Child,
    started: Instant,
    /// It is not the first of its kind, so its failure does not end `carom up`.
    pub restarted: bool,
}

impl Supervised {
    pub fn start(name: &'static str, mut command: Command) -> Result<Self> {
        let child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name, command, child, started: Instant::now(), restarted: false })
    }

    pub fn has_ended(&mut self) -> bool {
        !self.child.try_wait().is_ok_and(|status| status.is_none())
    }

    /// Stops the child, and runs `command` from now on.
    pub fn restart_as(&mut self, command: Command) {
        self.command = command;
        self.restart();
    }

    pub fn revive(&mut self) -> Result<()> {
        let Some(status) = self.child.try_wait()? else { return Ok(()) };
        // It has said what is wrong with its settings, and another try would not mend that.
        if !self.restarted && status.code().is_some_and(|code| code != 0) {
            bail!("{} could not start", self.name);
        }
        tracing::warn!("{} has ended ({status}); starting it again", self.name);
        std::thread::sleep(RESTART_EVERY.saturating_sub(self.started.elapsed()));
        self.restart();
        Ok(())
    }

    /// A failure must not end the other child. It is tried again as if the child had died.
    fn restart(&mut self) {
        self.stop();
        self.started = Instant::now();
        self.restarted = true;
        match self.command.spawn() {
            Ok(child) => self.child = child,
            Err(cause) => {
                tracing::error!("cannot start {}: {cause}", self.name);
                let _ = signal_hook::low_level::raise(SIGCHLD);
            }
        }
    }

    fn stop(&mut self) {
        if !self.has_ended() {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
            let _ = self.child.wait();
        }
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.stop();
    }
}
