//! Opening control's parts, and giving each what it uses of the others.

use crate::{
    Error,
    abuse::Screen,
    access::{self, Keyring},
    analytics::{self, Sink},
    api::App,
    config::Config,
    directory::Directory,
    events::EventView,
    jobs::{acme, archive, edge, other_controls, purge, rescan, threat_scan, unsound, upkeep},
    links::{Gate, PublicUrl, passwords::Passwords},
    mint::{Minter, etcd::Etcd},
    outbound,
    people::Provider,
    publisher::Publisher,
    rate::{Rates, Redis},
    resolver::Resolver,
    search::Search,
    store::{ApiKey, Location, Role, Store},
    tls::Identity,
    traces::Traces,
    webhooks::{Courier, Dispatcher},
};
use std::sync::Arc;
use tokio::sync::watch;

/// Also gives the admin key, if one was made just now.
pub async fn open(config: Config) -> Result<(App, Option<String>), Error> {
    let directory = Directory::claim(&config.data)?;
    let agent = outbound::agent(config.outbound_tls.clone());
    let store = Arc::new(directory.open_store(config.store.as_deref(), config.new_store).await?);
    let analytics = Arc::new(Sink::open(sink_settings(&config), store.clone(), &agent)?);
    analytics.regions.join(&store).await?;
    analytics.keep_clicked_ids_from_reuse().await?;
    let screen = Arc::new(Screen::new(config.abuse.clone(), agent.clone())?);
    screen.reload_takedowns(&store).await?;
    let made_key = make_first_key(&store, config.first_key.clone()).await?;
    let keyring = open_keyring(&config, &store).await?;
    let etcd = config.leases.as_ref().map(|url| Etcd::new(url, agent.clone())).transpose()?;
    let secret = store.read(|db| db.code_key()).await?;
    let redis = config.redis.as_ref().map(|url| Redis::new(url, &secret)).transpose()?;
    let publisher = Publisher {
        store: store.clone(),
        engines: Default::default(),
        traces: config.otlp_endpoint.as_ref().map(|url| Traces::start(url, agent.clone())),
        engine_wait: config.engine_wait,
        propagation: Default::default(),
    };
    let gate = Gate {
        destinations: config.destinations.clone(),
        reserved: config.reserved.clone(),
        unguessable: config.unguessable,
        public_url: PublicUrl(config.public_url.clone()),
        screen: screen.clone(),
    };
    let app = App {
        minter: Minter::new(store.clone(), etcd),
        search: Search::new(store.clone(), analytics.clone(), directory.scratch()),
        resolver: Resolver::new(store.clone()),
        courier: Courier::new(&config.outbound_tls, config.webhook_networks.clone()),
        failing_webhooks: Arc::default(),
        failing_edges: Arc::default(),
        provider: config.oidc.clone().map(|oidc| Provider::new(oidc, agent.clone())).transpose()?,
        config,
        store,
        store_up: watch::Sender::new(true),
        publisher: Arc::new(publisher),
        feed: Default::default(),
        gate: Arc::new(gate),
        passwords: Passwords::start()?,
        screen,
        analytics,
        keyring: Arc::new(keyring),
        rates: Rates::new(redis),
        agent,
        api: Default::default(),
        draining: Default::default(),
        directory,
    };
    Ok((app, made_key))
}

fn sink_settings(config: &Config) -> analytics::Settings<'_> {
    let public_url = PublicUrl(config.public_url.clone());
    let render: analytics::Render = Box::new(move |owner, event| {
        EventView::bare(&public_url, owner.into(), event).into_record()
    });
    analytics::Settings {
        directory: &config.data,
        clickhouse: config.clickhouse.as_deref(),
        clickhouse_erasure_delay: config.clickhouse_erasure_delay,
        kafka: config.kafka.as_deref(),
        stream: config.kafka_events.as_deref().map(|url| (url, render)),
        retention: analytics::Retention {
            raw_days: config.raw_click_days,
            rollup_days: config.rollup_days,
        },
        events: config.events,
        region: config.region.clone(),
        regions: &config.regions,
    }
}

