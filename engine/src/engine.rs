//! Putting an engine together, and taking it out of service.

use crate::{
    access_log::AccessLog,
    admin,
    budget::Budget,
    clicks::Shipper,
    config::{Config, Source},
    cores::{Cores, Reactors},
    credentials::Reloader,
    datagrams::{Inbox, reset_key},
    directory::Directory,
    error::{Doing, Error},
    follower::Follower,
    handover::{self, Inheritance, Predecessor, Successor},
    listen::{self, Listener, UdpListener, UdpWanted},
    placement::{Pin, Placement},
    remote::Remote,
    scrubber,
    service::{Service, Supply},
    standalone::{self, Standalone},
    storage::Storage,
    threads,
    transport::quic::{FirstIds, ResetKey},
    workers,
};
use carom_table::{Mapping, Table};
use std::{
    net::{SocketAddr, TcpListener},
    os::unix::net::UnixListener,
    path::Path,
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
const CHECK_CATCH_UP_EVERY: Duration = Duration::from_millis(2);
const ACCEPT_RETRY_EVERY: Duration = Duration::from_millis(100);

/// A running engine.
pub struct Engine {
    config: Config,
    service: Arc<Service>,
    placement: Placement,
    storage: Arc<Storage<Directory>>,
    /// The admin port's comes first. Emptied for a drain, so that the reactors' are the last.
    listeners: Mutex<Vec<Listener>>,
    /// A group for each address.
    udp: Mutex<Vec<Vec<UdpListener>>>,
    reloader: Option<Arc<Reloader>>,
    access_log: Option<Arc<AccessLog>>,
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
        let (predecessor, mut inheritance) = match taken {
            Some((predecessor, inheritance)) => (Some(predecessor), inheritance),
            None => {
                let listeners = std::mem::take(&mut config.activated);
                (None, Inheritance { listeners, ..Inheritance::default() })
            }
        };
        let (engine, inboxes) = Self::assemble(config, &mut inheritance)?;
        let engine = Arc::new(engine);
        if predecessor.is_some() {
            engine.catch_up(inheritance.is_following)?;
        }
        let udp = UdpWanted { inherited: inheritance.udp, is_upgrade: predecessor.is_some() };
        let admin = engine.listen(inheritance.listeners, udp)?;
        on_admin(admin.address);
        let service = engine.service.clone();
        threads::spawn("admin", move || admin::serve(&admin.socket, &service));
        let callers = handover::listen(&engine.config.data);
        let first_ids = predecessor.map(|predecessor| predecessor.dismiss(&engine.udp_addresses()));
        let first_ids = Arc::new(first_ids.unwrap_or_default());
        engine.serve_quic(inboxes, &first_ids);
        match callers {
            Ok(callers) => {
                let engine = engine.clone();
                threads::spawn("handover", move || {
                    let successor = engine.await_successor(callers);
                    // First, so that a signal from now on cannot fail the successor's readiness.
                    engine.service.is_replaced.store(true, Relaxed);
                    engine.leave_quic_to(successor, &first_ids);
                    tracing::info!("a new engine has taken over");
                    on_replaced();
                });
            }
            Err(cause) => tracing::warn!("no other engine will be able to take over: {cause}"),
        }
        Ok(engine)
    }

    /// Waits until this engine answers as well as its predecessor, which may know of links and
    /// takedowns that this one does not, and has its table in memory.
    fn catch_up(&self, predecessor_is_following: bool) -> Result<(), Error> {
        let pause = || std::thread::sleep(CHECK_CATCH_UP_EVERY);
        if let Some(follower) = self.service.follower() {
            let start = Instant::now();
            loop {
                let status = follower.status();
                // With control down, what the predecessor has saved is all that it has.
                if status.is_connected || (status.has_started && !predecessor_is_following) {
                    break;
                }
                let timeout = if status.has_started { RECONNECT_MAX } else { CATCH_UP_MAX };
                if start.elapsed() > timeout {
                    return Err(Error::Control(
                        "cannot follow control; the running engine stays".into(),
                    ));
                }
                pause();
            }
        }
        while !self.service.cores.is_warm() {
            pause();
        }
        Ok(())
    }

    /// Has the reactors accept visitors, and gives the admin port's socket. It comes last, since a
    /// new socket takes its share of the connections from the moment that it listens.
    fn listen(&self, inherited: Vec<Listener>, udp: UdpWanted) -> Result<Listener, Error> {
        let Config { listen, tls_listen, http3, steer, .. } = &self.config;
        let cores = &self.service.cores;
        let groups =
            listen::open(listen, tls_listen, inherited, http3.then_some(udp), cores.count())?;
        let mut listeners = self.listeners.lock().expect("no holder panics");
        listeners.extend(groups.tcp.concat());
        *self.udp.lock().expect("no holder panics") = groups.udp;
        cores.start_accepting(&groups.tcp, *steer);
        let admin = listeners[0].clone();
        let mut urls: Vec<_> = listeners[1..].iter().map(Listener::url).collect();
        urls.dedup();
        tracing::info!(
            cores = cores.count(),
            pinned = self.placement.cpus[0].is_some(),
            io = %cores.io.name(),
            admin = %admin.address,
            "redirecting on {}",
            urls.join(" ")
        );
        for address in self.udp_addresses() {
            tracing::info!("serving HTTP/3 on {address} by UDP");
        }
        Ok(admin)
    }

    fn udp_addresses(&self) -> Vec<SocketAddr> {
        let groups = self.udp.lock().expect("no holder panics");
        groups.iter().map(|group| group[0].address).collect()
    }

    /// Until then datagrams wait in the sockets.
    fn serve_quic(&self, inboxes: Vec<Inbox>, inherited: &Arc<FirstIds>) {
        if self.config.http3 {
            let mut groups = self.udp.lock().expect("no holder panics");
            let cores = &self.service.cores;
            for group in groups.iter_mut() {
                listen::even_out_udp(group, cores.count());
            }
            cores.start_reading_datagrams(&groups, inboxes, inherited, self.config.steer);
        }
    }

    /// Engines before this one may still be draining, so their handshakes are named too.
    fn leave_quic_to(&self, successor: Successor, inherited: &FirstIds) {
        let running = Inbox::homes_in(&self.config.data).unwrap_or_default();
        let mut first_ids = inherited.clone();
        first_ids.retain_homes(|home| running.contains(&home));
        first_ids.merge(self.service.cores.leave_datagrams(&successor.udp));
        successor.start_reading(&first_ids);
    }

    /// With HTTP/3, also gives each reactor's inbox.
    fn assemble(
        config: Config,
        inheritance: &mut Inheritance,
    ) -> Result<(Self, Vec<Inbox>), Error> {
        let pin = if config.steer { Pin::Always } else { config.pin };
        let placement = Placement::choose(config.cores, pin)?;
        let budget = config.memory_bytes.map(|bytes| Budget::new(bytes, placement.cpus.len()));
        let storage = Arc::new(Storage::new(Directory::open(&config.data, budget)?));
        let admin = admin_listener(config.admin, &mut inheritance.listeners)?;
        let remote = match &config.source {
            Source::Control(control) => Some(Remote::new(control.clone(), own_name(admin.address))),
            Source::Snapshot(_) => None,
        };
        let has_tls = !config.tls_listen.is_empty()
            || inheritance.listeners.iter().any(|listener| listener.secure && listener.activated);
        if config.http3 && !has_tls {
            return Err(Error::Setup("--http3 needs --tls-listen, whose port it uses".into()));
        }
        let (inboxes, reset_key) = if config.http3 {
            prepare_quic(&config.data, placement.cpus.len())?
        } else {
            (Vec::new(), ResetKey::default())
        };
        let reloader = if has_tls {
            let keyring = std::mem::take(&mut inheritance.keyring);
            Some(Arc::new(Reloader::open(config.certificates.clone(), &config.data, keyring)?))
        } else {
            None
        };
        let shipper = Shipper::start(
            &config.clicks,
            &config.front,
            &config.data,
            budget.is_some(),
            remote.clone(),
        )?;
        let access_log = config.access_log.as_deref().map(AccessLog::start).transpose()?;

        let reactors = Reactors {
            cpus: &placement.cpus,
            io: config.io,
            limits: config.limits,
            listening_descriptors: listening_descriptors(&config),
            budget,
            workers: workers::start(remote.clone()),
        };
        let start_cores = |table: &_, table_known| {
            Cores::start(&reactors, table, |reactor, server| {
                server.set_table_known(table_known);
                server.set_front(config.front.clone());
                if let Some(inbox) = inboxes.get(reactor) {
                    server.enable_quic(inbox.home, &reset_key, Instant::now());
                }
                if let Some(reloader) = &reloader {
                    server.set_credentials(&reloader.credentials());
                }
                server.record(
                    shipper.as_ref().and_then(Shipper::recorder),
                    access_log.as_deref().map(AccessLog::recorder),
                );
            })
        };
        let (cores, supply) = start_supply(&config, &storage, remote.clone(), start_cores)?;
        if let Some(reloader) = &reloader {
            reloader.start(remote, &cores);
        }
        let service = Arc::new(Service {
            cores,
            supply,
            shipper,
            secrets: config.secrets.iter().filter(|secret| !secret.is_empty()).cloned().collect(),
            is_replaced: AtomicBool::new(false),
            draining: AtomicBool::new(false),
        });
        let repairing = service.clone();
        scrubber::start(service.cores.clone(), storage.clone(), move || repairing.repair());
        let engine = Self {
            config,
            service,
            placement,
            storage,
            listeners: Mutex::new(vec![admin]),
            udp: Mutex::default(),
            reloader,
            access_log,
        };
        Ok((engine, inboxes))
    }

    fn await_successor(&self, mut callers: UnixListener) -> Successor {
        loop {
            let Ok((stream, _)) = callers.accept() else {
                std::thread::sleep(ACCEPT_RETRY_EVERY);
                continue;
            };
            if !handover::is_trusted(&stream) || self.service.draining.load(Relaxed) {
                tracing::warn!(
                    "refused a takeover: this engine is draining, or the caller is another user"
                );
                continue;
            }
            let udp = self.udp.lock().expect("no holder panics").concat();
            let inheritance = Inheritance {
                listeners: self.listeners.lock().expect("no holder panics").clone(),
                udp: udp.into_iter().map(|listener| listener.socket).collect(),
                is_following: self.service.follower().is_some_and(|it| it.status().is_connected),
                keyring: self.reloader.as_deref().map(Reloader::keyring).unwrap_or_default(),
            };
            self.placement.release();
            let lent = self.storage.disk().lend();
            if let Ok(successor) = lent.and_then(|()| handover::pass(stream, inheritance)) {
                return successor;
            }
            tracing::error!("the new engine has ended before it was ready; this one goes on");
            match self.storage.disk().take_back().and_then(|()| handover::listen(&self.config.data))
            {
                Ok(anew) => callers = anew,
                Err(cause) => tracing::error!("cannot take the directory back: {cause}"),
            }
            self.placement.reclaim();
            if let Some(follower) = self.service.follower() {
                follower.directory_returned();
            }
        }
    }

    /// Fails readiness, stops accepting, and returns when the open connections are done.
    pub fn drain(&self) {
        let is_replaced = self.service.is_replaced.load(Relaxed);
        if !is_replaced {
            self.service.draining.store(true, Relaxed);
            std::thread::sleep(self.config.drain_delay);
        }
        self.listeners.lock().expect("no holder panics").clear();
        self.udp.lock().expect("no holder panics").clear();
        self.service.cores.drain(is_replaced);
        if let Some(shipper) = &self.service.shipper {
            shipper.stop();
        }
        if let Some(log) = &self.access_log {
            let _ = log.write();
        }
        if let Err(error) = self.storage.sync_journal() {
            tracing::warn!("{error}");
        }
    }
}

