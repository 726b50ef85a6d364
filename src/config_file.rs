//! The optional TOML file. Its values become the flags' defaults, so variables and flags win.

use anyhow::{Context, Result, bail};
use clap::{Arg, Command};
use std::path::PathBuf;
use toml::Value;

/// `carom up` gives its children the text that it has accepted in this variable, so that a child
/// which is restarted does not see later edits.
const PASSED_TEXT: &str = "CAROM_UP_SETTINGS";
/// Linux limits a variable to 128 KiB. The children read a longer file themselves.
const PASSED_BYTES_MAX: usize = 120 * 1024;

pub struct ConfigFile {
    path: PathBuf,
    text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UnknownKeys {
    Refuse,
    Ignore,
}

impl ConfigFile {
    /// The file that `--config` or its variable names, if any.
    pub fn read() -> Result<Option<Self>> {
        let Some(path) = named_file() else { return Ok(None) };
        let text = std::env::var(PASSED_TEXT)
            .or_else(|_| std::fs::read_to_string(&path))
            .with_context(|| format!("cannot read {} (--config)", path.display()))?;
        Ok(Some(Self { path, text }))
    }

    pub fn pass_to(&self, child: &mut std::process::Command) {
        if self.text.len() <= PASSED_BYTES_MAX {
            child.env(PASSED_TEXT, &self.text);
        }
    }

    pub fn apply(&self, mut carom: Command, unknown_keys: UnknownKeys) -> Result<Command> {
        let name = self.path.display();
        let table: toml::Table = self.text.parse().with_context(|| name.to_string())?;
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
                let values = values.clone().with_context(|| {
                    format!("{name}: `{key}` takes a value or a list, not a table")
                })?;
                *server = std::mem::take(server).mut_arg(id, |arg| arg.default_values(values));
                known = true;
            }
            if !known && unknown_keys == UnknownKeys::Refuse {
                bail!(
                    "{name}: there is no setting `{key}`\n  help: keys are flag names at the top level, as in listen = \"0.0.0.0:80\""
                );
            }
        }
        Ok(carom)
    }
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
