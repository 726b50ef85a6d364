//! The link record, encoded the same way in snapshots, overlays and the feed.

use crate::{Error, extension, varint};
use carom_link::{Status, key::Kind};

const STATUS_BITS: u8 = 0x0f;
const HAS_EXPIRY: u8 = 0x10;
const HAS_CACHE: u8 = 0x20;
const FORWARDS_QUERY: u8 = 0x40;
/// A second byte of flags follows. Its unused bits are for later features, such as a codec for
/// destinations; a snapshot that uses one must carry a required section.
const MORE_FLAGS: u8 = 0x80;
const HAS_RANK: u8 = 0x01;

/// One link, borrowed from wherever it is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Record<'a> {
    /// The bytes of a [`Key`](crate::Key).
    pub key: &'a [u8],
    /// The value of `Location`, or an [`extension`].
    pub destination: &'a [u8],
    pub status: Status,
    /// Unix time from which the link answers 410.
    pub expires_at_ms: Option<u64>,
    /// How long the answer may be cached, in place of its status's default.
    pub cache_s: Option<u32>,
    pub forward_query: bool,
    /// A rule's place in a file in which the first match wins.
    pub rank: Option<u32>,
}

impl<'a> Record<'a> {
    /// Its status, once expiry is counted in.
    #[inline(always)]
    pub fn status_at(&self, unix_ms: u64) -> Status {
        let expired = self.expires_at_ms.is_some_and(|at_ms| at_ms <= unix_ms);
        if expired && self.status.redirects() { Status::Deleted } else { self.status }
    }

    /// Whether its destination is an [`extension`], which says what it really answers.
    #[inline(always)]
    pub fn is_extended(&self) -> bool {
        self.status == Status::Gone
            && self.destination.first() == Some(&extension::MARKER)
            && Kind::of(self.key) != Kind::Fallback
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        out.push(
            self.status as u8
                | flag(self.expires_at_ms.is_some(), HAS_EXPIRY)
                | flag(self.cache_s.is_some(), HAS_CACHE)
                | flag(self.forward_query, FORWARDS_QUERY)
                | flag(self.rank.is_some(), MORE_FLAGS),
        );
        if self.rank.is_some() {
            out.push(HAS_RANK);
        }
        varint::put(out, self.key.len() as u64);
        varint::put(out, self.destination.len() as u64);
        if let Some(at_ms) = self.expires_at_ms {
            varint::put(out, at_ms);
        }
        if let Some(cache_s) = self.cache_s {
            varint::put(out, cache_s.into());
        }
        if let Some(rank) = self.rank {
            varint::put(out, rank.into());
        }
        out.extend_from_slice(self.key);
        out.extend_from_slice(self.destination);
    }

    /// Reads one record and advances `bytes` past it. `None` means that they are damaged.
    #[inline(always)]
    pub fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let flags = *bytes.split_off_first()?;
        let status = *Status::ALL.get(usize::from(flags & STATUS_BITS))?;
        if flags & MORE_FLAGS != 0 && *bytes.split_off_first()? != HAS_RANK {
            return None;
        }
        let key_bytes = varint::take(bytes)? as usize;
        let destination_bytes = varint::take(bytes)? as usize;
        let expires_at_ms = if flags & HAS_EXPIRY != 0 { Some(varint::take(bytes)?) } else { None };
        let cache_s = if flags & HAS_CACHE != 0 { Some(varint::take(bytes)? as u32) } else { None };
        let rank = if flags & MORE_FLAGS != 0 { Some(varint::take(bytes)? as u32) } else { None };
        Some(Self {
            rank,
            key: bytes.split_off(..key_bytes)?,
            destination: bytes.split_off(..destination_bytes)?,
            status,
            expires_at_ms,
            cache_s,
            forward_query: flags & FORWARDS_QUERY != 0,
        })
    }

    /// Each record in `bytes`, with its own encoding.
    pub(crate) fn all(
        mut bytes: &'a [u8],
    ) -> impl Iterator<Item = Result<(Self, &'a [u8]), Error>> {
        std::iter::from_fn(move || {
            if bytes.is_empty() {
                return None;
            }
            let start = bytes;
            let Some(record) = Self::take(&mut bytes) else {
                bytes = &[];
                return Some(Err(Error::damaged("a record cannot be decoded")));
            };
            Some(Ok((record, &start[..start.len() - bytes.len()])))
        })
    }

    /// The last guard before an answer: whoever wrote these bytes, they cannot end a header.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.destination.iter().fold(true, |fine, byte| fine & byte.is_ascii_graphic()) {
            return Ok(());
        }
        Err(Error::damaged("a destination holds a byte that cannot stand in a header"))
    }
}
