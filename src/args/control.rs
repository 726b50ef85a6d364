//! Control's flags, and the commands that need a build with control.

use super::{
    engine::Engine,
    files::Destinations,
    servers::Process,
    values::{DATA_DEFAULT, address, http_url, network, size},
};
use anyhow::{Result, bail, ensure};
use carom_control::{Abuse, Acme, Captcha, Grant, LETS_ENCRYPT, Oidc, Region, SafeBrowsing};
use clap::{Args, builder::BoolishValueParser};
use std::{collections::BTreeSet, net::SocketAddr, path::PathBuf, time::Duration};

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

/// Where `migrate` takes a URL, this stands for the file in `--data`.
pub const SQLITE: &str = "sqlite";

#[derive(Args)]
pub struct Migrate {
    /// The store to move from: mysql://…, postgres://…, or sqlite for the file in --data
    #[arg(long, env = "CAROM_MIGRATE_FROM", hide_env_values = true, default_value = SQLITE, value_name = "URL")]
    pub from: String,
    /// The empty store to move to: mysql://user:password@host/database, postgres://… or sqlite
    #[arg(
        long,
        env = "CAROM_STORE",
        hide_env_values = true,
        value_name = "URL",
        required_unless_present = "abandon"
    )]
    pub store: Option<String>,
    /// Move nothing, and let --from be used again after a move that will never be finished
    #[arg(long)]
    pub abandon: bool,
    /// The stopped control's directory
    #[arg(long, env = "CAROM_DATA", default_value = DATA_DEFAULT, value_name = "DIR")]
    pub data: PathBuf,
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
    /// A proxy in front of the API, whose X-Forwarded-For names the callers that have no key
    #[arg(long, env = "CAROM_API_TRUSTED_PROXY", value_delimiter = ',', value_name = "CIDR", value_parser = network)]
    pub api_trusted_proxy: Vec<ipnet::IpNet>,
    /// How long an engine can be away and still catch up without a snapshot
    #[arg(long, env = "CAROM_FEED_RETENTION_S", default_value_t = 3600, value_name = "SECONDS")]
    pub feed_retention_s: u32,
    /// How long raw clicks are kept, as Parquet; 0 keeps none
    #[arg(long, env = "CAROM_RAW_CLICK_DAYS", default_value_t = 90, value_name = "DAYS")]
    pub raw_click_days: u16,
    /// How long counts of clicks are kept
    #[arg(long, env = "CAROM_ROLLUP_DAYS", default_value_t = 731, value_name = "DAYS")]
    pub rollup_days: u16,
    /// Send traces to this OpenTelemetry collector, by OTLP over HTTP
    #[arg(long, env = "CAROM_OTLP_ENDPOINT", value_name = "URL", value_parser = http_url)]
    pub otlp_endpoint: Option<String>,
    /// If the SQLite store in --data is lost or damaged, start with an empty one to restore into
    #[arg(long, env = "CAROM_NEW_STORE", value_parser = BoolishValueParser::new())]
    pub new_store: bool,
    /// Let pages of this origin call the API with a key, such as https://app.shlink.io; * is every one
    #[arg(long, env = "CAROM_CORS_ORIGIN", value_delimiter = ',', value_name = "ORIGIN", value_parser = origin)]
    pub cors_origin: Vec<String>,
    #[command(flatten)]
    pub destinations: Destinations,
    #[command(flatten)]
    pub events: Events,
    #[command(flatten)]
    pub sign_in: SignIn,
    #[command(flatten)]
    pub acme: Certificates,
    #[command(flatten)]
    pub abuse: Screening,
    #[command(flatten)]
    pub systems: Systems,
}

fn origin(text: &str) -> Result<String, String> {
    if text == "*" {
        return Ok(text.into());
    }
    let url = url::Url::parse(text).ok().filter(|url| url.has_host() && url.path().len() <= 1);
    let origin = url.map(|url| url[..url::Position::BeforePath].into());
    origin
        .ok_or_else(|| "expected a scheme and a host, such as https://app.example.org, or *".into())
}

#[derive(Args)]
#[command(next_help_heading = "Events")]
pub struct Events {
    /// How long events are kept, to be read and delivered
    #[arg(long, env = "CAROM_EVENT_RETENTION_S", default_value_t = 7 * 86_400, value_name = "SECONDS")]
    pub event_retention_s: u32,
    /// How much of the store they may take; with 0, clicks make no events
    #[arg(long, env = "CAROM_EVENT_BYTES_MAX", default_value = "256M", value_name = "SIZE", value_parser = size_or_zero)]
    pub event_bytes_max: u64,
    /// A private network that owners' webhooks may call
    #[arg(long, env = "CAROM_WEBHOOK_ALLOW", value_delimiter = ',', value_name = "CIDR", value_parser = network)]
    pub webhook_allow: Vec<ipnet::IpNet>,
}

