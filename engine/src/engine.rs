//! Putting an engine together.

use crate::{
    Io, Limits, admin,
    cores::Cores,
    directory::Directory,
    error::{Doing, Error},
    metrics::Exposition,
    standalone::Standalone,
};
use std::{
    net::{SocketAddr, TcpListener},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

pub struct Config {
    pub listen: Vec<SocketAddr>,
    pub admin: SocketAddr,
    pub data: PathBuf,
    pub snapshot: PathBuf,
    /// Every CPU that the process may use, if `None`.
    pub cores: Option<usize>,
    /// io_uring with a fallback to epoll, if `None`.
    pub io: Option<Io>,
    pub limits: Limits,
    /// Any of these allows an admin action.
    pub secrets: Vec<String>,
}

/// What the admin port sees of the engine.
pub(crate) struct Shared {
    pub cores: Cores,
    pub standalone: Standalone,
    pub secrets: Vec<String>,
    draining: AtomicBool,
}

impl Shared {
    pub fn unready_because(&self) -> Option<&'static str> {
        self.draining.load(Relaxed).then_some("draining")
    }

    pub fn metrics(&self) -> String {
        let mut metrics = Exposition::default();
        self.cores.expose(&mut metrics);
        metrics.single(
            "ready",
            "Whether /readyz answers 200.",
            u8::from(self.unready_because().is_none()),
        );
        metrics.0
    }
}

/// A running engine.
pub struct Engine {
    shared: Arc<Shared>,
}

impl Engine {
    /// Calls `on_admin` with the admin port's address before that port answers anyone.
    pub fn start(config: Config, on_admin: impl FnOnce(SocketAddr)) -> Result<Self, Error> {
        let directory = Directory::open(&config.data)?;
        let (standalone, table) = Standalone::open(directory, &config.snapshot)?;
        let listening = format!("listen on {} (--admin)", config.admin);
        let admin = TcpListener::bind(config.admin).doing(&listening)?;
        let admin_address = admin.local_addr().doing(&listening)?;
        on_admin(admin_address);
        let cores = Cores::start(&config, &table)?;
        let listen = cores
            .addresses
            .iter()
            .map(|address| format!("http://{address}"))
            .collect::<Vec<_>>()
            .join(" ");
        tracing::info!(
            links = table.snapshot().links(),
            cores = cores.count(),
            io = %cores.io.name(),
            admin = %admin_address,
            "redirecting on {listen}"
        );
        let secrets = config.secrets.into_iter().filter(|secret| !secret.is_empty()).collect();
        let shared = Arc::new(Shared { cores, standalone, secrets, draining: false.into() });
        let served = shared.clone();
        std::thread::spawn(move || admin::serve(admin, served));
        Ok(Self { shared })
    }

    /// Fails readiness, stops accepting, and returns when the open connections are done.
    pub fn drain(self) {
        self.shared.draining.store(true, Relaxed);
        self.shared.cores.drain();
    }
}
