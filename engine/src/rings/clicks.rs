//! The reactor's part: copying a few fields into its ring, once a batch. It interprets nothing.

use crate::message::Header;
use carom_table::Target;
use std::{net::Ipv6Addr, thread::Thread};

const FIELD_BYTES_MAX: usize = 400;

/// The fields that a record can have, each a tag, a 16-bit length and the bytes. `END` is last.
pub mod tag {
    pub const KEY: u8 = 0;
    /// In place of a key: the host, and the path that was not found.
    pub const HOST: u8 = 1;
    pub const PATH: u8 = 2;
    pub const AGENT: u8 = 3;
    pub const REFERRER: u8 = 4;
    pub const FORWARDED: u8 = 5;
    /// The peer's address and the time.
    pub const END: u8 = 6;
}

/// A request's fields, kept from its parsing to its answer.
#[derive(Clone, Copy, Default)]
pub struct Noted([u32; 2]);

pub struct ClickRecorder {
    ring: rtrb::Producer<u8>,
    shipper: Thread,
    sample: u32,
    random: fastrand::Rng,
    noted: Vec<u8>,
    records: Vec<u8>,
    clicks: u64,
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
        }
    }

    /// `None` for a prefetch, and for a request that sampling passes over.
    #[inline]
    pub fn note(&mut self, headers: &[Header<'_>]) -> Option<Noted> {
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
                15 if is("x-forwarded-for") => put(
                    &mut self.noted,
                    tag::FORWARDED,
                    &value[value.len().saturating_sub(FIELD_BYTES_MAX)..],
                ),
                5 | 7 | 9 | 11
                    if (is("sec-purpose") || is("purpose") || is("x-purpose") || is("x-moz"))
                        && is_ahead_of_time(value) =>
                {
                    return None;
                }
                _ => {}
            }
        }
        Some(Noted([start, self.noted.len() as u32]))
    }

    #[inline]
    pub fn click(&mut self, key: &[u8], noted: Noted, peer: Ipv6Addr, unix_ms: u64) {
        put(&mut self.records, tag::KEY, key);
        self.records.extend_from_slice(&self.noted[noted.0[0] as usize..noted.0[1] as usize]);
        let mut end = [0; 24];
        end[..16].copy_from_slice(&peer.octets());
        end[16..].copy_from_slice(&unix_ms.to_le_bytes());
        put(&mut self.records, tag::END, &end);
        self.clicks += 1;
    }

    /// For a request that outlasts its batch.
    pub fn save(&self, Noted([start, end]): Noted) -> Vec<u8> {
        self.noted[start as usize..end as usize].into()
    }

    pub fn restore(&mut self, saved: &[u8]) -> Noted {
        self.noted.extend_from_slice(saved);
        Noted([self.noted.len() - saved.len(), self.noted.len()].map(|at| at as u32))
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
        self.records.clear();
        // A system call only if the shipper is asleep with nothing to do.
        self.shipper.unpark();
        std::mem::take(&mut self.clicks) * u64::from(!fitted)
    }
}

fn is_ahead_of_time(purpose: &[u8]) -> bool {
    purpose.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"pre"))
}
