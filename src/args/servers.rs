//! The flags that configure a server. Each has a `CAROM_*` variable and a key in the TOML file.

use super::{control::Control, engine::Engine};
use clap::{Args, ValueEnum, builder::BoolishValueParser};
use ipnet::IpNet;
use std::{
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
};

pub const ADMIN_DEFAULT: &str = "127.0.0.1:8082";

#[derive(Args)]
pub struct EngineCommand {
    /// The snapshot to serve
    #[arg(long, env = "CAROM_SNAPSHOT", value_name = "SNAP")]
    pub snapshot: Option<PathBuf>,
    /// The control to follow, with the key in CAROM_API_KEY; several are tried in turn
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
pub struct ControlCommand {
    #[command(flatten)]
    pub control: Control,
    #[command(flatten)]
    pub process: Process,
}

#[derive(Args)]
pub struct UpCommand {
    #[command(flatten)]
    pub process: Process,
    #[command(flatten)]
    pub engine: Engine,
    #[command(flatten)]
    pub control: Control,
}

#[derive(Args)]
#[command(next_help_heading = "Process")]
pub struct Process {
    /// The directory for everything that is kept
    #[arg(long, env = "CAROM_DATA", default_value = "carom-data", value_name = "DIR")]
    pub data: PathBuf,
    /// A TOML file whose keys are these flags' names
    #[arg(long, env = "CAROM_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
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

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// `HOST:PORT`, or `:PORT` for every IPv4 address.
pub fn address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim_start_matches("http://").trim_end_matches('/');
    let whole = if text.starts_with(':') { format!("0.0.0.0{text}") } else { text.into() };
    let found = whole
        .to_socket_addrs()
        .ok()
        .and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| {
        "expected an address with a port, such as 127.0.0.1:8080 or [::]:8080".into()
    })
}

/// Without a final slash. A bare `HOST:PORT` means http.
pub fn http_url(text: &str) -> Result<String, String> {
    let whole = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url = url::Url::parse(&whole).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none()
    });
    url.map(|url| url.as_str().trim_end_matches('/').into())
        .ok_or_else(|| "expected a URL such as https://go.example.org".into())
}

pub fn network(text: &str) -> Result<IpNet, &'static str> {
    text.parse()
        .or_else(|_| text.parse::<std::net::IpAddr>().map(Into::into))
        .map_err(|_| "expected an address, or a network such as 10.0.0.0/8")
}
