//! What the routes share. Nothing below the API knows of it.

use super::{feed, health, idempotency, refused_engines::RefusedEngines, sets, tickets, uploads};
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
    store::Store,
    webhooks::Courier,
};
use std::{
    path::PathBuf,
    sync::{Arc, atomic::AtomicUsize},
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
    pub(super) syncing: sets::Turn,
    pub(super) snapshot: feed::LatestSnapshot,
    pub(super) ticket_keys: tickets::TicketKeys,
    pub(super) answers: health::Answers,
    pub(super) refused_engines: RefusedEngines,
    pub(super) creating: Histogram,
}

impl App {
    pub fn scratch(&self) -> PathBuf {
        self.directory.scratch()
    }
}