fn size_or_zero(text: &str) -> Result<u64, &'static str> {
    if text == "0" { Ok(0) } else { size(text) }
}

#[derive(Args)]
#[command(next_help_heading = "Signing in")]
pub struct SignIn {
    /// Let people sign in at this OpenID Connect provider, named exactly as its tokens name it
    #[arg(long, env = "CAROM_OIDC_ISSUER", value_name = "URL")]
    oidc_issuer: Option<String>,
    /// What the provider knows carom by
    #[arg(long, env = "CAROM_OIDC_CLIENT_ID", value_name = "ID")]
    oidc_client_id: Option<String>,
    /// Its secret, unless it is a public client
    #[arg(long, env = "CAROM_OIDC_CLIENT_SECRET", hide_env_values = true, value_name = "SECRET")]
    oidc_client_secret: Option<String>,
    /// What a group gets: GROUP=admin, GROUP=editor:OWNER or GROUP=reader:OWNER. A * in GROUP stands for any text, and for the same in OWNER
    #[arg(long, env = "CAROM_OIDC_GROUP", value_delimiter = ';', value_name = "GRANT")]
    oidc_group: Vec<Grant>,
    /// The claim that lists a person's groups
    #[arg(long, env = "CAROM_OIDC_GROUPS_CLAIM", default_value = "groups", value_name = "NAME")]
    oidc_groups_claim: String,
    /// The scopes to ask for, besides openid
    #[arg(long, env = "CAROM_OIDC_SCOPE", value_delimiter = ',', default_values = ["email", "profile"], value_name = "SCOPE")]
    oidc_scope: Vec<String>,
    /// What the API wants in a token's aud [default: the client's id]
    #[arg(long, env = "CAROM_OIDC_AUDIENCE", value_name = "AUDIENCE")]
    oidc_audience: Option<String>,
    /// Where browsers reach the dashboard [default: http:// and the host that they ask for]
    #[arg(long, env = "CAROM_DASHBOARD_URL", value_name = "URL", value_parser = http_url)]
    pub dashboard_url: Option<String>,
}

impl SignIn {
    pub fn oidc(&self) -> Result<Option<Oidc>> {
        let (issuer, client_id) =
            match (self.oidc_issuer.clone(), self.oidc_client_id.clone(), &self.oidc_group[..]) {
                (Some(issuer), Some(client_id), [_, ..]) => (issuer, client_id),
                (None, None, []) => return Ok(None),
                _ => bail!("--oidc-issuer, --oidc-client-id and --oidc-group go together"),
            };
        Ok(Some(Oidc {
            issuer,
            audience: self.oidc_audience.clone().unwrap_or(client_id.clone()),
            client_id,
            client_secret: self.oidc_client_secret.clone(),
            scopes: self
                .oidc_scope
                .iter()
                .filter(|scope| !matches!(scope.as_str(), "" | "openid"))
                .cloned()
                .collect(),
            groups_claim: self.oidc_groups_claim.clone(),
            grants: self.oidc_group.clone(),
        }))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Other systems")]
pub struct Systems {
    /// Keep links in postgres://user:password@host/database or mysql://… [default: SQLite in --data]
    #[arg(long, env = "CAROM_STORE", hide_env_values = true, value_name = "URL")]
    pub store: Option<String>,
    /// Lease codes from etcd://host:2379,other:2379 [default: from the store]
    #[arg(long, env = "CAROM_LEASES", value_name = "URL")]
    pub leases: Option<String>,
    /// Share rate limits with other controls through redis://host:6379
    #[arg(long, env = "CAROM_REDIS", hide_env_values = true, value_name = "URL")]
    pub redis: Option<String>,
    /// Count clicks in ClickHouse: http://user:password@host:8123/database [default: in --data]
    #[arg(long, env = "CAROM_CLICKHOUSE", hide_env_values = true, value_name = "URL")]
    pub clickhouse: Option<String>,
    /// Send them there through kafka://host:9092,other:9092/topic, or over TLS through
    /// kafkas://user:password@host:9093/topic?sasl=scram-sha-512
    #[arg(long, env = "CAROM_KAFKA", hide_env_values = true, value_name = "URL")]
    pub kafka: Option<String>,
    /// Write one JSON event for each click to this topic, which is given as for --kafka
    #[arg(long, env = "CAROM_KAFKA_EVENTS", hide_env_values = true, value_name = "URL")]
    pub kafka_events: Option<String>,
    /// Every region with its control, such as eu=https://eu.example.org,us=https://us.example.org
    #[arg(long, env = "CAROM_REGIONS", value_delimiter = ',', value_name = "NAME=URL")]
    pub regions: Vec<Region>,
    /// How long erased clicks may stay in ClickHouse's tables, so that erasures share one rewrite
    #[arg(
        long,
        env = "CAROM_CLICKHOUSE_ERASURE_DELAY_S",
        default_value_t = 0,
        value_name = "SECONDS"
    )]
    pub clickhouse_erasure_delay_s: u32,
    /// How often a snapshot and a backup go to --archive
    #[arg(long, env = "CAROM_ARCHIVE_EVERY_S", default_value_t = 1800, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub archive_every_s: u32,
    /// POST the short URLs that have changed to this URL, to purge them from a CDN
    #[arg(long, env = "CAROM_PURGE_WEBHOOK", hide_env_values = true, value_name = "URL")]
    pub purge_webhook: Option<url::Url>,
    /// Keep the plain links in a namespace of Workers KV: cloudflare://TOKEN@ACCOUNT_ID/NAMESPACE_ID; may be given more than once
    #[arg(
        long,
        env = "CAROM_EDGE",
        hide_env_values = true,
        value_delimiter = ',',
        value_name = "URL"
    )]
    pub edge: Vec<String>,
}