/// Opens the table, has `start_cores` serve it, and starts what keeps it current. `start_cores` is
/// also told whether the table is a real one, or only stands in until control has sent one.
fn start_supply(
    config: &Config,
    storage: &Arc<Storage<Directory>>,
    remote: Option<Remote>,
    start_cores: impl FnOnce(&Table<Mapping>, bool) -> Result<Cores, Error>,
) -> Result<(Arc<Cores>, Supply), Error> {
    match &config.source {
        Source::Snapshot(path) => {
            let (standalone, table) = Standalone::open(storage.clone(), path)?;
            let cores = Arc::new(start_cores(&table, true)?);
            Ok((cores, Supply::Standalone(standalone)))
        }
        Source::Control(control) => {
            standalone::forget_source(storage.disk());
            let remote = remote.expect("made for this source");
            let replica = Follower::recover(storage, control, config.stale_after)?;
            let cores = Arc::new(start_cores(replica.table(), replica.has_table())?);
            let follower = Follower::start(replica, storage.clone(), remote, cores.clone());
            Ok((cores, Supply::Following(follower)))
        }
    }
}

/// Gives each reactor's inbox, and the key that all of them use.
fn prepare_quic(data: &Path, reactors: usize) -> Result<(Vec<Inbox>, ResetKey), Error> {
    let action = format!("make sockets in {} (--http3)", data.display());
    let inboxes = Inbox::open_all(data, reactors).doing(&action)?;
    let reset_key = reset_key::read_or_make(data).doing(&action)?;
    Ok((inboxes, reset_key))
}

/// How many one reactor needs. With QUIC, two are for its inbox: a socket and a directory.
fn listening_descriptors(config: &Config) -> usize {
    let for_quic = if config.http3 { config.tls_listen.len() + 2 } else { 0 };
    config.listen.len() + config.tls_listen.len() + for_quic
}

fn admin_listener(address: SocketAddr, inherited: &mut Vec<Listener>) -> Result<Listener, Error> {
    match inherited.iter().position(|listener| listener.is_on(address)) {
        Some(at) => Ok(inherited.remove(at)),
        None => TcpListener::bind(address)
            .and_then(|socket| Listener::new(socket, false, false))
            .doing(format_args!("listen on {address} (--admin)")),
    }
}

/// The last part is random, since containers can share both a host name and an address.
fn own_name(admin: SocketAddr) -> String {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    format!("{host}:{}/{:08x}", admin.port(), fastrand::u32(..))
}
