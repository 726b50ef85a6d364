//! The flags that configure a server. Each has a `CAROM_*` variable and a key in the TOML file.

use super::{
    engine::Engine,
    values::{ADMIN_DEFAULT, DATA_DEFAULT, address, http_url},
};
use crate::archive::Archive;
use clap::{Args, ValueEnum, builder::BoolishValueParser};
use std::{net::SocketAddr, path::PathBuf};

#[derive(Args)]
pub struct EngineCommand {
    /// The snapshot to serve: a file, or s3://bucket/object
    #[arg(long, env = "CAROM_SNAPSHOT", value_name = "SNAP")]
    pub snapshot: Option<PathBuf>,
    /// The control or the relay to follow, with the key in CAROM_API_KEY; several are tried in turn
    #[arg(long, env = "CAROM_CONTROL", value_delimiter = ',', value_name = "URL", value_parser = http_url)]
    pub control: Vec<String>,
    /// Replace the engine that is running in --data, with no connection refused
    #[arg(long, env = "CAROM_TAKE_OVER", value_parser = BoolishValueParser::new())]
    pub take_over: bool,
    #[command(flatten)]
    pub engine: Engine,
    #[command(flatten)]
    pub process: Process,
}

#[derive(Args)]
#[command(next_help_heading = "Process")]
pub struct Process {
    /// The directory for everything that is kept
    #[arg(long, env = "CAROM_DATA", default_value = DATA_DEFAULT, value_name = "DIR")]
    pub data: PathBuf,
    /// A TOML file whose keys are these flags' names
    #[arg(long, env = "CAROM_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// s3://bucket/prefix or a directory, where control puts backups and the snapshot that new engines start from
    #[arg(long, env = "CAROM_ARCHIVE", value_name = "PLACE")]
    pub archive: Option<String>,
    /// The region that this server is in. An engine's clicks go only to a control of its own region
    #[arg(long, env = "CAROM_REGION", value_name = "NAME", value_parser = region)]
    pub region: Option<String>,
    /// Trust the authorities in this PEM file, in place of the built-in ones, for calls over HTTPS
    #[arg(long, env = crate::outbound::CA_FILE, value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// How log lines are written to standard error
    #[arg(long, env = "CAROM_LOG_FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// The least that is logged: error, warn, info or debug
    #[arg(long, env = "CAROM_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    pub log_level: tracing::Level,
}

impl Process {
    pub fn archive(&self) -> anyhow::Result<Option<Archive>> {
        self.archive.as_ref().map(|place| Archive::new(place, self.ca_file.as_deref())).transpose()
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

fn region(text: &str) -> Result<String, &'static str> {
    let is_name = (1..=40).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    is_name.then(|| text.into()).ok_or("expected up to 40 small letters, digits and hyphens")
}

#[derive(Args)]
pub struct Doctor {
    /// Your short domains, each with its port unless that is 443
    #[arg(value_name = "DOMAIN", value_parser = https_origin)]
    pub domains: Vec<url::Url>,
    /// The admin address of an engine to look at, if one is running
    #[arg(long, env = "CAROM_ADMIN", default_value = ADMIN_DEFAULT, value_name = "ADDR", value_parser = address)]
    pub admin: SocketAddr,
}

/// A domain with an optional port, or a URL of one.
fn https_origin(text: &str) -> Result<url::Url, &'static str> {
    let bare = text.strip_prefix("https://").unwrap_or(text);
    let url = url::Url::parse(&format!("https://{bare}")).ok();
    url.filter(|url| {
        url.domain().is_some() && url.path() == "/" && !matches!(url.port(), Some(0 | 80))
    })
    .ok_or("expected a domain, such as go.example.org, or one with its port for HTTPS")
}
