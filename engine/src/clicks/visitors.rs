//! All that is ever done with a visitor's address.

use super::Clicks;
use crate::Error;
use carom_table::clicks::DAY_MS;
use ipnet::IpNet;
use maxminddb::{PathElement::Key, Reader};
use siphasher::sip::SipHasher13;
use std::{
    collections::BTreeMap,
    hash::Hasher,
    net::{IpAddr, Ipv6Addr, SocketAddr},
};

/// The rightmost address that is not a trusted proxy's: the peer, then `X-Forwarded-For` backwards.
fn client_address(peer: IpAddr, forwarded: &[u8], trusted: &[IpNet]) -> IpAddr {
    let mut hops = forwarded
        .rsplit(|&byte| byte == b',')
        .map(<[u8]>::trim_ascii)
        .filter(|hop| !hop.is_empty());
    let mut client = peer.to_canonical();
    while trusted.iter().any(|proxies| proxies.contains(&client)) {
        let parse =
            |hop: &str| hop.parse().ok().or_else(|| Some(hop.parse::<SocketAddr>().ok()?.ip()));
        let Some(earlier) = hops.next().and_then(|hop| parse(str::from_utf8(hop).ok()?)) else {
            break;
        };
        client = IpAddr::to_canonical(&earlier);
    }
    client
}

pub struct Visitors {
    geoip: Option<Reader<Vec<u8>>>,
    trusted: Vec<IpNet>,
}

impl Visitors {
    pub fn new(clicks: &Clicks) -> Result<Self, Error> {
        let open = |path: &std::path::PathBuf| {
            Reader::open_readfile(path).map_err(|cause| {
                Error::Setup(format!("cannot read {} (--geoip): {cause}", path.display()))
            })
        };
        Ok(Self {
            geoip: clicks.geoip.as_ref().map(open).transpose()?,
            trusted: clicks.trusted_proxies.clone(),
        })
    }

    pub fn address(&self, peer: Ipv6Addr, forwarded: &[u8]) -> IpAddr {
        client_address(peer.into(), forwarded, &self.trusted)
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
pub struct Salts(BTreeMap<u64, [u8; 16]>);

impl Salts {
    /// `salts` is a series of 8-byte days, each followed by its 16 bytes.
    pub fn learn(&mut self, salts: &[u8]) {
        for entry in salts.as_chunks::<24>().0 {
            let (day, salt) = entry.split_at(8);
            self.0.insert(u64::from_le_bytes(day.as_chunks().0[0]), salt.as_chunks().0[0]);
        }
    }

    pub fn hash(&mut self, at_ms: u64, address: IpAddr, agent: &[u8]) -> u32 {
        let day = at_ms / DAY_MS;
        while self
            .0
            .first_entry()
            .filter(|oldest| oldest.key() + 1 < day)
            .map(|oldest| oldest.remove())
            .is_some()
        {}
        let own = || {
            [0; 2]
                .map(|_| getrandom::u64().expect("the kernel gives random bytes").to_le_bytes())
                .as_flattened()
                .as_chunks()
                .0[0]
        };
        let mut hasher = SipHasher13::new_with_key(self.0.entry(day).or_insert_with(own));
        match address {
            IpAddr::V4(address) => hasher.write(&address.octets()),
            IpAddr::V6(address) => hasher.write(&address.octets()),
        }
        hasher.write(agent);
        hasher.finish() as u32
    }
}

#[test]
fn the_client_is_the_rightmost_untrusted_address() {
    let trusted = ["10.0.0.0/8".parse().unwrap()];
    for (peer, forwarded, client) in [
        ("192.0.2.1", "198.51.100.1", "192.0.2.1"),
        ("::ffff:10.0.0.1", "203.0.113.9, 198.51.100.1,10.0.0.2,", "198.51.100.1"),
        ("10.0.0.1", "[2001:db8::1]:443", "2001:db8::1"),
        ("10.0.0.1", "198.51.100.1, junk", "10.0.0.1"),
    ] {
        assert_eq!(
            client_address(peer.parse().unwrap(), forwarded.as_bytes(), &trusted).to_string(),
            client
        );
    }
}
