//! The command lines and variables of the children.

use super::settings::{Port, Settings};
use crate::{
    args::Cli,
    commands::lifetime::{ENGINE_KEY, SUPERVISOR},
};
use clap::{Arg, ArgMatches, CommandFactory, parser::ValueSource};
use std::{ffi::OsString, os::unix::process::CommandExt, path::PathBuf, process::Command};

/// A binary, and the settings to start it with.
pub struct Launcher {
    pub program: PathBuf,
    pub settings: Settings,
    /// What the engine presents to control.
    pub key: String,
}

impl Launcher {
    pub fn control(&self) -> Command {
        self.control_on(self.settings.api)
    }

    pub fn control_on(&self, api: Port) -> Command {
        let mut control = self.child("control", &["api", "public-url"]);
        control
            .arg(format!("--api={}", api.settled))
            .arg(format!("--public-url={}", self.settings.public_url))
            .env_remove("NOTIFY_SOCKET");
        control
    }

    pub fn engine(&self) -> Command {
        let mut engine = self.child("engine", &["listen"]);
        engine
            .arg(format!("--control={}", self.settings.api.local_url()))
            .args(self.settings.listen.iter().map(|port| format!("--listen={}", port.settled)));
        engine
    }

    /// The subcommand `name`, with those flags of ours that it knows. It inherits the variables.
    fn child(&self, name: &str, set_here: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .arg0("carom")
            .arg(name)
            .env(SUPERVISOR, std::process::id().to_string())
            .env(ENGINE_KEY, &self.key)
            .env_remove("CAROM_SNAPSHOT");
        // So that Ctrl-C reaches only us, and we choose the order.
        command.process_group(0);
        if let Some(file) = &self.settings.file {
            file.pass_to(&mut command);
        }
        let carom = Cli::command();
        for arg in carom.find_subcommand(name).expect("a subcommand of ours").get_arguments() {
            if !set_here.contains(&arg.get_long().unwrap_or_default()) {
                command.args(repeat(arg, &self.settings.given));
            }
        }
        command
    }
}

/// `arg` as our own command line has it, if it does.
fn repeat(arg: &Arg, given: &ArgMatches) -> Vec<OsString> {
    let id = arg.get_id().as_str();
    let flag = arg.get_long().unwrap_or_default();
    let is_ours = given.ids().any(|known| known == id);
    if !is_ours || given.value_source(id) != Some(ValueSource::CommandLine) {
        return Vec::new();
    }
    if !arg.get_action().takes_values() {
        return vec![format!("--{flag}").into()];
    }
    let with_flag = |value| {
        let mut joined = OsString::from(format!("--{flag}="));
        joined.push(value);
        joined
    };
    given.get_raw(id).into_iter().flatten().map(with_flag).collect()
}
