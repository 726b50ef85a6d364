//! The state that every request shares.

use crate::{
    Config, Error,
    abuse::Screen,
    access::{self, Keyring},
    analytics::Analytics,
    api,
    followers::Followers,
    mint::Minter,
    outbound,
    rate::Rates,
    store::{Role, Store, Tx},
    traces::Traces,
};
use std::{
    fs::{self, File},
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::watch;

pub struct App {
    pub config: Config,
    pub store: Arc<Store>,
    pub analytics: Analytics,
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
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::Unavailable(format!("cannot use {} (--data): {cause}", config.data.display()))
        };
        let lock = claim_directory(&config).map_err(|cause| unusable(&cause))?;
        let store = Arc::new(
            Store::open(&config.data.join("links.sqlite")).map_err(|cause| unusable(&cause))?,
        );
        let analytics = Analytics::open(&config.data).map_err(|cause| unusable(&cause))?;
        let agent = outbound::agent(config.outbound_tls.clone());
        let screen = Screen::new(config.abuse.clone(), agent.clone())?;
        screen.reload_takedowns(&store).await?;
        let traces =
            config.otlp_endpoint.as_ref().map(|endpoint| Traces::start(endpoint, agent.clone()));
        let mut made = None;
        if store.read(|db| db.keys()).await?.is_empty() {
            let secret =
                config.first_key.as_ref().unwrap_or_else(|| made.insert(access::new_secret()));
            let key = access::new_key(secret, "admin", "admin", Role::Admin, Some(0));
            store.write(move |tx| tx.save_key(&key)).await?;
        }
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
        let (minter, (rates, followers, api, draining)) =
            (Minter::new(store.clone()), Default::default());
        Ok((
            Self {
                config,
                store,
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

fn claim_directory(config: &Config) -> std::io::Result<File> {
    config.data.parent().map(fs::create_dir_all).transpose()?;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&config.data)?;
    let lock = File::create(config.data.join("lock"))?;
    lock.try_lock().map_err(|_| std::io::Error::other("another control is using it"))?;
    let _ = fs::remove_dir_all(config.data.join(SCRATCH));
    fs::create_dir(config.data.join(SCRATCH))?;
    Ok(lock)
}
