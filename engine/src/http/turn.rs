//! The requests of one turn: parsed as they arrive, then looked up and answered together.

use super::{
    answer::{self, Answer, Refusal},
    chunked::{Chunked, Progress},
    clock::Clock,
    connection::{Connection, Phase},
    head::{self, Framing, Head, Method, Persistence},
    pool::Pool,
};
use crate::{
    clicks::{Noted, Recorder},
    limits::{BODY_BYTES_MAX, Limits},
    metrics::{self, CoreCounters},
};
use carom_table::{Fallback, Lookups, Occasion, Record, Status, Table, Ticket};

struct Request {
    connection: usize,
    lookup: Result<Ticket, Refusal>,
    method: Method,
    persistence: Persistence,
    noted: Option<Noted>,
}

pub struct Turn<B> {
    pub table: Table<B>,
    pub limits: Limits,
    pub clock: Clock,
    pub draining: bool,
    /// The answer to a key that is not in the table.
    pub absent: Refusal,
    pub recorder: Option<Recorder>,
    /// For the head that was parsed last.
    noted: Option<Noted>,
    lookups: Lookups,
    requests: Vec<Request>,
}

impl<B: AsRef<[u8]>> Turn<B> {
    pub fn new(table: Table<B>, limits: Limits) -> Self {
        Self {
            table,
            limits,
            clock: Clock::default(),
            draining: false,
            absent: Refusal::NotFound,
            recorder: None,
            noted: None,
            lookups: Lookups::default(),
            requests: Vec::new(),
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
                Phase::Head | Phase::Chunked { .. } if !may_ask => {
                    connection.backlogged = true;
                    break;
                }
                Phase::Head => match self.parse(input) {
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
                Phase::Closing { linger } => (*linger, input) = (true, &[]),
                Phase::Free | Phase::Aborted => input = &[],
            }
        }
        input
    }

    #[inline(always)]
    fn parse<'a>(&mut self, input: &'a [u8]) -> Result<Option<Head<'a>>, Refusal> {
        self.noted = None;
        head::parse(input, self.limits.head_bytes_max, |headers| {
            self.noted = self.recorder.as_mut().and_then(|recorder| recorder.note(headers))
        })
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
            Framing::Length(0) => self.ask(id, connection, head, self.draining && last),
            Framing::Length(bytes) if bytes <= BODY_BYTES_MAX && !head.expects_continue => {
                connection.phase = Phase::Body(bytes);
                self.ask(
                    id,
                    connection,
                    head,
                    self.draining || head.persistence == Persistence::Close,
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
            Progress::Ended(bytes) => (&input[bytes..], self.draining),
            Progress::TooLong => (&[][..], true),
            Progress::Malformed => {
                self.refuse(id, connection, Refusal::Malformed);
                return &[];
            }
        };
        let text = std::mem::take(head);
        let head = self.parse(&text).ok().flatten().expect("parsed once already");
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
        let lookup =
            head.target.map(|target| self.lookups.ask(&self.table, target)).ok_or(Refusal::Method);
        connection.asked += 1;
        self.requests.push(Request {
            connection: id,
            lookup,
            method: head.method,
            persistence,
            noted: self.noted.take(),
        });
    }

    /// Ends the connection with an error. Its output must be empty.
    #[cold]
    pub fn refuse(&mut self, id: usize, connection: &mut Connection, refusal: Refusal) {
        connection.phase = Phase::Closing { linger: true };
        connection.asked += 1;
        let (method, persistence) = (Method::Get, Persistence::Close);
        self.requests.push(Request {
            connection: id,
            lookup: Err(refusal),
            method,
            persistence,
            noted: None,
        });
    }

    #[inline]
    pub fn answer(
        &mut self,
        connections: &mut [Connection],
        outputs: &mut Pool,
        counters: &CoreCounters,
    ) {
        self.lookups.prefetch(&self.table);
        for Request { connection, lookup, method, persistence, noted } in self.requests.drain(..) {
            let connection = &mut connections[connection];
            (connection.asked, connection.progressed) = (0, true);
            let answer = Answer {
                out: outputs.fill(&mut connection.output),
                clock: &self.clock,
                method,
                persistence,
            };
            let status = match lookup {
                Ok(ticket) => {
                    let found = self
                        .lookups
                        .take(&self.table, ticket)
                        .map_or(Err(Refusal::Unavailable), |found| found.ok_or(self.absent));
                    let decided = answer::decide(found, method, self.clock.now.unix_ms);
                    match (self.recorder.as_mut().zip(noted), &decided) {
                        (Some((recorder, noted)), Ok(record)) => recorder.click(
                            record.key,
                            &noted,
                            connection.peer.into(),
                            self.clock.now.unix_ms,
                        ),
                        (Some((recorder, _)), Err(Refusal::NotFound)) => recorder.miss(
                            self.lookups.target(ticket).host,
                            self.lookups.target(ticket).path,
                        ),
                        _ => {}
                    }
                    // A row that says 410 means just that, whatever its domain does with dead links.
                    let says_gone = found.is_ok_and(|record| record.status == Status::Gone);
                    respond(&self.table, &mut self.lookups, ticket, decided, says_gone, answer)
                }
                Err(refusal) => {
                    answer.refuse(refusal);
                    refusal as usize
                }
            };
            counters.answers[status].add(1);
        }
        self.lookups.clear();
        if let Some(recorder) = &mut self.recorder {
            counters.clicks_dropped.add(recorder.flush());
        }
    }
}

/// Writes the answer to one lookup, and gives its status's place in `STATUS_CODES`.
#[inline(always)]
fn respond<B: AsRef<[u8]>>(
    table: &Table<B>,
    lookups: &mut Lookups,
    ticket: Ticket,
    decided: Result<Record<'_>, Refusal>,
    says_gone: bool,
    answer: Answer<'_>,
) -> usize {
    let refusal = match decided {
        Ok(record) => {
            answer.redirect(&record, |out| lookups.write_location(ticket, &record, out));
            return record.status as usize;
        }
        Err(refusal) => refusal,
    };
    let dead = refusal == Refusal::Gone && !says_gone;
    match (dead || refusal == Refusal::NotFound)
        .then(|| lookups.fallback(table, ticket, dead))
        .flatten()
    {
        None => answer.refuse(refusal),
        Some((Occasion::Root, Fallback::Page(html))) => {
            answer.page(None, html);
            return metrics::OK;
        }
        Some((_, Fallback::Page(html))) => answer.page(Some(refusal), html),
        Some((_, Fallback::Redirect(url))) => {
            answer.redirect(&Record::default(), |out| out.extend_from_slice(url));
            return Status::Found as usize;
        }
    }
    refusal as usize
}
