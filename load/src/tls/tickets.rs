//! What a crowd of clients remembers of a server.
//!
//! Every client asks for tickets, so that the server pays for making them. None remembers the
//! group that the server chose, which would hide a second hello from all visits but the first.

use rustls::{
    NamedGroup,
    client::{ClientSessionStore, Tls12ClientSessionValue, Tls13ClientSessionValue},
    pki_types::ServerName,
};
use std::{
    collections::VecDeque,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// This many visits gather tickets before any resumes. A visit gets its next ticket only near its
/// end, so without a stock those that overlap would find none.
pub const FIRST_VISITS: u64 = 128;
const TICKETS_MAX: usize = 1024;

#[derive(Debug)]
pub struct Tickets {
    newest_first: Mutex<VecDeque<Tls13ClientSessionValue>>,
    capacity: usize,
    visits: AtomicU64,
}

impl Tickets {
    pub fn kept() -> Self {
        Self { newest_first: Mutex::default(), capacity: TICKETS_MAX, visits: AtomicU64::new(0) }
    }

    pub fn discarded() -> Self {
        Self { capacity: 0, ..Self::kept() }
    }
}

impl ClientSessionStore for Tickets {
    fn insert_tls13_ticket(&self, _: ServerName<'static>, ticket: Tls13ClientSessionValue) {
        let mut tickets = self.newest_first.lock().expect("no holder panics");
        tickets.push_front(ticket);
        tickets.truncate(self.capacity);
    }

    fn take_tls13_ticket(&self, _: &ServerName<'static>) -> Option<Tls13ClientSessionValue> {
        if self.visits.fetch_add(1, Relaxed) < FIRST_VISITS {
            return None;
        }
        self.newest_first.lock().expect("no holder panics").pop_front()
    }

    fn set_kx_hint(&self, _: ServerName<'static>, _: NamedGroup) {}

    fn kx_hint(&self, _: &ServerName<'_>) -> Option<NamedGroup> {
        None
    }

    fn set_tls12_session(&self, _: ServerName<'static>, _: Tls12ClientSessionValue) {}

    fn tls12_session(&self, _: &ServerName<'_>) -> Option<Tls12ClientSessionValue> {
        None
    }

    fn remove_tls12_session(&self, _: &ServerName<'static>) {}
}
