//! The errands that a reactor has sent out, and the requests that wait for them.
//!
//! A stream of HTTP/2 or HTTP/3 waits by itself. A proxy sends many visitors' requests on one connection, and
//! one visitor's password must not delay the others.

use super::{Server, parking::Wait};
use crate::{
    errand::{Errand, Finding, Report},
    limits::ERRANDS_MAX,
    respond::SavedQuery,
};
use hashbrown::HashMap;
use std::{
    collections::VecDeque,
    mem::{Discriminant, discriminant},
};

type Kind = Discriminant<Errand>;

pub struct Waiter {
    pub connection: usize,
    /// A request of HTTP/1 is parked with its connection instead.
    pub stream: Option<(u32, SavedQuery)>,
}

#[derive(Default)]
pub struct Errands {
    unsent: VecDeque<(u64, Errand)>,
    /// By number. `None` once the request has gone, so that its errand still counts.
    waiters: HashMap<u64, (Kind, Option<Waiter>)>,
    /// Each kind has a limit of its own, so that a control that hangs does not stop passwords.
    counts: HashMap<Kind, usize>,
    reports: Vec<(Waiter, u64, Report)>,
    last_number: u64,
}

impl Errands {
    pub fn has_room(&self, errand: &Errand) -> bool {
        self.counts.get(&discriminant(errand)).is_none_or(|&count| count < ERRANDS_MAX)
    }

    #[cold]
    pub fn send(&mut self, errand: Errand, waiter: Waiter) -> u64 {
        self.last_number += 1;
        let kind = discriminant(&errand);
        *self.counts.entry(kind).or_default() += 1;
        self.unsent.push_back((self.last_number, errand));
        self.waiters.insert(self.last_number, (kind, Some(waiter)));
        self.last_number
    }

    #[inline]
    pub fn has_reports(&self) -> bool {
        !self.reports.is_empty()
    }

    /// Has a connection's streams answered with 503.
    pub fn give_up(&mut self, id: usize) {
        for (&number, (_, waiter)) in &mut self.waiters {
            if let Some(waiter) = waiter.take_if(|waiter| waiter.connection == id) {
                self.reports.push((waiter, number, Report::Finding(Finding::Unavailable)));
            }
        }
    }

    pub fn forget(&mut self, id: usize) {
        self.give_up(id);
        self.reports.retain(|(waiter, ..)| waiter.connection != id);
    }
}

impl<B: AsRef<[u8]>> Server<B> {
    /// An errand to run, with the number that its report has to bring back.
    #[inline]
    pub fn next_errand(&mut self) -> Option<(u64, Errand)> {
        self.waits.errands.unsent.pop_front()
    }

    pub fn errand_done(&mut self, number: u64, report: Report) {
        let errands = &mut self.waits.errands;
        let (kind, waiter) = errands.waiters.remove(&number).expect("each reports once");
        *errands.counts.entry(kind).or_default() -= 1;
        if let Some(waiter) = waiter {
            errands.reports.push((waiter, number, report));
        }
    }

    /// Makes the requests whose errands are done part of this batch.
    #[cold]
    pub(super) fn take_reports(&mut self) {
        for (waiter, number, report) in std::mem::take(&mut self.waits.errands.reports) {
            let id = waiter.connection;
            if let Some((stream, mut query)) = waiter.stream {
                self.batch.responder.report(&mut query, report);
                self.batch.resume_stream(id, &mut self.connections[id], stream, &query);
                self.mark_changed(id);
            } else if let Some(query) = self.waits.parking.wake(id, Wait::Errand(number)).next() {
                self.batch.responder.report(query, report);
                self.resumable.push(id);
            }
        }
    }
}
