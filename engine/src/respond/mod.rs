//! From a request to its response: the limits, the lookup, the pages, and what is noted of it.
//! Nothing here knows how either is encoded.
//!
//! Requests are answered in batches, so that the cache misses of their lookups overlap:
//! [`Responder::begin`] for each as it is parsed, [`Responder::prefetch`] once,
//! [`Responder::respond`] for each, and [`Responder::end_batch`].

mod answer;
mod client;
mod forwarded;
mod guard;
mod html;
mod insecure;
mod protection;
mod refusals;
mod verdict;
mod visitor;

pub use client::{Client, Peer};

use crate::{
    canonical::Canonical,
    errand::{Errand, Finding, Report},
    front::Front,
    limits::{ERRANDS_PER_REQUEST_MAX, Limits},
    message::{Channel, Method, Request, Response, Status},
    metrics::CoreCounters,
    rings::{
        access_log::AccessRecorder,
        clicks::{ClickRecorder, Noted},
    },
    transport::certificates::Certificates,
};
use answer::Answering;
use carom_table::{LookupId, Lookups, Stall, Table, Target, clicks::ClickedKey};
use guard::Guard;
use insecure::Insecure;
use std::sync::Arc;
use visitor::{Kept, KeptRequests, Requester, Surroundings};

/// A request whose lookup has begun. It is valid until the end of its batch.
#[derive(Clone, Copy)]
pub struct Query {
    /// The error is the status of a request that needs no lookup.
    lookup: Result<LookupId, Status>,
    /// The visitor's method, and that of the request which has come here. They differ only where a
    /// proxy asks about a request.
    method: Method,
    pub sent_method: Method,
    /// The place in `Front::canonical` of the site that it is looked up for, and not yet at.
    site: Option<u16>,
    client: Client,
    /// Set if the request may count as a click.
    noted: Option<Noted>,
    /// Its headers and its form, if some link may ask for them.
    kept: Option<Kept>,
    accepts_html: bool,
    /// How many errands have been run for it.
    errands: u8,
    /// The place in `Responder::findings` of what its last errand has brought.
    finding: Option<u32>,
}

impl Query {
    #[inline(always)]
    pub fn refused(status: Status) -> Self {
        Self {
            lookup: Err(status),
            method: Method::Get,
            sent_method: Method::Get,
            site: None,
            client: Client::EXEMPT,
            noted: None,
            kept: None,
            accepts_html: false,
            errands: 0,
            finding: None,
        }
    }

    #[inline(always)]
    fn requester<'a>(
        &self,
        surroundings: &'a Surroundings,
        peer: &'a Peer,
        unix_ms: u64,
    ) -> Requester<'a> {
        let kept = self.kept.unwrap_or_default();
        let mut requester = Requester::new(surroundings, kept, self.method, peer, unix_ms);
        requester.assumes_https = self.canonical(&surroundings.front).map(|site| site.is_https);
        requester
    }

    /// The site whose address the request has spelled otherwise, if any.
    #[inline(always)]
    fn canonical<'a>(&self, front: &'a Front) -> Option<&'a Canonical> {
        front.canonical.get(usize::from(self.site?))
    }
}

/// A query with its own copy of all that it refers to, so that it can outlast its batch.
pub struct SavedQuery {
    query: Query,
    host: Vec<u8>,
    path: Vec<u8>,
    query_string: Vec<u8>,
    noted: Option<Vec<u8>>,
    kept: KeptRequests,
    finding: Option<Finding>,
}

impl SavedQuery {
    pub fn refuse(&mut self, status: Status) {
        self.query.lookup = Err(status);
    }
}

pub enum Outcome<'a> {
    Ready(Response<'a>),
    /// The records with this hash have to be read from disk first.
    OnDisk(u64),
    /// Its report goes to [`Responder::report`], and then the query is asked again.
    Errand(Box<Errand>),
}

pub struct Responder<B> {
    pub table: Table<B>,
    /// Until its first table has come, an engine answers 503 and not 404.
    pub table_known: bool,
    pub certificates: Option<Arc<Certificates>>,
    pub guard: Guard,
    pub clicks: Option<ClickRecorder>,
    pub access_log: Option<AccessRecorder>,
    surroundings: Surroundings,
    lookups: Lookups,
    findings: Vec<Finding>,
    /// Holds a location or a body that is made for one response.
    scratch: Vec<u8>,
}