impl Control {
    /// A default would put the links that name no domain on a host that nobody visits.
    pub fn check_edge(&self) -> Result<()> {
        ensure!(
            self.systems.edge.is_empty() || self.public_url.is_some(),
            "--edge needs --public-url, on whose host the edge answers links that name no domain"
        );
        Ok(())
    }
}

impl Systems {
    pub fn check_regions(&self, own: Option<&str>) -> Result<()> {
        let names: BTreeSet<_> = self.regions.iter().map(|region| region.name.as_str()).collect();
        ensure!(names.len() == self.regions.len(), "--regions names a region twice");
        let urls: BTreeSet<_> = self.regions.iter().map(|region| &region.url).collect();
        ensure!(urls.len() == self.regions.len(), "--regions gives two regions the same URL");
        match own {
            Some(own) => ensure!(
                names.contains(own),
                "--regions does not list {own}, which is this --region"
            ),
            None => ensure!(names.is_empty(), "--regions needs --region, to say which one this is"),
        }
        ensure!(
            names.len() < 2 || self.store.is_some(),
            "--regions needs a --store that the controls of all regions share"
        );
        Ok(())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Control's certificates")]
pub struct Certificates {
    /// Obtain a certificate for this domain, for the engines. This accepts the authority's terms
    #[arg(long, env = "CAROM_ACME", value_delimiter = ',', value_name = "DOMAIN", value_parser = carom_loader::source::domain)]
    pub acme: Vec<String>,
    /// Obtain one for every domain in the store too, as soon as it is added
    #[arg(long, env = "CAROM_ACME_DOMAINS", value_parser = BoolishValueParser::new())]
    acme_domains: bool,
    /// Before asking for such a domain, check from here that it leads to an engine
    #[arg(long, env = "CAROM_ACME_CHECK", default_value = "true", num_args = 0..=1, require_equals = true, default_missing_value = "true", action = clap::ArgAction::Set, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    acme_check: bool,
    /// Keep within Let's Encrypt's rate limits [default: if that is the authority]
    #[arg(long, env = "CAROM_ACME_LIMITS", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", value_parser = BoolishValueParser::new())]
    acme_limits: Option<bool>,
    /// Where the authority may write to you
    #[arg(long, env = "CAROM_ACME_EMAIL", value_name = "ADDRESS")]
    acme_email: Option<String>,
    /// The authority's directory
    #[arg(long, env = "CAROM_ACME_DIRECTORY", default_value = LETS_ENCRYPT, value_name = "URL", value_parser = http_url)]
    acme_directory: String,
    /// Where the API is served over TLS too
    #[arg(long, env = "CAROM_API_TLS_LISTEN", value_name = "ADDR", value_parser = address)]
    api_tls_listen: Option<SocketAddr>,
    /// Its certificate chain, reloaded when it changes
    #[arg(long, env = "CAROM_API_TLS_CERT", value_name = "PEM")]
    api_tls_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, env = "CAROM_API_TLS_KEY", value_name = "PEM")]
    api_tls_key: Option<PathBuf>,
}

