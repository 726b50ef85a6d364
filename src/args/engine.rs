//! An engine's flags.

use super::values::{ADMIN_DEFAULT, address, http_url, named, network, size};
use carom_engine::{Clicks, Front, Io, Limits, Pin};
use clap::{Args, builder::BoolishValueParser, value_parser};
use ipnet::IpNet;
use std::{net::SocketAddr, path::PathBuf};

/// Loopback, and the private networks from which proxies and load balancers call.
const EXEMPT_DEFAULT: &str = "127.0.0.0/8,::1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7";

#[derive(Args)]
#[command(next_help_heading = "Engine")]
pub struct Engine {
    /// Where visitors connect; may be given more than once
    #[arg(long, env = "CAROM_LISTEN", default_value = "127.0.0.1:8080", value_delimiter = ',', value_name = "ADDR", value_parser = address)]
    pub listen: Vec<SocketAddr>,
    /// Where health, readiness, metrics and loading are served
    #[arg(long, env = "CAROM_ADMIN", default_value = ADMIN_DEFAULT, value_name = "ADDR", value_parser = address)]
    pub admin: SocketAddr,
    /// Run N reactors, on the first N CPUs that the process may use and no other engine has [default: all]
    #[arg(long, env = "CAROM_CORES", value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub cores: Option<u16>,
    /// Whether each reactor is pinned to its CPU; auto pins where no other engine shares it
    #[arg(long, env = "CAROM_PIN", default_value = "auto", value_parser = named(&[("auto", Pin::Auto), ("always", Pin::Always), ("never", Pin::Never)]))]
    pub pin: Pin,
    /// Give a connection to the core that took its packet; needs a network queue for each core
    #[arg(long, env = "CAROM_STEER", value_parser = BoolishValueParser::new())]
    pub steer: bool,
    /// The I/O driver [default: uring, or epoll where that is refused]
    #[arg(long, env = "CAROM_IO", value_parser = named(&[("uring", Io::Uring), ("epoll", Io::Epoll)]))]
    pub io: Option<Io>,
    /// Read the table from disk, and hold no more than this in memory, such as 4G
    #[arg(long, env = "CAROM_MEMORY", value_name = "SIZE", value_parser = size)]
    pub memory: Option<u64>,
    /// How long readiness fails on SIGTERM before the engine stops accepting
    #[arg(long, env = "CAROM_DRAIN_DELAY_MS", default_value_t = 0, value_name = "MS")]
    pub drain_delay_ms: u32,
    /// Fail readiness once cut off from control for this long [default: never]
    #[arg(long, env = "CAROM_STALE_AFTER_S", value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    pub stale_after_s: Option<u32>,
    /// Follow the store of this name, even if the engine has to give up another store's links for it
    #[arg(long, env = "CAROM_ACCEPT_STORE", value_name = "NAME")]
    pub accept_store: Option<String>,
    /// Append a line of JSON for each request to this file
    #[arg(long, env = "CAROM_ACCESS_LOG", value_name = "FILE")]
    pub access_log: Option<PathBuf>,
    /// The page that a link's preview sends reports of abuse to, such as control's /report
    #[arg(long, env = "CAROM_REPORT_URL", value_name = "URL", value_parser = http_url)]
    report_url: Option<String>,
    #[command(flatten)]
    pub tls: Tls,
    #[command(flatten)]
    pub clients: Clients,
    #[command(flatten)]
    pub clicks: Recording,
}

#[derive(Args)]
#[command(next_help_heading = "TLS")]
pub struct Tls {
    /// Where visitors connect over TLS; may be given more than once
    #[arg(long, env = "CAROM_TLS_LISTEN", value_delimiter = ',', value_name = "ADDR", value_parser = address)]
    pub tls_listen: Vec<SocketAddr>,
    /// A certificate chain, reloaded when it changes; give one for each --tls-key
    #[arg(long, env = "CAROM_TLS_CERT", value_delimiter = ',', value_name = "PEM")]
    pub tls_cert: Vec<PathBuf>,
    /// Its private key
    #[arg(long, env = "CAROM_TLS_KEY", value_delimiter = ',', value_name = "PEM")]
    pub tls_key: Vec<PathBuf>,
    /// Serve HTTP/3 too, on the ports of --tls-listen by UDP
    #[arg(long, env = "CAROM_HTTP3", default_value = "false", num_args = 0..=1, require_equals = true, default_missing_value = "true", action = clap::ArgAction::Set, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    pub http3: bool,
    /// The UDP port that browsers are told of, where a NAT maps it to another [default: the one that they asked]
    #[arg(long, env = "CAROM_HTTP3_PUBLIC_PORT", value_name = "PORT", value_parser = value_parser!(u16).range(1..))]
    http3_public_port: Option<u16>,
    /// Send Strict-Transport-Security with this max-age
    #[arg(long, env = "CAROM_HSTS_S", value_name = "SECONDS")]
    hsts_s: Option<u32>,
    /// Send plain requests for a host with a certificate to HTTPS, on this port [default: 443]
    #[arg(long, env = "CAROM_HTTPS_ONLY", num_args = 0..=1, require_equals = true, default_missing_value = "443", value_name = "PORT", value_parser = port_or_true)]
    https_only: Option<u16>,
}

