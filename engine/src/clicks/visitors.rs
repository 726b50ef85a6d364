//! All that is ever done with a visitor's address.

use super::Clicks;
use crate::{error::Error, front::Front};
use carom_table::clicks::{self, DAY_MS};
use maxminddb::{PathElement::Key, Reader};
use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv6Addr},
};

pub struct Visitors {
    geoip: Option<Reader<Vec<u8>>>,
    front: Front,
}

impl Visitors {
    pub fn new(clicks: &Clicks, front: &Front) -> Result<Self, Error> {
        let open = |path: &std::path::PathBuf| {
            Reader::open_readfile(path).map_err(|cause| {
                Error::Setup(format!("cannot read {} (--geoip): {cause}", path.display()))
            })
        };
        Ok(Self { geoip: clicks.geoip.as_ref().map(open).transpose()?, front: front.clone() })
    }

    pub fn address(&self, peer: Ipv6Addr, forwarded: &[u8]) -> IpAddr {
        if forwarded.is_empty() {
            return peer.to_canonical();
        }
        self.front.client_address(peer.into(), forwarded)
    }

    /// The country and the city, in MaxMind's layout or in a flat one; empty where unknown.
    pub fn locate(&self, address: IpAddr) -> [&str; 2] {
        let Some(found) = self.geoip.as_ref().and_then(|geoip| geoip.lookup(address).ok()) else {
            return ["", ""];
        };
        let text = |path: &[_]| found.decode_path::<&str>(path).ok().flatten();
        let country =
            text(&[Key("country"), Key("iso_code")]).or_else(|| text(&[Key("country_code")]));
        let city = text(&[Key("city"), Key("names"), Key("en")]).or_else(|| text(&[Key("city")]));
        [country, city].map(Option::unwrap_or_default)
    }
}

/// Each UTC day's salt, in memory only. Control hands out the ones that all engines share.
#[derive(Default)]
pub struct Salts {
    by_day: BTreeMap<u64, [u8; 16]>,
    last_used: Option<(u64, [u8; 16])>,
}

impl Salts {
    /// `salts` is a series of 8-byte days, each followed by its 16 bytes.
    pub fn learn(&mut self, salts: &[u8]) {
        for entry in salts.as_chunks::<24>().0 {
            let (day, salt) = entry.split_at(8);
            self.by_day.insert(u64::from_le_bytes(day.as_chunks().0[0]), salt.as_chunks().0[0]);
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
    fn salt_of(&mut self, day: u64) -> [u8; 16] {
        self.by_day.retain(|other, _| other + 1 >= day);
        let salt = *self.by_day.entry(day).or_insert_with(|| {
            let mut own = [0; 16];
            getrandom::fill(&mut own).expect("the kernel gives random bytes");
            own
        });
        self.last_used = Some((day, salt));
        salt
    }
}