/// Reads the URLs and the files that the settings name. It calls no other system, and writes nothing.
pub fn check(config: &Config) -> Result<(), Error> {
    let agent = outbound::agent(config.outbound_tls.clone());
    if let Some(url) = &config.store {
        Location::parse(url).map_err(|error| Error::Refused(format!("--store: {error}")))?;
    }
    sink_settings(config).check(&agent)?;
    Screen::new(config.abuse.clone(), agent.clone())?;
    if let Some(url) = &config.leases {
        Etcd::new(url, agent.clone())?;
    }
    if let Some(url) = &config.redis {
        Redis::new(url, &[0; 16])?;
    }
    if let Some(oidc) = &config.oidc {
        Provider::new(oidc.clone(), agent)?;
    }
    if let Some((_, files)) = &config.api_tls {
        Identity::open(files.clone())?;
    }
    Ok(())
}

/// Saves the first admin key in a store that has none. Returns its secret, unless that was `given`.
async fn make_first_key(store: &Store, given: Option<String>) -> Result<Option<String>, Error> {
    const GUESSABLE_BYTES_MAX: usize = 11;
    if given.as_ref().is_some_and(|secret| secret.len() <= GUESSABLE_BYTES_MAX) {
        tracing::warn!("the API key in CAROM_API_KEY or `api_key` is short enough to be guessed");
    }
    let made = store.write(move |tx| {
        if !tx.keys()?.is_empty() {
            return Ok(None);
        }
        let secret = given.clone().unwrap_or_else(access::new_secret);
        tx.save_key(&access::new_key(&secret, "admin", access::FIRST_OWNER, Role::Admin, Some(0)))?;
        Ok(given.is_none().then_some(secret))
    });
    Ok(made.await?.0)
}

async fn open_keyring(config: &Config, store: &Store) -> Result<Keyring, Error> {
    let own =
        [(&config.local_key, access::LOCAL, Role::Admin), (&config.engine_key, "up", Role::Engine)];
    let own = own.into_iter().filter_map(|(secret, name, role)| {
        let key = access::new_key(secret.as_ref()?, name, access::FIRST_OWNER, role, Some(0));
        Some(ApiKey { id: name.into(), ..key })
    });
    let keyring = Keyring::new(own.collect());
    keyring.reload(store).await?;
    if let Some(secret) = &config.first_key
        && keyring.find(&access::sha256(secret)).is_none()
    {
        tracing::warn!("CAROM_API_KEY is no key of this store: it counts only at the first start");
    }
    Ok(keyring)
}

pub fn start_jobs(app: &App) {
    let App { config, store, publisher, screen, agent, .. } = app;
    let retention = upkeep::Retention {
        purge_after: config.purge_after,
        feed: config.feed_retention,
        events: config.events,
    };
    tokio::spawn(upkeep::run(publisher.clone(), app.analytics.clone(), retention));
    tokio::spawn(app.search.keep_index_up());
    tokio::spawn(unsound::block_once(publisher.clone()));
    if store.is_shared() {
        let (keyring, store_up) = (app.keyring.clone(), app.store_up.clone());
        tokio::spawn(other_controls::watch(store.clone(), keyring, screen.clone(), store_up));
    }
    let scanner = rescan::Scanner { publisher: publisher.clone(), screen: screen.clone() };
    if !config.abuse.blocklists.is_empty() {
        tokio::spawn(scanner.clone().watch_files(config.abuse.blocklists.clone()));
    }
    if let Some(service) = &config.abuse.safe_browsing
        && !config.abuse.rescan_every.is_zero()
    {
        let period = config.abuse.rescan_every;
        tokio::spawn(threat_scan::periodically(scanner, period, service.rescan_calls_per_day));
    }
    if let Some(settings) = &config.acme {
        tokio::spawn(acme::run(
            store.clone(),
            agent.clone(),
            settings.clone(),
            config.public_url.port(),
        ));
    }
    let dispatcher = Dispatcher::new(
        store.clone(),
        app.gate.clone(),
        app.courier.clone(),
        app.failing_webhooks.clone(),
    );
    tokio::spawn(dispatcher.run());
    if let Some(settings) = &config.archive {
        tokio::spawn(archive::run(store.clone(), app.scratch(), settings.clone()));
    }
    if let Some(url) = &config.purge_webhook {
        let public_url = app.gate.public_url.clone();
        let webhook = purge::Webhook { url: url.clone(), agent: agent.clone(), public_url };
        tokio::spawn(purge::run(store.clone(), webhook));
    }
    edge::start(&config.edges, store, agent, app.gate.public_url.host(), &app.failing_edges);
    if let Some((kafka, warehouse)) = app.analytics.kafka() {
        tokio::spawn(kafka.consume(store.clone(), warehouse, app.analytics.regions.job("kafka")));
    }
}
