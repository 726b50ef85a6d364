//! A click on its way from a reactor to the thread that ships it. The reactor copies a few fields
//! and interprets nothing.
//!
//! A record is a series of fields, each a tag, a 16-bit length and the bytes. `CLICK` or `PATH`
//! ends it.

use crate::message::{Header, is_prefetch};
use carom_table::{Target, clicks::ClickedKey};
use std::{net::Ipv6Addr, thread::Thread};

const FIELD_BYTES_MAX: usize = 400;
/// The shipper is woken for this much, and takes less on its timer. More would keep it busy
/// for longer than it yields to the reactor.
const WAKE_BYTES: usize = 16 << 10;

mod tag {
    pub const AGENT: u8 = 0;
    pub const REFERRER: u8 = 1;
    pub const FORWARDED: u8 = 2;
    /// The peer's address, the time and the key.
    pub const CLICK: u8 = 3;
    /// Of a request that has found nothing.
    pub const HOST: u8 = 4;
    pub const PATH: u8 = 5;
    /// As a trusted proxy names it.
    pub const COUNTRY: u8 = 6;
}

/// A field's tag and length.
const HEAD_BYTES: usize = 3;
const ADDRESS_BYTES: usize = 16;
const TIME_BYTES: usize = 8;

/// Where a request's fields are kept from its parsing to its response.
#[derive(Clone, Copy, Default)]
pub struct Noted {
    start: u32,
    end: u32,
}

/// The reactor's end.
pub struct ClickRecorder {
    ring: rtrb::Producer<u8>,
    shipper: Thread,
    sample: u32,
    random: fastrand::Rng,
    noted: Vec<u8>,
    records: Vec<u8>,
    clicks: u64,
    unannounced_bytes: usize,
}

#[inline(always)]
fn put(out: &mut Vec<u8>, tag: u8, bytes: &[u8]) {
    let [low, high] = (bytes.len() as u16).to_le_bytes();
    out.extend_from_slice(&[tag, low, high]);
    out.extend_from_slice(bytes);
}

#[inline(always)]
fn start_of(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(FIELD_BYTES_MAX)]
}

#[inline(always)]
fn end_of(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(FIELD_BYTES_MAX)..]
}

impl ClickRecorder {
    pub fn new(ring: rtrb::Producer<u8>, shipper: Thread, sample: u32) -> Self {
        Self {
            ring,
            shipper,
            sample,
            random: fastrand::Rng::new(),
            noted: Vec::new(),
            records: Vec::new(),
            clicks: 0,
            unannounced_bytes: 0,
        }
    }

