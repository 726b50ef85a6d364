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
    let parse = |server: &str| {
        let given = carom.clone().try_get_matches_from(["carom", server]).map_err(|error| {
            let message = error.to_string();
            anyhow!("a CAROM_ variable is not valid: {}", message.trim_start_matches("error: "))
        })?;
        anyhow::Ok(Cli::from_arg_matches(&given)?.command)
    };
    let in_file =
        |error: anyhow::Error| anyhow!("{}: {}", path.display(), as_keys(&format!("{error:#}")));
    let Command::Engine(engine) = parse("engine")? else { unreachable!("it is an engine") };
    check_engine(&engine).map_err(in_file)?;
    #[cfg(feature = "control")]
    {
        let Command::Control(control) = parse("control")? else { unreachable!("it is a control") };
        check_api_address(control.control.api, &engine, &file).map_err(in_file)?;
        super::control::check(*control, &file).map_err(in_file)?;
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
    if let Some(path) = snapshot.as_deref().filter(|path| !path.starts_with("s3:")) {
        let cannot_read = || format!("--snapshot: cannot read {}", path.display());
        fs::File::open(path).with_context(cannot_read)?;
    }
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

/// Defaults do not count, since the file may be for one of the two servers only.
#[cfg(feature = "control")]
fn check_api_address(
    api: SocketAddr,
    EngineCommand { engine, .. }: &EngineCommand,
    file: &ConfigFile,
) -> Result<()> {
    if api.port() == 0 || !file.has("api")? {
        return Ok(());
    }
    for (key, is_taken) in [
        ("listen", engine.listen.contains(&api)),
        ("tls_listen", engine.tls.tls_listen.contains(&api)),
        ("admin", engine.admin == api),
    ] {
        ensure!(!(is_taken && file.has(key)?), "{api} is in `{key}`, and so cannot be `api`");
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
