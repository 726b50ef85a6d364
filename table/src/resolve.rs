//! From a request's host and target to its record: a signed URL's link, an exact key, then a rule.
//!
//! A lookup is two dependent cache misses. [`Lookups`] overlaps those of many requests: `ask`
//! hashes a key, buckets and records are prefetched in groups, and `take` finds both in the cache.

use crate::{
    Compiled, Fallback, FallbackKind, Found, Matcher, Record, Stall, Status, Table, Takedowns,
    Target, Uncompiled, Visitor,
    evaluate::{Evaluation, Evaluator},
    location,
    shapes::Kinds,
    spellings::{SPELLINGS, Speller},
};
use carom_link::signed::SignedPath;
use std::ops::Range;

/// So many lookups are prefetched in one burst, in which their page walks overlap. The lines and
/// pages of a whole large batch would push each other out of the nearest caches.
const GROUP_LOOKUPS: usize = 32;

/// Stands for one asked lookup until [`Lookups::clear`].
#[derive(Clone, Copy, Default)]
pub struct LookupId(u32);

/// Where a target lies in `Lookups::text`. Each of its parts ends where the next starts.
#[derive(Clone, Copy)]
struct Bounds {
    host: u32,
    path: u32,
    query: u32,
    end: u32,
}

impl Bounds {
    #[inline]
    fn target(self, text: &[u8]) -> Target<'_> {
        let part = |start: u32, end: u32| &text[start as usize..end as usize];
        Target {
            host: part(self.host, self.path),
            path: part(self.path, self.query),
            query: part(self.query, self.end),
        }
    }
}

/// A lookup that has been asked for.
struct Pending {
    bounds: Bounds,
    /// The first key worth trying, in `Lookups::text`, and its hash.
    key: Range<u32>,
    hash: u64,
    /// The spelling to go on with if that key is absent: 0 if there is no such key, and
    /// `SPELLINGS` if there is no other.
    next_spelling: u8,
}

/// A batch of lookups. It keeps its buffers, so a warm one does not allocate. The table must stay
/// the same from the first `ask` to `clear`.
#[derive(Default)]
pub struct Lookups {
    text: Vec<u8>,
    pending: Vec<Pending>,
    prefetched_groups: usize,
    speller: Speller,
    matcher: Matcher,
    evaluator: Evaluator,
}

impl Lookups {
    /// For a reactor, which gets [`Stall::Uncompiled`] where others wait for the compiler.
    pub fn never_compiling() -> Self {
        let mut lookups = Self::default();
        lookups.evaluator.expressions.is_deferring = true;
        lookups
    }

    /// What the last [`Stall::Uncompiled`] waits for.
    pub fn uncompiled(&mut self) -> Uncompiled {
        std::mem::take(&mut self.evaluator.expressions.wanted)
    }

    /// From now on, the rules with scripts that act on a request are noted.
    pub fn trace_scripts(&mut self) {
        self.matcher.runner.trace = Some(Vec::new());
    }

