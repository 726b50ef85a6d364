//! The reactor threads, seen from outside: starting them and giving them orders.

use crate::{
    Certificates, Config, Listener,
    budget::Budget,
    driver::{Driver, Io},
    error::{Doing, Error},
    limits::{CHANGES_PER_TURN_MAX, DESCRIPTORS_RESERVED, Limits},
    listen,
    metrics::{CoreCounters, Exposition},
    reactor::{Bell, Order, Reactor, Receipt},
    server::Http,
};
use carom_table::{Cache, Mapping, Rules, Snapshot, Table, feed::Changes};
use crossbeam_channel::{Receiver, Sender, bounded};
use rustix::{
    process::{Resource, getrlimit, setrlimit},
    thread::{CpuSet, sched_getaffinity, sched_setaffinity},
};
use std::{
    io,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread::JoinHandle,
};

struct Core {
    orders: Sender<Order>,
    receipts: Receiver<Receipt>,
    bell: Arc<Bell>,
    thread: Option<JoinHandle<()>>,
}

pub struct Cores {
    pub io: Io,
    cpus: Vec<usize>,
    cores: Mutex<Vec<Core>>,
    counters: Vec<Arc<CoreCounters>>,
    serving: Mutex<Arc<Snapshot<Mapping>>>,
    budget: Option<Budget>,
    /// On each core.
    cache_bytes: AtomicUsize,
}

impl Cores {
    /// `equip` completes each reactor's HTTP core. None accepts before [`Cores::start_accepting`].
    pub fn start(
        config: &Config,
        cpus: &[usize],
        budget: Option<Budget>,
        table: &Table<Mapping>,
        equip: impl Fn(&mut Http<Mapping>),
    ) -> Result<Self, Error> {
        let limits = share_limits(config, cpus.len());
        let (mut cores, mut counters, mut io) = (Vec::new(), Vec::new(), config.io);
        for &cpu in cpus {
            let mut http = Http::new(table.clone(), limits);
            equip(&mut http);
            counters.push(http.counters().clone());
            let (core, used) = spawn(cpu, http, io).doing("start a reactor")?;
            // After one refusal the others need not try, nor log it again.
            io = if used == Io::Epoll { Some(used) } else { config.io };
            cores.push(core);
        }
        if budget.is_none() {
            warm(table.snapshot());
        }
        let serving = Mutex::new(table.snapshot().clone());
        let cores = Self {
            io: io.unwrap_or(Io::Uring),
            cpus: cpus.into(),
            cores: Mutex::new(cores),
            counters,
            serving,
            budget,
            cache_bytes: 0.into(),
        };
        cores.make_room(table.snapshot()).map(|()| cores)
    }

