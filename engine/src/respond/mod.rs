//! From a request to its answer: the limits, the lookup, and what is noted of it.

pub mod guard;
mod pages;

use crate::{
    Certificates, Front, Limits,
    access_log::AccessLog,
    metrics::CoreCounters,
    rings::clicks::{Noted, Recorder},
};
use crate::{
    clock::Clock,
    protocol::http1::{
        head::{Method, Persistence},
        response::{self as answer, Answer, Answered, HTML, Refusal},
    },
};
use carom_table::{Fallback, Lookups, Occasion, Record, Stall, Status, Table, Target, Ticket};
use guard::{Client, Guard};
use std::sync::Arc;

#[derive(Clone, Copy, Default)]
pub struct Sender {
    pub client: Client,
    /// Set if the request may count as a click.
    pub noted: Option<Noted>,
}

pub struct Request {
    pub connection: usize,
    /// 0 in HTTP/1.
    pub stream: u32,
    pub lookup: Result<Ticket, Refusal>,
    pub method: Method,
    pub persistence: Persistence,
    pub sender: Sender,
}

pub struct Replier<B> {
    pub table: Table<B>,
    pub clock: Clock,
    pub front: Front,
    pub certificates: Option<Arc<Certificates>>,
    pub guard: Guard,
    /// The answer to a key that is not in the table.
    pub absent: Refusal,
    pub recorder: Option<Recorder>,
    pub access_log: Option<AccessLog>,
    lookups: Lookups,
}

impl<B: AsRef<[u8]>> Replier<B> {
    pub fn new(table: Table<B>, limits: Limits) -> Self {
        let (clock, front, certificates, recorder, access_log, lookups) = Default::default();
        Self {
            table,
            clock,
            front,
            certificates,
            guard: Guard::new(limits),
            absent: Refusal::NotFound,
            recorder,
            access_log,
            lookups,
        }
    }

    #[inline(always)]
    pub fn ask(&mut self, target: Option<Target<'_>>) -> Result<Ticket, Refusal> {
        target.map(|target| self.lookups.ask(&self.table, target)).ok_or(Refusal::Method)
    }

    #[inline]
    pub fn prefetch(&self) {
        self.lookups.prefetch(&self.table);
    }

    pub fn target(&self, request: &Request) -> Target<'_> {
        request.lookup.map(|ticket| self.lookups.target(ticket)).unwrap_or_default()
    }

    /// The hash that has to be read from disk for this request.
    pub fn waits_for(&mut self, request: &Request) -> Option<u64> {
        found(self.lookups.take(&self.table, request.lookup.ok()?)).err()
    }

    /// Writes the answer, or gives the hash that it waits for.
    #[inline(always)]
    pub fn reply(
        &mut self,
        request: &Request,
        peer: &[u8; 16],
        secure: bool,
        out: &mut Vec<u8>,
    ) -> Result<Answered, u64> {
        let answered = match request.lookup {
            Ok(ticket) => self.look_up(request, ticket, peer, secure, out)?,
            Err(refusal) => request.answer(&self.clock, out).refuse(refusal),
        };
        if let Some(log) = &mut self.access_log {
            let target =
                request.lookup.map(|ticket| self.lookups.target(ticket)).unwrap_or_default();
            log.note(
                self.clock.now.unix_ms,
                answered,
                request.method as u8,
                u8::from(secure) + u8::from(request.stream != 0),
                target,
            );
        }
        Ok(answered)
    }

    #[inline(always)]
    fn look_up(
        &mut self,
        request: &Request,
        ticket: Ticket,
        peer: &[u8; 16],
        secure: bool,
        out: &mut Vec<u8>,
    ) -> Result<Answered, u64> {
        let (table, lookups, clock, guard) =
            (&self.table, &mut self.lookups, &self.clock, &mut self.guard);
        let Sender { client, noted } = request.sender;
        let answer = request.answer(clock, out);
        if let Some(certificates) = self.certificates.as_ref().filter(|_| !secure)
            && let Some(page) =
                pages::Insecure::find(lookups.target(ticket), certificates, &self.front)
        {
            return Ok(page.write(answer));
        }
        if guard.shuts_out(client) {
            return Ok(answer.refuse(Refusal::TooMany));
        }
        let found = found(lookups.take(table, ticket))?.unwrap_or(Err(self.absent));
        let refusal = match answer::decide(found, &table.rules, request.method, clock.now.unix_ms) {
            Ok(record) if !guard.admits_link(record.key) => Refusal::TooMany,
            Ok(record) => {
                if let Some((recorder, noted)) = self.recorder.as_mut().zip(noted) {
                    recorder.click(record.key, noted, (*peer).into(), clock.now.unix_ms);
                }
                return Ok(
                    answer.redirect(&record, |out| lookups.write_location(ticket, &record, out))
                );
            }
            Err(refusal) => refusal,
        };
        if refusal == Refusal::NotFound {
            if lookups.target(ticket).path.ends_with(b"+")
                && let Some(preview) =
                    pages::Preview::find(table, lookups, ticket, clock.now.unix_ms)?
            {
                return Ok(preview.write(&self.front, answer));
            }
            guard.count_miss(client);
            if let Some((recorder, _)) = self.recorder.as_mut().zip(noted) {
                recorder.miss(lookups.target(ticket).host, lookups.target(ticket).path);
            }
        }
        // A row that says 410 means just that, whatever its domain does with dead links.
        let dead =
            refusal == Refusal::Gone && !found.is_ok_and(|record| record.status == Status::Gone);
        Ok(
            match (dead || refusal == Refusal::NotFound)
                .then(|| lookups.fallback(table, ticket, dead))
                .flatten()
            {
                None => answer.refuse(refusal),
                Some((Occasion::Root, Fallback::Page(html))) => answer.page(None, HTML, html),
                Some((_, Fallback::Page(html))) => answer.page(Some(refusal), HTML, html),
                Some((_, Fallback::Redirect(url))) => {
                    answer.redirect(&Record::default(), |out| out.extend_from_slice(url))
                }
            },
        )
    }

    #[inline]
    pub fn end_turn(&mut self, counters: &CoreCounters) {
        self.lookups.keep_cached(&mut self.table);
        self.lookups.clear();
        if let Some(recorder) = &mut self.recorder {
            counters.clicks_dropped.add(recorder.flush());
        }
        if let Some(log) = &mut self.access_log {
            counters.log_lines_dropped.add(log.flush());
        }
    }
}

/// Sets a wait for the disk apart from what can be answered now. Damage is a 503, never a 404.
#[inline(always)]
pub fn found(
    taken: Result<Option<Record<'_>>, Stall>,
) -> Result<Option<Result<Record<'_>, Refusal>>, u64> {
    match taken {
        Ok(record) => Ok(record.map(Ok)),
        Err(Stall::Damaged) => Ok(Some(Err(Refusal::Unavailable))),
        Err(Stall::OnDisk(hash)) => Err(hash),
    }
}

impl Request {
    #[inline(always)]
    pub fn answer<'a>(&self, clock: &'a Clock, out: &'a mut Vec<u8>) -> Answer<'a> {
        Answer { out, clock, method: self.method, persistence: self.persistence }
    }
}
