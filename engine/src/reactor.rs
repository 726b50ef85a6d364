//! What both drivers share: the server, orders from other threads, and when to wake.

use crate::{
    clock::Now,
    datagrams::Datagrams,
    errand::{Errand, Finding, Report},
    limits::{DRAIN_MS_MAX, DrainWaits, EVICTION_WAIT_MS, EVICTIONS_FOR_DESCRIPTORS, TICK_MS},
    listen::Listener,
    server::{Server, TurnedAway},
    transport::{acceptor::Credentials, quic::FirstIds},
};
use carom_table::{Cache, Mapping, Rules, Table, Takedowns, feed::Changes};
use crossbeam_channel::{Receiver, Sender};
use rustix::net::SendFlags;
use std::{
    io,
    net::{IpAddr, SocketAddr},
    ops::Range,
    os::fd::OwnedFd,
    sync::Arc,
    time::Instant,
};

/// What another thread has a reactor do between two batches of requests.
pub enum Order {
    /// With `same_links`, what the reactor has cached still holds.
    Replace {
        table: Box<Table<Mapping>>,
        same_links: bool,
    },
    Cache(Cache),
    Apply {
        changes: Arc<Changes>,
        records: Range<usize>,
    },
    Rules {
        rules: Arc<Rules>,
        takedowns: Arc<Takedowns>,
    },
    /// `Apply` and `Rules` in one, so that no request sees one without the other.
    Switch {
        changes: Arc<Changes>,
        records: Range<usize>,
        rules: Arc<Rules>,
        takedowns: Arc<Takedowns>,
    },
    Credentials(Credentials),
    Accept(Vec<Listener>),
    ReadDatagrams(Box<Datagrams>),
    /// A successor reads these addresses from now on, and has to know of our handshakes.
    LeaveDatagrams {
        addresses: Vec<SocketAddr>,
        first_ids: Sender<FirstIds>,
    },
    Drain {
        is_replaced: bool,
    },
}

/// Reading the precise clock for every iteration would show in the cost of a request.
const TIMED_ONE_ITERATION_IN: u64 = 16;
/// The answers to plain connections that are turned away.
const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
const CLIENT_HAS_TOO_MANY: &[u8] = b"HTTP/1.1 429 Too Many Requests\r\nRetry-After: 1\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
/// What is read of a request that is turned away.
const REFUSED_REQUEST_BYTES: usize = 2048;
/// What a replaced reactor still takes from the queue of each listener.
const ACCEPTS_AFTER_HANDOVER_MAX: usize = 16;

/// Says that an order is carried out. What it has replaced rides along, to be freed off the reactor.
pub type Receipt = Option<Box<dyn Send>>;

/// An eventfd that ends a reactor's wait.
pub struct Bell {
    pub fd: OwnedFd,
}

impl Bell {
    pub fn new() -> io::Result<Self> {
        use rustix::event::{EventfdFlags, eventfd};
        Ok(Self { fd: eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)? })
    }

    /// Drivers watch for the edge and never read the count, which cannot fill up in a lifetime.
    pub fn ring(&self) {
        let _ = rustix::io::write(&self.fd, &1u64.to_ne_bytes());
    }
}

/// An errand on its way to another thread.
pub struct Job {
    pub errand: Errand,
    pub reply: Reply,
}

/// The way back to the request that an errand is for.
pub struct Reply {
    number: u64,
    reports: Sender<(u64, Report)>,
    bell: Arc<Bell>,
}

impl Reply {
    pub fn send(self, report: Report) {
        let _ = self.reports.send((self.number, report));
        self.bell.ring();
    }

    pub fn find(self, finding: Finding) {
        self.send(Report::Finding(finding));
    }
}

/// A new connection.
pub struct Accepted {
    pub socket: OwnedFd,
    pub secure: bool,
    /// The peer's, if the call that accepted it has given that too.
    pub address: Option<IpAddr>,
    /// The listener's.
    pub port: u16,
}

impl Accepted {
    fn take(listener: &Listener) -> io::Result<Self> {
        let (stream, peer) = listener.socket.accept()?;
        let port = listener.address.port();
        Ok(Self { socket: stream.into(), secure: listener.secure, address: Some(peer.ip()), port })
    }
}

pub struct Reactor {
    pub server: Server<Mapping>,
    pub listeners: Vec<Listener>,
    pub datagrams: Option<Box<Datagrams>>,
    pub bell: Arc<Bell>,
    orders: Receiver<Order>,
    receipts: Sender<Receipt>,
    workers: Sender<Job>,
    reports: Receiver<(u64, Report)>,
    /// The other end of `reports`, which each reply gets a copy of.
    return_address: Sender<(u64, Report)>,
    drain_deadline_ms: Option<u64>,
    /// Accepting has failed, and rests until then.
    accept_again_ms: Option<u64>,
    started: bool,
    replaced: bool,
    iteration: u64,
    /// Set in the iterations whose latency is sampled.
    timed: Option<Sample>,
}

