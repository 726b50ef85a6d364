//! The settings of `carom up` at one moment: its flags and variables, over the file as it was then.

use crate::{
    args::{Cli, control::UpCommand},
    config_file::{ConfigFile, UnknownKeys},
};
use anyhow::{Context, Result, anyhow, ensure};
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};

pub struct Settings {
    pub up: UpCommand,
    /// Tells which of `up`'s values are from the command line.
    pub given: ArgMatches,
    pub file: Option<ConfigFile>,
    pub api: Port,
    pub listen: Vec<Port>,
    pub public_url: String,
}

/// An address to listen on. Both children have to know its port, and keep it over a restart.
#[derive(Clone, Copy)]
pub struct Port {
    asked: SocketAddr,
    /// With a free port in the place of 0.
    pub settled: SocketAddr,
}

impl Settings {
    pub fn read() -> Result<Self> {
        Self::read_keeping(None, Vec::new())
    }

    /// The settings with the file as it is now. Fails if a reload cannot lead to them.
    pub fn read_again(&self) -> Result<Self> {
        let next = Self::read_keeping(Some(self.api), self.listen.clone())?;
        ensure!(
            next.up.process.data == self.up.process.data,
            "`data` has changed, which takes a restart"
        );
        let api = next.api.settled;
        if api.port() != self.api.settled.port() {
            TcpListener::bind(api).with_context(|| format!("cannot listen on {api} (--api)"))?;
        }
        Ok(next)
    }

    fn read_keeping(old_api: Option<Port>, mut old_listen: Vec<Port>) -> Result<Self> {
        let file = ConfigFile::read()?;
        let given = parse(file.as_ref())?;
        let up = UpCommand::from_arg_matches(&given)?;
        up.control.check_edge()?;
        let api = Port::settle(up.control.api, &mut Vec::from_iter(old_api))?;
        let listen = up.engine.listen.iter().map(|&asked| Port::settle(asked, &mut old_listen));
        let listen = listen.collect::<Result<Vec<_>>>()?;
        let public_url = public_url(&up, &listen)?;
        Ok(Self { up, given, file, api, listen, public_url })
    }
}

impl Port {
    /// Takes the port from `old` if the same was asked for before.
    fn settle(asked: SocketAddr, old: &mut Vec<Self>) -> Result<Self> {
        if let Some(place) = old.iter().position(|port| port.asked == asked) {
            return Ok(old.remove(place));
        }
        if asked.port() != 0 {
            return Ok(Self { asked, settled: asked });
        }
        let free = TcpListener::bind(asked).with_context(|| format!("cannot listen on {asked}"))?;
        Ok(Self { asked, settled: free.local_addr()? })
    }

    pub fn local_url(self) -> String {
        let mut address = self.settled;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        format!("http://{address}")
    }
}

fn parse(file: Option<&ConfigFile>) -> Result<ArgMatches> {
    let mut carom = Cli::command();
    if let Some(file) = file {
        // A key may be meant for the new binary, whose engine refuses the file if it is not.
        carom = file.apply(carom, UnknownKeys::Ignore)?;
    }
    let mut matches = carom.try_get_matches().map_err(|error| {
        if let Some(Err(in_file)) = file.map(|file| file.check_values(&Cli::command())) {
            return in_file;
        }
        // The other lines are advice for a command line.
        let message = error.to_string();
        let first_line = message.lines().next().unwrap_or_default();
        anyhow!("{}", first_line.trim_start_matches("error: "))
    })?;
    let (_, given) = matches.remove_subcommand().expect("this process is `carom up`");
    Ok(given)
}

fn public_url(up: &UpCommand, listen: &[Port]) -> Result<String> {
    let by_acme = up.control.acme.acme.first().map(|domain| format!("https://{domain}"));
    let local = listen.first().map(|port| port.local_url());
    let url = up.control.public_url.clone().or(by_acme).or(local);
    url.context("`listen` is empty, so `public_url` must say what short URLs start with")
}
