//! `carom check-config`

use crate::{
    args::{Cli, Command, servers::EngineCommand},
    config_file::{ConfigFile, UnknownKeys},
    outbound,
    output::print,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use carom_engine::Certificate;
use clap::{CommandFactory, FromArgMatches};
use serde_json::json;
use std::{fs, net::SocketAddr, path::Path};

pub fn run(path: &Path, json: bool) -> Result<()> {
    let file = ConfigFile::open(path)?;
    let carom = file.apply(Cli::command(), UnknownKeys::Refuse)?;
    file.api_key()?;
    file.check_values(&Cli::command())?;
    for server in ["engine", "control"].into_iter().filter(|it| carom.find_subcommand(it).is_some())
    {
        let given = carom.clone().try_get_matches_from(["carom", server]);
        let given = given.context("a CAROM_ variable is not valid")?;
        let checked = match Cli::from_arg_matches(&given)?.command {
            Command::Engine(args) => check_engine(&args),
            #[cfg(feature = "control")]
            Command::Control(args) => super::control::check(*args, &file),
            _ => unreachable!("it has been parsed as a server"),
        };
        checked
            .map_err(|error| anyhow!("{}: {}", path.display(), as_keys(&format!("{error:#}"))))?;
    }
    print(json, &json!({"file": path, "valid": true}), format!("{} is valid", path.display()))
}

fn check_engine(
    EngineCommand { snapshot, control, engine, process, .. }: &EngineCommand,
) -> Result<()> {
    ensure!(
        snapshot.is_none() || control.is_empty(),
        "--snapshot and --control exclude each other"
    );
    if let Some(mistake) = engine.tls.mistake(snapshot.is_some(), false) {
        bail!(mistake);
    }
    let is_taken = |address: &&SocketAddr| address.port() != 0 && engine.listen.contains(address);
    if let Some(address) = engine.tls.tls_listen.iter().chain([&engine.admin]).find(is_taken) {
        bail!("{address} is in --listen, and so can be neither --tls-listen nor --admin");
    }
    ensure!(!process.data.is_file(), "--data: {} is no folder", process.data.display());
    // A server makes the folder for its data, and no other.
    if let Some(folder) = engine.access_log.as_deref().and_then(Path::parent) {
        let will_exist = process.data.starts_with(folder) || folder.is_dir();
        ensure!(will_exist, "--access-log: there is no folder {}", folder.display());
    }
    engine.front()?;
    process.archive()?;
    outbound::tls(process.ca_file.as_deref())?;
    let read = |path: &Path, flag| {
        fs::read(path).with_context(|| format!("{flag}: cannot read {}", path.display()))
    };
    for (chain, key) in engine.tls.tls_cert.iter().zip(&engine.tls.tls_key) {
        Certificate::parse(&read(chain, "--tls-cert")?, &read(key, "--tls-key")?).map_err(
            |why| {
                anyhow!("--tls-cert: cannot use {} with {}: {why}", chain.display(), key.display())
            },
        )?;
    }
    Ok(())
}

/// Names each flag in a message as the file does.
fn as_keys(message: &str) -> String {
    let mut pieces = message.split("--");
    let mut reworded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_in_flag =
            |char: char| char.is_ascii_lowercase() || char.is_ascii_digit() || char == '-';
        let (flag, rest) =
            piece.split_at(piece.find(|char| !is_in_flag(char)).unwrap_or(piece.len()));
        let starts_word = reworded.is_empty() || reworded.ends_with([' ', '(']);
        if starts_word && !flag.is_empty() {
            reworded += &format!("`{}`{rest}", flag.replace('-', "_"));
        } else {
            reworded += &format!("--{piece}");
        }
    }
    reworded
}
