//! The requests of one turn: parsed as they arrive, then looked up and answered together.

use super::{
    connection::{Connection, Phase},
    disk::Disk,
    pool::Pool,
    wire::Wire,
};
use crate::protocol::{
    http1::{
        chunked::{Chunked, Progress},
        head::{self, Framing, Head, Method, Persistence},
        response::Refusal,
    },
    http2::{self as h2, Step},
};
use crate::respond::{Replier, Request, Sender, guard::Client};
use crate::{
    limits::{BODY_BYTES_MAX, Limits},
    metrics::CoreCounters,
};
use carom_table::Table;
use std::{io::Write, net::Ipv6Addr};

pub struct Turn<B> {
    pub replier: Replier<B>,
    pub disk: Disk,
    pub limits: Limits,
    /// Set once the reactor drains: how long an idle connection may then stay.
    pub drain_idle_ms: Option<u64>,
    requests: Vec<Request>,
    /// Of the head that was parsed last.
    sender: Sender,
    fields: h2::Fields,
    /// An answer that has yet to be wrapped for its wire, or a request's `X-Forwarded-For`.
    scratch: Vec<u8>,
}

impl<B: AsRef<[u8]>> Turn<B> {
    pub fn new(table: Table<B>, limits: Limits) -> Self {
        let (disk, requests, sender, fields, scratch) = Default::default();
        Self {
            replier: Replier::new(table, limits),
            disk,
            limits,
            drain_idle_ms: None,
            requests,
            sender,
            fields,
            scratch,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty()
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
            let may_ask = connection.may_ask();
            match &mut connection.phase {
                Phase::Head if matches!(input[0], b'\r' | b'\n') => input = &input[1..],
                Phase::Head | Phase::Chunked { .. } | Phase::Streams if !may_ask => {
                    connection.backlogged = true;
                    break;
                }
                Phase::Head => match self.parse(connection, input) {
                    Ok(None) => break,
                    Ok(Some(head)) => {
                        let text;
                        (text, input) = input.split_at(head.bytes);
                        self.begin(id, connection, &head, text, input.is_empty());
                    }
                    Err(refusal) => self.refuse(id, connection, refusal),
                },
                Phase::Body(left) => {
                    let skipped = (*left).min(input.len() as u64);
                    input = &input[skipped as usize..];
                    connection.phase =
                        if *left == skipped { Phase::Head } else { Phase::Body(*left - skipped) };
                }
                Phase::Chunked { .. } => input = self.read_chunked(id, connection, input),
                Phase::Streams => {
                    if !self.read_frame(id, connection, &mut input) {
                        break;
                    }
                }
                Phase::Closing { linger } => (*linger, input) = (true, &[]),
                Phase::Free | Phase::Aborted => input = &[],
            }
        }
        input
    }

