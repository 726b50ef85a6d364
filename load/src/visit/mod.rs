//! Visits: each is a new connection, a TLS handshake and one request over HTTP/2 or HTTP/3.
//!
//! `Visits` starts them on time and polls their sockets. Over TCP, a `Connection` moves one visit's
//! bytes and keeps its `Trace`. What the bytes say is up to a `Dialogue`: a browser's, or a replay of the
//! sizes and pauses of one.

mod browser;
mod chrome;
mod connection;
mod dialogue;
mod frame;
mod http3;
mod life;
mod packets;
pub(crate) mod quic;
mod replay;
mod response;
mod trace;

pub use life::Ending;
pub use packets::Packets;
pub use trace::{Closing, Exchange, Handshake, Script, Trace};

use crate::{
    Keys, Links, Plan, Report, TlsClient,
    generator::{PATIENCE, SLEEP},
};
use connection::Connection;
use life::{Phase, Visit};
use mio::{Events, Poll, Token};
use std::{
    collections::{HashMap, VecDeque},
    io,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

#[derive(Clone, Copy, Debug)]
pub struct VisitPlan {
    /// Visits a second, whatever the server does. With `None`, each starts when another ends.
    pub rate: Option<f64>,
    pub under_way_max: usize,
    pub ending: Ending,
    /// With `EachOnce`, make no more visits than there are links.
    pub keys: Keys,
}

impl Default for VisitPlan {
    fn default() -> Self {
        Self { rate: None, under_way_max: 64, ending: Ending::BROWSER, keys: Plan::default().keys }
    }
}

/// Opens a visit that was due at this time.
type Opener = Box<dyn FnMut(Instant) -> io::Result<Box<dyn Visit>>>;

/// One thread's visits to one server. Like [`crate::Generator`], it polls without sleep.
pub struct Visits {
    /// Gives up exact times for an idle CPU.
    pub sleeps: bool,
    plan: VisitPlan,
    open: Opener,
    poll: Poll,
    /// No token is used twice, so a late event or timer cannot reach another visit.
    next_token: Token,
    under_way: HashMap<Token, Box<dyn Visit>>,
    /// Answered, and open until the server closes them.
    staying: HashMap<Token, Box<dyn Visit>>,
    /// When to close which visit, soonest first.
    closings: VecDeque<(Instant, Token)>,
    traces: Vec<Trace>,
}

impl Visits {
    pub fn new(
        server: SocketAddr,
        host: &str,
        links: Arc<dyn Links>,
        client: TlsClient,
        plan: VisitPlan,
    ) -> io::Result<Self> {
        let mut browsers = browser::Browsers::new(host, links, client, plan.keys);
        Self::with(plan, move |due| {
            Connection::open(server, Box::new(browsers.open()), plan.ending, due)
        })
    }

    /// They leave no traces. A client that resumes sends its request with its hello.
    pub fn over_quic(
        server: SocketAddr,
        host: &str,
        links: Arc<dyn Links>,
        client: TlsClient,
        plan: VisitPlan,
    ) -> io::Result<Self> {
        let mut browsers = quic::Browsers::new(server, host, links, client, plan);
        Self::with(plan, move |due| browsers.open(due))
    }

    /// Visits that only move the script's bytes, for a server that knows the same script.
    pub fn replaying(server: SocketAddr, script: &Script, plan: VisitPlan) -> io::Result<Self> {
        let ending = match script.closing {
            Closing::ByClient { after, .. } => Ending::CloseAfter(after),
            Closing::ByServer | Closing::LeftOpen => plan.ending,
        };
        let replay = replay::Replay::new(script);
        let open = move |due| Connection::open(server, Box::new(replay.clone()), ending, due);
        Self::with(VisitPlan { ending, ..plan }, open)
    }

    fn with<V: Visit + 'static>(
        plan: VisitPlan,
        mut open: impl FnMut(Instant) -> io::Result<V> + 'static,
    ) -> io::Result<Self> {
        Ok(Self {
            sleeps: false,
            plan,
            open: Box::new(move |due| Ok(Box::new(open(due)?))),
            poll: Poll::new()?,
            next_token: Token(0),
            under_way: HashMap::new(),
            staying: HashMap::new(),
            closings: VecDeque::new(),
            traces: Vec::new(),
        })
    }

    /// The traces of the visits that were answered since the last call.
    pub fn take_traces(&mut self) -> Vec<Trace> {
        std::mem::take(&mut self.traces)
    }

    /// How many answered connections are still open.
    pub fn staying(&self) -> usize {
        self.staying.len()
    }

    /// Makes `count` visits, and returns when each has ended or has settled down to stay.
    pub fn run(&mut self, count: u64) -> io::Result<Report> {
        let mut report = Report::default();
        let mut events = Events::with_capacity(64);
        let mut input = Vec::new();
        let mut started = 0;
        let start = Instant::now();
        let mut last_activity = start;
        while started < count || !self.under_way.is_empty() {
            let now = Instant::now();
            let due = match self.plan.rate {
                Some(rate) => start + Duration::from_secs_f64(started as f64 / rate),
                None => now,
            };
            let starts =
                started < count && due <= now && self.under_way.len() < self.plan.under_way_max;
            if starts {
                self.start(due, &mut report);
                started += 1;
            }
            self.close_those_due(now);
            self.attend_timers(now, &mut input, &mut report);
            let wait = if self.sleeps && !starts { SLEEP } else { Duration::ZERO };
            match self.poll.poll(&mut events, Some(wait)) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
            for event in &events {
                self.attend(event.token(), &mut input, &mut report);
            }
            if starts || !events.is_empty() {
                last_activity = now;
            } else if now - last_activity > PATIENCE && !self.under_way.is_empty() {
                let stuck = self.under_way.drain().count() as u64;
                report.count_failures(stuck + count - started, "the server went silent");
                break;
            } else {
                report.idle += now.elapsed();
            }
        }
        report.elapsed = start.elapsed();
        Ok(report)
    }

    fn start(&mut self, due: Instant, report: &mut Report) {
        let token = self.next_token;
        self.next_token.0 += 1;
        let opened = (self.open)(due)
            .and_then(|mut visit| visit.register(self.poll.registry(), token).map(|()| visit));
        match opened {
            Ok(visit) => _ = self.under_way.insert(token, visit),
            Err(cause) => report.count_failures(1, cause),
        }
    }

    fn close_those_due(&mut self, now: Instant) {
        while let Some((_, token)) = self.closings.pop_front_if(|(at, _)| *at <= now) {
            if let Some(visit) = self.under_way.get_mut(&token) {
                visit.close();
                if visit.phase() == Phase::Ended {
                    self.under_way.remove(&token);
                }
            }
        }
    }

    fn attend_timers(&mut self, now: Instant, input: &mut Vec<u8>, report: &mut Report) {
        let mut due = Vec::new();
        for (token, visit) in &self.under_way {
            if visit.timer().is_some_and(|at| at <= now) {
                due.push(*token);
            }
        }
        for token in due {
            self.attend(token, input, report);
        }
    }

    fn attend(&mut self, token: Token, input: &mut Vec<u8>, report: &mut Report) {
        let Some(visit) = self.under_way.get_mut(&token) else {
            if self.staying.get_mut(&token).is_some_and(|visit| visit.is_closed_by_server(input)) {
                self.staying.remove(&token);
            }
            return;
        };
        let before = visit.phase();
        if let Err(cause) = visit.attend(input, report) {
            report.count_failures(1, cause);
            self.under_way.remove(&token);
            return;
        }
        match visit.phase() {
            Phase::Idle { until } if visit.phase() != before => {
                self.closings.push_back((until, token));
            }
            Phase::Staying => {
                self.traces.extend(visit.finish());
                self.staying.extend(self.under_way.remove_entry(&token));
            }
            Phase::Ended => {
                self.traces.extend(visit.finish());
                self.under_way.remove(&token);
            }
            Phase::Asking | Phase::Idle { .. } | Phase::Closing => {}
        }
    }
}
