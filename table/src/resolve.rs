//! From a request's host and target to its record: the order of spellings, and batching.
//!
//! A lookup is two dependent cache misses. [`Lookups`] overlaps those of many requests: `ask`
//! prefetches the bucket, `prefetch` the records, and `take` finds both in the cache.

use crate::{
    Record, Table,
    key::{self, QuerySorter},
    shapes::kind,
    snapshot::Damage,
};
use percent_encoding::percent_decode;

/// What a request asks for, still percent-encoded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    /// Without port or final dot, in any letter case.
    pub host: &'a [u8],
    /// Without its leading slash.
    pub path: &'a [u8],
    /// Without its question mark.
    pub query: &'a [u8],
}

/// Stands for one asked lookup until [`Lookups::clear`].
#[derive(Clone, Copy, Default)]
pub struct Ticket(u32);

struct Asked {
    /// Where host, path and query lie in `Lookups::text`.
    bounds: [u32; 4],
    /// The first key worth trying, in `Lookups::text`, and its hash.
    key: [u32; 2],
    hash: u64,
    /// The spelling to go on with if that key is absent; `NONE_TRIED` if there is no such key.
    next_spelling: u8,
}

const NONE_TRIED: u8 = u8::MAX;

/// A batch of lookups. It keeps its buffers, so a warm one does not allocate. The table must stay
/// the same from the first `ask` to `clear`.
#[derive(Default)]
pub struct Lookups {
    text: Vec<u8>,
    asked: Vec<Asked>,
    speller: Speller,
}

impl Lookups {
    #[inline]
    pub fn ask<B: AsRef<[u8]>>(&mut self, table: &Table<B>, target: Target<'_>) -> Ticket {
        let mut bounds = [self.text.len() as u32; 4];
        for (at, field) in [target.host, target.path, target.query].into_iter().enumerate() {
            self.text.extend_from_slice(field);
            bounds[at + 1] = self.text.len() as u32;
        }
        let kinds = table.shapes.kinds(target.host);
        let only_plain_codes = kinds == [0, kind(false, false, false)];
        let (key, next_spelling) = if only_plain_codes && is_plain(target.path) {
            ([bounds[1], bounds[2]], SPELLINGS)
        } else if let Some(spelling) = self.speller.first(0, kinds, target) {
            self.text.extend_from_slice(&self.speller.key);
            ([bounds[3], self.text.len() as u32], spelling + 1)
        } else {
            ([0, 0], NONE_TRIED)
        };
        let hash = table.snapshot().hash(&self.text[key[0] as usize..key[1] as usize]);
        table.snapshot().prefetch_bucket(hash);
        self.asked.push(Asked { bounds, key, hash, next_spelling });
        Ticket(self.asked.len() as u32 - 1)
    }

    /// Starts to fetch the record of every lookup asked so far.
    #[inline]
    pub fn prefetch<B: AsRef<[u8]>>(&self, table: &Table<B>) {
        self.asked.iter().for_each(|asked| table.snapshot().prefetch_record(asked.hash));
    }

    #[inline(always)]
    pub fn take<'t, B: AsRef<[u8]>>(
        &mut self,
        table: &'t Table<B>,
        ticket: Ticket,
    ) -> Result<Option<Record<'t>>, Damage> {
        let Asked { bounds, key, hash, next_spelling } = self.asked[ticket.0 as usize];
        if next_spelling != NONE_TRIED {
            let found = table.get_hashed(hash, &self.text[key[0] as usize..key[1] as usize])?;
            if found.is_some() {
                return Ok(found);
            }
        }
        self.speller.search(table, next_spelling, target_at(&self.text, bounds))
    }

    #[inline]
    pub fn target(&self, ticket: Ticket) -> Target<'_> {
        target_at(&self.text, self.asked[ticket.0 as usize].bounds)
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.asked.clear();
    }
}

#[inline]
fn target_at(text: &[u8], bounds: [u32; 4]) -> Target<'_> {
    let field = |at: usize| &text[bounds[at] as usize..bounds[at + 1] as usize];
    Target { host: field(0), path: field(1), query: field(2) }
}

/// Whether `path` is its own key and has no other spelling without a trailing slash.
#[inline]
fn is_plain(path: &[u8]) -> bool {
    path.last().is_some_and(u8::is_ascii_alphanumeric)
        && path.iter().fold(true, |plain, &byte| plain & (byte > b'%') & (byte != 0x7f))
}

/// Spellings are numbered in the order in which they win. From the highest bit to the lowest:
/// trailing slash added or dropped, query left out, domain left out, letter case ignored.
const SPELLINGS: u8 = 16;

#[derive(Default)]
struct Speller {
    path: Vec<u8>,
    key: Vec<u8>,
    query: QuerySorter,
}

impl Speller {
    fn search<'t, B: AsRef<[u8]>>(
        &mut self,
        table: &'t Table<B>,
        mut from: u8,
        target: Target<'_>,
    ) -> Result<Option<Record<'t>>, Damage> {
        while let Some(spelling) = self.first(from, table.shapes.kinds(target.host), target) {
            let found = table.get_hashed(table.snapshot().hash(&self.key), &self.key)?;
            if found.is_some() {
                return Ok(found);
            }
            from = spelling + 1;
        }
        Ok(None)
    }

    /// Writes to `self.key` the first spelling, from `from` on, of a kind that the table has.
    fn first(&mut self, from: u8, kinds: [u8; 2], target: Target<'_>) -> Option<u8> {
        if from >= SPELLINGS {
            return None;
        }
        self.path.clear();
        self.path.extend(percent_decode(target.path));
        if !key::is_clean(&self.path) {
            return None;
        }
        (from..SPELLINGS).find(|&spelling| self.spell(spelling, kinds, target))
    }

    #[inline]
    fn spell(&mut self, spelling: u8, kinds: [u8; 2], target: Target<'_>) -> bool {
        let bit = |at: u8| spelling >> at & 1 == 1;
        let (toggled, with_query, any_host, folded) = (bit(3), !bit(2), bit(1), bit(0));
        let (path, slash): (&[u8], &[u8]) = match self.path.strip_suffix(b"/") {
            Some(shorter) if toggled => (shorter, b""),
            None if toggled => (&self.path, b"/"),
            _ => (&self.path, b""),
        };
        let kind = kind(folded, with_query, !slash.is_empty() || path.ends_with(b"/"));
        if kinds[usize::from(any_host)] & kind == 0 || (with_query && target.query.is_empty()) {
            return false;
        }
        self.key.clear();
        if folded {
            key::push_lowercase(&mut self.key, path);
        } else {
            self.key.extend_from_slice(path);
        }
        self.key.extend_from_slice(slash);
        key::push_domain(&mut self.key, if any_host { b"" } else { target.host });
        let clean = !with_query || self.query.push(&mut self.key, target.query, folded);
        self.key.extend(folded.then_some(key::FOLDED));
        clean
    }
}
