//! The flags that configure a server. Each has a `CAROM_*` variable and a key in the TOML file.

use super::{files::Destinations, named};
use carom_engine::{Clicks, Io, Limits};
use clap::{Args, ValueEnum, builder::BoolishValueParser, value_parser};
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
#[command(next_help_heading = "Control")]
pub struct Control {
    /// Where the API is served
    #[arg(long, env = "CAROM_API_LISTEN", default_value = "127.0.0.1:8081", value_name = "ADDR", value_parser = address)]
    pub api: SocketAddr,
    /// What short URLs start with [default: the engine's local address]
    #[arg(long, env = "CAROM_PUBLIC_URL", value_name = "URL", value_parser = http_url)]
    pub public_url: Option<String>,
    /// More words that cannot be aliases
    #[arg(long, env = "CAROM_RESERVE", value_delimiter = ',', value_name = "WORD")]
    pub reserve: Vec<String>,
    /// Generate codes of 128 random bits unless a request says otherwise
    #[arg(long, env = "CAROM_UNGUESSABLE", value_parser = BoolishValueParser::new())]
    pub unguessable: bool,
    /// Let callers with no key create links
    #[arg(long, env = "CAROM_ANONYMOUS", value_parser = BoolishValueParser::new())]
    pub anonymous: bool,
    /// Requests a minute for a key with no limit of its own; 0 is no limit
    #[arg(long, env = "CAROM_RATE_LIMIT", default_value_t = 100, value_name = "N")]
    pub rate_limit: u32,
    /// Requests a minute for an address with no key
    #[arg(long, env = "CAROM_ANONYMOUS_RATE_LIMIT", default_value_t = 10, value_name = "N")]
    pub anonymous_rate_limit: u32,
    /// How long a write waits for a slow engine
    #[arg(long, env = "CAROM_ENGINE_WAIT_MS", default_value_t = 500, value_name = "MS")]
    pub engine_wait_ms: u32,
    /// How long an expired link can still be read and extended
    #[arg(long, env = "CAROM_PURGE_AFTER_S", default_value_t = 30 * 86_400, value_name = "SECONDS")]
    pub purge_after_s: u32,
    /// How long an engine can be away and still catch up without a snapshot
    #[arg(long, env = "CAROM_FEED_RETENTION_S", default_value_t = 3600, value_name = "SECONDS")]
    pub feed_retention_s: u32,
    /// How long raw clicks are kept, as Parquet; 0 keeps none
    #[arg(long, env = "CAROM_RAW_CLICK_DAYS", default_value_t = 90, value_name = "DAYS")]
    pub raw_click_days: u16,
    /// How long counts of clicks are kept
    #[arg(long, env = "CAROM_ROLLUP_DAYS", default_value_t = 731, value_name = "DAYS")]
    pub rollup_days: u16,
    #[command(flatten)]
    pub destinations: Destinations,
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
    /// Do not send clicks to control
    #[arg(long, env = "CAROM_NO_CLICKS", value_parser = BoolishValueParser::new())]
    no_clicks: bool,
    /// Append clicks to this file as JSON Lines
    #[arg(long, env = "CAROM_CLICK_LOG", value_name = "FILE")]
    click_log: Option<PathBuf>,
    /// Record one request in N, and scale the counts
    #[arg(long, env = "CAROM_CLICK_SAMPLE", default_value_t = 1, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 20))]
    click_sample: u32,
    /// The disk that clicks may take while control is out of reach
    #[arg(long, env = "CAROM_CLICK_SPOOL_MIB", default_value_t = 512, value_name = "MIB")]
    click_spool_mib: u32,
    /// A MaxMind-format database of countries or cities
    #[arg(long, env = "CAROM_GEOIP", value_name = "FILE")]
    geoip: Option<PathBuf>,
    /// An address or a network whose X-Forwarded-For is believed
    #[arg(long, env = "CAROM_TRUSTED_PROXY", value_delimiter = ',', value_name = "CIDR", value_parser = network)]
    trusted_proxy: Vec<IpNet>,
}

impl Engine {
    pub fn clicks(&self) -> Clicks {
        Clicks {
            ship: !self.no_clicks,
            log: self.click_log.clone(),
            sample: self.click_sample,
            spool_bytes_max: u64::from(self.click_spool_mib) << 20,
            geoip: self.geoip.clone(),
            trusted_proxies: self.trusted_proxy.clone(),
        }
    }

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

/// Without a final slash. A bare `HOST:PORT` means http.
pub fn http_url(text: &str) -> Result<String, String> {
    let whole = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url = url::Url::parse(&whole).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none()
    });
    url.map(|url| url.as_str().trim_end_matches('/').into())
        .ok_or_else(|| "expected a URL such as https://go.example.org".into())
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    text.parse()
        .or_else(|_| text.parse::<std::net::IpAddr>().map(Into::into))
        .map_err(|_| "expected an address, or a network such as 10.0.0.0/8")
}
