//! A numbered batch of clicks, as an engine spools it and as control takes it. It holds no address.

mod lists;
mod writer;

pub use writer::{HashedKey, NewClick, Writer};

use crate::Error;
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;
use std::{hash::Hasher, net::IpAddr};
use xxhash_rust::xxh3::xxh3_64;

pub const VERSION: u32 = 1;
const MAGIC: [u8; 8] = *b"CAROMCLK";
/// A frame's head is the magic, the version and the length of its payload.
const HEAD_BYTES: usize = 16;
const LENGTH_AT: usize = 12;
const CHECKSUM_BYTES: usize = 8;
/// The header in which an engine names the region that its clicks must stay in.
pub const REGION_HEADER: &str = "carom-region";
pub const DAY_MS: u64 = 86_400_000;
/// The user agent of `carom check`, whose requests are no clicks.
pub const CHECK_AGENT: &str = "carom-check";

/// The payload is this structure in postcard's encoding, so its fields' order is the format.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    /// Random for each run of an engine.
    pub shipper: u64,
    /// Rises with each batch of one shipper, so that a repeat can be told.
    pub number: u64,
    /// How many clicks each one stands for.
    pub weight: u32,
    /// Each is a [`ClickedKey`].
    pub keys: Vec<Vec<u8>>,
    pub texts: Vec<String>,
    pub clicks: Vec<Click>,
    /// Unknown paths behind their hosts, and how often each was asked for.
    pub misses: Vec<(String, u32)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Click {
    pub at_ms: u64,
    /// A place in `keys`.
    pub key: u32,
    /// A hash of the address and the user agent under that day's salt.
    pub visitor: u32,
    /// Places in `texts`: the user agent, the referrer's host, the country and the city.
    pub texts: [u32; 4],
}

/// A link's key and, for a link with routes, which of them was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClickedKey<'a> {
    pub key: &'a [u8],
    /// Labels, which are empty where there was no route or no split.
    pub route: &'a [u8],
    pub variant: &'a [u8],
}

impl<'a> ClickedKey<'a> {
    /// No key holds it.
    const SEPARATOR: u8 = 7;

    /// For a link without routes, this writes the key alone.
    #[inline(always)]
    pub fn encode(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.key);
        for label in self.labels() {
            out.push(Self::SEPARATOR);
            out.extend_from_slice(label);
        }
    }

    #[inline(always)]
    pub fn encoded_bytes(&self) -> usize {
        self.key.len() + self.labels().map(|label| 1 + label.len()).sum::<usize>()
    }

    #[inline(always)]
    fn labels(&self) -> impl Iterator<Item = &'a [u8]> {
        [self.route, self.variant].into_iter().take_while(|label| !label.is_empty())
    }

    pub fn decode(bytes: &'a [u8]) -> Self {
        let mut parts = bytes.splitn(3, |&byte| byte == Self::SEPARATOR);
        let mut next = || parts.next().unwrap_or_default();
        Self { key: next(), route: next(), variant: next() }
    }
}

impl Batch {
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        frame(&mut bytes, |out| {
            let written = postcard::to_extend(self, std::mem::take(out));
            *out = written.expect("plain fields, written to memory");
        });
        bytes
    }

    /// Checks one frame, advances `rest` past it and gives its payload.
    pub fn take_frame<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], Error> {
        let words = rest
            .strip_prefix(&MAGIC)
            .and_then(|rest| rest.first_chunk::<8>())
            .ok_or_else(|| Error::damaged("it is no batch of clicks"))?;
        let [found, payload_bytes] = [0, 1].map(|at| u32::from_le_bytes(words.as_chunks().0[at]));
        if found > VERSION {
            return Err(Error::NewerVersion { what: "the batch of clicks", found, known: VERSION });
        }
        let frame = rest.split_off(..HEAD_BYTES + payload_bytes as usize + CHECKSUM_BYTES);
        match frame.and_then(|frame| frame.split_last_chunk::<CHECKSUM_BYTES>()) {
            Some((covered, checksum)) if xxh3_64(covered).to_le_bytes() == *checksum => {
                Ok(&covered[HEAD_BYTES..])
            }
            _ => Err(Error::damaged("the checksum of a batch of clicks does not match")),
        }
    }

    /// Reads one batch and advances `rest` past it. Every place in it is then valid.
    pub fn take(rest: &mut &[u8]) -> Result<Self, Error> {
        match postcard::from_bytes::<Self>(Self::take_frame(rest)?) {
            Ok(batch) if batch.clicks.iter().all(|click| batch.has_places_of(click)) => Ok(batch),
            _ => Err(Error::damaged("a batch of clicks cannot be decoded")),
        }
    }

    fn has_places_of(&self, click: &Click) -> bool {
        (click.key as usize) < self.keys.len()
            && click.texts.iter().all(|&at| (at as usize) < self.texts.len())
    }
}

/// Puts a header, a payload and their checksum in place of what `out` holds.
fn frame(out: &mut Vec<u8>, put_payload: impl FnOnce(&mut Vec<u8>)) {
    out.clear();
    out.extend_from_slice(&MAGIC);
    out.extend_from_slice(&VERSION.to_le_bytes());
    out.extend_from_slice(&[0; 4]);
    put_payload(out);
    let payload_bytes = (out.len() - HEAD_BYTES) as u32;
    out[LENGTH_AT..HEAD_BYTES].copy_from_slice(&payload_bytes.to_le_bytes());
    out.extend(xxh3_64(out).to_le_bytes());
}

/// What stands for a visitor on the day of `salt`.
#[inline]
pub fn visitor(salt: &[u8; 16], address: IpAddr, agent: &[u8]) -> u32 {
    let mut hasher = SipHasher13::new_with_key(salt);
    match address {
        IpAddr::V4(address) => hasher.write(&address.octets()),
        IpAddr::V6(address) => hasher.write(&address.octets()),
    }
    hasher.write(agent);
    hasher.finish() as u32
}
