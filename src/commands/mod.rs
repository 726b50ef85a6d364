//! One file for each command or family of commands.

mod abuse;
mod bench;
mod changes;
mod check;
mod check_config;
#[cfg(feature = "control")]
mod control;
mod doctor;
mod domains;
mod download;
mod engine;
mod engines;
mod events;
mod explain;
mod import;
mod keys;
mod lifetime;
mod links;
mod owners;
mod signing;
mod snapshot;
mod stats;
mod sync;
mod tags;
#[cfg(feature = "control")]
mod up;
mod webhooks;

use crate::{
    args::{Cli, Command},
    client::Client,
};
use anyhow::Result;
use clap::CommandFactory;
use std::io::Write;

pub fn run(Cli { command, json }: Cli) -> Result<()> {
    match command {
        // It reads its settings itself, at the start and at every reload.
        #[cfg(feature = "control")]
        Command::Up(_) => up::run(),
        Command::Engine(args) => engine::run(*args),
        #[cfg(feature = "control")]
        Command::Control(args) => control::run(*args),
        Command::Snapshot(command) => snapshot::run(command, json),
        Command::Shorten(args) => links::shorten(&Client::new(&args.connection)?, args.own, json),
        Command::Sign(args) => signing::sign(&Client::new(&args.connection)?, args.own, json),
        Command::SigningKeys(args) => {
            signing::keys(&Client::new(&args.connection)?, args.command, json)
        }
        Command::Links(args) => links::run(&Client::new(&args.connection)?, args.command, json),
        Command::Stats(args) => stats::run(&Client::new(&args.connection)?, args.own, json),
        Command::Data(args) => stats::data(&Client::new(&args.connection)?, args.command, json),
        Command::Keys(args) => keys::run(&Client::new(&args.connection)?, args.command, json),
        Command::Domains(args) => domains::run(&Client::new(&args.connection)?, args.command, json),
        Command::Tags(args) => tags::run(&Client::new(&args.connection)?, args.command, json),
        Command::Owners(args) => owners::run(&Client::new(&args.connection)?, args.command, json),
        Command::People(args) => keys::people(&Client::new(&args.connection)?, args.command, json),
        Command::Events(args) => events::run(&Client::new(&args.connection)?, args.own, json),
        Command::Webhooks(args) => {
            webhooks::run(&Client::new(&args.connection)?, args.command, json)
        }
        Command::Import(args) => import::run(&Client::new(&args.connection)?, &args.own, json),
        Command::Sync(args) => sync::run(&Client::new(&args.connection)?, &args.own, json),
        Command::Explain(args) => explain::run(|| Client::new(&args.connection), args.own, json),
        Command::Export(args) => download::export(&Client::new(&args.connection)?, args.own, json),
        Command::Backup(args) => download::backup(&Client::new(&args.connection)?, args.own, json),
        Command::Restore(args) => {
            download::restore(&Client::new(&args.connection)?, args.own, json)
        }
        Command::Abuse(args) => abuse::run(&Client::new(&args.connection)?, args.command, json),
        #[cfg(feature = "control")]
        Command::Migrate(args) => control::migrate(args, json),
        Command::CdnLogs(args) => {
            stats::cdn_logs(&Client::new(&args.connection)?, &args.own.files, json)
        }
        Command::Check(args) => check::run(&args, json),
        Command::Bench(args) => bench::run(&args, json),
        Command::Engines(connection) => engines::run(&Client::new(&connection)?, json),
        Command::Doctor(args) => doctor::run(&args.own, &args.connection, json),
        Command::CheckConfig { file } => check_config::run(&file, json),
        Command::Man => manual(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "carom", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}

/// One page, with a section for each command.
fn manual() -> Result<()> {
    fn describe(command: &clap::Command, out: &mut Vec<u8>) -> Result<()> {
        for below in command.get_subcommands().filter(|below| below.get_name() != "help") {
            let page = clap_mangen::Man::new(below.clone());
            let mut text = Vec::new();
            page.render_synopsis_section(&mut text)?;
            page.render_description_section(&mut text)?;
            page.render_options_section(&mut text)?;
            let title = below.get_bin_name().unwrap_or_default().to_uppercase();
            writeln!(
                out,
                ".SH \"{title}\"\n{}",
                String::from_utf8(text)?.replace("\n.SH ", "\n.SS ")
            )?;
            describe(below, out)?;
        }
        Ok(())
    }
    let mut carom = Cli::command();
    let mut out = Vec::new();
    carom.build();
    let page = clap_mangen::Man::new(carom.clone());
    page.render_title(&mut out)?;
    page.render_name_section(&mut out)?;
    page.render_synopsis_section(&mut out)?;
    describe(&carom, &mut out)?;
    Ok(std::io::stdout().write_all(&out)?)
}
