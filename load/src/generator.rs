//! One thread's load: many connections, driven by polling without sleep.
//!
//! A sleeping generator would wake late for an open loop, and would make the server pay for
//! waking it.

use crate::{Keys, Links, Report, client::Client, keys::Picker, stream::Stream};
use mio::{Events, Interest, Poll, Token, net::TcpStream};
use std::{
    collections::VecDeque,
    io,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// What a desktop browser sends for a link that is clicked.
const BROWSER_HEADERS: &str = "\
    User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36\r\n\
    Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8\r\n\
    Accept-Encoding: gzip, deflate, br, zstd\r\n\
    Accept-Language: en-GB,en;q=0.9\r\n\
    Referer: https://news.example.org/\r\n\
    Sec-Fetch-Dest: document\r\n\
    Sec-Fetch-Mode: navigate\r\n\
    Sec-Fetch-Site: cross-site\r\n\
    Upgrade-Insecure-Requests: 1\r\n";

/// How long answers may stay away once the last request is sent.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);
/// The longest that a generator which sleeps waits for events.
pub(crate) const SLEEP: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    KeepAlive,
    Pipelined(usize),
    ConnectionPerRequest,
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub mode: Mode,
    pub connections: usize,
    pub keys: Keys,
    pub miss_share: f64,
    pub browser_headers: bool,
    /// Whole lines, each with its ending.
    pub more_headers: &'static str,
    /// Requests a second, whatever the server does: an open loop. `None` is a closed loop.
    pub rate: Option<f64>,
    pub seed: u64,
    pub tls: bool,
}

impl Default for Plan {
    fn default() -> Self {
        let keys = Keys::Zipf(0.95);
        Self {
            mode: Mode::KeepAlive,
            connections: 64,
            keys,
            miss_share: 0.0,
            browser_headers: false,
            more_headers: "",
            rate: None,
            seed: 1,
            tls: false,
        }
    }
}

/// Keeps its connections from one [`Generator::run`] to the next.
pub struct Generator {
    plan: Plan,
    /// Counts the requests sent, for writes to keep pace with.
    pub sent: Arc<AtomicU64>,
    /// Waits for events and does not poll, for when it shares its CPU with other clients.
    pub sleeps: bool,
    server: SocketAddr,
    host: String,
    /// All that follows the value of `Host`.
    tail: String,
    links: Arc<dyn Links>,
    picker: Picker,
    poll: Poll,
    clients: Vec<Client>,
    /// The clients that can take a request.
    free: VecDeque<usize>,
}

impl Generator {
    /// `host` is sent for the links that name none.
    pub fn new(
        server: SocketAddr,
        host: &str,
        links: Arc<dyn Links>,
        plan: Plan,
    ) -> io::Result<Self> {
        let browser = if plan.browser_headers { BROWSER_HEADERS } else { "" };
        let close =
            if plan.mode == Mode::ConnectionPerRequest { "Connection: close\r\n" } else { "" };
        Ok(Self {
            plan,
            sent: Arc::default(),
            sleeps: false,
            server,
            host: host.into(),
            tail: format!("\r\n{browser}{}{close}\r\n", plan.more_headers),
            picker: Picker::new(plan.keys, links.count(), plan.seed),
            links,
            poll: Poll::new()?,
            clients: (0..plan.connections).map(|_| Client::default()).collect(),
            free: (0..plan.connections).collect(),
        })
    }

    /// Picks a link and writes the request for it.
    pub fn next_request(&mut self, out: &mut Vec<u8>) -> u64 {
        let miss = self.picker.random.f64() < self.plan.miss_share;
        let link = self.picker.pick() + if miss { self.links.count() } else { 0 };
        out.extend_from_slice(b"GET ");
        self.links.write_target(link, out);
        out.extend_from_slice(b" HTTP/1.1\r\nHost: ");
        out.extend_from_slice(self.links.host(link).unwrap_or(&self.host).as_bytes());
        out.extend_from_slice(self.tail.as_bytes());
        link
    }

    /// Drops every connection, for a server that has been restarted.
    pub fn reconnect(&mut self) {
        self.clients.fill_with(Client::default);
    }

    /// Sends for `duration`, then waits for what is outstanding.
    pub fn run(&mut self, duration: Duration) -> io::Result<Report> {
        self.fill(Report::default(), duration)
    }

