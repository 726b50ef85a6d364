//! The requests of one iteration: parsed as they arrive, then looked up and answered together.

use super::{
    connection::{Connection, Protocol, State, Usage},
    disk::Disk,
    errands::{Errands, Waiter},
    parking::{Parked, Parking, ReplyTo, Wait},
    pool::Pool,
};
use crate::{
    clock::Clock,
    errand::Errand,
    limits::{Limits, OUTPUT_BYTES_MAX},
    message::{Method, Request, Response, Status, StreamEnd},
    metrics::CoreCounters,
    protocol::{
        Fields,
        http1::{self, Persistence},
        http2, http3,
    },
    respond::{Outcome, Peer, Query, Responder, SavedQuery},
};

/// A buffer for output that has grown beyond this is freed, and not used again.
const POOLED_OUTPUT_BYTES_MAX: usize = 32 << 10;

struct Pending {
    connection: usize,
    reply_to: ReplyTo,
    query: Query,
}

/// The requests that have outlasted their batch, and what they wait for.
#[derive(Default)]
pub struct Waits {
    pub parking: Parking,
    pub disk: Disk,
    pub errands: Errands,
}

impl Waits {
    #[cold]
    fn park(
        &mut self,
        pending: &Pending,
        connection: &mut Connection,
        query: SavedQuery,
        waits_for: Option<Wait>,
    ) {
        connection.parked = true;
        self.parking
            .park(pending.connection, Parked { query, reply_to: pending.reply_to, waits_for });
    }

    #[cold]
    fn send(
        &mut self,
        pending: &Pending,
        connection: &mut Connection,
        query: SavedQuery,
        errand: Errand,
    ) {
        let mut waiter = Waiter { connection: pending.connection, stream: None };
        if let ReplyTo::Stream(stream) = pending.reply_to {
            connection.parked_streams += 1;
            // Only the end of the handshake shows that this is no replay, which must spend nothing.
            if let Some(quic) = connection.quic().filter(|quic| !quic.is_established)
                && !matches!(errand, Errand::Compile(_))
            {
                return quic.withheld.push((stream, query));
            }
            waiter.stream = Some((stream, query));
            self.errands.send(errand, waiter);
        } else {
            let number = self.errands.send(errand, waiter);
            self.park(pending, connection, query, Some(Wait::Errand(number)));
        }
    }
}

pub struct Batch<B> {
    pub responder: Responder<B>,
    pub clock: Clock,
    pub limits: Limits,
    pub outputs: Pool,
    pub draining: bool,
    /// How many requests the batch before this one had.
    pub last_size: usize,
    pending: Vec<Pending>,
    fields: Fields,
}

impl<B: AsRef<[u8]>> Batch<B> {
    pub fn new(responder: Responder<B>, limits: Limits) -> Self {
        Self {
            responder,
            clock: Clock::default(),
            limits,
            outputs: Pool::new(POOLED_OUTPUT_BYTES_MAX),
            draining: false,
            last_size: 0,
            pending: Vec::new(),
            fields: Fields::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// Takes what requests it can from `input`, and gives back the bytes that have to wait.
    #[inline]
    pub fn read<'a>(
        &mut self,
        id: usize,
        connection: &mut Connection,
        mut input: &'a [u8],
    ) -> &'a [u8] {
        connection.backlogged = false;
        while !input.is_empty() {
            match &mut connection.state {
                State::Open => {}
                State::Closing { linger } => {
                    *linger = true;
                    return &[];
                }
                State::Free | State::Aborted => return &[],
            }
            if !connection.may_ask() {
                connection.backlogged = true;
                break;
            }
            let goes_on = match connection.protocol {
                Protocol::Http1(_) => self.read_http1(id, connection, &mut input),
                Protocol::Http2(_) => self.read_http2(id, connection, &mut input),
                Protocol::Http3(_) => unreachable!("QUIC brings streams, and no bytes of its own"),
            };
            if !goes_on {
                break;
            }
            // The browser may still be acknowledging our settings, so the connection lingers.
            if connection.state == State::Open && ends_with_response(connection.usage, &self.limits)
            {
                connection.state = State::Closing { linger: true };
            }
        }
        input
    }

