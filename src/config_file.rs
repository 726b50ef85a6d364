//! The optional TOML file. Its values become the flags' defaults, so variables and flags win.

use anyhow::{Context, Result, bail};
use clap::{Arg, Command};
use std::path::PathBuf;
use toml::Value;

pub fn apply(mut carom: Command) -> Result<Command> {
    let Some(path) = named_file() else { return Ok(carom) };
    let name = path.display();
    let text =
        std::fs::read_to_string(&path).with_context(|| format!("cannot read {name} (--config)"))?;
    let table: toml::Table = text.parse().with_context(|| name.to_string())?;
    for (key, value) in table {
        let flag = key.replace('_', "-");
        let is_flag = |arg: &Arg| arg.get_long() == Some(&flag) && arg.get_env().is_some();
        let values = match &value {
            Value::Array(items) => items.iter().map(scalar).collect(),
            single => scalar(single).map(|text| vec![text]),
        };
        // One file may serve several servers, so a key need only be known to one of them.
        let mut known = false;
        for server in carom
            .get_subcommands_mut()
            .filter(|command| command.get_arguments().any(|arg| arg.get_id() == "config"))
        {
            let Some(id) =
                server.get_arguments().find(|arg| is_flag(arg)).map(|arg| arg.get_id().clone())
            else {
                continue;
            };
            let values = values
                .clone()
                .with_context(|| format!("{name}: `{key}` takes a value or a list, not a table"))?;
            *server = std::mem::take(server).mut_arg(id, |arg| arg.default_values(values));
            known = true;
        }
        if !known {
            bail!(
                "{name}: there is no setting `{key}`\n  help: keys are flag names at the top level, as in listen = \"0.0.0.0:80\""
            );
        }
    }
    Ok(carom)
}

/// Found ahead of parsing, since the parser is built from the file.
fn named_file() -> Option<PathBuf> {
    let mut args = std::env::args_os();
    while let Some(arg) = args.next() {
        match arg.to_str().and_then(|arg| arg.strip_prefix("--config")) {
            Some("") => return args.next().map(Into::into),
            Some(joined) if joined.starts_with('=') => return Some(joined[1..].into()),
            _ => {}
        }
    }
    std::env::var_os("CAROM_CONFIG").map(Into::into)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Float(number) => Some(number.to_string()),
        Value::Boolean(flag) => Some(flag.to_string()),
        _ => None,
    }
}
