//! Control's settings, and the state that every request shares.

use crate::{
    Error,
    access::{self, Keyring},
    analytics::Analytics,
    api,
    followers::Followers,
    mint::Minter,
    rate::Rates,
    store::{Role, Store, Tx},
};
use carom_loader::destination::Policy;
use std::{
    fs::{self, File},
    net::SocketAddr,
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
    sync::Arc,
    time::Duration,
};
use tokio::sync::watch;

pub struct Config {
    pub api: SocketAddr,
    pub data: PathBuf,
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
    /// How long a write waits for a slow engine.
    pub engine_wait: Duration,
    /// How long an expired link can still be read and extended.
    pub purge_after: Duration,
    pub feed_retention: Duration,
    /// UTC days to keep, today included.
    pub raw_click_days: u64,
    pub rollup_days: u64,
}

pub struct App {
    pub config: Config,
    pub store: Arc<Store>,
    pub analytics: Analytics,
    pub minter: Arc<Minter>,
    pub keyring: Keyring,
    pub rates: Rates,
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
        let app = self.clone();
        let (result, position) = self.store.write(move |tx| work(&app, tx)).await?;
        let committed = std::time::Instant::now();
        self.followers.wait_for(position.sequence, self.config.engine_wait).await;
        self.api.propagation.record(committed.elapsed());
        Ok(result)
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
