//! Putting an engine together, and taking it out of service.

use crate::{
    Config, Listener, Source,
    access_log::Scribe,
    admin,
    budget::Budget,
    certificates::Keeper,
    clicks::Shipper,
    cores::{self, Cores},
    directory::Directory,
    error::{Doing, Error},
    handover::{self, Predecessor},
    listen,
    metrics::Exposition,
    remote::Remote,
    replica::{Follower, Replica},
    standalone::{self, Standalone},
};
use std::{
    net::{SocketAddr, TcpListener},
    os::unix::net::UnixListener,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// How long a successor tries to catch up with control before it gives the upgrade up.
const CATCH_UP_MAX: Duration = Duration::from_secs(600);
/// The same, once every control has failed it.
const RECONNECT_MAX: Duration = Duration::from_secs(3);

pub(crate) enum Supply {
    Standalone(Standalone),
    Following(Arc<Follower>),
}

/// A running engine.
pub struct Engine {
    pub(crate) config: Config,
    pub(crate) cores: Arc<Cores>,
    pub(crate) supply: Supply,
    /// A successor has the sockets.
    pub(crate) replaced: AtomicBool,
    draining: AtomicBool,
    directory: Arc<Directory>,
    /// The admin port's comes first. Emptied for a drain, so that the reactors' are the last.
    listeners: Mutex<Vec<Listener>>,
    shipper: Option<Shipper>,
    scribe: Option<Arc<Scribe>>,
}

impl Engine {
    /// Calls `on_admin` with the admin port's address before that port answers anyone, and
    /// `on_replaced` if a successor takes over, after which the engine is to be drained.
    pub fn start(
        mut config: Config,
        on_admin: impl FnOnce(SocketAddr),
        on_replaced: impl FnOnce() + Send + 'static,
    ) -> Result<Arc<Self>, Error> {
        let taken = if config.take_over { Predecessor::take_over(&config.data)? } else { None };
        let (predecessor, mut inherited) = taken
            .map_or((None, std::mem::take(&mut config.activated)), |(from, sockets)| {
                (Some(from), sockets)
            });
        let engine = Arc::new(Self::assemble(config, &mut inherited)?);
        predecessor.iter().try_for_each(|predecessor| engine.catch_up_with(predecessor))?;
        // Only now: a new socket takes its share of the connections from the moment that it listens.
        let groups = listen::open(&engine.config, inherited, engine.cores.count())?;
        let listeners = {
            let mut listeners = engine.listeners.lock().expect("no holder panics");
            listeners.extend(groups.concat());
            listeners.clone()
        };
        let mut urls: Vec<_> = listeners[1..].iter().map(Listener::url).collect();
        urls.dedup();
        engine.cores.start_accepting(&groups, engine.config.steer);
        on_admin(listeners[0].address);
        let (cores, io) = (engine.cores.count(), engine.cores.io.name());
        tracing::info!(cores, %io, admin = %listeners[0].address, "redirecting on {}", urls.join(" "));
        let (served, admin) = (engine.clone(), listeners[0].socket.clone());
        crate::spawn("admin", move || admin::serve(&admin, &served));
        match handover::listen(&engine.config.data) {
            Ok(callers) => {
                let engine = engine.clone();
                crate::spawn("handover", move || engine.await_successor(callers, on_replaced));
            }
            Err(cause) => tracing::warn!("no other engine will be able to take over: {cause}"),
        }
        predecessor.into_iter().for_each(Predecessor::dismiss);
        Ok(engine)
    }

    /// Until then the predecessor may know of links and takedowns that this engine does not.
    fn catch_up_with(&self, predecessor: &Predecessor) -> Result<(), Error> {
        let Supply::Following(follower) = &self.supply else { return Ok(()) };
        let start = Instant::now();
        // With control down, what the predecessor has saved is all that it has.
        while !(follower.is_connected() || (follower.is_ready() && !predecessor.is_following)) {
            if start.elapsed() > if follower.is_ready() { RECONNECT_MAX } else { CATCH_UP_MAX } {
                return Err(Error::Control(
                    "cannot follow control; the running engine stays".into(),
                ));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }

    fn assemble(mut config: Config, inherited: &mut Vec<Listener>) -> Result<Self, Error> {
        config.secrets.retain(|secret| !secret.is_empty());
        let cpus = cores::choose_cpus(config.cores)?;
        let budget = config.memory_bytes.map(|bytes| Budget::new(bytes, cpus.len()));
        let directory = Arc::new(Directory::open(&config.data, budget)?);
        let admin = match inherited.iter().position(|listener| listener.is_on(config.admin)) {
            Some(at) => inherited.remove(at),
            None => TcpListener::bind(config.admin)
                .and_then(|socket| Listener::new(socket, false, false))
                .doing(format_args!("listen on {} (--admin)", config.admin))?,
        };
        let remote = match &config.source {
            Source::Control(control) => Some(Remote::new(control.clone(), own_name(admin.address))),
            Source::Snapshot(_) => None,
        };
        let secure = !config.tls_listen.is_empty()
            || inherited.iter().any(|listener| listener.secure && listener.activated);
        let keeper =
            secure.then(|| Keeper::open(config.certificates.clone(), &config.data)).transpose()?;
        let shipper = Shipper::start(&config, remote.clone())?;
        let scribe = config.access_log.as_deref().map(Scribe::start).transpose()?;

        let start_cores = |table: &_, table_known| {
            let certificates = keeper.as_ref().map(Keeper::current);
            let cores = Cores::start(&config, &cpus, budget, table, |http| {
                http.set_table_known(table_known);
                http.set_front(config.front.clone());
                http.set_certificates(certificates.clone());
                http.record(
                    shipper.as_ref().and_then(Shipper::recorder),
                    scribe.as_deref().map(Scribe::for_reactor),
                );
            });
            cores.map(Arc::new)
        };
        let (cores, supply) = match (&config.source, remote.clone()) {
            (Source::Snapshot(path), _) => {
                let (standalone, table) = Standalone::open(directory.clone(), path)?;
                (start_cores(&table, true)?, Supply::Standalone(standalone))
            }
            (_, remote) => {
                standalone::forget_source(&directory);
                let replica = Replica::open(directory.clone())?;
                let cores = start_cores(&replica.table(), !replica.position().is_empty())?;
                let remote = remote.expect("made for this source");
                (
                    cores.clone(),
                    Supply::Following(Follower::start(replica, remote, config.stale_after, cores)),
                )
            }
        };
        keeper.into_iter().for_each(|keeper| keeper.start(remote.clone(), &cores));
        let (replaced, draining) = Default::default();
        Ok(Self {
            config,
            cores,
            supply,
            replaced,
            draining,
            directory,
            listeners: Mutex::new(vec![admin]),
            shipper,
            scribe,
        })
    }

    fn await_successor(&self, mut callers: UnixListener, on_replaced: impl FnOnce()) {
        loop {
            let Ok((stream, _)) = callers.accept() else {
                std::thread::sleep(Duration::from_millis(100));
                continue;
            };
            if !handover::is_trusted(&stream) || self.draining.load(Relaxed) {
                tracing::warn!(
                    "refused a takeover: this engine is draining, or the caller is another user"
                );
                continue;
            }
            let listeners = self.listeners.lock().expect("no holder panics").clone();
            let is_following =
                matches!(&self.supply, Supply::Following(follower) if follower.is_connected());
            if self
                .directory
                .lend()
                .and_then(|()| handover::pass(&stream, is_following, listeners))
                .is_ok()
            {
                tracing::info!("a new engine has taken over");
                self.replaced.store(true, Relaxed);
                return on_replaced();
            }
            tracing::error!("the new engine has ended before it was ready; this one goes on");
            match self.directory.take_back().and_then(|()| handover::listen(&self.config.data)) {
                Ok(anew) => callers = anew,
                Err(cause) => tracing::error!("cannot take the directory back: {cause}"),
            }
            if let Supply::Following(follower) = &self.supply {
                follower.replica.rewrite();
            }
        }
    }

    pub(crate) fn unready_because(&self) -> Option<&'static str> {
        match &self.supply {
            _ if self.draining.load(Relaxed) => Some("draining"),
            Supply::Following(follower) if !follower.is_ready() => {
                Some("not yet caught up with control")
            }
            Supply::Following(follower)
                if self.config.stale_after.is_some_and(|limit| follower.staleness() > limit) =>
            {
                Some("cut off from control for too long")
            }
            _ => None,
        }
    }

    pub(crate) fn metrics(&self) -> String {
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

    /// Fails readiness, stops accepting, and returns when the open connections are done.
    pub fn drain(&self) {
        let replaced = self.replaced.load(Relaxed);
        if !replaced {
            self.draining.store(true, Relaxed);
            std::thread::sleep(self.config.drain_delay);
        }
        self.listeners.lock().expect("no holder panics").clear();
        self.cores.drain(replaced);
        self.shipper.iter().for_each(Shipper::stop);
        self.scribe.iter().for_each(|scribe| drop(scribe.write()));
        if let Supply::Following(follower) = &self.supply {
            follower.replica.sync();
        }
    }
}

/// The last part is random, since containers can share both a host name and an address.
fn own_name(admin: SocketAddr) -> String {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    format!("{host}:{}/{:08x}", admin.port(), fastrand::u32(..))
}
