//! A small summary of the kinds of key that a table holds.
//!
//! A request has many possible spellings. Those of a kind that no key has are never looked up,
//! so in a table of plain codes a hit and a miss are one lookup each.

use crate::key::{self, Fields, Kind};

#[derive(Clone)]
pub(crate) struct Shapes {
    /// A bit per kind: byte 0 for keys with no domain, the others shared by domains' hashes.
    by_domain: [u8; 256],
    any_domain: bool,
    /// A filter of the names in keys' queries, which rules out most of what trackers add to a URL.
    query_names: [u8; 256],
}

impl Default for Shapes {
    fn default() -> Self {
        Self::from_bytes([0; 256], Some([0; 256]))
    }
}

/// The kinds of key that can answer on one host. Each is a set of the bits that [`kind`] gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Kinds {
    /// Of the keys that name the host.
    pub this_host: u8,
    /// Of the keys with no domain.
    pub any_host: u8,
}

impl Kinds {
    /// No key has a domain, a query or a trailing slash, or ignores letter case.
    pub const ONLY_PLAIN_CODES: Self = Self { this_host: 0, any_host: kind(false, false, false) };
}

/// The bit that stands for one kind of key.
#[inline]
pub(crate) const fn kind(folded: bool, query: bool, trailing_slash: bool) -> u8 {
    1 << (folded as u8 | (query as u8) << 1 | (trailing_slash as u8) << 2)
}

impl Shapes {
    /// The kinds of key that have a query.
    pub const WITH_QUERY: u8 = kind(false, true, false)
        | kind(true, true, false)
        | kind(false, true, true)
        | kind(true, true, true);

    /// Without `query_names`, any name may occur.
    pub fn from_bytes(by_domain: [u8; 256], query_names: Option<[u8; 256]>) -> Self {
        Self {
            by_domain,
            any_domain: by_domain[1..].iter().any(|&kinds| kinds != 0),
            query_names: query_names.unwrap_or([u8::MAX; 256]),
        }
    }

    pub fn has_domains(&self) -> bool {
        self.any_domain
    }

    pub fn query_names(&self) -> &[u8; 256] {
        &self.query_names
    }

    /// False if no key's query has this name, which is decoded.
    pub fn may_have_query_name(&self, name: impl Iterator<Item = u8>) -> bool {
        let (at, bit) = name_bit(name);
        self.query_names[at] & bit != 0
    }

    pub fn as_bytes(&self) -> &[u8; 256] {
        &self.by_domain
    }

    pub fn add(&mut self, key: &[u8]) {
        let Fields { path, domain, query, folded, kind: Kind::Exact } = Fields::of(key) else {
            return;
        };
        let slot = if domain.is_empty() { 0 } else { slot(domain) };
        self.by_domain[slot] |= kind(folded, !query.is_empty(), path.ends_with(b"/"));
        self.any_domain |= slot != 0;
        for name in key::query_names(query) {
            let (at, bit) = name_bit(name.iter().copied());
            self.query_names[at] |= bit;
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        for (mine, theirs) in self.by_domain.iter_mut().zip(other.by_domain) {
            *mine |= theirs;
        }
        self.any_domain |= other.any_domain;
        for (mine, theirs) in self.query_names.iter_mut().zip(other.query_names) {
            *mine |= theirs;
        }
    }

    #[inline]
    pub fn kinds(&self, host: &[u8]) -> Kinds {
        let named = self.any_domain && !host.is_empty();
        let this_host = if named { self.by_domain[slot(host)] } else { 0 };
        Kinds { this_host, any_host: self.by_domain[0] }
    }
}

/// Part of the file format. Letter case does not change it.
fn slot(domain: &[u8]) -> usize {
    let sum = domain
        .iter()
        .fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(u32::from(byte | 0x20)));
    1 + (sum % 255) as usize
}

/// Part of the file format too. Only ASCII counts, so that no letter's case changes it.
fn name_bit(name: impl Iterator<Item = u8>) -> (usize, u8) {
    let sum = (name.filter(u8::is_ascii))
        .fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(u32::from(byte | 0x20)));
    let bit = sum.wrapping_mul(0x9e37_79b9) >> 21;
    (bit as usize / 8, 1 << (bit % 8))
}
