//! All that is ever done with a visitor's address.

use crate::{front::Front, geoip::Place};
use carom_table::clicks::{self, DAY_MS};
use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv6Addr},
};

pub struct Visitors {
    front: Front,
}

impl Visitors {
    pub fn new(front: &Front) -> Self {
        Self { front: front.clone() }
    }

    pub fn address(&self, peer: Ipv6Addr, forwarded: &[u8]) -> IpAddr {
        if forwarded.is_empty() {
            return peer.to_canonical();
        }
        self.front.client_address(peer.into(), forwarded)
    }

    pub fn locate(&self, address: IpAddr) -> Place<'_> {
        self.front.geoip.as_ref().map(|geoip| geoip.locate(address)).unwrap_or_default()
    }
}

type Salt = [u8; 16];

/// Each UTC day's salt, in memory only. Control hands out the ones that all engines share.
#[derive(Default)]
pub struct Salts {
    by_day: BTreeMap<u64, Salt>,
    last_used: Option<(u64, Salt)>,
}

impl Salts {
    /// `salts` is a series of 8-byte days, each followed by its 16 bytes.
    pub fn learn(&mut self, mut salts: &[u8]) {
        while let Some((day, rest)) = salts.split_first_chunk()
            && let Some((salt, rest)) = rest.split_first_chunk()
        {
            self.by_day.insert(u64::from_le_bytes(*day), *salt);
            salts = rest;
        }
        self.last_used = None;
    }

    pub fn hash(&mut self, at_ms: u64, address: IpAddr, agent: &[u8]) -> u32 {
        let day = at_ms / DAY_MS;
        let salt = match self.last_used {
            Some((last_day, salt)) if last_day == day => salt,
            _ => self.salt_of(day),
        };
        clicks::visitor(&salt, address, agent)
    }

    /// Forgets the salts from before yesterday, and makes its own if control has given none.
    fn salt_of(&mut self, day: u64) -> Salt {
        self.by_day.retain(|other, _| other + 1 >= day);
        let salt = *self.by_day.entry(day).or_insert_with(|| {
            let mut own = Salt::default();
            getrandom::fill(&mut own).expect("the kernel gives random bytes");
            own
        });
        self.last_used = Some((day, salt));
        salt
    }
}
