//! A look at a ClientHello before rustls has it, to learn which key exchanges it offers.
//!
//! rustls ranks groups by itself, and ignores which of them the client has sent a key share for.
//! It would ask most clients without ML-KEM for a second hello, with P-384. Nothing is trusted
//! here: rustls parses and checks the whole hello again.

use crate::limits::HELLO_RECORDS_MAX;
use rustls::NamedGroup;

const HANDSHAKE_RECORD: u8 = 22;
const CLIENT_HELLO: u8 = 1;
const SUPPORTED_GROUPS: u16 = 10;
const PRE_SHARED_KEY: u16 = 41;
const KEY_SHARE: u16 = 51;

pub enum Peeked<'a> {
    Partial,
    /// It offers nothing if the bytes are no hello, which rustls then says to the client.
    Whole(Offer<'a>),
}

#[derive(Default)]
pub struct Offer<'a> {
    groups: &'a [u8],
    /// `None` from a client of TLS 1.2.
    shares: Option<&'a [u8]>,
    extensions: &'a [u8],
}

impl Offer<'_> {
    /// The place in `ours` of the first group that needs no second hello or, failing that, of the
    /// first that the client has at all.
    pub fn choose(&self, ours: impl Iterator<Item = NamedGroup> + Clone) -> Option<usize> {
        let is_usable = |group: NamedGroup| self.shares.is_some() || !group.post_quantum_secure();
        let shared = ours.clone().position(|group| self.lists(group) && self.has_share(group));
        shared.or_else(|| ours.clone().position(|group| self.lists(group) && is_usable(group)))
    }

    /// The first ticket, which is the only one that can come with early data.
    pub fn ticket(&self) -> Option<&[u8]> {
        take::<2>(&mut take::<2>(&mut find(self.extensions, PRE_SHARED_KEY)?)?)
    }

    fn lists(&self, group: NamedGroup) -> bool {
        self.groups.as_chunks().0.contains(&u16::from(group).to_be_bytes())
    }

    fn has_share(&self, group: NamedGroup) -> bool {
        find(self.shares.unwrap_or_default(), group.into()).is_some()
    }
}

/// `joined` takes a hello that is spread over several records.
pub fn peek<'a>(mut records: &'a [u8], joined: &'a mut Vec<u8>) -> Peeked<'a> {
    joined.clear();
    for _ in 0..HELLO_RECORDS_MAX {
        if records.first().is_some_and(|&kind| kind != HANDSHAKE_RECORD) {
            return Peeked::Whole(Offer::default());
        }
        // A record has its kind and its version ahead of its length.
        let Some(fragment) = records.split_off(..3).and_then(|_| take::<2>(&mut records)) else {
            return Peeked::Partial;
        };
        if joined.is_empty() && is_whole(fragment) {
            return Peeked::Whole(read(fragment).unwrap_or_default());
        }
        joined.extend_from_slice(fragment);
        if fragment.is_empty() || is_whole(joined) {
            return Peeked::Whole(read(joined).unwrap_or_default());
        }
    }
    Peeked::Whole(Offer::default())
}

/// The same for QUIC, which has no records.
pub fn peek_message(message: &[u8]) -> Peeked<'_> {
    if is_whole(message) {
        Peeked::Whole(read(message).unwrap_or_default())
    } else {
        Peeked::Partial
    }
}

fn is_whole(message: &[u8]) -> bool {
    message.split_first().is_some_and(|(_kind, mut rest)| take::<3>(&mut rest).is_some())
}

fn read(message: &[u8]) -> Option<Offer<'_>> {
    let mut body = take::<3>(&mut message.strip_prefix(&[CLIENT_HELLO])?)?;
    let _version_and_random = body.split_off(..2 + 32)?;
    let _session_id = take::<1>(&mut body)?;
    let _cipher_suites = take::<2>(&mut body)?;
    let _compression_methods = take::<1>(&mut body)?;
    let extensions = take::<2>(&mut body)?;
    let list = |kind| take::<2>(&mut find(extensions, kind)?);
    Some(Offer { groups: list(SUPPORTED_GROUPS)?, shares: list(KEY_SHARE), extensions })
}

/// Searches a list whose items are each a 16-bit kind and a value behind its 16-bit length.
fn find(mut list: &[u8], wanted: u16) -> Option<&[u8]> {
    loop {
        let kind = list.split_off(..2)?;
        let value = take::<2>(&mut list)?;
        if kind == wanted.to_be_bytes() {
            return Some(value);
        }
    }
}

/// Takes a value that stands behind its length.
fn take<'a, const LENGTH_BYTES: usize>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = input.split_off(..LENGTH_BYTES)?;
    input.split_off(..length.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}