impl Tls {
    /// A lone engine has no control. One that `may_inherit` can get its listeners from systemd or
    /// from the engine that it replaces.
    pub fn mistake(&self, is_lone: bool, may_inherit: bool) -> Option<&'static str> {
        let lacks_listener = self.tls_listen.is_empty() && !may_inherit;
        if self.tls_cert.len() != self.tls_key.len() {
            Some("each --tls-cert needs its --tls-key")
        } else if !self.tls_cert.is_empty() && lacks_listener {
            Some("--tls-cert needs --tls-listen")
        } else if self.http3 && lacks_listener {
            Some("--http3 needs --tls-listen, whose port it uses")
        } else if is_lone && self.tls_cert.is_empty() && !self.tls_listen.is_empty() {
            Some("--tls-listen needs --tls-cert and --tls-key, or a control with --acme")
        } else {
            None
        }
    }
}

/// As a variable or in the file, the flag reads like a switch. Port 0 is off.
fn port_or_true(text: &str) -> Result<u16, &'static str> {
    match text {
        "true" | "1" => Ok(443),
        "false" => Ok(0),
        port => port.parse().map_err(|_| "expected a port, true or false"),
    }
}

#[derive(Args)]
#[command(next_help_heading = "Clients")]
pub struct Clients {
    /// An address or a network whose X-Forwarded-For is believed
    #[arg(long, env = "CAROM_TRUSTED_PROXY", value_delimiter = ',', value_name = "CIDR", value_parser = network)]
    trusted_proxy: Vec<IpNet>,
    /// Connections from a --trusted-proxy start with a PROXY header, of version 1 or 2
    #[arg(long, env = "CAROM_PROXY_PROTOCOL", value_parser = BoolishValueParser::new())]
    proxy_protocol: bool,
    /// A MaxMind-format database of countries or cities, for routes and for clicks
    #[arg(long, env = "CAROM_GEOIP", value_name = "FILE")]
    geoip: Option<PathBuf>,
    /// The header in which a --trusted-proxy names the client's country, such as CF-IPCountry
    #[arg(long, env = "CAROM_COUNTRY_HEADER", value_name = "NAME", value_parser = header_name)]
    country_header: Option<String>,
    /// Answer 204 where no link matches, for a proxy that asks before it passes a request on to a site
    #[arg(long, env = "CAROM_FORWARD_AUTH", value_parser = BoolishValueParser::new())]
    forward_auth: bool,
    /// A site's own address, such as https://example.org. Requests by http, or with www. added or dropped, get there in one hop
    #[arg(long, env = "CAROM_CANONICAL_URL", value_delimiter = ',', value_name = "URL")]
    canonical_url: Vec<carom_engine::Canonical>,
    /// One client's open connections on each core; 0 is no limit
    #[arg(long, env = "CAROM_CLIENT_CONNECTIONS_MAX", default_value_t = Limits::default().client_connections_max, value_name = "N")]
    client_connections_max: u32,
    /// One client's requests for unknown links in a minute on each core; 0 is no limit
    #[arg(long, env = "CAROM_CLIENT_MISSES_MAX", default_value_t = Limits::default().client_misses_max, value_name = "N")]
    client_misses_max: u32,
    /// The clients that those two limits leave alone
    #[arg(long, env = "CAROM_EXEMPT", default_value = EXEMPT_DEFAULT, value_delimiter = ',', value_name = "CIDR", value_parser = network)]
    exempt: Vec<IpNet>,
    /// One link's requests in a second on each core; 0 is no limit
    #[arg(long, env = "CAROM_LINK_REQUESTS_MAX", default_value_t = 0, value_name = "N")]
    link_requests_max: u32,
    /// The most open connections, after which the longest idle makes room; a lower limit on open files takes its place
    #[arg(long, env = "CAROM_CONNECTIONS_MAX", default_value_t = Limits::default().connections_max, value_name = "N")]
    connections_max: usize,
    /// The longest request head
    #[arg(long, env = "CAROM_HEAD_BYTES_MAX", default_value_t = Limits::default().head_bytes_max as u32, value_name = "BYTES", value_parser = value_parser!(u32).range(256..=1 << 20))]
    head_bytes_max: u32,
    /// How long a connection may be silent between requests
    #[arg(long, env = "CAROM_IDLE_TIMEOUT_MS", default_value_t = Limits::default().idle_timeout_ms as u32, value_name = "MS")]
    idle_timeout_ms: u32,
    /// The same for a browser that has opened one link; 0 closes with the answer
    #[arg(long, env = "CAROM_BROWSER_IDLE_TIMEOUT_MS", default_value_t = Limits::default().browser_idle_timeout_ms as u32, value_name = "MS")]
    browser_idle_timeout_ms: u32,
    /// How long a client may take to send a request, or to read on in an answer
    #[arg(long, env = "CAROM_REQUEST_TIMEOUT_MS", default_value_t = Limits::default().request_timeout_ms as u32, value_name = "MS")]
    request_timeout_ms: u32,
}