    /// False if more input is needed.
    #[inline(always)]
    fn read_http1(&mut self, id: usize, connection: &mut Connection, input: &mut &[u8]) -> bool {
        let Connection { protocol: Protocol::Http1(decoder), peer, usage, asked, .. } = connection
        else {
            return false;
        };
        let options = http1::Options {
            head_bytes_max: self.limits.head_bytes_max,
            draining: self.draining,
            reads_forms: self.responder.table.may_have_extensions(),
        };
        let step = decoder.read(input, options, |request, mut persistence| {
            *usage = usage_after(*usage, request, peer);
            if ends_with_response(*usage, &self.limits) {
                persistence = Persistence::Close;
            }
            let query = enqueue(&mut self.pending, id, ReplyTo::Http1(persistence));
            self.responder.begin(request, peer, query);
            *asked += 1;
        });
        match step {
            http1::Step::NeedsInput => return false,
            http1::Step::Continue => {}
            // It must not overtake a response. A client that hears nothing sends its form anyway.
            http1::Step::Expected if connection.asked > 0 => {}
            http1::Step::Expected => {
                self.outputs.fill(&mut connection.output).extend_from_slice(http1::CONTINUE);
            }
            http1::Step::Last { cut_off } => connection.state = State::Closing { linger: cut_off },
            http1::Step::Refused(status) => self.refuse(id, connection, status),
        }
        true
    }

    /// False if more input is needed.
    fn read_http2(&mut self, id: usize, connection: &mut Connection, input: &mut &[u8]) -> bool {
        let Connection { protocol: Protocol::Http2(session), peer, usage, asked, output, .. } =
            connection
        else {
            return false;
        };
        let Self { responder, pending, fields, outputs, clock, .. } = self;
        session.reads_forms = responder.table.may_have_extensions();
        let out = outputs.fill(output);
        let step = session.read(input, fields, clock.now.steady_ms, out, |stream, request| {
            let query = enqueue(pending, id, ReplyTo::Stream(stream));
            begin_on_stream(responder, request, peer, usage, query);
            *asked += 1;
        });
        connection.answering |= session.take_progress();
        match step {
            http2::Step::NeedsInput => return false,
            http2::Step::Continue => {}
            http2::Step::Failed => connection.state = State::Closing { linger: true },
        }
        true
    }

    /// Takes what has come on one stream.
    pub fn read_http3(
        &mut self,
        id: usize,
        connection: &mut Connection,
        stream: u64,
        input: (&[u8], StreamEnd),
    ) -> http3::Flow {
        let Connection { protocol: Protocol::Http3(session), peer, usage, asked, .. } = connection
        else {
            unreachable!("only HTTP/3 has such streams");
        };
        let Self { responder, pending, fields, limits, .. } = self;
        let options = http3::Options {
            head_bytes_max: limits.head_bytes_max,
            reads_forms: responder.table.may_have_extensions(),
        };
        let flow = session.read(stream, input, options, fields, |stream, request| {
            let query = enqueue(pending, id, ReplyTo::Stream(stream));
            begin_on_stream(responder, request, peer, usage, query);
            *asked += 1;
        });
        if session.failure().is_some() {
            connection.state = State::Aborted;
        }
        flow
    }

    /// Ends a connection in HTTP/1 with an error.
    #[cold]
    pub fn refuse(&mut self, id: usize, connection: &mut Connection, status: Status) {
        connection.state = State::Closing { linger: true };
        connection.asked += 1;
        let reply_to = ReplyTo::Http1(Persistence::Close);
        self.pending.push(Pending { connection: id, reply_to, query: Query::refused(status) });
    }

    /// Asks a connection's parked requests again, if the first of them no longer waits.
    pub fn unpark(&mut self, id: usize, connection: &mut Connection, parking: &mut Parking) {
        if connection.sending {
            return;
        }
        let Some(requests) = parking.take_ready(id) else { return };
        connection.parked = false;
        for parked in requests {
            let query = self.responder.restore(&parked.query);
            self.pending.push(Pending { connection: id, reply_to: parked.reply_to, query });
            connection.asked += 1;
        }
    }

    /// Asks the request of a stream again, once its errand is done.
    pub fn resume_stream(
        &mut self,
        id: usize,
        connection: &mut Connection,
        stream: u32,
        saved: &SavedQuery,
    ) {
        let query = self.responder.restore(saved);
        self.pending.push(Pending { connection: id, reply_to: ReplyTo::Stream(stream), query });
        connection.parked_streams -= 1;
        connection.asked += 1;
    }

