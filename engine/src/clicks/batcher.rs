//! From the rings' raw records to a batch, in which no address is left.

use super::visitors::{Salts, Visitors};
use crate::{
    geoip::country_code,
    rings::clicks::{RawClick, Recorded},
    threads::YieldPoints,
};
use carom_table::clicks::{CHECK_AGENT, NewClick, Writer};
use hashbrown::HashMap;

const CLICKS_MAX: usize = 100_000;
const DISTINCT_BYTES_MAX: usize = 4 << 20;
/// Beyond this many in one batch, only paths that are already counted go on being counted.
const MISSES_MAX: usize = 2000;
/// So many clicks are written together, so that the cache misses of their keys overlap.
const GROUP_CLICKS: usize = 64;

pub struct Batcher {
    visitors: Visitors,
    writer: Writer,
    misses: HashMap<Vec<u8>, u32>,
    forwarded: Vec<u8>,
}

impl Batcher {
    pub fn new(visitors: Visitors, weight: u32) -> Self {
        let shipper = getrandom::u64().expect("the kernel gives random bytes");
        Self {
            visitors,
            writer: Writer::new(shipper, weight),
            misses: HashMap::new(),
            forwarded: Vec::new(),
        }
    }

    pub fn add(&mut self, mut records: &[u8], salts: &mut Salts, yields: &YieldPoints) {
        let mut group = Vec::with_capacity(GROUP_CLICKS);
        while let Some(recorded) = Recorded::take(&mut records, &mut self.forwarded) {
            match recorded {
                // `carom check` asks for every link, so counting it would make them all look used.
                Recorded::Click(click) if click.agent == CHECK_AGENT.as_bytes() => {}
                Recorded::Click(click) => group.push(self.anonymize(&click, salts)),
                Recorded::Miss { host, path } => self.miss(host, path),
            }
            if group.len() == GROUP_CLICKS {
                self.writer.add_clicks(&group);
                group.clear();
                yields.yield_if_early();
            }
        }
        self.writer.add_clicks(&group);
    }

    #[inline(always)]
    fn anonymize<'a>(&mut self, click: &RawClick<'a>, salts: &mut Salts) -> NewClick<'a> {
        let address = self.visitors.address(click.peer, &self.forwarded);
        let place = self.visitors.locate(address);
        let mut country = place.country.as_bytes();
        let mut city = place.city.as_bytes();
        // A country that a proxy names wins over the database's, as it does for routes, and even
        // if the proxy says that it is unknown.
        let code = click.country.and_then(country_code);
        let named = code.as_ref().map_or(&b""[..], |code| code);
        if click.country.is_some() && named != country {
            country = named;
            city = b"";
        }
        let writer = &mut self.writer;
        NewClick {
            key: writer.hash_key(click.key),
            at_ms: click.unix_ms,
            visitor: salts.hash(click.unix_ms, address, click.agent),
            texts: [
                writer.text(click.agent),
                writer.text(referrer_host(click.referrer)),
                writer.text(country),
                writer.text(city),
            ],
        }
    }

    fn miss(&mut self, host: &[u8], path: &[u8]) {
        let target = [&host.to_ascii_lowercase()[..], b"/", path].concat();
        if self.misses.len() < MISSES_MAX || self.misses.contains_key(&target) {
            *self.misses.entry(target).or_default() += 1;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.writer.click_count() == 0 && self.misses.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.writer.click_count() >= CLICKS_MAX
            || self.writer.distinct_bytes() >= DISTINCT_BYTES_MAX
    }

    /// Puts the batch into `frame`, and gives the number of its clicks.
    pub fn seal(&mut self, frame: &mut Vec<u8>) -> usize {
        for (target, count) in self.misses.drain() {
            self.writer.misses(&String::from_utf8_lossy(&target), count);
        }
        let clicks = self.writer.click_count();
        self.writer.finish(frame);
        clicks
    }
}

/// A host that is an address is not kept: it may be the visitor's own.
fn referrer_host(referrer: &[u8]) -> &[u8] {
    let Some(scheme_end) = referrer.windows(3).position(|three| three == b"://") else {
        return b"";
    };
    let after_scheme = &referrer[scheme_end + "://".len()..];
    let authority = after_scheme.split(|byte| b"/?#".contains(byte)).next().unwrap_or_default();
    let host_and_port = authority.rsplit(|&byte| byte == b'@').next().unwrap_or_default();
    let host = host_and_port.split(|&byte| byte == b':').next().unwrap_or_default();
    let is_ipv6 = host.starts_with(b"[");
    let is_ipv4 = host.last().is_some_and(u8::is_ascii_digit) && host[0].is_ascii_digit();
    if is_ipv4 || is_ipv6 { b"(address)" } else { host }
}