/// The start of an iteration.
struct Sample {
    start: Instant,
    answers_before: u64,
}

impl Reactor {
    pub fn new(
        server: Server<Mapping>,
        bell: Arc<Bell>,
        orders: Receiver<Order>,
        receipts: Sender<Receipt>,
        workers: Sender<Job>,
    ) -> Self {
        let (return_address, reports) = crossbeam_channel::unbounded();
        Self {
            server,
            listeners: Vec::new(),
            datagrams: None,
            bell,
            orders,
            receipts,
            workers,
            reports,
            return_address,
            drain_deadline_ms: None,
            accept_again_ms: None,
            started: false,
            replaced: false,
            iteration: 0,
            timed: None,
        }
    }

    #[inline]
    pub fn begin_iteration(&mut self) {
        self.server.set_time(Now::read());
        self.iteration += 1;
        if self.iteration.is_multiple_of(TIMED_ONE_ITERATION_IN) {
            self.timed = Some(Sample {
                start: Instant::now(),
                answers_before: self.server.counters().requests(),
            });
        }
    }

    /// The number of the current iteration.
    pub fn iteration(&self) -> u64 {
        self.iteration
    }

    #[inline]
    pub fn end_iteration(&mut self) {
        if let Some(Sample { start, answers_before }) = self.timed.take() {
            let counters = self.server.counters();
            counters.latency.record(start.elapsed(), counters.requests() - answers_before);
        }
    }

    /// Ends an iteration's input: answers, and takes one order if the bell has `rung`.
    #[inline]
    pub fn answer(&mut self, rung: bool) {
        let now_ms = self.server.now().steady_ms;
        self.accept_again_ms.take_if(|at_ms| *at_ms <= now_ms);
        if rung {
            for (number, report) in self.reports.try_iter() {
                self.server.errand_done(number, report);
            }
        }
        if let Some(datagrams) = &mut self.datagrams {
            self.server.set_precise_time(Instant::now());
            datagrams.receive(&mut self.server);
        }
        self.server.answer();
        while let Some((number, errand)) = self.server.next_errand() {
            let reports = self.return_address.clone();
            let reply = Reply { number, reports, bell: self.bell.clone() };
            let _ = self.workers.send(Job { errand, reply });
        }
        if rung {
            self.take_order();
        }
    }

    /// Call it once no connection is left that has changed.
    #[inline]
    pub fn send_datagrams(&mut self) {
        if let Some(datagrams) = &mut self.datagrams {
            datagrams.send(&mut self.server);
        }
    }

    /// Whether the next iteration has work even if nothing more happens.
    #[inline]
    pub fn has_backlog(&self) -> bool {
        self.server.has_backlog() || self.datagrams.as_ref().is_some_and(|it| it.has_backlog())
    }

    /// The next order is given only after the receipt, so visitors are served between them.
    fn take_order(&mut self) {
        let Ok(order) = self.orders.try_recv() else { return };
        let start_us = thread_cpu_us();
        let receipt = self.carry_out(order);
        let _ = self.receipts.send(receipt);
        let longest = &self.server.counters().longest_order_us;
        longest.set(longest.get().max(thread_cpu_us() - start_us));
    }

    fn carry_out(&mut self, order: Order) -> Receipt {
        match order {
            Order::Cache(cache) => {
                Some(Box::new(std::mem::replace(&mut self.server.table_mut().cache, cache)))
            }
            Order::Replace { mut table, same_links } => {
                table.succeed(self.server.table_mut(), same_links);
                std::mem::swap(self.server.table_mut(), &mut table);
                self.server.set_table_known(true);
                Some(table)
            }
            Order::Apply { changes, records } => {
                self.server.table_mut().apply(&changes, records);
                None
            }
            Order::Rules { rules, takedowns } => self.set_rules(rules, takedowns),
            Order::Switch { changes, records, rules, takedowns } => {
                self.server.table_mut().apply(&changes, records);
                self.set_rules(rules, takedowns)
            }
            Order::Credentials(credentials) => {
                self.server.set_credentials(&credentials);
                None
            }
            Order::Accept(listeners) => {
                self.listeners = listeners;
                self.started = true;
                None
            }
            Order::ReadDatagrams(datagrams) => {
                self.datagrams = Some(datagrams);
                None
            }
            Order::LeaveDatagrams { addresses, first_ids } => {
                if let Some(datagrams) = &mut self.datagrams {
                    datagrams.leave_to_successor(&addresses);
                    let _ = first_ids.send(self.server.claim_first_ids());
                }
                None
            }
            Order::Drain { is_replaced } => {
                self.replaced = is_replaced;
                self.drain_deadline_ms = Some(self.server.now().steady_ms + DRAIN_MS_MAX);
                let waits =
                    if is_replaced { DrainWaits::AFTER_UPGRADE } else { DrainWaits::BEFORE_STOP };
                self.server.drain(waits);
                None
            }
        }
    }

