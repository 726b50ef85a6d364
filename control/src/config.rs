//! Control's settings.

use crate::{
    abuse::Abuse,
    analytics::regions::Region,
    jobs::{acme::Acme, archive::Archive, edge::Edge},
    people::Oidc,
    store::EventRetention,
};
use carom_link::destination::Policy;
use std::{net::SocketAddr, path::PathBuf, time::Duration};

pub struct Config {
    pub api: SocketAddr,
    /// Where the API is served over TLS too, with a chain and its key.
    pub api_tls: Option<(SocketAddr, [PathBuf; 2])>,
    pub data: PathBuf,
    /// Start with an empty store in the place of a SQLite file that is lost or damaged.
    pub new_store: bool,
    /// What short URLs start with.
    pub public_url: url::Url,
    /// Becomes the admin key at the first start. Without it, one is made.
    pub first_key: Option<String>,
    /// An admin key for this machine's commands, and a key for `carom up`'s engine. Neither is stored.
    pub local_key: Option<String>,
    pub engine_key: Option<String>,
    pub destinations: Policy,
    /// Refused as aliases, besides the built-in words.
    pub reserved: Vec<String>,
    pub unguessable: bool,
    pub anonymous: bool,
    /// Requests a minute; 0 is no limit.
    pub rate_limit: u32,
    pub anonymous_rate_limit: u32,
    /// Whose `X-Forwarded-For` names the caller, for the limits of callers with no key.
    pub trusted_proxies: Vec<ipnet::IpNet>,
    /// How long a write waits for a slow engine.
    pub engine_wait: Duration,
    /// How long an expired link can still be read and extended.
    pub purge_after: Duration,
    pub feed_retention: Duration,
    pub events: EventRetention,
    /// Private networks that owners' webhooks may call.
    pub webhook_networks: Vec<ipnet::IpNet>,
    pub oidc: Option<Oidc>,
    /// Where browsers reach the API.
    pub dashboard_url: Option<String>,
    /// The origins whose pages may call the API. `*` is every one.
    pub cors_origins: Vec<String>,
    /// UTC days to keep, today included.
    pub raw_click_days: u64,
    pub rollup_days: u64,
    pub clickhouse_erasure_delay: Duration,
    /// The URLs of the systems that take the embedded parts' places.
    pub store: Option<String>,
    pub leases: Option<String>,
    pub redis: Option<String>,
    pub clickhouse: Option<String>,
    pub kafka: Option<String>,
    /// The topic that gets one event for each click.
    pub kafka_events: Option<String>,
    /// This control's region. It counts the clicks of that region's engines.
    pub region: Option<String>,
    /// All regions, this control's too.
    pub regions: Vec<Region>,
    pub archive: Option<Archive>,
    pub purge_webhook: Option<String>,
    /// The CDNs' stores that get a copy of the plain links.
    pub edges: Vec<Edge>,
    pub abuse: Abuse,
    pub acme: Option<Acme>,
    /// An OpenTelemetry collector.
    pub otlp_endpoint: Option<String>,
    /// For calls to other systems.
    pub outbound_tls: ureq::tls::TlsConfig,
}