    #[inline(always)]
    fn parse<'a>(
        &mut self,
        connection: &Connection,
        input: &'a [u8],
    ) -> Result<Option<Head<'a>>, Refusal> {
        head::parse(input, self.limits.head_bytes_max, |method, headers| {
            let fields = || headers.iter().map(|header| (header.name.as_bytes(), header.value));
            self.sender = sender(&mut self.replier, &mut self.scratch, connection, method, fields);
        })
    }

    /// False if the frame is not whole yet.
    fn read_frame(&mut self, id: usize, connection: &mut Connection, input: &mut &[u8]) -> bool {
        let Some(Wire { h2: Some(session), plain, .. }) = connection.wire.as_deref_mut() else {
            return false;
        };
        match session.read(input, &mut self.fields, self.replier.clock.now.steady_ms, plain) {
            Ok(Step::NeedsInput) => return false,
            Ok(Step::Continue) => {}
            Ok(Step::Request(stream)) => {
                let head = h2::request::parse(&self.fields);
                let method = head.as_ref().map_or(Method::Get, |head| head.method);
                let sender =
                    sender(&mut self.replier, &mut self.scratch, connection, method, || {
                        self.fields.iter()
                    });
                let lookup = head.and_then(|head| self.replier.ask(head.target));
                connection.asked += 1;
                self.requests.push(Request {
                    connection: id,
                    stream,
                    lookup,
                    method,
                    persistence: Persistence::Keep,
                    sender,
                });
            }
            Err(fault) => {
                session.end(fault, plain);
                connection.phase = Phase::Closing { linger: true };
            }
        }
        true
    }

    #[inline(always)]
    fn begin(
        &mut self,
        id: usize,
        connection: &mut Connection,
        head: &Head<'_>,
        text: &[u8],
        last: bool,
    ) {
        match head.framing {
            Framing::Length(0) => {
                self.ask(id, connection, head, self.drain_idle_ms.is_some() && last)
            }
            Framing::Length(bytes) if bytes <= BODY_BYTES_MAX && !head.expects_continue => {
                connection.phase = Phase::Body(bytes);
                self.ask(
                    id,
                    connection,
                    head,
                    self.drain_idle_ms.is_some() || head.persistence == Persistence::Close,
                );
            }
            Framing::Chunked if !head.expects_continue => {
                connection.phase = Phase::Chunked { head: text.into(), body: Chunked::default() };
            }
            _ => self.ask(id, connection, head, true),
        }
    }

    #[cold]
    fn read_chunked<'a>(
        &mut self,
        id: usize,
        connection: &mut Connection,
        input: &'a [u8],
    ) -> &'a [u8] {
        let Phase::Chunked { head, body } = &mut connection.phase else { return input };
        let (rest, cut_off) = match body.skip(input) {
            Progress::More => return &[],
            Progress::Ended(bytes) => (&input[bytes..], self.drain_idle_ms.is_some()),
            Progress::TooLong => (&[][..], true),
            Progress::Malformed => {
                self.refuse(id, connection, Refusal::Malformed);
                return &[];
            }
        };
        let text = std::mem::take(head);
        let head = self.parse(connection, &text).ok().flatten().expect("parsed once already");
        connection.phase = Phase::Head;
        self.ask(id, connection, &head, cut_off);
        rest
    }

    /// With `cut_off` the connection ends here, though the client may have more to send.
    #[inline(always)]
    fn ask(&mut self, id: usize, connection: &mut Connection, head: &Head<'_>, cut_off: bool) {
        let persistence = if cut_off { Persistence::Close } else { head.persistence };
        if persistence == Persistence::Close {
            connection.phase = Phase::Closing { linger: cut_off };
        }
        let lookup = self.replier.ask(head.target);
        connection.asked += 1;
        self.requests.push(Request {
            connection: id,
            stream: 0,
            lookup,
            method: head.method,
            persistence,
            sender: self.sender,
        });
    }

    pub fn unpark(&mut self, id: usize, connection: &mut Connection) {
        self.disk.unpark(id, connection, &mut self.replier, &mut self.requests);
    }

    /// Ends the connection with an error. Its output must be empty.
    #[cold]
    pub fn refuse(&mut self, id: usize, connection: &mut Connection, refusal: Refusal) {
        connection.phase = Phase::Closing { linger: true };
        connection.asked += 1;
        let (method, persistence) = (Method::Get, Persistence::Close);
        self.requests.push(Request {
            connection: id,
            stream: 0,
            lookup: Err(refusal),
            method,
            persistence,
            sender: Sender::default(),
        });
    }

    #[inline]
    pub fn answer(
        &mut self,
        connections: &mut [Connection],
        outputs: &mut Pool,
        counters: &CoreCounters,
    ) {
        self.replier.prefetch();
        for request in self.requests.drain(..) {
            let connection = &mut connections[request.connection];
            (connection.asked, connection.progressed, connection.has_asked) = (0, true, true);
            if connection.parked {
                // Its read starts now, beside the one that it is held up by.
                let waits_for = self.replier.waits_for(&request).filter(|_| self.disk.has_room());
                self.disk.park(request, waits_for, connection, &self.replier);
                continue;
            }
            let secure = connection.wire.is_some();
            self.scratch.clear();
            let out = if secure { &mut self.scratch } else { outputs.fill(&mut connection.output) };
            match self.replier.reply(&request, &connection.peer, secure, out) {
                Ok(answered) => counters.answers[answered].add(1),
                Err(hash) if self.disk.has_room() => {
                    self.disk.park(request, Some(hash), connection, &self.replier);
                    continue;
                }
                Err(_) => counters.answers
                    [request.answer(&self.replier.clock, out).refuse(Refusal::Unavailable)]
                .add(1),
            }
            if let Some(wire) = &mut connection.wire {
                wrap(&mut self.scratch, request.stream, self.replier.front.hsts_s, wire, outputs);
            }
        }
        self.replier.end_turn(counters);
    }
}

/// Reads what a request's fields say of whoever sent it.
#[inline(always)]
fn sender<'a, B, Fields: Iterator<Item = (&'a [u8], &'a [u8])>>(
    replier: &mut Replier<B>,
    forwarded: &mut Vec<u8>,
    connection: &Connection,
    method: Method,
    fields: impl Fn() -> Fields,
) -> Sender {
    let mut client = connection.client;
    if client == Client::PROXY {
        forwarded.clear();
        for (_, hops) in fields().filter(|(name, _)| name.eq_ignore_ascii_case(b"x-forwarded-for"))
        {
            forwarded.extend(hops.iter().chain(b","));
        }
        client = Client::at(
            replier.front.client_address(Ipv6Addr::from(connection.peer).into(), forwarded),
            &replier.front,
        );
    }
    let recorder = replier.recorder.as_mut().filter(|_| method == Method::Get);
    Sender { client, noted: recorder.and_then(|recorder| recorder.note(fields())) }
}

/// Adds to an answer what only a TLS connection has: HSTS, and HTTP/2's frames.
fn wrap(
    answer: &mut Vec<u8>,
    stream: u32,
    hsts_s: Option<u32>,
    wire: &mut Wire,
    outputs: &mut Pool,
) {
    if let Some((hsts_s, status_end)) =
        hsts_s.and_then(|hsts_s| Some((hsts_s, memchr::memchr(b'\n', answer)?)))
    {
        let before = answer.len();
        let _ = write!(answer, "Strict-Transport-Security: max-age={hsts_s}\r\n");
        let added = answer.len() - before;
        answer[status_end + 1..].rotate_right(added);
    }
    let out = outputs.fill(&mut wire.plain);
    match &mut wire.h2 {
        Some(session) => session.streams.answer(stream, answer, out),
        None => out.extend_from_slice(answer),
    }
}