impl<B: AsRef<[u8]>> Responder<B> {
    pub fn new(table: Table<B>, limits: Limits) -> Self {
        Self {
            table,
            table_known: true,
            certificates: None,
            guard: Guard::new(limits),
            clicks: None,
            access_log: None,
            surroundings: Surroundings::default(),
            lookups: Lookups::never_compiling(),
            findings: Vec::new(),
            scratch: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn front(&self) -> &Front {
        &self.surroundings.front
    }

    pub fn set_front(&mut self, front: Front) {
        self.surroundings.front = front;
    }

    /// Takes what it needs from a request, and begins its lookup. `query` is filled where it lies:
    /// a processor stalls when it copies what it has just written field by field.
    #[inline(always)]
    pub fn begin(&mut self, request: &Request<'_>, peer: &Peer, query: &mut Query) {
        let front = self.front();
        if front.forward_auth || !front.canonical.is_empty() {
            return self.begin_as_meant(request, peer, query);
        }
        self.begin_as_sent(request, peer, query);
    }

    /// For a request that may stand for another.
    #[inline(never)]
    fn begin_as_meant(&mut self, sent: &Request<'_>, peer: &Peer, query: &mut Query) {
        let front = self.front();
        let is_asked_about = front.forward_auth && peer.client == Client::PROXY;
        let named = if is_asked_about { forwarded::named_in(sent) } else { None };
        let request = named.unwrap_or(*sent);
        let site = request.target.and_then(|target| {
            let is_https = peer.is_https(|| request.values("x-forwarded-proto").next());
            front.canonical.iter().position(|site| site.is_spelled_otherwise(target.host, is_https))
        });
        let host = site.map(|at| front.canonical[at].host.clone());
        let target = request.target.map(|target| match &host {
            Some(host) => Target { host: host.as_bytes(), ..target },
            None => target,
        });
        let is_malformed = target.is_none() && is_asked_about;
        self.begin_as_sent(&Request { target, ..request }, peer, query);
        if is_malformed {
            query.lookup = Err(Status::BadRequest);
        }
        query.sent_method = sent.method;
        query.site = site.map(|at| at as u16);
    }

    #[inline(always)]
    fn begin_as_sent(&mut self, request: &Request<'_>, peer: &Peer, query: &mut Query) {
        query.lookup = match request.target {
            Some(target) => Ok(self.lookups.ask(&self.table, target)),
            None => Err(Status::MethodNotAllowed),
        };
        query.method = request.method;
        query.sent_method = request.method;
        query.accepts_html = request.accepts_html;
        let Surroundings { front, requests, .. } = &mut self.surroundings;
        query.client = peer.client_of(request, front, &mut self.scratch);
        let is_kept = self.table.may_have_extensions();
        if is_kept {
            query.kept = Some(requests.keep(request));
        }
        // The form of a protected link is posted, and that is its click.
        let may_count = request.method == Method::Get || (!request.method.only_reads() && is_kept);
        if let Some(clicks) = &mut self.clicks
            && may_count
        {
            query.noted = clicks.note(request.headers, peer.named_country(request, front));
        }
    }

    #[inline]
    pub fn prefetch(&mut self) {
        self.lookups.prefetch(&self.table);
    }

    #[inline(always)]
    pub fn respond(&mut self, query: &Query, peer: &Peer, unix_ms: u64) -> Outcome<'_> {
        let hsts_s = self.hsts_s(peer);
        let mut outcome = match query.lookup {
            Ok(lookup_id) => self.look_up(query, lookup_id, peer, unix_ms),
            Err(Status::NoContent) => Outcome::Ready(Response::pass()),
            Err(status) => Outcome::Ready(Response::refusal(status)),
        };
        if let Outcome::Ready(response) = &mut outcome {
            response.hsts_s = hsts_s;
            response.http3_port = peer.alternative_port();
        }
        outcome
    }

    /// For a request that the caller cannot serve.
    pub fn refuse(&self, status: Status, peer: &Peer) -> Response<'static> {
        let http3_port = peer.alternative_port();
        Response { hsts_s: self.hsts_s(peer), http3_port, ..Response::refusal(status) }
    }

    #[inline(always)]
    fn hsts_s(&self, peer: &Peer) -> Option<u32> {
        self.front().hsts_s.filter(|_| peer.channel != Channel::Plain)
    }

