//! Limits on each client and on each link. Every reactor counts by itself.

use super::{Client, refusals::Refusals};
use crate::limits::Limits;
use hashbrown::{HashMap, HashSet, hash_map::Entry};
use std::hash::BuildHasher;

/// Beyond this many clients or links in one window, further ones go uncounted.
const COUNTED_MAX: usize = 50_000;

pub struct Guard {
    limits: Limits,
    connections: HashMap<Client, u32>,
    misses: HashMap<Client, u32>,
    /// Refused until the minute ends, on hits too: otherwise they could go on guessing.
    shut_out: HashSet<Client>,
    /// By the hash of a key.
    link_requests: HashMap<u64, u32>,
    second: u64,
    pub(super) refusals: Refusals,
}

impl Guard {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            connections: HashMap::new(),
            misses: HashMap::new(),
            shut_out: HashSet::new(),
            link_requests: HashMap::new(),
            second: 0,
            refusals: Refusals::default(),
        }
    }

    #[inline]
    pub fn set_time(&mut self, steady_ms: u64) {
        self.refusals.set_time(steady_ms);
        let before = std::mem::replace(&mut self.second, steady_ms / 1000);
        if before != self.second {
            self.link_requests.clear();
        }
        if before / 60 != self.second / 60 {
            self.misses.clear();
            self.shut_out.clear();
        }
    }

    /// Counts a connection, unless its client has too many.
    pub fn connect(&mut self, client: Client) -> bool {
        if !client.is_counted() || self.limits.client_connections_max == 0 {
            return true;
        }
        let open = self.connections.entry(client).or_default();
        let fits = *open < self.limits.client_connections_max;
        if fits {
            *open += 1;
        }
        fits
    }

    #[inline]
    pub fn disconnect(&mut self, client: Client) {
        if client.is_counted()
            && let Entry::Occupied(mut open) = self.connections.entry(client)
        {
            *open.get_mut() -= 1;
            if *open.get() == 0 {
                open.remove();
            }
        }
    }

    #[inline(always)]
    pub fn shuts_out(&self, client: Client) -> bool {
        !self.shut_out.is_empty() && self.shut_out.contains(&client)
    }

    #[inline(always)]
    pub fn count_miss(&mut self, client: Client) {
        let most = self.limits.client_misses_max;
        if client.is_counted() && most > 0 && count(&mut self.misses, client) >= most {
            self.shut_out.insert(client);
        }
    }

    /// Counts a request for the link under `key`, and says whether it is within the limit.
    #[inline(always)]
    pub fn admits_link(&mut self, key: &[u8]) -> bool {
        self.limits.link_requests_max == 0 || {
            let hash = self.link_requests.hasher().hash_one(key);
            count(&mut self.link_requests, hash) <= self.limits.link_requests_max
        }
    }
}

/// Adds one, and gives the new count. It is 0 for a key that there is no room for.
fn count<K: std::hash::Hash + Eq>(counts: &mut HashMap<K, u32>, key: K) -> u32 {
    if counts.len() >= COUNTED_MAX && !counts.contains_key(&key) {
        return 0;
    }
    let count = counts.entry(key).or_default();
    *count = count.saturating_add(1);
    *count
}
