//! The reactor threads, seen from outside: starting them and giving them orders.

use crate::{
    budget::Budget,
    datagrams::{Datagrams, Inbox},
    driver::{Driver, Io},
    error::{Doing, Error},
    limits::{CHANGES_PER_ITERATION_MAX, DESCRIPTORS_PER_EVICTION, DESCRIPTORS_RESERVED, Limits},
    listen::{self, Listener, UdpListener},
    metrics::{CoreCounters, Exposition},
    reactor::{Bell, Job, Order, Reactor, Receipt},
    server::Server,
    threads,
    transport::{acceptor::Credentials, quic::FirstIds},
};
use carom_table::{Cache, Mapping, Rules, Snapshot, Table, Takedowns, feed::Changes};
use crossbeam_channel::{Receiver, Sender, bounded};
use rustix::{
    process::{Resource, getrlimit, setrlimit},
    thread::{CpuSet, sched_setaffinity},
};
use std::{
    io,
    net::SocketAddr,
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

/// A table of this size is read before the engine starts, which takes a moment at most.
const WARM_AT_ONCE_BYTES_MAX: u64 = 4 << 20;
/// Its bell, and its ring or its epoll.
const DESCRIPTORS_PER_REACTOR: usize = 2;

struct Core {
    orders: Sender<Order>,
    receipts: Receiver<Receipt>,
    bell: Arc<Bell>,
    thread: Option<JoinHandle<()>>,
}

/// The reactors that are wanted.
pub struct Reactors<'a> {
    /// For each, the CPU that it is pinned to.
    pub cpus: &'a [Option<usize>],
    pub io: Option<Io>,
    /// `connections_max` is for all reactors together.
    pub limits: Limits,
    /// How many descriptors each needs for listening.
    pub listening_descriptors: usize,
    pub budget: Option<Budget>,
    /// Where they send their errands.
    pub workers: Sender<Job>,
}

pub struct Cores {
    pub io: Io,
    cpus: Vec<Option<usize>>,
    cores: Mutex<Vec<Core>>,
    counters: Vec<Arc<CoreCounters>>,
    serving: Mutex<Arc<Snapshot<Mapping>>>,
    /// The first table is still being read into memory.
    warming: Arc<AtomicBool>,
    budget: Option<Budget>,
    /// On each core.
    cache_bytes: AtomicUsize,
}

impl Cores {
    /// `equip` completes each reactor's server, by its number. None accepts before
    /// [`Cores::start_accepting`].
    pub fn start(
        reactors: &Reactors<'_>,
        table: &Table<Mapping>,
        equip: impl Fn(usize, &mut Server<Mapping>),
    ) -> Result<Self, Error> {
        let limits = share_limits(reactors);
        let mut cores = Vec::new();
        let mut counters = Vec::new();
        let mut io = reactors.io;
        for (number, &cpu) in reactors.cpus.iter().enumerate() {
            let mut server = Server::new(table.clone(), limits);
            equip(number, &mut server);
            counters.push(server.counters().clone());
            let (core, used) = spawn(number, cpu, server, io, reactors.workers.clone())
                .doing("start a reactor")?;
            // After one refusal the others need not try, nor log it again.
            io = if used == Io::Epoll { Some(used) } else { reactors.io };
            cores.push(core);
        }
        let cores = Self {
            io: io.unwrap_or(Io::Uring),
            cpus: reactors.cpus.into(),
            cores: Mutex::new(cores),
            counters,
            serving: Mutex::new(table.snapshot().clone()),
            warming: Arc::default(),
            budget: reactors.budget,
            cache_bytes: 0.into(),
        };
        if reactors.budget.is_none() {
            cores.warm(table.snapshot());
        }
        cores.make_room(table.snapshot())?;
        Ok(cores)
    }

    /// Reads a saved table into memory. Later tables need none of this, since they are read whole
    /// before they are served.
    fn warm(&self, snapshot: &Arc<Snapshot<Mapping>>) {
        if snapshot.file_bytes() <= WARM_AT_ONCE_BYTES_MAX {
            return snapshot.backing().warm(|| true);
        }
        self.warming.store(true, Relaxed);
        let snapshot = snapshot.clone();
        let warming = self.warming.clone();
        threads::spawn("warmer", move || {
            let is_still_served = || Arc::strong_count(&snapshot) > 1;
            snapshot.backing().warm(is_still_served);
            warming.store(false, Relaxed);
        });
    }

    /// Until then a request may hold up its reactor for a read from disk.
    pub fn is_warm(&self) -> bool {
        !self.warming.load(Relaxed)
    }