    fn set_rules(&mut self, rules: Arc<Rules>, takedowns: Arc<Takedowns>) -> Receipt {
        let table = self.server.table_mut();
        let old_rules = std::mem::replace(&mut table.rules, rules);
        let old_takedowns = std::mem::replace(&mut table.takedowns, takedowns);
        Some(Box::new((old_rules, old_takedowns)))
    }

    /// When the driver has to wake even if nothing happens. An idle engine never has to.
    #[inline]
    pub fn wake_at_ms(&self) -> Option<u64> {
        // Rounded up, so that deadlines that are close together take one wake-up.
        let deadline_ms = self.server.earliest_deadline_ms();
        let tick_ms = deadline_ms.and_then(|at_ms| at_ms.checked_next_multiple_of(TICK_MS));
        let quic_ms = self.datagrams.as_ref().and_then(|it| it.wake_at_ms(&self.server));
        let drain_ms = self.drain_deadline_ms.map(|at_ms| {
            self.server.expects_clients_until_ms().map_or(at_ms, |until_ms| until_ms.min(at_ms))
        });
        [tick_ms, quic_ms, self.accept_again_ms, drain_ms].into_iter().flatten().min()
    }

    pub fn draining(&self) -> bool {
        self.drain_deadline_ms.is_some()
    }

    pub fn accepting(&self) -> bool {
        self.started && !self.draining() && self.accept_again_ms.is_none()
    }

    pub fn finished(&self) -> bool {
        self.drain_deadline_ms.is_some_and(|at_ms| {
            let is_idle = self.server.open_count() == 0
                && self.listeners.is_empty()
                && self.server.expects_clients_until_ms().is_none();
            is_idle || self.server.now().steady_ms >= at_ms
        })
    }

    /// Takes up to `most` connections from a listener's queue.
    pub fn accept(
        &mut self,
        listener: usize,
        most: usize,
        mut adopt: impl FnMut(&mut Self, Accepted),
    ) {
        for _ in 0..most {
            match Accepted::take(&self.listeners[listener]) {
                Ok(accepted) => adopt(self, accepted),
                Err(error) => return self.accept_failed(error.raw_os_error().unwrap_or(0)),
            }
        }
    }

    /// Gives a new socket its number, or turns it away.
    pub fn admit(&mut self, accepted: &Accepted) -> Option<usize> {
        let &Accepted { ref socket, secure, address, port } = accepted;
        let refusal = match self.server.accept(secure, || address.or_else(|| peer_address(socket)))
        {
            Ok(id) => {
                if secure {
                    self.server.advertise_http3(id, port);
                }
                return Some(id);
            }
            // An answer would take the handshake that is being spared.
            Err(_) if secure => return None,
            Err(TurnedAway::Full) => FULL,
            Err(TurnedAway::ClientHasTooMany) => CLIENT_HAS_TOO_MANY,
        };
        // Closing on an unread request would reset the connection ahead of the answer.
        let _ = rustix::net::recv(
            socket,
            &mut [0; REFUSED_REQUEST_BYTES],
            rustix::net::RecvFlags::DONTWAIT,
        );
        let _ = rustix::net::send(socket, refusal, SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
        None
    }

    /// Out of descriptors or memory, the listener stays ready, and trying again at once would spin.
    pub fn accept_failed(&mut self, errno: i32) {
        let evicted = match errno {
            libc::EMFILE | libc::ENFILE => {
                (0..EVICTIONS_FOR_DESCRIPTORS).take_while(|_| self.server.evict()).count()
            }
            libc::ENOBUFS | libc::ENOMEM | libc::EPERM | libc::EINVAL => 0,
            _ => return,
        };
        self.server.counters().accept_errors.add(1);
        let rest_ms = if evicted > 0 { EVICTION_WAIT_MS } else { TICK_MS };
        self.accept_again_ms = Some(self.server.now().steady_ms + rest_ms);
    }

    /// Closes the listeners. Gives the queued connections that this would reset.
    pub fn close_listeners(&mut self) -> Vec<Accepted> {
        let queued =
            |listener: Listener| std::iter::from_fn(move || Accepted::take(&listener).ok());
        // A successor takes most of the queue. But a connection that has woken only this reactor
        // would wait there until the next one came.
        let most = if self.replaced { ACCEPTS_AFTER_HANDOVER_MAX } else { usize::MAX };
        self.listeners.drain(..).flat_map(|listener| queued(listener).take(most)).collect()
    }
}

fn peer_address(socket: &OwnedFd) -> Option<IpAddr> {
    let address = rustix::net::getpeername(socket).ok().flatten()?;
    SocketAddr::try_from(address).ok().map(|address| address.ip())
}

/// The CPU time that the calling thread has used.
fn thread_cpu_us() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.tv_sec as u64 * 1_000_000 + time.tv_nsec as u64 / 1000
}
