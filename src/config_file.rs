//! The optional TOML file. Its values become the flags' defaults, so variables and flags win.

use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, ArgAction, Command, error::ContextKind};
use std::path::{Path, PathBuf};
use toml::Value;

/// `carom up` gives its children the text that it has accepted in this variable, so that a child
/// which is restarted does not see later edits.
const PASSED_TEXT: &str = "CAROM_UP_SETTINGS";
/// Linux limits a variable to 128 KiB. The children read a longer file themselves.
#[cfg(feature = "control")]
const PASSED_BYTES_MAX: usize = 120 * 1024;

const API_KEY: &str = "api_key";

pub struct ConfigFile {
    path: PathBuf,
    text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UnknownKeys {
    Refuse,
    #[cfg(feature = "control")]
    Ignore,
}

impl ConfigFile {
    /// The file that `--config` or its variable names, if any.
    pub fn read() -> Result<Option<Self>> {
        let Some(path) = named_file() else { return Ok(None) };
        let text =
            std::env::var(PASSED_TEXT).or_else(|_| std::fs::read_to_string(&path)).with_context(
                || format!("cannot read {} (--config or CAROM_CONFIG)", path.display()),
            )?;
        Ok(Some(Self { path, text }))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path);
        let text = text.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.into(), text })
    }

    #[cfg(feature = "control")]
    pub fn pass_to(&self, child: &mut std::process::Command) {
        if self.text.len() <= PASSED_BYTES_MAX {
            child.env(PASSED_TEXT, &self.text);
        }
    }

    fn table(&self) -> Result<toml::Table> {
        // The parser's own report quotes the line, which may hold a secret.
        self.text.parse().map_err(|error: toml::de::Error| {
            let before = self.text.get(..error.span().map_or(0, |span| span.start));
            let line = before.unwrap_or_default().matches('\n').count() + 1;
            anyhow!("{}: line {line}: {}", self.path.display(), error.message())
        })
    }

    #[cfg(feature = "control")]
    pub fn has(&self, key: &str) -> Result<bool> {
        Ok(self.table()?.keys().any(|given| given.replace('-', "_") == key))
    }

    /// The one setting that has no flag, since flags show in `ps`.
    pub fn api_key(&self) -> Result<Option<String>> {
        match self.table()?.into_iter().find(|(key, _)| key.replace('-', "_") == API_KEY) {
            None => Ok(None),
            Some((_, Value::String(key))) => Ok(Some(key)),
            Some(_) => bail!("{}: `{API_KEY}` takes a text in quotes", self.path.display()),
        }
    }

    pub fn apply(&self, mut carom: Command, unknown_keys: UnknownKeys) -> Result<Command> {
        for (key, value) in self.table()? {
            if !self.set_default(&mut carom, &key, &value)? && unknown_keys == UnknownKeys::Refuse {
                bail!(
                    "{}: there is no setting `{key}`\n  help: keys are flag names at the top level, as in listen = \"0.0.0.0:80\"",
                    self.path.display()
                );
            }
        }
        Ok(carom)
    }

    /// One file may serve several servers, so a key need only be known to one of them. False if it is not.
    fn set_default(&self, carom: &mut Command, key: &str, value: &Value) -> Result<bool> {
        let mut is_known = key.replace('-', "_") == API_KEY;
        for server in carom.get_subcommands_mut().filter(|command| is_server(command)) {
            let Some(id) = flag_for(server, key).map(|arg| arg.get_id().clone()) else { continue };
            let values = self.values(key, value)?;
            *server = std::mem::take(server).mut_arg(id, |arg| arg.default_values(values));
            is_known = true;
        }
        Ok(is_known)
    }

    fn values(&self, key: &str, value: &Value) -> Result<Vec<String>> {
        let values = match value {
            Value::Array(items) => items.iter().map(scalar).collect(),
            single => scalar(single).map(|text| vec![text]),
        };
        let name = self.path.display();
        values.with_context(|| format!("{name}: `{key}` takes a value or a list, not a table"))
    }

    /// Tries each value on its flag's own parser, whose errors would name neither the file nor the key.
    pub fn check_values(&self, carom: &Command) -> Result<()> {
        let name = self.path.display();
        for (key, value) in self.table()? {
            let mut servers = carom.get_subcommands().filter(|command| is_server(command));
            let Some(flag) = servers.find_map(|server| flag_for(server, &key)) else { continue };
            let values = self.values(&key, &value)?;
            if values.len() != 1 && !matches!(flag.get_action(), ArgAction::Append) {
                bail!("{name}: `{key}` takes one value, not a list");
            }
            let alone = Arg::new("value")
                .long("value")
                .action(ArgAction::Append)
                .value_parser(flag.get_value_parser().clone())
                .value_delimiter(flag.get_value_delimiter());
            let arguments = values.iter().map(|value| format!("--value={value}"));
            let parser = Command::new("carom").no_binary_name(true).arg(alone);
            if let Err(error) = parser.try_get_matches_from(arguments) {
                let shown =
                    if flag.is_hide_env_values_set() { "it".into() } else { value_text(&values) };
                bail!("{name}: `{key}`: {shown} is not valid: {}", reason(&error));
            }
        }
        Ok(())
    }
}

fn is_server(command: &Command) -> bool {
    command.get_arguments().any(|arg| arg.get_id() == "config")
}

fn flag_for<'a>(server: &'a Command, key: &str) -> Option<&'a Arg> {
    let flag = key.replace('_', "-");
    server.get_arguments().find(|arg| arg.get_long() == Some(&flag) && arg.get_env().is_some())
}

fn value_text(values: &[String]) -> String {
    format!("{:?}", values.join(","))
}

fn reason(error: &clap::Error) -> String {
    match (std::error::Error::source(error), error.get(ContextKind::ValidValue)) {
        (Some(cause), _) => cause.to_string(),
        (None, Some(choices)) => format!("expected one of {choices}"),
        (None, None) => error.kind().to_string(),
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