fn header_name(text: &str) -> Result<String, &'static str> {
    let name = ureq::http::HeaderName::try_from(text);
    name.map(|name| name.as_str().into()).map_err(|_| "expected the name of a header")
}

#[derive(Args)]
#[command(next_help_heading = "Clicks")]
pub struct Recording {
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
}

impl Engine {
    pub fn front(&self) -> anyhow::Result<Front> {
        let Clients { trusted_proxy, proxy_protocol, country_header, geoip, exempt, .. } =
            &self.clients;
        anyhow::ensure!(
            !proxy_protocol || !trusted_proxy.is_empty(),
            "--proxy-protocol needs --trusted-proxy, to say whose headers are believed"
        );
        anyhow::ensure!(
            country_header.is_none() || !trusted_proxy.is_empty(),
            "--country-header needs --trusted-proxy, to say whose headers are believed"
        );
        if self.tls.http3 && *proxy_protocol {
            tracing::warn!(
                "QUIC has no PROXY header, so it is refused from a --trusted-proxy; \
                 have the balancer pass UDP on with the visitor's own address"
            );
        }
        if self.tls.http3_public_port.is_some() && !self.tls.http3 {
            tracing::warn!("--http3-public-port does nothing without --http3");
        }
        if self.clients.forward_auth && trusted_proxy.is_empty() {
            tracing::warn!("--forward-auth believes no X-Forwarded-Uri without --trusted-proxy");
        }
        Ok(Front {
            forward_auth: self.clients.forward_auth,
            canonical: self.clients.canonical_url.clone(),
            country_header: country_header.clone(),
            geoip: geoip.as_deref().map(carom_engine::Geoip::open).transpose()?.map(Into::into),
            trusted_proxies: trusted_proxy.clone(),
            proxy_protocol: *proxy_protocol,
            exempt: exempt.clone(),
            hsts_s: self.tls.hsts_s,
            http3_port: self.tls.http3_public_port,
            https_only_port: self.tls.https_only.filter(|&port| port != 0),
            report_url: self.report_url.clone(),
        })
    }
}

impl Recording {
    pub fn settings(&self) -> Clicks {
        Clicks {
            ship: !self.no_clicks,
            log: self.click_log.clone(),
            sample: self.click_sample,
            spool_bytes_max: u64::from(self.click_spool_mib) << 20,
        }
    }
}

impl Clients {
    pub fn limits(&self) -> Limits {
        Limits {
            head_bytes_max: self.head_bytes_max as usize,
            connections_max: self.connections_max,
            idle_timeout_ms: self.idle_timeout_ms.into(),
            browser_idle_timeout_ms: self.browser_idle_timeout_ms.into(),
            request_timeout_ms: self.request_timeout_ms.into(),
            client_connections_max: self.client_connections_max,
            client_misses_max: self.client_misses_max,
            link_requests_max: self.link_requests_max,
        }
    }
}
