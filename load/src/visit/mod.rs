//! Visits: each is a new connection, a TLS handshake and one request over HTTP/2.
//!
//! `Visits` starts them on time and polls their sockets. A `Connection` moves one visit's bytes and
//! keeps its `Trace`. What the bytes say is up to a `Dialogue`: a browser's, or a replay of the
//! sizes and pauses of one.

mod browser;
mod chrome;
mod connection;
mod dialogue;
mod frame;
mod packets;
mod replay;
mod response;
mod trace;

pub use connection::Ending;
pub use packets::Packets;
pub use trace::{Closing, Exchange, Handshake, Script, Trace};

use crate::{Keys, Links, Plan, Report, TlsClient, generator::PATIENCE};
use connection::{Connection, Phase};
use dialogue::Dialogue;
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

/// One thread's visits to one server. Like [`crate::Generator`], it polls without sleep.
pub struct Visits {
    server: SocketAddr,
    plan: VisitPlan,
    next_dialogue: Box<dyn FnMut() -> Box<dyn Dialogue>>,
    poll: Poll,
    /// No token is used twice, so a late event or timer cannot reach another visit.
    next_token: Token,
    under_way: HashMap<Token, Connection>,
    /// Answered, and open until the server closes them.
    staying: HashMap<Token, Connection>,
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
        Self::with(server, plan, Box::new(move || Box::new(browsers.open())))
    }

    /// Visits that only move the script's bytes, for a server that knows the same script.
    pub fn replaying(server: SocketAddr, script: &Script, plan: VisitPlan) -> io::Result<Self> {
        let ending = match script.closing {
            Closing::ByClient { after, .. } => Ending::CloseAfter(after),
            Closing::ByServer | Closing::LeftOpen => plan.ending,
        };
        let replay = replay::Replay::new(script);
        Self::with(server, VisitPlan { ending, ..plan }, Box::new(move || Box::new(replay.clone())))
    }

    fn with(
        server: SocketAddr,
        plan: VisitPlan,
        next_dialogue: Box<dyn FnMut() -> Box<dyn Dialogue>>,
    ) -> io::Result<Self> {
        Ok(Self {
            server,
            plan,
            next_dialogue,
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
            match self.poll.poll(&mut events, Some(Duration::ZERO)) {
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
        let opened = Connection::open(self.server, (self.next_dialogue)(), self.plan.ending, due)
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
            }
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
                self.traces.push(visit.finish());
                self.staying.extend(self.under_way.remove_entry(&token));
            }
            Phase::Ended => {
                self.traces.push(visit.finish());
                self.under_way.remove(&token);
            }
            Phase::Asking | Phase::Idle { .. } | Phase::Closing => {}
        }
    }
}
