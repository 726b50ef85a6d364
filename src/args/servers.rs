//! The flags that configure a server. Each has a `CAROM_*` variable and a key in the TOML file.

use super::named;
use carom_engine::{Io, Limits};
use clap::{Args, ValueEnum, value_parser};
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
    #[command(flatten)]
    pub engine: Engine,
    #[command(flatten)]
    pub process: Process,
}

#[derive(Args)]
#[command(next_help_heading = "Engine")]
pub struct Engine {
    /// Where visitors connect; may be given more than once
    #[arg(long, env = "CAROM_LISTEN", default_value = "127.0.0.1:8080", value_delimiter = ',', value_name = "ADDR", value_parser = address)]
    pub listen: Vec<SocketAddr>,
    /// Where health, readiness, metrics and loading are served
    #[arg(long, env = "CAROM_ADMIN", default_value = ADMIN_DEFAULT, value_name = "ADDR", value_parser = address)]
    pub admin: SocketAddr,
    /// Run on the first N CPUs that the process may use [default: all]
    #[arg(long, env = "CAROM_CORES", value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub cores: Option<u16>,
    /// The I/O driver [default: uring, or epoll where that is refused]
    #[arg(long, env = "CAROM_IO", value_parser = named(&[("uring", Io::Uring), ("epoll", Io::Epoll)]))]
    pub io: Option<Io>,
    /// The most open connections; a lower limit on open files takes its place
    #[arg(long, env = "CAROM_CONNECTIONS_MAX", default_value_t = Limits::default().connections_max, value_name = "N")]
    connections_max: usize,
    /// The longest request head
    #[arg(long, env = "CAROM_HEAD_BYTES_MAX", default_value_t = Limits::default().head_bytes_max as u32, value_name = "BYTES", value_parser = value_parser!(u32).range(256..=1 << 20))]
    head_bytes_max: u32,
    /// How long a connection may be silent between requests
    #[arg(long, env = "CAROM_IDLE_TIMEOUT_MS", default_value_t = Limits::default().idle_timeout_ms as u32, value_name = "MS")]
    idle_timeout_ms: u32,
    /// How long a client may take to send a request, or to read on in an answer
    #[arg(long, env = "CAROM_REQUEST_TIMEOUT_MS", default_value_t = Limits::default().request_timeout_ms as u32, value_name = "MS")]
    request_timeout_ms: u32,
}

impl Engine {
    pub fn limits(&self) -> Limits {
        Limits {
            head_bytes_max: self.head_bytes_max as usize,
            connections_max: self.connections_max,
            idle_timeout_ms: self.idle_timeout_ms.into(),
            request_timeout_ms: self.request_timeout_ms.into(),
        }
    }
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