    /// `None` for a prefetch, and for a request that sampling passes over.
    #[inline(always)]
    pub fn note(&mut self, headers: &[Header<'_>], country: Option<&[u8]>) -> Option<Noted> {
        if self.sample > 1 && self.random.u32(..self.sample) != 0 {
            return None;
        }
        let start = self.noted.len() as u32;
        for &Header { name, value } in headers {
            let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
            match name.len() {
                10 if is("user-agent") => put(&mut self.noted, tag::AGENT, start_of(value)),
                7 if is("referer") => put(&mut self.noted, tag::REFERRER, start_of(value)),
                // Its end is the part that proxies wrote.
                15 if is("x-forwarded-for") => put(&mut self.noted, tag::FORWARDED, end_of(value)),
                5 | 7 | 9 | 11 if is_prefetch(name.as_bytes(), value) => return None,
                _ => {}
            }
        }
        if let Some(country) = country {
            put(&mut self.noted, tag::COUNTRY, start_of(country));
        }
        Some(Noted { start, end: self.noted.len() as u32 })
    }

    #[inline(always)]
    pub fn click(&mut self, key: ClickedKey<'_>, noted: Noted, peer: Ipv6Addr, unix_ms: u64) {
        if noted.start < noted.end {
            self.records.extend_from_slice(&self.noted[noted.start as usize..noted.end as usize]);
        }
        let mut head = [tag::CLICK; HEAD_BYTES + ADDRESS_BYTES + TIME_BYTES];
        let field_bytes = (ADDRESS_BYTES + TIME_BYTES + key.encoded_bytes()) as u16;
        head[1..HEAD_BYTES].copy_from_slice(&field_bytes.to_le_bytes());
        head[HEAD_BYTES..][..ADDRESS_BYTES].copy_from_slice(&peer.octets());
        head[HEAD_BYTES + ADDRESS_BYTES..].copy_from_slice(&unix_ms.to_le_bytes());
        self.records.extend_from_slice(&head);
        key.encode(&mut self.records);
        self.clicks += 1;
    }

    /// For a request that outlasts its batch.
    pub fn save(&self, noted: Noted) -> Vec<u8> {
        self.noted[noted.start as usize..noted.end as usize].into()
    }

    pub fn restore(&mut self, saved: &[u8]) -> Noted {
        let start = self.noted.len() as u32;
        self.noted.extend_from_slice(saved);
        Noted { start, end: self.noted.len() as u32 }
    }

    pub fn miss(&mut self, target: Target<'_>) {
        put(&mut self.records, tag::HOST, start_of(target.host));
        put(&mut self.records, tag::PATH, start_of(target.path));
    }

    /// Ends a batch. Gives the number of clicks that did not fit.
    #[inline]
    pub fn flush(&mut self) -> u64 {
        self.noted.clear();
        if self.records.is_empty() {
            return 0;
        }
        let fitted = self.ring.push_entire_slice(&self.records).is_ok();
        self.unannounced_bytes += self.records.len();
        self.records.clear();
        if self.unannounced_bytes >= WAKE_BYTES {
            self.unannounced_bytes = 0;
            self.shipper.unpark();
        }
        let clicks = std::mem::take(&mut self.clicks);
        if fitted { 0 } else { clicks }
    }
}

#[inline(always)]
fn take_field<'a>(records: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let (&[tag, low, high], rest) = records.split_first_chunk()?;
    let (value, rest) = rest.split_at(u16::from_le_bytes([low, high]).into());
    *records = rest;
    Some((tag, value))
}

/// A record, as the shipper reads it.
pub enum Recorded<'a> {
    Click(RawClick<'a>),
    Miss { host: &'a [u8], path: &'a [u8] },
}

pub struct RawClick<'a> {
    pub key: &'a [u8],
    pub peer: Ipv6Addr,
    pub unix_ms: u64,
    pub agent: &'a [u8],
    pub referrer: &'a [u8],
    pub country: Option<&'a [u8]>,
}

impl<'a> Recorded<'a> {
    /// Advances `records` past one, unless none is left. `forwarded` gets its `X-Forwarded-For`.
    #[inline]
    pub fn take(records: &mut &'a [u8], forwarded: &mut Vec<u8>) -> Option<Self> {
        let mut agent = &b""[..];
        let mut referrer = &b""[..];
        let mut host = &b""[..];
        let mut country = None;
        forwarded.clear();
        loop {
            let (tag, value) = take_field(records)?;
            match tag {
                tag::AGENT => agent = value,
                tag::REFERRER => referrer = value,
                tag::FORWARDED => forwarded.extend(value.iter().chain(b",")),
                tag::COUNTRY => country = Some(value),
                tag::HOST => host = value,
                tag::PATH => return Some(Self::Miss { host, path: value }),
                _ => {
                    let (peer, rest) = value.split_first_chunk::<ADDRESS_BYTES>()?;
                    let (unix_ms, key) = rest.split_first_chunk::<TIME_BYTES>()?;
                    let peer = Ipv6Addr::from(*peer);
                    let unix_ms = u64::from_le_bytes(*unix_ms);
                    return Some(Self::Click(RawClick {
                        key,
                        peer,
                        unix_ms,
                        agent,
                        referrer,
                        country,
                    }));
                }
            }
        }
    }
}
