//! From the rings' raw records to a batch, in which no address is left.

use super::visitors::{Salts, Visitors};
use crate::rings::clicks::tag;
use carom_table::clicks::{Batch, Click};
use hashbrown::HashMap;

const CLICKS_MAX: usize = 100_000;
const DISTINCT_BYTES_MAX: usize = 4 << 20;
/// Beyond this many in one batch, only paths that are already counted go on being counted.
const MISSES_MAX: usize = 2000;

/// Numbers each distinct value.
#[derive(Default)]
struct Distinct {
    places: HashMap<Vec<u8>, u32>,
    bytes: usize,
}

impl Distinct {
    fn place(&mut self, value: &[u8]) -> u32 {
        let next = self.places.len() as u32;
        let place = *self.places.entry_ref(value).or_insert(next);
        self.bytes += if place == next { value.len() } else { 0 };
        place
    }

    fn take(&mut self) -> Vec<Vec<u8>> {
        let mut values = vec![Vec::new(); self.places.len()];
        self.places.drain().for_each(|(value, place)| values[place as usize] = value);
        self.bytes = 0;
        values
    }
}

pub struct Batcher {
    visitors: Visitors,
    /// The next batch, but for what is in the fields below.
    batch: Batch,
    keys: Distinct,
    texts: Distinct,
    misses: HashMap<Vec<u8>, u32>,
}

impl Batcher {
    pub fn new(visitors: Visitors, weight: u32) -> Self {
        let batch = Batch {
            shipper: getrandom::u64().expect("the kernel gives random bytes"),
            number: 1,
            weight,
            ..Batch::default()
        };
        Self {
            visitors,
            batch,
            keys: Distinct::default(),
            texts: Distinct::default(),
            misses: HashMap::new(),
        }
    }

    pub fn add(&mut self, mut records: &[u8], salts: &mut Salts) {
        let (mut fields, mut joined) = ([&b""[..]; tag::END as usize], Vec::new());
        while let Some((&[kind, low, high], rest)) = records.split_first_chunk() {
            let value;
            (value, records) = rest.split_at(u16::from_le_bytes([low, high]).into());
            match kind {
                tag::FORWARDED => joined.extend(value.iter().chain(b",")),
                tag::PATH => self.miss(fields[usize::from(tag::HOST)], value),
                tag::END => {
                    let (peer, at_ms) =
                        value.split_first_chunk::<16>().expect("as the recorder wrote it");
                    let at_ms = u64::from_le_bytes(at_ms.as_chunks().0[0]);
                    let [key, _, _, agent, referrer, _] = std::mem::take(&mut fields);
                    let address = self.visitors.address((*peer).into(), &joined);
                    let [country, city] = self.visitors.locate(address);
                    let texts =
                        [agent, referrer_host(referrer), country.as_bytes(), city.as_bytes()]
                            .map(|text| self.texts.place(text));
                    self.batch.clicks.push(Click {
                        at_ms,
                        key: self.keys.place(key),
                        visitor: salts.hash(at_ms, address, agent),
                        texts,
                    });
                    joined.clear();
                }
                _ => fields[usize::from(kind)] = value,
            }
        }
    }

    fn miss(&mut self, host: &[u8], path: &[u8]) {
        let target = [&host.to_ascii_lowercase()[..], b"/", path].concat();
        if self.misses.len() < MISSES_MAX || self.misses.contains_key(&target) {
            *self.misses.entry(target).or_default() += 1;
        }
    }

    pub fn is_full(&self) -> bool {
        self.batch.clicks.len() >= CLICKS_MAX
            || self.keys.bytes + self.texts.bytes >= DISTINCT_BYTES_MAX
    }

    pub fn seal(&mut self) -> Batch {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let next = Batch {
            shipper: self.batch.shipper,
            number: self.batch.number + 1,
            weight: self.batch.weight,
            ..Batch::default()
        };
        Batch {
            keys: self.keys.take(),
            texts: self.texts.take().into_iter().map(text).collect(),
            misses: self.misses.drain().map(|(target, count)| (text(target), count)).collect(),
            ..std::mem::replace(&mut self.batch, next)
        }
    }
}

/// A host that is an address is not kept: it may be the visitor's own.
fn referrer_host(referrer: &[u8]) -> &[u8] {
    let Some(start) = memchr::memmem::find(referrer, b"://") else { return b"" };
    let authority =
        referrer[start + 3..].split(|byte| b"/?#".contains(byte)).next().unwrap_or_default();
    let host = authority
        .rsplit(|&byte| byte == b'@')
        .next()
        .and_then(|host| host.split(|&byte| byte == b':').next())
        .unwrap_or_default();
    if host.starts_with(b"[")
        || host.last().is_some_and(u8::is_ascii_digit) && host[0].is_ascii_digit()
    {
        b"(address)"
    } else {
        host
    }
}
