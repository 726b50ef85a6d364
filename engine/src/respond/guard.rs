//! Limits on each client and on each link. Every reactor counts by itself.

use crate::{Front, Limits};
use hashbrown::{HashMap, HashSet, hash_map::Entry};
use std::{hash::BuildHasher, net::IpAddr};

/// Beyond this many clients or links in one window, further ones go uncounted.
const COUNTED_MAX: usize = 50_000;

/// An IPv4 address or an IPv6 /64, which is what one subscriber has.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Client(u64);

impl Client {
    pub const EXEMPT: Self = Self(0);
    /// A trusted proxy, each of whose requests names its own client.
    pub const PROXY: Self = Self(1);

    pub fn at(address: IpAddr, front: &Front) -> Self {
        match address.to_canonical() {
            address if front.trusts(address) => Self::PROXY,
            address if front.exempt.iter().any(|network| network.contains(&address)) => {
                Self::EXEMPT
            }
            IpAddr::V4(address) => Self(1 << 32 | u64::from(address.to_bits())),
            IpAddr::V6(address) => Self(((address.to_bits() >> 64) as u64).max(2)),
        }
    }

    #[inline(always)]
    fn is_counted(self) -> bool {
        self.0 > Self::PROXY.0
    }
}

pub struct Guard {
    limits: Limits,
    connections: HashMap<Client, u32>,
    misses: HashMap<Client, u32>,
    /// Refused until the minute ends, on hits too: otherwise they could go on guessing.
    shut_out: HashSet<Client>,
    /// By the hash of a key.
    link_requests: HashMap<u64, u32>,
    second: u64,
}

impl Guard {
    pub fn new(limits: Limits) -> Self {
        let (connections, misses, shut_out, link_requests) = Default::default();
        Self { limits, connections, misses, shut_out, link_requests, second: 0 }
    }

    #[inline]
    pub fn set_time(&mut self, steady_ms: u64) {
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
        *open += u32::from(fits);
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

fn count<K: std::hash::Hash + Eq>(counts: &mut HashMap<K, u32>, key: K) -> u32 {
    if counts.len() >= COUNTED_MAX && !counts.contains_key(&key) {
        return 0;
    }
    let count = counts.entry(key).or_default();
    *count = count.saturating_add(1);
    *count
}
