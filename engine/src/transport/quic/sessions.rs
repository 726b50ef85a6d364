//! The sessions that visitors can resume over QUIC, each once, with a request in the first flight.
//!
//! rustls takes such early data only with a ticket that names a session which the server keeps, so
//! that a replay finds it gone. Each reactor keeps its own, and a ticket starts with that reactor's
//! [`Home`]. rustls tells neither its store nor its source of tickets which connection it is working
//! on, so [`on_behalf_of`] leaves that on the thread.

use super::Home;
use crate::{limits::QUIC_SESSIONS_MAX, transport::nonces::Nonces};
use carom_table::tickets::TICKET_LIFETIME_MS;
use hashbrown::HashMap;
use rustls::{
    crypto::{GetRandomFailed, SecureRandom},
    server::StoresServerSessions,
};
use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    net::IpAddr,
    time::{Duration, Instant},
};

/// What rustls draws for the name of a session.
type Ticket = [u8; 32];

/// The connection that a handshake is for.
#[derive(Clone, Copy)]
pub struct Holder {
    pub home: Home,
    pub address: IpAddr,
    pub since: Instant,
}

struct Session {
    state: Vec<u8>,
    address: IpAddr,
}

#[derive(Default)]
struct Store {
    sessions: HashMap<Ticket, Session>,
    /// Each with the time of its issue. Those that have been used stay until their turn.
    oldest_first: VecDeque<(Instant, Ticket)>,
}

thread_local! {
    static STORE: RefCell<Store> = RefCell::default();
    static HOLDER: Cell<Option<Holder>> = const { Cell::new(None) };
}

/// Runs the step of a handshake in which rustls issues a ticket.
pub fn on_behalf_of<T>(holder: Holder, step: impl FnOnce() -> T) -> T {
    HOLDER.set(Some(holder));
    let result = step();
    HOLDER.set(None);
    result
}

/// The reactor that has a ticket's session, if anyone does.
pub fn home_of(ticket: &[u8]) -> Option<Home> {
    Home::at_start_of(<&Ticket>::try_from(ticket).ok()?)
}

/// Whether the session is still here, and was begun from the address that `holder` claims.
pub fn was_issued_to(ticket: &[u8], holder: Holder) -> bool {
    STORE.with_borrow_mut(|store| {
        store.make_room(holder.since);
        store.sessions.get(ticket).is_some_and(|session| session.address == holder.address)
    })
}

impl Store {
    fn make_room(&mut self, now: Instant) {
        let lifetime = Duration::from_millis(TICKET_LIFETIME_MS);
        while let Some(&(issued, ticket)) = self.oldest_first.front()
            && (self.oldest_first.len() > QUIC_SESSIONS_MAX || now >= issued + lifetime)
        {
            self.oldest_first.pop_front();
            self.sessions.remove(&ticket);
        }
    }
}

/// This thread's.
#[derive(Debug)]
pub struct Sessions;

impl StoresServerSessions for Sessions {
    fn put(&self, ticket: Vec<u8>, state: Vec<u8>) -> bool {
        let (Some(holder), Ok(ticket)) = (HOLDER.get(), Ticket::try_from(ticket)) else {
            return false;
        };
        STORE.with_borrow_mut(|store| {
            store.sessions.insert(ticket, Session { state, address: holder.address });
            store.oldest_first.push_back((holder.since, ticket));
            store.make_room(holder.since);
        });
        true
    }

    /// Only TLS 1.2 asks so.
    fn get(&self, _: &[u8]) -> Option<Vec<u8>> {
        None
    }

    fn take(&self, ticket: &[u8]) -> Option<Vec<u8>> {
        STORE.with_borrow_mut(|store| Some(store.sessions.remove(ticket)?.state))
    }

    fn can_cache(&self) -> bool {
        true
    }
}

/// Random values, of which a ticket starts with its home. The other 26 bytes stay random.
#[derive(Debug)]
pub struct TicketsWithHome;

impl SecureRandom for TicketsWithHome {
    fn fill(&self, wanted: &mut [u8]) -> Result<(), GetRandomFailed> {
        Nonces.fill(wanted)?;
        if let Some(holder) = HOLDER.get().filter(|_| wanted.len() == size_of::<Ticket>()) {
            holder.home.write_to_start_of(wanted);
        }
        Ok(())
    }
}

#[test]
fn a_session_is_given_once_and_is_kept_within_its_time_and_the_bound() {
    let home = Home { engine: 7, reactor: 1 };
    let holder = Holder { home, address: [192, 0, 2, 1].into(), since: Instant::now() };
    let issue = || {
        on_behalf_of(holder, || {
            let mut ticket = Ticket::default();
            TicketsWithHome.fill(&mut ticket).unwrap();
            assert!(Sessions.put(ticket.into(), b"state".into()));
            ticket
        })
    };
    let tickets: Vec<_> = (0..=QUIC_SESSIONS_MAX).map(|_| issue()).collect();
    assert_eq!(home_of(&tickets[0]), Some(home));
    assert!(!was_issued_to(&tickets[0], holder) && was_issued_to(&tickets[1], holder));
    assert!(!was_issued_to(&tickets[1], Holder { address: [192, 0, 2, 2].into(), ..holder }));
    assert_eq!([(); 2].map(|()| Sessions.take(&tickets[1])), [Some(b"state".into()), None]);
    let since = holder.since + Duration::from_millis(TICKET_LIFETIME_MS);
    assert!(!was_issued_to(&tickets[2], Holder { since, ..holder }));
}
