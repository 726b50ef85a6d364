//! Requests that wait for the disk, for an errand, or for earlier responses to go out.
//! Responses of HTTP/1 go out in order, so each holds up the later ones of its connection, and no
//! other connection's.

use crate::{message::Status, protocol::http1::Persistence, respond::SavedQuery};
use hashbrown::HashMap;

/// Where in its connection a response belongs.
#[derive(Clone, Copy)]
pub enum ReplyTo {
    Http1(Persistence),
    /// Of HTTP/2 or HTTP/3.
    Stream(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// For the records with this hash.
    Disk(u64),
    /// For the errand with this number.
    Errand(u64),
}

pub struct Parked {
    pub query: SavedQuery,
    pub reply_to: ReplyTo,
    /// With none, it waits only for the requests ahead of it.
    pub waits_for: Option<Wait>,
}

/// By connection, in their order.
#[derive(Default)]
pub struct Parking(HashMap<usize, Vec<Parked>>);

impl Parking {
    #[cold]
    pub fn park(&mut self, id: usize, parked: Parked) {
        self.0.entry(id).or_default().push(parked);
    }

    /// All of a connection's requests, if the first of them no longer waits.
    pub fn take_ready(&mut self, id: usize) -> Option<Vec<Parked>> {
        let is_ready = self.0.get(&id)?[0].waits_for.is_none();
        if is_ready { self.0.remove(&id) } else { None }
    }

    /// Ends the wait of a connection's requests for `wait`, and gives them.
    pub fn wake(&mut self, id: usize, wait: Wait) -> impl Iterator<Item = &mut SavedQuery> {
        self.0.get_mut(&id).into_iter().flatten().filter_map(move |parked| {
            parked.waits_for.take_if(|waited| *waited == wait).map(|_| &mut parked.query)
        })
    }

    /// Has all that still wait answered with 503.
    pub fn give_up(&mut self, id: usize) {
        for parked in self.0.get_mut(&id).into_iter().flatten() {
            if parked.waits_for.take().is_some() {
                parked.query.refuse(Status::Unavailable);
            }
        }
    }

    pub fn forget(&mut self, id: usize) {
        self.0.remove(&id);
    }
}