    /// Under a budget, sizes the caches so that the index of `next` fits beside the one in use.
    pub fn make_room(&self, next: &Snapshot<Mapping>) -> Result<(), Error> {
        let Some(budget) = self.budget else { return Ok(()) };
        let index_bytes = next.index_bytes_max().max(self.serving().index_bytes_max());
        let bytes_max = budget.cache_bytes(index_bytes)?;
        if !(bytes_max / 2..=bytes_max).contains(&self.cache_bytes.load(Relaxed)) {
            // A new cache starts empty, so an eighth is left for the index to grow without another.
            let bytes = bytes_max / 8 * 7;
            self.cache_bytes.store(bytes, Relaxed);
            self.order_all(|| Order::Cache(Cache::new(bytes)));
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.counters.len()
    }

    /// One count, summed over all cores.
    pub fn sum(&self, count: fn(&CoreCounters) -> u64) -> u64 {
        self.counters.iter().map(|core| count(core)).sum()
    }

    pub fn serving(&self) -> Arc<Snapshot<Mapping>> {
        self.serving.lock().expect("no holder panics").clone()
    }

    /// Returns once every core serves `table`. With `same_links`, what they have cached still holds.
    pub fn replace(&self, table: &Table<Mapping>, same_links: bool) {
        let _unmapped_last = std::mem::replace(
            &mut *self.serving.lock().expect("no holder panics"),
            table.snapshot().clone(),
        );
        self.order_all(|| Order::Replace { table: Box::new(table.clone()), same_links });
    }

    /// Returns once every core has applied all of `changes`.
    pub fn apply(&self, changes: &Arc<Changes>) {
        self.apply_some(changes, changes.all());
    }

    fn apply_some(&self, changes: &Arc<Changes>, records: Range<usize>) {
        for first in records.clone().step_by(CHANGES_PER_ITERATION_MAX) {
            let end = records.end.min(first + CHANGES_PER_ITERATION_MAX);
            self.order_all(|| Order::Apply { changes: changes.clone(), records: first..end });
        }
    }

    /// Each core takes the bracketed changes and the rules between two requests.
    pub fn switch(&self, changes: &Arc<Changes>, rules: &Arc<Rules>, takedowns: &Arc<Takedowns>) {
        let whole = changes.bracketed().unwrap_or_default();
        self.apply_some(changes, 0..whole.start);
        self.order_all(|| Order::Switch {
            changes: changes.clone(),
            records: whole.clone(),
            rules: rules.clone(),
            takedowns: takedowns.clone(),
        });
        self.apply_some(changes, whole.end..changes.all().end);
    }

    pub fn set_rules(&self, rules: &Arc<Rules>, takedowns: &Arc<Takedowns>) {
        self.order_all(|| Order::Rules { rules: rules.clone(), takedowns: takedowns.clone() });
    }

    pub fn set_credentials(&self, credentials: &Credentials) {
        self.order_all(|| Order::Credentials(credentials.clone()));
    }

    pub fn start_accepting(&self, groups: &[Vec<Listener>], steer: bool) {
        let mut orders = self.cpus.iter().enumerate().map(|(reactor, &cpu)| {
            let listeners = listen::share(groups, reactor, self.count());
            for listener in &listeners {
                listener.prefer(cpu.filter(|_| steer));
                listener.defer_if_secure();
            }
            Order::Accept(listeners)
        });
        self.order_all(|| orders.next().expect("one for each core"));
    }

    /// Each reactor has one of the `inboxes`.
    pub fn start_reading_datagrams(
        &self,
        groups: &[Vec<UdpListener>],
        inboxes: Vec<Inbox>,
        inherited: &Arc<FirstIds>,
        steer: bool,
    ) {
        let mut orders = inboxes.into_iter().enumerate().map(|(reactor, inbox)| {
            let sockets = listen::share(groups, reactor, self.count());
            for socket in &sockets {
                socket.prefer(self.cpus[reactor].filter(|_| steer));
            }
            Order::ReadDatagrams(Box::new(Datagrams::new(sockets, inbox, inherited.clone())))
        });
        self.order_all(|| orders.next().expect("one for each core"));
    }

    /// Returns once no core reads `addresses`, with the handshakes that they have begun.
    pub fn leave_datagrams(&self, addresses: &[SocketAddr]) -> FirstIds {
        let (sender, of_each_core) = bounded(self.count());
        self.order_all(|| Order::LeaveDatagrams {
            addresses: addresses.into(),
            first_ids: sender.clone(),
        });
        let mut first_ids = FirstIds::default();
        for of_one_core in of_each_core.try_iter() {
            first_ids.merge(of_one_core);
        }
        first_ids
    }

    /// Returns once every connection has ended, or the time for that has.
    pub fn drain(&self, is_replaced: bool) {
        self.order_all(|| Order::Drain { is_replaced });
        // Not under the lock: changes go on reaching the connections that are left.
        let threads: Vec<_> = self
            .cores
            .lock()
            .expect("no holder panics")
            .iter_mut()
            .filter_map(|core| core.thread.take())
            .collect();
        for thread in threads {
            let _ = thread.join();
        }
    }

    fn order_all(&self, mut order: impl FnMut() -> Order) {
        let cores = self.cores.lock().expect("no holder panics");
        for core in cores.iter() {
            let _ = core.orders.send(order());
            core.bell.ring();
        }
        for core in cores.iter() {
            drop(core.receipts.recv());
        }
    }

    pub fn expose(&self, metrics: &mut Exposition) {
        let labels =
            format!("{{version=\"{}\",io=\"{}\"}}", env!("CARGO_PKG_VERSION"), self.io.name());
        metrics.family("engine_info", "The running engine.", [(labels, 1)]);
        metrics.cores(&self.counters);
        let snapshot = self.serving();
        if let Some(bytes) = snapshot.index_bytes() {
            metrics.single(
                "index_bytes",
                "Memory for the filter and the index of a table on disk.",
                bytes,
            );
            metrics.single(
                "cache_bytes",
                "Memory for cached records, on all cores.",
                self.cache_bytes.load(Relaxed) * self.count(),
            );
        }
        metrics.single(
            "snapshot_damaged",
            "Whether a part of the snapshot being served has failed its checksum.",
            u8::from(snapshot.is_damaged()),
        );
        metrics.single("snapshot_links", "Links in the snapshot being served.", snapshot.links());
        metrics.single(
            "snapshot_bytes",
            "Size of the snapshot being served.",
            snapshot.file_bytes(),
        );
    }
}

fn spawn(
    number: usize,
    cpu: Option<usize>,
    server: Server<Mapping>,
    io: Option<Io>,
    workers: Sender<Job>,
) -> io::Result<(Core, Io)> {
    let bell = Arc::new(Bell::new()?);
    let (orders, their_orders) = bounded(1);
    let (their_receipts, receipts) = bounded(1);
    let mut reactor = Reactor::new(server, bell.clone(), their_orders, their_receipts, workers);
    let (report, started) = bounded(1);
    let name = format!("reactor-{}", cpu.unwrap_or(number));
    let thread = std::thread::Builder::new().name(name).spawn(move || {
        if let Some(cpu) = cpu {
            pin_to(cpu);
        }
        let driver = match Driver::new(io) {
            Ok(driver) => driver,
            Err(cause) => {
                let _ = report.send(Err(cause));
                return;
            }
        };
        let _ = report.send(Ok(driver.io()));
        if let Err(cause) = driver.run(&mut reactor) {
            // Its listener would go on taking a share of the visitors and answer none.
            tracing::error!("reactor {number} has failed: {cause}");
            std::process::abort();
        }
    })?;
    let used = started.recv().map_err(io::Error::other)??;
    Ok((Core { orders, receipts, bell, thread: Some(thread) }, used))
}

fn pin_to(cpu: usize) {
    let mut only = CpuSet::new();
    only.set(cpu);
    if let Err(cause) = sched_setaffinity(None, &only) {
        tracing::warn!("cannot pin a reactor to CPU {cpu}: {cause}");
    }
}

/// Raises the process's limits as far as it may, and gives one reactor's share of connections.
fn share_limits(reactors: &Reactors<'_>) -> Limits {
    for resource in [Resource::Nofile, Resource::Memlock] {
        let mut limit = getrlimit(resource);
        limit.current = limit.maximum;
        let _ = setrlimit(resource, limit);
    }
    let count = reactors.cpus.len();
    let own = DESCRIPTORS_RESERVED
        + (count * (DESCRIPTORS_PER_REACTOR + reactors.listening_descriptors)) as u64;
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).saturating_sub(own);
    let for_visitors = descriptors - descriptors / DESCRIPTORS_PER_EVICTION;
    let connections = reactors.limits.connections_max.min(for_visitors as usize);
    Limits { connections_max: connections.div_ceil(count).max(1), ..reactors.limits }
}
