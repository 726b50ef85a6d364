//! What the routes share. Nothing below the API knows of it.

use super::{answer_counts::AnswerCounts, idempotency, refused_engines::RefusedEngines, uploads};
use crate::{
    abuse::Screen,
    access::Keyring,
    analytics::Sink,
    config::Config,
    directory::Directory,
    feed::Reader,
    histogram::Histogram,
    links::{Gate, passwords::Passwords},
    mint::Minter,
    people::Provider,
    publisher::Publisher,
    rate::Rates,
    resolver::Resolver,
    search::Search,
    store::{Position, Store},
    webhooks::Courier,
};
use carom_table::tickets;
use std::{
    fs::File,
    path::PathBuf,
    sync::{Arc, Mutex, atomic::AtomicUsize},
};
use tokio::sync::watch;

pub struct App {
    pub config: Config,
    pub store: Arc<Store>,
    /// False while a shared store is out of reach.
    pub store_up: watch::Sender<bool>,
    pub publisher: Arc<Publisher>,
    pub feed: Reader,
    pub gate: Arc<Gate>,
    pub passwords: Passwords,
    pub screen: Arc<Screen>,
    pub analytics: Arc<Sink>,
    pub minter: Arc<Minter>,
    pub keyring: Arc<Keyring>,
    pub provider: Option<Provider>,
    pub rates: Rates,
    pub search: Search,
    pub resolver: Resolver,
    pub courier: Courier,
    pub failing_webhooks: Arc<AtomicUsize>,
    pub failing_edges: Arc<AtomicUsize>,
    pub agent: ureq::Agent,
    pub api: Memory,
    pub draining: watch::Sender<bool>,
    pub directory: Directory,
}

/// What the API keeps between requests.
#[derive(Default)]
pub struct Memory {
    pub(super) running: idempotency::Running,
    pub(super) uploads: uploads::Uploads,
    /// A sync holds all its rows in memory, so only one runs at a time.
    pub(super) syncing: Arc<tokio::sync::Mutex<()>>,
    /// Its lock also keeps two snapshots from being built at once.
    pub(super) snapshot: tokio::sync::Mutex<Option<LatestSnapshot>>,
    /// Kept out of the store, so that no backup, dump or replication log can hold one. A restart
    /// makes new keys, and running engines keep the old ones until those expire.
    pub(super) ticket_keys: Mutex<tickets::Keyring>,
    pub(super) answers: AnswerCounts,
    pub(super) refused_engines: RefusedEngines,
    pub(super) creating: Histogram,
}

pub(super) struct LatestSnapshot {
    pub position: Position,
    pub file: Arc<File>,
}

impl App {
    pub fn scratch(&self) -> PathBuf {
        self.directory.scratch()
    }
}
