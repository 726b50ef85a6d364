//! When each connection times out.
//!
//! All that wait for the same thing have the same timeout, so a list in the order of their arrival
//! is in the order of their deadlines too. Finding the next to expire, or the longest idle, then
//! takes no search, however many connections there are.

use crate::limits::{BROWSER_GRACE_MS, DrainWaits, LINGER_MS, Limits};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Waiting {
    #[default]
    FirstRequest,
    NextRequest,
    /// For the next request of a browser that has had its one redirect.
    NextVisit,
    RestOfRequest,
    /// For the end of a handshake over QUIC.
    Handshake,
    /// For the client to take a response.
    Reader,
    /// For the disk or an errand.
    Parked,
    /// For a client to close its side, after we have closed ours.
    End,
}

impl Waiting {
    /// In the order of their declaration, so that `waiting as usize` is the place of a list.
    const ALL: [Self; 8] = [
        Self::FirstRequest,
        Self::NextRequest,
        Self::NextVisit,
        Self::RestOfRequest,
        Self::Handshake,
        Self::Reader,
        Self::Parked,
        Self::End,
    ];
}

const LISTS: usize = Waiting::ALL.len();

/// A member of a circular list. One that is in no list is a circle by itself.
#[derive(Clone, Copy)]
struct Node {
    previous: u32,
    next: u32,
    since_ms: u64,
}

impl Node {
    fn alone(at: usize) -> Self {
        Self { previous: at as u32, next: at as u32, since_ms: 0 }
    }
}

pub struct Deadlines {
    /// The head of each list, and then a node for each connection.
    nodes: Vec<Node>,
    timeouts_ms: [u64; LISTS],
    /// No deadline is earlier, though the one that set it may have gone.
    earliest_ms: u64,
}

impl Deadlines {
    pub fn new(limits: &Limits) -> Self {
        let timeouts_ms = Waiting::ALL.map(|waiting| match waiting {
            Waiting::NextRequest => limits.idle_timeout_ms,
            Waiting::NextVisit => limits.browser_idle_timeout_ms.min(limits.idle_timeout_ms),
            Waiting::End => LINGER_MS,
            Waiting::FirstRequest
            | Waiting::RestOfRequest
            | Waiting::Handshake
            | Waiting::Reader
            | Waiting::Parked => limits.request_timeout_ms,
        });
        Self { nodes: (0..LISTS).map(Node::alone).collect(), timeouts_ms, earliest_ms: u64::MAX }
    }

    /// Makes room for the connection with the next number.
    pub fn add_slot(&mut self) {
        self.nodes.push(Node::alone(self.nodes.len()));
    }

    /// The same for all numbers up to `id`.
    pub fn add_slots_through(&mut self, id: usize) {
        while self.nodes.len() <= LISTS + id {
            self.add_slot();
        }
    }

    #[inline(always)]
    pub fn earliest_ms(&self) -> u64 {
        self.earliest_ms
    }

    /// Sets the timeouts of all connections that have no request under way.
    pub fn set_drain_waits(&mut self, waits: DrainWaits) {
        for idle in [Waiting::FirstRequest, Waiting::NextRequest, Waiting::NextVisit] {
            self.timeouts_ms[idle as usize] = waits.idle_ms;
        }
        self.timeouts_ms[Waiting::Handshake as usize] = waits.handshake_ms;
    }

    #[inline(always)]
    pub fn restart(&mut self, id: usize, waiting: Waiting, now_ms: u64) {
        self.unlink(LISTS + id);
        let head = waiting as usize;
        let at = (LISTS + id) as u32;
        let last = std::mem::replace(&mut self.nodes[head].previous, at);
        self.nodes[last as usize].next = at;
        self.nodes[at as usize] = Node { previous: last, next: head as u32, since_ms: now_ms };
        self.earliest_ms = self.earliest_ms.min(now_ms + self.timeouts_ms[head]);
    }

    pub fn cancel(&mut self, id: usize) {
        self.unlink(LISTS + id);
        self.nodes[LISTS + id] = Node::alone(LISTS + id);
    }

    #[inline(always)]
    fn unlink(&mut self, at: usize) {
        let Node { previous, next, .. } = self.nodes[at];
        self.nodes[previous as usize].next = next;
        self.nodes[next as usize].previous = previous;
    }

    /// Since when the first connection of a list has waited, and its number.
    fn first(&self, waiting: Waiting) -> Option<(u64, usize)> {
        let at = self.nodes[waiting as usize].next as usize;
        Some((self.nodes[at].since_ms, at.checked_sub(LISTS)?))
    }

    /// Cancels the deadline of one connection that has timed out, and gives its number.
    pub fn pop_expired(&mut self, now_ms: u64) -> Option<usize> {
        let deadline = |waiting| {
            let (since_ms, id) = self.first(waiting)?;
            Some((since_ms + self.timeouts_ms[waiting as usize], id))
        };
        let earliest = Waiting::ALL.into_iter().filter_map(deadline).min();
        self.earliest_ms = earliest.map_or(u64::MAX, |(deadline_ms, _)| deadline_ms);
        let (_, id) = earliest.filter(|(deadline_ms, _)| *deadline_ms <= now_ms)?;
        self.cancel(id);
        Some(id)
    }

    /// The same for the one that has been idle for longest since it was answered. A browser that
    /// has had time to read its answer goes before any other, which may well ask again.
    pub fn pop_longest_idle(&mut self, now_ms: u64) -> Option<usize> {
        let browser = self.first(Waiting::NextVisit);
        let has_left = |(since_ms, _): &(u64, usize)| now_ms >= since_ms + BROWSER_GRACE_MS;
        let longest = || {
            let firsts = [browser, self.first(Waiting::NextRequest)].into_iter().flatten();
            firsts.min_by_key(|(since_ms, _)| *since_ms)
        };
        let (_, id) = browser.filter(has_left).or_else(longest)?;
        self.cancel(id);
        Some(id)
    }
}