    /// Also gives each latency, in the order of the answers.
    pub fn run_keeping_latencies(
        &mut self,
        duration: Duration,
    ) -> io::Result<(Report, Vec<Duration>)> {
        let expected = self.plan.rate.unwrap_or_default() * duration.as_secs_f64();
        // Written once beforehand, so that no page fault falls into the run.
        let mut latencies = std::hint::black_box(vec![Duration::MAX; expected as usize + 1]);
        latencies.clear();
        let report = Report { latencies: Some(latencies), ..Report::default() };
        let mut report = self.fill(report, duration)?;
        let latencies = report.latencies.take().unwrap_or_default();
        Ok((report, latencies))
    }

    fn fill(&mut self, mut report: Report, duration: Duration) -> io::Result<Report> {
        let mut events = Events::with_capacity(64);
        let mut buffer = vec![0; 64 << 10];
        let depth = if let Mode::Pipelined(depth) = self.plan.mode { depth } else { 1 };
        let start = Instant::now();
        let mut now = start;
        let mut sends = 0u64;
        loop {
            let sends_before = sends;
            let mut has_more = true;
            // Bounded, since a client that fails at once is free again at once.
            for _ in 0..=self.free.len() {
                let due = self.plan.rate.map_or(now, |rate| {
                    start + Duration::from_secs_f64((sends * depth as u64) as f64 / rate)
                });
                has_more = due < start + duration && !self.picker.exhausted();
                if !has_more || due > now {
                    break;
                }
                let Some(id) = self.free.pop_front() else { break };
                let counted_from = if self.plan.rate.is_some() { due } else { Instant::now() };
                self.send(id, depth, counted_from, &mut report);
                sends += 1;
            }
            if (!has_more && self.free.len() == self.clients.len())
                || now > start + duration + PATIENCE
            {
                break;
            }
            let wait = if self.sleeps { SLEEP } else { Duration::ZERO };
            match self.poll.poll(&mut events, Some(wait)) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
            for event in &events {
                self.attend(event, &mut buffer, &mut report);
            }
            let before = std::mem::replace(&mut now, Instant::now());
            if events.is_empty() && sends == sends_before {
                report.idle += now - before;
            }
        }
        if self.free.len() < self.clients.len() {
            for client in &mut self.clients {
                client.fail("no answer came", &mut report);
            }
            self.free = (0..self.clients.len()).collect();
        }
        report.elapsed = now - start;
        Ok(report)
    }

    fn send(&mut self, id: usize, depth: usize, due: Instant, report: &mut Report) {
        let mut unsent = std::mem::take(&mut self.clients[id].unsent);
        for _ in 0..depth {
            if self.picker.exhausted() {
                break;
            }
            let link = self.next_request(&mut unsent);
            self.clients[id].asked.push_back((link, due));
        }
        self.clients[id].unsent = unsent;
        self.sent.fetch_add(depth as u64, Relaxed);
        if let Err(cause) = self.connect(id).and_then(|()| self.clients[id].flush()) {
            self.clients[id].fail(cause, report);
            self.free.push_back(id);
        }
    }

    fn connect(&mut self, id: usize) -> io::Result<()> {
        if self.clients[id].stream.is_none() {
            let mut stream = TcpStream::connect(self.server)?;
            if self.plan.mode != Mode::ConnectionPerRequest || self.plan.tls {
                stream.set_nodelay(true)?;
            }
            self.poll.registry().register(
                &mut stream,
                Token(id),
                Interest::READABLE | Interest::WRITABLE,
            )?;
            self.clients[id].stream =
                Some(Stream::new(stream, self.plan.tls.then_some(&self.host))?);
        }
        Ok(())
    }

    fn attend(&mut self, event: &mio::event::Event, buffer: &mut [u8], report: &mut Report) {
        let client = &mut self.clients[event.token().0];
        let is_busy = |client: &Client| !client.asked.is_empty() || client.ending;
        let was_busy = is_busy(client);
        let mut outcome = Ok(());
        if event.is_readable() || event.is_error() {
            outcome = client.read(buffer, event.is_read_closed(), &*self.links, report);
        }
        // After the read, which may have moved a handshake on.
        if let Err(cause) = outcome.and_then(|()| client.flush()) {
            client.fail(cause, report);
        }
        if was_busy && !is_busy(client) {
            self.free.push_back(event.token().0);
        }
    }
}
