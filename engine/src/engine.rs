//! Putting an engine together.

use crate::{
    Clicks, Control, Io, Limits, admin,
    clicks::Shipper,
    cores::Cores,
    directory::Directory,
    error::{Doing, Error},
    follow::{Follower, Remote, Replica},
    metrics::Exposition,
    standalone::{self, Standalone},
};
use std::{
    net::{SocketAddr, TcpListener},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// Where the links come from.
pub enum Source {
    Snapshot(PathBuf),
    Control(Control),
}

pub struct Config {
    pub listen: Vec<SocketAddr>,
    pub admin: SocketAddr,
    pub data: PathBuf,
    pub source: Source,
    /// Every CPU that the process may use, if `None`.
    pub cores: Option<usize>,
    /// io_uring with a fallback to epoll, if `None`.
    pub io: Option<Io>,
    pub limits: Limits,
    pub clicks: Clicks,
    /// Any of these allows an admin action.
    pub secrets: Vec<String>,
}

pub(crate) enum Supply {
    Standalone(Standalone),
    Following(Arc<Follower>),
}

/// What the admin port sees of the engine.
pub(crate) struct Shared {
    pub cores: Arc<Cores>,
    pub supply: Supply,
    pub secrets: Vec<String>,
    shipper: Option<Shipper>,
    draining: AtomicBool,
}

impl Shared {
    pub fn unready_because(&self) -> Option<&'static str> {
        match &self.supply {
            _ if self.draining.load(Relaxed) => Some("draining"),
            Supply::Following(follower) if !follower.is_ready() => {
                Some("not yet caught up with control")
            }
            _ => None,
        }
    }

    pub fn metrics(&self) -> String {
        let mut metrics = Exposition::default();
        self.cores.expose(&mut metrics);
        if let Supply::Following(follower) = &self.supply {
            follower.expose(&mut metrics);
        }
        if let Some(shipper) = &self.shipper {
            shipper.expose(&mut metrics, self.cores.sum(|core| core.clicks_dropped.get()));
        }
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
        let directory = Arc::new(Directory::open(&config.data)?);
        let listening = format!("listen on {} (--admin)", config.admin);
        let admin = TcpListener::bind(config.admin).doing(&listening)?;
        let admin_address = admin.local_addr().doing(&listening)?;
        on_admin(admin_address);
        let remote = |control: &Control| Remote::new(control.clone(), own_name(admin_address));
        let sink = if let Source::Control(control) = &config.source {
            Some(remote(control))
        } else {
            None
        };
        let shipper = Shipper::start(&config.clicks, &config.data, sink)?;
        let (cores, supply) = match &config.source {
            Source::Snapshot(path) => {
                let (standalone, table) = Standalone::open(directory, path)?;
                (
                    Arc::new(Cores::start(&config, &table, true, shipper.as_ref())?),
                    Supply::Standalone(standalone),
                )
            }
            Source::Control(control) => {
                standalone::forget_source(&directory);
                let replica = Replica::open(directory)?;
                let cores = Arc::new(Cores::start(
                    &config,
                    &replica.table(),
                    !replica.position().is_empty(),
                    shipper.as_ref(),
                )?);
                (cores.clone(), Supply::Following(Follower::start(replica, remote(control), cores)))
            }
        };
        let listen = cores
            .addresses
            .iter()
            .map(|address| format!("http://{address}"))
            .collect::<Vec<_>>()
            .join(" ");
        tracing::info!(cores = cores.count(), io = %cores.io.name(), admin = %admin_address, "redirecting on {listen}");
        let secrets = config.secrets.into_iter().filter(|secret| !secret.is_empty()).collect();
        let shared = Arc::new(Shared { cores, supply, secrets, shipper, draining: false.into() });
        let served = shared.clone();
        crate::spawn("admin", move || admin::serve(admin, served));
        Ok(Self { shared })
    }

    /// Fails readiness, stops accepting, and returns when the open connections are done.
    pub fn drain(self) {
        self.shared.draining.store(true, Relaxed);
        self.shared.cores.drain();
        self.shared.shipper.iter().for_each(Shipper::stop);
        if let Supply::Following(follower) = &self.shared.supply {
            follower.save();
        }
    }
}

/// The last part is random, since containers can share both a host name and an address.
fn own_name(admin: SocketAddr) -> String {
    use std::hash::{BuildHasher, RandomState};
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    format!("{host}:{}/{:08x}", admin.port(), RandomState::new().hash_one(()) as u32)
}