    #[inline]
    pub fn answer(
        &mut self,
        connections: &mut [Connection],
        waits: &mut Waits,
        counters: &CoreCounters,
    ) {
        self.last_size = self.pending.len();
        if self.pending.is_empty() {
            return;
        }
        let Self { responder, clock, outputs, .. } = self;
        responder.prefetch();
        let unix_ms = clock.now.unix_ms;
        for pending @ Pending { connection: id, reply_to, query } in &self.pending {
            let connection = &mut connections[*id];
            connection.asked = 0;
            connection.progressed = true;
            if connection.parked || connection.output.len() >= OUTPUT_BYTES_MAX {
                // Its read starts now, beside the one that it is held up by.
                let hash = responder.waits_for(query, &connection.peer, unix_ms);
                let hash = hash.filter(|_| waits.disk.has_room());
                let wait = hash.map(|hash| waits.disk.read_for(*id, hash));
                waits.park(pending, connection, responder.save(*query), wait);
                continue;
            }
            let outcome = responder.respond(query, &connection.peer, unix_ms);
            let response = match outcome {
                Outcome::Ready(ref response) => response,
                Outcome::OnDisk(hash) if waits.disk.has_room() => {
                    let wait = waits.disk.read_for(*id, hash);
                    waits.park(pending, connection, responder.save(*query), Some(wait));
                    continue;
                }
                Outcome::Errand(errand) if waits.errands.has_room(&errand) => {
                    waits.send(pending, connection, responder.save(*query), *errand);
                    continue;
                }
                _ => &responder.refuse(Status::Unavailable, &connection.peer),
            };
            let status = response.status;
            if encode(response, query.sent_method, *reply_to, clock, outputs, connection) {
                counters.count_response(status);
                responder.log(query, &connection.peer, status, unix_ms);
            }
        }
        self.pending.clear();
        responder.end_batch(counters);
    }
}

/// Gives the place of the request's query, for the responder to fill.
#[inline(always)]
fn enqueue(pending: &mut Vec<Pending>, connection: usize, reply_to: ReplyTo) -> &mut Query {
    let query = Query::refused(Status::Unavailable);
    &mut pending.push_mut(Pending { connection, reply_to, query }).query
}

#[inline(always)]
fn begin_on_stream<B: AsRef<[u8]>>(
    responder: &mut Responder<B>,
    request: Result<&Request<'_>, Status>,
    peer: &Peer,
    usage: &mut Usage,
    query: &mut Query,
) {
    *usage = request.map_or(Usage::Other, |request| usage_after(*usage, request, peer));
    match request {
        Ok(request) => responder.begin(request, peer, query),
        Err(status) => *query = Query::refused(status),
    }
}

#[inline(always)]
fn usage_after(before: Usage, request: &Request<'_>, peer: &Peer) -> Usage {
    if before == Usage::Unused && peer.is_navigating(request) {
        Usage::OneVisit
    } else {
        Usage::Other
    }
}

#[inline(always)]
fn ends_with_response(usage: Usage, limits: &Limits) -> bool {
    usage == Usage::OneVisit && limits.browser_idle_timeout_ms == 0
}

/// False if nothing was sent, since the request's stream has been reset.
#[inline(always)]
fn encode(
    response: &Response<'_>,
    method: Method,
    reply_to: ReplyTo,
    clock: &Clock,
    outputs: &mut Pool,
    connection: &mut Connection,
) -> bool {
    connection.answering = true;
    let out = outputs.fill(&mut connection.output);
    match (reply_to, &mut connection.protocol) {
        (ReplyTo::Http1(persistence), _) => {
            http1::encode(response, method, persistence, &clock.date, out);
            true
        }
        (ReplyTo::Stream(stream), Protocol::Http2(session)) => {
            let is_sent = session.respond(stream, response, method, &clock.date, out);
            session.take_progress();
            is_sent
        }
        (ReplyTo::Stream(stream), Protocol::Http3(session)) => {
            session.respond(stream, response, method, &clock.date, out)
        }
        (ReplyTo::Stream(_), Protocol::Http1(_)) => unreachable!("HTTP/1 has no streams"),
    }
}