    /// Under a budget, sizes the caches so that the index of `next` fits beside the one in use.
    pub fn make_room(&self, next: &Snapshot<Mapping>) -> Result<(), Error> {
        let Some(budget) = self.budget else { return Ok(()) };
        let most =
            budget.cache_bytes(next.index_bytes_max().max(self.serving().index_bytes_max()))?;
        // A new cache starts empty, so it leaves the table some room to grow.
        if !(most / 2..=most).contains(&self.cache_bytes.load(Relaxed)) {
            self.cache_bytes.store(most / 8 * 7, Relaxed);
            self.order_all(|| Order::Cache(Cache::new(most / 8 * 7)));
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
        let all = changes.all();
        for first in all.clone().step_by(CHANGES_PER_TURN_MAX) {
            self.order_all(|| {
                Order::Apply(changes.clone(), first..all.end.min(first + CHANGES_PER_TURN_MAX))
            });
        }
    }

    /// The caller still holds the old rules, so that no reactor has to free them.
    pub fn set_rules(&self, rules: &Arc<Rules>) {
        self.order_all(|| Order::Rules(rules.clone()));
    }

    pub fn set_certificates(&self, certificates: &Arc<Certificates>) {
        self.order_all(|| Order::Certificates(certificates.clone()));
    }

    pub fn start_accepting(&self, listeners: &[Vec<Listener>], steer: bool) {
        let mut shares = self.cpus.iter().enumerate().map(|(reactor, &cpu)| {
            let share = listen::share(listeners, reactor, self.count());
            share.iter().for_each(|listener| listener.prefer(steer.then_some(cpu)));
            share
        });
        self.order_all(|| Order::Accept(shares.next().unwrap_or_default()));
    }

    /// Returns once every connection has ended, or the time for that has.
    pub fn drain(&self, replaced: bool) {
        self.order_all(|| Order::Drain { replaced });
        // Not under the lock: changes go on reaching the connections that are left.
        let threads: Vec<_> = self
            .cores
            .lock()
            .expect("no holder panics")
            .iter_mut()
            .filter_map(|core| core.thread.take())
            .collect();
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }

    fn order_all(&self, mut order: impl FnMut() -> Order) {
        let cores = self.cores.lock().expect("no holder panics");
        for core in cores.iter() {
            let _ = core.orders.send(order());
            core.bell.ring();
        }
        cores.iter().for_each(|core| drop(core.receipts.recv()));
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
        metrics.single("snapshot_links", "Links in the snapshot being served.", snapshot.links());
        metrics.single(
            "snapshot_bytes",
            "Size of the snapshot being served.",
            snapshot.file_bytes(),
        );
    }
}

/// A restart answers at once and faults the table in behind the first requests.
fn warm(snapshot: &Arc<Snapshot<Mapping>>) {
    let (snapshot, watched) = (snapshot.clone(), Arc::downgrade(snapshot));
    crate::spawn("warmer", move || snapshot.backing().warm(|| Weak::strong_count(&watched) > 1));
}

fn spawn(cpu: usize, http: Http<Mapping>, io: Option<Io>) -> io::Result<(Core, Io)> {
    let bell = Arc::new(Bell::new()?);
    let ((orders, their_orders), (their_receipts, receipts)) = (bounded(1), bounded(1));
    let mut reactor = Reactor::new(http, bell.clone(), their_orders, their_receipts);
    let (report, started) = bounded(1);
    let thread = std::thread::Builder::new().name(format!("reactor-{cpu}")).spawn(move || {
        let mut only = CpuSet::new();
        only.set(cpu);
        if let Err(cause) = sched_setaffinity(None, &only) {
            tracing::warn!("cannot pin a reactor to CPU {cpu}: {cause}");
        }
        let driver = match Driver::new(io) {
            Ok(driver) => driver,
            Err(cause) => return drop(report.send(Err(cause))),
        };
        let _ = report.send(Ok(driver.io()));
        if let Err(cause) = driver.run(&mut reactor) {
            // Its listener would go on taking a share of the visitors and answer none.
            tracing::error!("the reactor on CPU {cpu} has failed: {cause}");
            std::process::abort();
        }
    })?;
    let used = started.recv().map_err(io::Error::other)??;
    Ok((Core { orders, receipts, bell, thread: Some(thread) }, used))
}

pub fn choose_cpus(wanted: Option<usize>) -> Result<Vec<usize>, Error> {
    let allowed =
        sched_getaffinity(None).map_err(io::Error::from).doing("read the CPU affinity")?;
    // Unlike the affinity, this heeds a container's CPU quota.
    let wanted =
        wanted.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let cpus: Vec<_> =
        (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).take(wanted).collect();
    if cpus.len() < wanted {
        return Err(Error::Setup(format!(
            "--cores is {wanted}, but this process may run on only {} CPUs",
            cpus.len()
        )));
    }
    Ok(cpus)
}

/// Raises the process's limits as far as it may, and gives one reactor's share of connections.
fn share_limits(config: &Config, reactors: usize) -> Limits {
    for resource in [Resource::Nofile, Resource::Memlock] {
        let mut limit = getrlimit(resource);
        limit.current = limit.maximum;
        let _ = setrlimit(resource, limit);
    }
    let own = DESCRIPTORS_RESERVED
        + (reactors * (2 + config.listen.len() + config.tls_listen.len())) as u64;
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).saturating_sub(own);
    let connections = config.limits.connections_max.min(descriptors as usize);
    Limits { connections_max: connections.div_ceil(reactors).max(1), ..config.limits }
}