    #[inline(always)]
    fn look_up(
        &mut self,
        query: &Query,
        lookup_id: LookupId,
        peer: &Peer,
        unix_ms: u64,
    ) -> Outcome<'_> {
        let Self { table, surroundings, guard, clicks, lookups, scratch, .. } = self;
        let front = &surroundings.front;
        let mut requester = query.requester(surroundings, peer, unix_ms);
        let finding = query.finding.map(|at| &self.findings[at as usize]);
        if let Some(finding) = finding {
            if let Finding::Granted(redirect) = finding
                && let Some(clicks) = clicks
                && let Some(noted) = query.noted
            {
                let key = ClickedKey::decode(&redirect.clicked_key);
                clicks.click(key, noted, peer.address, unix_ms);
            }
            if let Some(response) = protection::conclusion(finding, query.accepts_html) {
                return Outcome::Ready(response);
            }
            requester.has_been_refused_a_click = matches!(finding, Finding::NoClickLeft);
        }
        if let Some(certificates) = &self.certificates
            && peer.channel == Channel::Plain
            && let Some(page) = Insecure::find(lookups.target(lookup_id), certificates, front)
            // The way to the site's own address is one hop shorter.
            && !(query.site.is_some() && matches!(page, Insecure::Upgrade { .. }))
        {
            return Outcome::Ready(page.respond(query.method, scratch));
        }
        if guard.shuts_out(query.client) {
            return Outcome::Ready(Response::refusal(Status::TooManyRequests));
        }
        let table_known = self.table_known;
        Answering {
            table,
            table_known,
            front,
            guard,
            clicks,
            lookups,
            scratch,
            query,
            lookup_id,
            peer,
            unix_ms,
        }
        .answer(&requester, finding)
    }

    /// Notes the status with which a query has been answered.
    #[inline(always)]
    pub fn log(&mut self, query: &Query, peer: &Peer, status: Status, unix_ms: u64) {
        if let Some(log) = &mut self.access_log {
            let target =
                query.lookup.map(|lookup_id| self.lookups.target(lookup_id)).unwrap_or_default();
            log.note(unix_ms, status, query.method, peer.channel, target);
        }
    }

    /// The hash that has to be read from disk for this query, if any.
    pub fn waits_for(&mut self, query: &Query, peer: &Peer, unix_ms: u64) -> Option<u64> {
        let requester = query.requester(&self.surroundings, peer, unix_ms);
        match self.lookups.take(&self.table, query.lookup.ok()?, &requester) {
            Err(Stall::OnDisk(hash)) => Some(hash),
            _ => None,
        }
    }

    pub fn save(&self, query: Query) -> SavedQuery {
        let target =
            query.lookup.map(|lookup_id| self.lookups.target(lookup_id)).unwrap_or_default();
        let mut copy = KeptRequests::default();
        let kept = query.kept.map(|kept| copy.copy_from(&self.surroundings.requests, kept));
        SavedQuery {
            query: Query { kept, ..query },
            host: target.host.into(),
            path: target.path.into(),
            query_string: target.query.into(),
            noted: self.clicks.as_ref().zip(query.noted).map(|(clicks, noted)| clicks.save(noted)),
            kept: copy,
            finding: query.finding.map(|at| self.findings[at as usize].clone()),
        }
    }

    /// Takes in what the errand of a saved query has brought.
    pub fn report(&mut self, saved: &mut SavedQuery, report: Report) {
        saved.query.errands += 1;
        match report {
            Report::Finding(finding) => saved.finding = Some(finding),
            Report::Refused(guessers) => {
                self.guard.refusals.remember(guessers);
                saved.finding = Some(guessers.finding());
            }
            Report::Compiled(expressions) => self.lookups.learn(expressions),
        }
        if saved.query.errands == ERRANDS_PER_REQUEST_MAX {
            saved.refuse(Status::Unavailable);
        }
    }

    /// Makes a saved query part of this batch.
    pub fn restore(&mut self, saved: &SavedQuery) -> Query {
        // The table has got its first extension meanwhile, and the headers that it may need are gone.
        if saved.query.lookup.is_ok()
            && saved.query.kept.is_none()
            && self.table.may_have_extensions()
        {
            let Query { method, sent_method, .. } = saved.query;
            return Query { method, sent_method, ..Query::refused(Status::Unavailable) };
        }
        let target = Target { host: &saved.host, path: &saved.path, query: &saved.query_string };
        let noted = self.clicks.as_mut().zip(saved.noted.as_ref());
        let requests = &mut self.surroundings.requests;
        let finding = saved.finding.as_ref().map(|_| self.findings.len() as u32);
        self.findings.extend(saved.finding.clone());
        Query {
            lookup: saved.query.lookup.map(|_| self.lookups.ask(&self.table, target)),
            noted: noted.map(|(clicks, noted)| clicks.restore(noted)),
            kept: saved.query.kept.map(|kept| requests.copy_from(&saved.kept, kept)),
            finding,
            ..saved.query
        }
    }

    #[inline]
    pub fn end_batch(&mut self, counters: &CoreCounters) {
        self.lookups.keep_cached(&mut self.table);
        self.lookups.clear();
        self.surroundings.requests.clear();
        self.findings.clear();
        if let Some(clicks) = &mut self.clicks {
            counters.clicks_dropped.add(clicks.flush());
        }
        if let Some(log) = &mut self.access_log {
            counters.log_lines_dropped.add(log.flush());
        }
    }
}
