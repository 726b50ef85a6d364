//! `carom control` and `carom migrate`

use super::lifetime::{self, Lifetime};
use crate::{
    args::{
        control::{self, ControlCommand, Migrate, SQLITE},
        servers::Process,
    },
    config_file::ConfigFile,
    credentials,
    output::print,
};
use anyhow::{Result, anyhow};
use carom_control::{Archive, Config, Control, Edge, store::EventRetention};
use carom_link::destination::Policy;
use std::{sync::Arc, time::Duration};

pub fn run(ControlCommand { control, process }: ControlCommand) -> Result<()> {
    let lifetime = Lifetime::begin(&process)?;
    carom_engine::allocator::tune_for_control();
    let config = config(control, &process)?;
    let local_key = config.local_key.clone();
    let control = Control::start(config, |address, made_key| {
        if let Some(key) = &local_key {
            credentials::leave(address, key);
        }
        if let Some(key) = made_key {
            // Not a log line: logs get shipped and kept.
            println!("Your admin key, shown only this once: {key}");
        }
    })?;
    tracing::info!("dashboard and API on http://{}", control.address);
    lifetime::announce_ready();
    lifetime.wait(|| tracing::warn!("control is upgraded by a restart, which stops no redirect"));
    control.drain();
    Ok(())
}

/// Finds what would keep a control with these settings from starting, short of calling other systems.
pub fn check(
    ControlCommand { control, mut process }: ControlCommand,
    file: &ConfigFile,
) -> Result<()> {
    // An engine's own file has its region, and not control's list of them all.
    if control.systems.regions.is_empty() && file.has("control")? {
        process.region = None;
    }
    Ok(carom_control::check(&config(control, &process)?)?)
}

fn config(control: control::Control, process: &Process) -> Result<Config> {
    control.check_edge()?;
    let first_key = credentials::api_key();
    // Whoever sets a key wants callers to present it.
    let local_key = first_key.is_none().then(credentials::new_token).transpose()?;
    let systems = control.systems;
    let archive = process.archive()?;
    let every = Duration::from_secs(systems.archive_every_s.into());
    systems.check_regions(process.region.as_deref())?;
    Ok(Config {
        store: systems.store,
        new_store: control.new_store,
        leases: systems.leases,
        redis: systems.redis,
        clickhouse: systems.clickhouse,
        clickhouse_erasure_delay: Duration::from_secs(systems.clickhouse_erasure_delay_s.into()),
        kafka: systems.kafka,
        kafka_events: systems.kafka_events,
        region: process.region.clone(),
        regions: systems.regions,
        purge_webhook: systems.purge_webhook.map(Into::into),
        edges: edges(&systems.edge)?,
        archive: archive.map(|archive| Archive {
            put: Arc::new(move |name, file| archive.put(name, file)),
            every,
        }),
        api: control.api,
        api_tls: control.acme.api_tls()?,
        acme: control.acme.acme(),
        abuse: control.abuse.settings()?,
        events: EventRetention {
            age: Duration::from_secs(control.events.event_retention_s.into()),
            bytes: control.events.event_bytes_max,
        },
        trusted_proxies: control.api_trusted_proxy,
        webhook_networks: control.events.webhook_allow,
        oidc: control.sign_in.oidc()?,
        dashboard_url: control.sign_in.dashboard_url,
        cors_origins: control.cors_origin,
        otlp_endpoint: control.otlp_endpoint,
        outbound_tls: crate::outbound::tls(process.ca_file.as_deref())?,
        data: process.data.join("control"),
        public_url: control.public_url.as_deref().unwrap_or("http://127.0.0.1:8080").parse()?,
        first_key,
        local_key,
        engine_key: std::env::var(lifetime::ENGINE_KEY).ok(),
        destinations: Policy { relative: false, ..control.destinations.policy() },
        reserved: control.reserve,
        unguessable: control.unguessable,
        anonymous: control.anonymous,
        rate_limit: control.rate_limit,
        anonymous_rate_limit: control.anonymous_rate_limit,
        engine_wait: Duration::from_millis(control.engine_wait_ms.into()),
        purge_after: Duration::from_secs(control.purge_after_s.into()),
        raw_click_days: control.raw_click_days.into(),
        rollup_days: control.rollup_days.into(),
        feed_retention: Duration::from_secs(control.feed_retention_s.into()),
    })
}

/// Not left to the parser of flags, whose errors would show the token.
fn edges(urls: &[String]) -> Result<Vec<Edge>> {
    urls.iter().map(|url| url.parse().map_err(|cause| anyhow!("--edge: {cause}"))).collect()
}

pub fn migrate(Migrate { from, store, abandon, data }: Migrate, json: bool) -> Result<()> {
    let data = data.join("control");
    let from = Some(&*from).filter(|url| *url != SQLITE);
    if abandon {
        carom_control::abandon_move(&data, from)?;
        return print(json, &serde_json::json!({"links": 0}), "the store can be used again");
    }
    let store = store.as_deref().filter(|url| *url != SQLITE);
    let links = carom_control::move_store(&data, from, store)?;
    let next = if store.is_some() { "the same --store" } else { "no --store" };
    let text =
        format!("moved {}; start control with {next}", crate::progress::counted(links, "link"));
    print(json, &serde_json::json!({"links": links}), text)
}