impl Certificates {
    pub fn acme(&self) -> Option<Acme> {
        let mut domains = self.acme.clone();
        domains.sort_unstable();
        domains.dedup();
        (self.acme_domains || !domains.is_empty()).then(|| Acme {
            domains,
            for_all_domains: self.acme_domains,
            checks_reach: self.acme_check,
            keeps_limits: self.acme_limits.unwrap_or(self.acme_directory == LETS_ENCRYPT),
            directory: self.acme_directory.clone(),
            email: self.acme_email.clone(),
        })
    }

    pub fn api_tls(&self) -> Result<Option<(SocketAddr, [PathBuf; 2])>> {
        match (self.api_tls_listen, self.api_tls_cert.clone(), self.api_tls_key.clone()) {
            (Some(address), Some(chain), Some(key)) => Ok(Some((address, [chain, key]))),
            (None, None, None) => Ok(None),
            _ => bail!("--api-tls-listen, --api-tls-cert and --api-tls-key go together"),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Abuse")]
pub struct Screening {
    /// A file of domains or URLs to refuse and to block, reloaded when it changes
    #[arg(long, env = "CAROM_BLOCKLIST", value_delimiter = ',', value_name = "FILE")]
    blocklist: Vec<PathBuf>,
    /// Let everyone, and not only admins, link to private addresses
    #[arg(long, env = "CAROM_ALLOW_PRIVATE", value_parser = BoolishValueParser::new())]
    allow_private: bool,
    /// Send destinations to Google Safe Browsing, with this key
    #[arg(long, env = "CAROM_SAFE_BROWSING_KEY", hide_env_values = true, value_name = "KEY")]
    safe_browsing_key: Option<String>,
    #[arg(long, env = "CAROM_SAFE_BROWSING_URL", default_value = "https://safebrowsing.googleapis.com", value_name = "URL", value_parser = http_url)]
    safe_browsing_url: String,
    /// Answer 503 while Safe Browsing is down [default: accept, and leave it to the re-scan]
    #[arg(long, env = "CAROM_SAFE_BROWSING_REQUIRED", value_parser = BoolishValueParser::new())]
    safe_browsing_required: bool,
    /// How often Safe Browsing is asked about every link; 0 is never
    #[arg(long, env = "CAROM_RESCAN_EVERY_S", default_value_t = 86_400, value_name = "SECONDS")]
    rescan_every_s: u32,
    /// How many calls to Safe Browsing those scans may make in a day; keep it below your quota
    #[arg(long, env = "CAROM_RESCAN_CALLS_PER_DAY", default_value_t = 5000, value_name = "N")]
    rescan_calls_per_day: u32,
    /// The siteverify URL of a CAPTCHA that callers with no key have to solve
    #[arg(long, env = "CAROM_CAPTCHA_URL", value_name = "URL", value_parser = http_url)]
    captcha_url: Option<String>,
    #[arg(long, env = "CAROM_CAPTCHA_SECRET", hide_env_values = true, value_name = "SECRET")]
    captcha_secret: Option<String>,
    /// The lowest score of reCAPTCHA v3 that passes, from 0 (a bot) to 1
    #[arg(long, env = "CAROM_CAPTCHA_SCORE_MIN", default_value_t = 0.5, value_name = "SCORE", value_parser = score)]
    captcha_score_min: f64,
}

fn score(text: &str) -> Result<f64> {
    let score = text.parse()?;
    ensure!((0.0..=1.0).contains(&score), "a score is from 0 to 1");
    Ok(score)
}

impl Screening {
    pub fn settings(self) -> Result<Abuse> {
        ensure!(
            self.captcha_url.is_some() == self.captcha_secret.is_some(),
            "--captcha-url and --captcha-secret go together"
        );
        let safe_browsing = self.safe_browsing_key.map(|key| SafeBrowsing {
            url: self.safe_browsing_url,
            key,
            required: self.safe_browsing_required,
            rescan_calls_per_day: self.rescan_calls_per_day,
        });
        let score_min = self.captcha_score_min;
        let captcha = self.captcha_url.zip(self.captcha_secret);
        Ok(Abuse {
            blocklists: self.blocklist,
            allow_private: self.allow_private,
            safe_browsing,
            captcha: captcha.map(|(url, secret)| Captcha { url, secret, score_min }),
            rescan_every: Duration::from_secs(self.rescan_every_s.into()),
        })
    }
}
