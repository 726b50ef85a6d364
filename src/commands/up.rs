//! `carom up`: control and an engine as two supervised processes.

use crate::{
    args::{Cli, servers::UpCommand},
    credentials, logging,
};
use anyhow::{Context, Result, bail};
use clap::{ArgMatches, CommandFactory, parser::ValueSource};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::{
    consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR2},
    iterator::Signals,
};
use std::{
    ffi::OsString,
    io::IsTerminal,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command},
    time::{Duration, Instant},
};

/// Variables by which the children learn their parent, and a key that they share.
pub const SUPERVISOR: &str = "CAROM_UP_PID";
pub const ENGINE_KEY: &str = "CAROM_UP_ENGINE_KEY";
/// A child that keeps dying is started no more often than this.
const RESTART_EVERY: Duration = Duration::from_millis(500);

struct Supervised {
    name: &'static str,
    command: Command,
    child: Child,
    started: Instant,
    restarted: bool,
}

impl Supervised {
    fn start(name: &'static str, mut command: Command) -> Result<Self> {
        let child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name, command, child, started: Instant::now(), restarted: false })
    }

    fn has_ended(&mut self) -> bool {
        !self.child.try_wait().is_ok_and(|status| status.is_none())
    }

    fn stop(&mut self) {
        if !self.has_ended() {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
            let _ = self.child.wait();
        }
    }

    /// A failure must not end the other child. It is tried again as if the child had died.
    fn restart(&mut self) {
        self.stop();
        (self.started, self.restarted) = (Instant::now(), true);
        match self.command.spawn() {
            Ok(child) => self.child = child,
            Err(cause) => {
                tracing::error!("cannot start {}: {cause}", self.name);
                let _ = signal_hook::low_level::raise(SIGCHLD);
            }
        }
    }

    fn revive(&mut self) -> Result<()> {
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
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.stop();
    }
}

pub fn run(up: &UpCommand, given: &ArgMatches) -> Result<()> {
    logging::start(&up.process);
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP, SIGCHLD, SIGUSR2])?;
    let (api, listen) = (
        settle_port(up.control.api)?,
        up.engine.listen.iter().copied().map(settle_port).collect::<Result<Vec<_>>>()?,
    );
    let by_acme = up.control.acme.acme.first().map(|domain| format!("https://{domain}"));
    let public_url =
        up.control.public_url.clone().or(by_acme).unwrap_or_else(|| local_url(listen[0]));
    let key = credentials::new_token()?;
    let commands = |program: &Path| {
        let mut control = child(program, "control", given, &["api", "public-url"], &key);
        control
            .args([format!("--api={api}"), format!("--public-url={public_url}")])
            .env_remove("NOTIFY_SOCKET");
        let mut engine = child(program, "engine", given, &["listen"], &key);
        engine
            .arg(format!("--control={}", local_url(api)))
            .args(listen.iter().map(|address| format!("--listen={address}")));
        [engine, control]
    };
    // Unlike the path, this still leads to our own binary once the file has been replaced.
    let (program, [engine, control]) =
        (super::lifetime::program()?, commands("/proc/self/exe".as_ref()));
    // Dropped in reverse: the engine ends while control can still hear from it.
    let mut control = Supervised::start("control", control)?;
    let mut engine = Supervised::start("the engine", engine)?;
    let (mut successor, on_terminal) = (None::<Supervised>, std::io::stderr().is_terminal());
    tracing::info!("to make a link: carom shorten https://example.org/");
    for signal in signals.forever() {
        match signal {
            SIGUSR2 if successor.is_none() => {
                let [mut command, _] = commands(&program);
                command.arg("--take-over");
                successor = Supervised::start("the engine", command)
                    .inspect_err(|error| tracing::error!("{error:#}"))
                    .ok();
            }
            SIGUSR2 => tracing::warn!("an upgrade is under way already"),
            SIGCHLD => {
                successor.take_if(|successor| successor.has_ended());
                if let Some(successor) = successor.take_if(|_| engine.has_ended()) {
                    (engine, [_, control.command]) = (successor, commands(&program));
                    engine.restarted = true;
                    control.restart();
                    tracing::info!("upgraded to {}", program.display());
                }
                engine.revive().and_then(|()| control.revive())?;
            }
            // Only from a terminal that has closed does it mean the end.
            SIGHUP if !on_terminal => {}
            _ => break,
        }
    }
    Ok(())
}

/// The subcommand `name`, with those flags of ours that it knows. It inherits the variables.
fn child(program: &Path, name: &str, given: &ArgMatches, set_here: &[&str], key: &str) -> Command {
    let mut command = Command::new(program);
    command
        .arg0("carom")
        .arg(name)
        .env(SUPERVISOR, std::process::id().to_string())
        .env(ENGINE_KEY, key)
        .env_remove("CAROM_SNAPSHOT");
    // So that Ctrl-C reaches only us, and we choose the order.
    command.process_group(0);
    for arg in Cli::command().find_subcommand(name).expect("a subcommand of ours").get_arguments() {
        let (id, flag) = (arg.get_id().as_str(), arg.get_long().unwrap_or_default());
        if given.ids().any(|known| known == id)
            && given.value_source(id) == Some(ValueSource::CommandLine)
            && !set_here.contains(&flag)
        {
            if !arg.get_action().takes_values() {
                command.arg(format!("--{flag}"));
                continue;
            }
            let with = |value| {
                [OsString::from(format!("--{flag}=")).as_os_str(), value]
                    .into_iter()
                    .collect::<OsString>()
            };
            command.args(given.get_raw(id).into_iter().flatten().map(with));
        }
    }
    command
}

/// Both children have to know the ports, and keep them over a restart.
fn settle_port(address: SocketAddr) -> Result<SocketAddr> {
    Ok(if address.port() == 0 { TcpListener::bind(address)?.local_addr()? } else { address })
}

fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}
