//! The state that every request shares.

use crate::{
    Config, Error,
    abuse::Screen,
    access::{self, Keyring},
    analytics::Sink,
    api,
    followers::Followers,
    mint::{Minter, etcd::Etcd},
    outbound,
    rate::{Rates, Redis},
    store::{self, Location, Role, Server, Store, Tx},
    tail::Tail,
    traces::Traces,
};
use std::{
    fs::{self, File},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::watch;

pub struct App {
    pub config: Config,
    pub store: Arc<Store>,
    /// False while a shared store is out of reach.
    pub store_up: watch::Sender<bool>,
    pub tail: Tail,
    pub analytics: Sink,
    pub minter: Arc<Minter>,
    pub keyring: Keyring,
    pub rates: Rates,
    pub screen: Screen,
    pub agent: ureq::Agent,
    pub traces: Option<Traces>,
    pub followers: Followers,
    pub api: api::Memory,
    pub draining: watch::Sender<bool>,
    _lock: File,
}

impl App {
    /// Also gives the admin key, if one was made just now.
    pub async fn open(config: Config) -> Result<(Self, Option<String>), Error> {
        let lock =
            about(&format!("{} (--data)", config.data.display()), claim_directory(&config.data))?;
        let agent = outbound::agent(config.outbound_tls.clone());
        let (store, analytics) =
            (Arc::new(open_store(&config).await?), Sink::open(&config, &agent)?);
        let screen = Screen::new(config.abuse.clone(), agent.clone())?;
        screen.reload_takedowns(&store).await?;
        let traces =
            config.otlp_endpoint.as_ref().map(|endpoint| Traces::start(endpoint, agent.clone()));
        let made = make_first_key(&store, config.first_key.clone()).await?;
        let own =
            [(&config.local_key, "local", Role::Admin), (&config.engine_key, "up", Role::Engine)];
        let own = own.into_iter().filter_map(|(secret, name, role)| {
            Some(crate::store::ApiKey {
                id: name.into(),
                ..access::new_key(secret.as_ref()?, name, "admin", role, Some(0))
            })
        });
        let keyring = Keyring::new(own.collect());
        keyring.reload(&store).await?;
        if config
            .first_key
            .as_ref()
            .is_some_and(|secret| keyring.find(&access::sha256(secret)).is_none())
        {
            tracing::warn!(
                "CAROM_API_KEY is no key of this store: it counts only at the first start"
            );
        }
        let minter = Minter::new(
            store.clone(),
            config.leases.as_ref().map(|url| Etcd::new(url, agent.clone())).transpose()?,
        );
        let secret = store.read(|db| db.code_key()).await?;
        let rates =
            Rates::new(config.redis.as_ref().map(|url| Redis::new(url, &secret)).transpose()?);
        let (store_up, (tail, followers, api, draining)) =
            (watch::Sender::new(true), Default::default());
        Ok((
            Self {
                config,
                store,
                store_up,
                tail,
                analytics,
                minter,
                keyring,
                rates,
                screen,
                agent,
                traces,
                followers,
                api,
                draining,
                _lock: lock,
            },
            made,
        ))
    }

    /// Returns once the change is durable and the connected engines have it.
    pub async fn change<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self, &mut Tx<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (app, start) = (self.clone(), Instant::now());
        let (result, position) = self.store.write(move |tx| work(&app, tx)).await?;
        let committed = Instant::now();
        self.traces.iter().for_each(|traces| traces.step("commit", committed - start));
        self.followers.wait_for(position.sequence, self.config.engine_wait).await;
        self.api.propagation.record(committed.elapsed());
        self.traces.iter().for_each(|traces| traces.step("wait for engines", committed.elapsed()));
        Ok(result)
    }

    /// True for one caller in each period, among all controls.
    pub async fn our_turn(&self, job: &str, period: Duration) -> Result<bool, Error> {
        let job = job.to_owned();
        Ok(self.store.write(move |tx| tx.take_turn(&job, period.as_millis() as u64)).await?.0)
    }

    /// Reads again what is held in memory of the store.
    pub async fn reload(&self) -> Result<(), Error> {
        self.keyring.reload(&self.store).await?;
        self.screen.reload_takedowns(&self.store).await
    }

    /// For temporary files, on the same disk as the store. It is emptied at every start.
    pub fn scratch(&self) -> PathBuf {
        self.config.data.join(SCRATCH)
    }
}

const SCRATCH: &str = "scratch";
const SQLITE: &str = "links.sqlite";

fn about<T>(what: &str, result: Result<T, impl std::fmt::Display>) -> Result<T, Error> {
    result.map_err(|cause| Error::Unavailable(format!("cannot use {what}: {cause}")))
}

async fn open_store(config: &Config) -> Result<Store, Error> {
    let Some(url) = &config.store else {
        return about(
            &format!("{} (--data)", config.data.display()),
            Store::open(Location::File(config.data.join(SQLITE))),
        );
    };
    let store = about(
        "--store",
        Server::parse(url).and_then(|server| Store::open(Location::Mysql(server))),
    )?;
    if !store.read(|db| db.has_links()).await? && store::is_left_behind(&config.data.join(SQLITE)) {
        return Err(Error::Refused(format!(
            "--store has no links, and {} has some; move them with `carom migrate`",
            config.data.display()
        )));
    }
    store.refresh().await.map(|()| store)
}

/// Moves the store of the stopped control in `data` to MySQL, and gives the number of links.
pub fn move_store(data: &Path, url: &str) -> Result<u64, Error> {
    let _lock = about(
        &format!("{} (--data)", data.display()),
        data.join(SQLITE).metadata().and_then(|_| claim_directory(data)),
    )?;
    about(
        "--store",
        Server::parse(url).and_then(|server| store::move_to_mysql(&data.join(SQLITE), &server)),
    )
}

/// Gives a store that has no key its first, and that key if it was made here.
async fn make_first_key(store: &Store, given: Option<String>) -> Result<Option<String>, Error> {
    let made = store.write(move |tx| {
        if !tx.keys()?.is_empty() {
            return Ok(None);
        }
        let secret = given.clone().unwrap_or_else(access::new_secret);
        tx.save_key(&access::new_key(&secret, "admin", "admin", Role::Admin, Some(0)))?;
        Ok(given.is_none().then_some(secret))
    });
    Ok(made.await?.0)
}

fn claim_directory(data: &Path) -> std::io::Result<File> {
    data.parent().map(fs::create_dir_all).transpose()?;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(data)?;
    let lock = File::create(data.join("lock"))?;
    lock.try_lock().map_err(|_| std::io::Error::other("another control is using it"))?;
    let _ = fs::remove_dir_all(data.join(SCRATCH));
    fs::create_dir(data.join(SCRATCH))?;
    Ok(lock)
}