    /// The keys of those that have acted since the last call, in their order.
    pub fn take_trace(&mut self) -> Vec<Box<[u8]>> {
        self.matcher.runner.trace.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn learn(&mut self, compiled: Compiled) {
        self.evaluator.expressions.learn(compiled);
    }

    #[inline(always)]
    pub fn ask<B: AsRef<[u8]>>(&mut self, table: &Table<B>, target: Target<'_>) -> LookupId {
        let kinds = table.kinds(target.host);
        let only_plain_codes = kinds == Kinds::ONLY_PLAIN_CODES && is_plain(target.path);
        let bounds = Bounds {
            host: self.append(target.host),
            path: self.append(target.path),
            query: self.append(target.query),
            end: self.text.len() as u32,
        };
        // Hashing the copy would stall, since it has only just been written.
        let (key, spelled, next_spelling) = if only_plain_codes {
            (bounds.path..bounds.query, target.path, SPELLINGS)
        } else if let Some(spelling) = self.speller.first(kinds, target) {
            self.text.extend_from_slice(&self.speller.key);
            (bounds.end..self.text.len() as u32, &self.speller.key[..], spelling + 1)
        } else {
            (0..0, &b""[..], 0)
        };
        let hash = table.snapshot().hash(spelled);
        if table.is_cold() {
            table.cache.prefetch(hash);
        }
        self.pending.push(Pending { bounds, key, hash, next_spelling });
        LookupId(self.pending.len() as u32 - 1)
    }

    /// Gives where `part` starts in `self.text`.
    #[inline(always)]
    fn append(&mut self, part: &[u8]) -> u32 {
        let start = self.text.len() as u32;
        if !part.is_empty() {
            self.text.extend_from_slice(part);
        }
        start
    }

    /// Starts to fetch what the first lookups need. [`Lookups::take`] goes on from there.
    #[inline]
    pub fn prefetch<B: AsRef<[u8]>>(&mut self, table: &Table<B>) {
        self.group(0).for_each(|lookup| table.prefetch_bucket(lookup.hash));
        self.prefetch_next_group(table);
    }

    /// Keeps the prefetched records one group ahead of this lookup.
    #[inline(always)]
    fn prefetch_ahead_of<B: AsRef<[u8]>>(&mut self, table: &Table<B>, LookupId(at): LookupId) {
        while self.prefetched_groups <= at as usize / GROUP_LOOKUPS + 1 {
            self.prefetch_next_group(table);
        }
    }

    /// Starts to fetch a group's records, and the buckets of the group after it.
    #[inline(never)]
    fn prefetch_next_group<B: AsRef<[u8]>>(&mut self, table: &Table<B>) {
        let number = self.prefetched_groups;
        self.group(number + 1).for_each(|lookup| table.prefetch_bucket(lookup.hash));
        self.group(number).for_each(|lookup| table.prefetch_record(lookup.hash));
        self.prefetched_groups += 1;
    }

    #[inline(always)]
    fn group(&self, number: usize) -> impl Iterator<Item = &Pending> {
        self.pending.chunks(GROUP_LOOKUPS).nth(number).unwrap_or_default().iter()
    }

    /// The link that answers this visitor. One that leads to a domain that is taken down has the
    /// status `Blocked`.
    #[inline(always)]
    pub fn take<'t, B: AsRef<[u8]>>(
        &mut self,
        table: &'t Table<B>,
        lookup_id: LookupId,
        visitor: &impl Visitor,
    ) -> Result<Option<Found<'t>>, Stall> {
        let Pending { bounds, next_spelling, .. } = self.pending[lookup_id.0 as usize];
        self.prefetch_ahead_of(table, lookup_id);
        // Ahead of all else, so that nobody's link or rule can catch another's signed URLs.
        if table.rules.has_signers()
            && let Some(path) = SignedPath::parse(bounds.target(&self.text).path)
            && let host = bounds.target(&self.text).host
            && let Some(signer) = table.rules.signer(host, path.code, &mut self.matcher)
        {
            return Ok(Some(signer.answer(&path, &table.takedowns, &mut self.matcher.location)));
        }
        match self.first_record(table, lookup_id)? {
            Some(mut record) if record.status != Status::Gone => {
                if table.takedowns.covers(record.destination) {
                    record.status = Status::Blocked;
                }
                Ok(Some(Found::plain(record)))
            }
            None if next_spelling == SPELLINGS
                && !table.rules.may_match(bounds.target(&self.text).path) =>
            {
                Ok(None)
            }
            _ => self.search(table, lookup_id, visitor),
        }
    }

    /// What the first key worth trying holds.
    #[inline(always)]
    fn first_record<'t, B: AsRef<[u8]>>(
        &self,
        table: &'t Table<B>,
        lookup_id: LookupId,
    ) -> Result<Option<Record<'t>>, Stall> {
        let Pending { ref key, hash, next_spelling, .. } = self.pending[lookup_id.0 as usize];
        if next_spelling == 0 {
            return Ok(None);
        }
        table.get_hashed(hash, &self.text[key.start as usize..key.end as usize])
    }

    /// It gets the first record again: passing that in would keep a plain link's out of registers.
    #[inline(never)]
    fn search<'t, B: AsRef<[u8]>>(
        &mut self,
        table: &'t Table<B>,
        lookup_id: LookupId,
        visitor: &dyn Visitor,
    ) -> Result<Option<Found<'t>>, Stall> {
        let first = self.first_record(table, lookup_id)?;
        let Pending { bounds, next_spelling, .. } = self.pending[lookup_id.0 as usize];
        let target = bounds.target(&self.text);
        let evaluation = &mut Evaluation::new(&mut self.evaluator, visitor, target);
        let mut found = match first {
            Some(record) => evaluation.evaluate(record)?,
            None => None,
        };
        if found.is_none() && next_spelling < SPELLINGS {
            found = self.speller.search(table, next_spelling, evaluation)?;
        }
        if found.is_none() && table.rules.may_match(target.path) {
            found = table.rules.search(evaluation, &mut self.matcher)?;
        }
        if let Some(found) = &mut found
            && !table.takedowns.is_empty()
            && self.is_taken_down(found, &table.takedowns)?
        {
            found.record.status = Status::Blocked;
        }
        Ok(found)
    }

    /// One such destination takes the whole link down, or its routes could show moderators one
    /// site and everyone else another.
    fn is_taken_down(&self, found: &Found<'_>, takedowns: &Takedowns) -> Result<bool, Stall> {
        let mut is_covered = takedowns.covers(self.destination(found));
        if let Some(choice) = &found.choice {
            choice.extension.each_destination(&mut |url| is_covered |= takedowns.covers(url))?;
        }
        Ok(is_covered)
    }

    /// With what a rule has captured filled in, or as a signed URL has brought it.
    fn destination<'a>(&'a self, found: &Found<'a>) -> &'a [u8] {
        if found.is_composed() { &self.matcher.location } else { found.record.destination }
    }

    /// The `Location` for what `take` has just given. `scratch` takes it if it has to be put
    /// together.
    #[inline(always)]
    pub fn location<'a>(
        &self,
        lookup_id: LookupId,
        found: &Found<'a>,
        scratch: &'a mut Vec<u8>,
    ) -> &'a [u8] {
        if !found.is_composed() && !found.record.forward_query {
            return found.record.destination;
        }
        scratch.clear();
        self.write_location(lookup_id, found, scratch);
        scratch
    }

    /// Appends the `Location` for what `take` has just given.
    #[inline]
    pub fn write_location(&self, lookup_id: LookupId, found: &Found<'_>, out: &mut Vec<u8>) {
        let destination = self.destination(found);
        let query = if found.record.forward_query { self.target(lookup_id).query } else { b"" };
        if query.is_empty() {
            return out.extend_from_slice(destination);
        }
        let replaces = found.choice.as_ref().is_some_and(|choice| choice.extension.replace_query);
        location::put_forwarded(out, destination, query, replaces);
    }

    /// What the request's domain has for this kind of fallback. An unknown root has a fallback of its own.
    #[inline]
    pub fn fallback<'t, B>(
        &mut self,
        table: &'t Table<B>,
        lookup_id: LookupId,
        fallback_kind: FallbackKind,
    ) -> Option<(FallbackKind, &'t Fallback)> {
        let target = self.pending[lookup_id.0 as usize].bounds.target(&self.text);
        let mut on = |fallback_kind| {
            Some((
                fallback_kind,
                table.rules.fallback(target.host, fallback_kind, &mut self.matcher)?,
            ))
        };
        if fallback_kind == FallbackKind::Unknown
            && target.path.is_empty()
            && let Some(root) = on(FallbackKind::Root)
        {
            return Some(root);
        }
        on(fallback_kind)
    }

    /// The well-known file that is asked for, if the request's domain has it.
    #[inline(always)]
    pub fn file<'t, B>(
        &mut self,
        table: &'t Table<B>,
        lookup_id: LookupId,
    ) -> Option<(FallbackKind, &'t Fallback)> {
        if !table.rules.has_files() {
            return None;
        }
        self.fallback(table, lookup_id, FallbackKind::file_at(self.target(lookup_id).path)?)
    }

    #[inline]
    pub fn target(&self, lookup_id: LookupId) -> Target<'_> {
        self.pending[lookup_id.0 as usize].bounds.target(&self.text)
    }

    /// Tells the table's cache, if it has one, which keys were used.
    #[inline]
    pub fn keep_cached<B: AsRef<[u8]>>(&self, table: &mut Table<B>) {
        if table.is_cold() {
            self.pending.iter().for_each(|lookup| table.cache.keep(lookup.hash));
        }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.pending.clear();
        self.prefetched_groups = 0;
    }
}

/// Whether `path` is its own key and has no other spelling without a trailing slash.
#[inline]
fn is_plain(path: &[u8]) -> bool {
    path.last().is_some_and(u8::is_ascii_alphanumeric)
        && path.iter().fold(true, |plain, &byte| plain & (byte > b'%') & (byte < 0x7f))
}
