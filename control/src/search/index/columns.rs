//! What the index knows of each bucket of 64 links, and how that narrows a selection.

use super::{
    bounds::{self, Bounds},
    candidates::{Candidates, ids_in},
    column::{Column, Record},
    grams::{self, Grams},
    tag_counts::{Counted, TagCounts},
};
use crate::{
    Error,
    analytics::{LinkId, LinkSet},
    search::{Kind, Rank, Selection, SortBy},
    store::{BUCKET_IDS, Store, Stored, folded, searched_text},
};
use carom_link::Status;
use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, RandomState},
    io,
    path::Path,
};

const LINKS: usize = BUCKET_IDS as usize;
/// A bucket with more tags has to be read from the store when a tag is asked for.
const TAGS_MAX: usize = 127;
const WORDS_SOUGHT_MAX: usize = 16;
/// Beyond so many, every link may be taken down.
const TAKEDOWNS_SOUGHT_MAX: usize = 200;

/// The words of a record in `states`. All but the last have one bit for each link.
mod state {
    pub const LIVING: usize = 0;
    pub const RULE: usize = 1;
    pub const DISABLED: usize = 2;
    pub const BLOCKED: usize = 3;
    pub const TIMED: usize = 4;
    pub const MOST_IMPORTED_CLICKS: usize = 5;
    pub const WORDS: usize = 6;
}

/// Names are held as keyed hashes of 64 bits, so that every record has a fixed size.
pub struct Columns {
    pub buckets: usize,
    hasher: RandomState,
    grams: Grams,
    states: Column,
    /// These three have one word for each link.
    owners: Column,
    domains: Column,
    created_ms: Column,
    /// The number of tags, and then each with the mask of its links.
    tags: Column,
    texts: Column,
    bounds: Column,
}

/// Each tag's hash with the mask of its links. `None` if the bucket has too many tags to list.
fn tag_masks(record: Record<'_>) -> Option<impl Iterator<Item = (u64, u64)>> {
    let count = record.word(0) as usize;
    let tag = move |at: usize| (record.word(1 + 2 * at), record.word(2 + 2 * at));
    (count <= TAGS_MAX).then(|| (0..count).map(tag))
}

fn mask_where(record: Record<'_>, holds: impl Fn(u64) -> bool) -> u64 {
    (0..LINKS).fold(0, |mask, at| mask | u64::from(holds(record.word(at))) << at)
}

fn bit_of(stored: &Stored) -> u64 {
    1 << (stored.id % BUCKET_IDS)
}

impl Columns {
    pub fn new(directory: &Path) -> io::Result<Self> {
        Ok(Self {
            buckets: 0,
            hasher: RandomState::new(),
            grams: Grams::random(),
            states: Column::new(directory, state::WORDS)?,
            owners: Column::new(directory, LINKS)?,
            domains: Column::new(directory, LINKS)?,
            created_ms: Column::new(directory, LINKS)?,
            tags: Column::new(directory, 1 + 2 * TAGS_MAX)?,
            texts: Column::new(directory, grams::WORDS)?,
            bounds: Column::new(directory, bounds::WORDS)?,
        })
    }

    fn hash(&self, name: &str) -> u64 {
        self.hasher.hash_one(name)
    }

    /// `links` are all that live in the bucket.
    pub fn write(&mut self, bucket: usize, links: &[Stored]) -> io::Result<()> {
        let by_link = |value: &dyn Fn(&Stored) -> u64| {
            let mut words = [0; LINKS];
            for stored in links {
                words[(stored.id % BUCKET_IDS) as usize] = value(stored);
            }
            words
        };
        self.owners.write_words(bucket, &by_link(&|it| self.hash(it.owner())))?;
        self.domains.write_words(bucket, &by_link(&|it| self.hash(it.link.key.domain())))?;
        let created_ms = by_link(&|it| it.link.created_at_ms.unwrap_or_default());
        self.created_ms.write_words(bucket, &created_ms)?;
        self.tags.write_words(bucket, &self.tags_record(links))?;
        let mut filter = [0; grams::WORDS];
        for stored in links {
            self.grams.add(&mut filter, &searched_text(&stored.link));
        }
        self.texts.write_words(bucket, &filter)?;
        self.bounds.write(bucket, &bounds::encode(links))?;
        self.states.write_words(bucket, &states_record(links))?;
        self.buckets = self.buckets.max(bucket + 1);
        Ok(())
    }

    fn tags_record(&self, links: &[Stored]) -> Vec<u64> {
        let mut masks = HashMap::<u64, u64>::new();
        for stored in links {
            for tag in &stored.link.tags {
                *masks.entry(self.hash(tag)).or_default() |= bit_of(stored);
            }
        }
        let mut record = vec![masks.len() as u64];
        record.extend(masks.into_iter().flat_map(|(hash, mask)| [hash, mask]));
        record.resize(1 + 2 * TAGS_MAX, 0);
        record
    }

    pub fn candidates(&self, store: &Store, selection: &Selection) -> Result<Candidates, Error> {
        let filter = &selection.filter;
        let mut is_exact = selection.is_by_names_and_dates();
        let mut masks = vec![u64::MAX; self.buckets];
        self.states.each(&mut masks, |_, record, mask| *mask = record.word(state::LIVING))?;
        for &kind in &selection.kinds {
            self.keep_kind(store, &mut masks, kind)?;
        }
        if let Some(owner) = &filter.owner {
            self.keep_named(&self.owners, &mut masks, std::slice::from_ref(owner))?;
        }
        if let Some(domain) = &filter.domain {
            self.keep_named(&self.domains, &mut masks, std::slice::from_ref(domain))?;
        }
        if let Some(domains) = &filter.within {
            self.keep_named(&self.domains, &mut masks, domains)?;
        }
        if let Some(range_ms) = &selection.created_ms {
            self.created_ms.each(&mut masks, |_, record, mask| {
                *mask &= mask_where(record, |at_ms| range_ms.contains(&at_ms));
            })?;
        }
        if !filter.tags.is_empty() {
            is_exact &= self.keep_tagged(&mut masks, &filter.tags)?;
        }
        let sought =
            |texts: Vec<&str>| Vec::from_iter(texts.iter().map(|it| self.grams.sought(it)));
        let words: Vec<_> = filter.words.spellings().take(WORDS_SOUGHT_MAX).map(sought).collect();
        if !words.is_empty() {
            self.texts.each(&mut masks, |_, record, mask| {
                if !words.iter().all(|word| word.iter().any(|text| text.may_be_in(record))) {
                    *mask = 0;
                }
            })?;
        }
        Ok(Candidates { masks, is_exact })
    }

    fn keep_named(&self, column: &Column, masks: &mut [u64], names: &[String]) -> io::Result<()> {
        let wanted: Vec<_> = names.iter().map(|name| self.hash(name)).collect();
        column.each(masks, |_, record, mask| *mask &= mask_where(record, |it| wanted.contains(&it)))
    }

    fn keep_kind(&self, store: &Store, masks: &mut [u64], kind: Kind) -> Result<(), Error> {
        let mut may_be_taken_down = vec![0; masks.len()];
        let takedowns =
            if kind == Kind::Blocked { store.read_here(|db| db.takedowns())? } else { Vec::new() };
        if takedowns.len() > TAKEDOWNS_SOUGHT_MAX {
            return Ok(());
        }
        if !takedowns.is_empty() {
            let hosts =
                takedowns.iter().map(|takedown| self.grams.sought(&folded(&takedown.domain)));
            let hosts: Vec<_> = hosts.collect();
            self.texts.each(masks, |bucket, record, mask| {
                if hosts.iter().any(|host| host.may_be_in(record)) {
                    may_be_taken_down[bucket] = *mask;
                }
            })?;
        }
        Ok(self.states.each(masks, |bucket, record, mask| {
            let rule = record.word(state::RULE);
            let disabled = record.word(state::DISABLED);
            let blocked = record.word(state::BLOCKED);
            *mask &= match kind {
                Kind::Rule => rule,
                Kind::NoRule => !rule,
                Kind::Enabled => !(disabled | blocked),
                Kind::Disabled => disabled,
                // A rule's text need not spell out the host that it leads to.
                Kind::Blocked => blocked | rule | may_be_taken_down[bucket],
                Kind::Timed => record.word(state::TIMED),
            };
        })?)
    }

    /// False if it has kept a bucket whose tags it does not know.
    fn keep_tagged(&self, masks: &mut [u64], tags: &[String]) -> io::Result<bool> {
        let wanted: HashSet<_> = tags.iter().map(|tag| self.hash(tag)).collect();
        let mut is_exact = true;
        self.tags.each(masks, |_, record, mask| {
            let Some(listed) = tag_masks(record) else {
                is_exact = false;
                return;
            };
            let found: Vec<_> = listed.filter(|(hash, _)| wanted.contains(hash)).collect();
            let with_all = found.iter().fold(*mask, |mask, (_, links)| mask & links);
            *mask = if found.len() == wanted.len() { with_all } else { 0 };
        })?;
        Ok(is_exact)
    }

    /// It stops once it has over `tags_max`.
    pub fn count_tags(&self, mut rest: Candidates, tags_max: usize) -> io::Result<TagCounts> {
        let mut by_hash = HashMap::<u64, Counted>::new();
        self.tags.each(&mut rest.masks, |bucket, record, mask| {
            let Some(listed) = tag_masks(record) else { return };
            for (hash, links) in listed.map(|(hash, links)| (hash, links & *mask)) {
                if by_hash.len() <= tags_max
                    && let Some(link_id) = ids_in(bucket, links).next()
                {
                    let counted = by_hash.entry(hash).or_insert(Counted { links: 0, link_id });
                    counted.links += u64::from(links.count_ones());
                }
            }
            *mask = 0;
        })?;
        Ok(TagCounts { hasher: self.hasher.clone(), by_hash, rest })
    }

    /// The bounds of each bucket that has a candidate. `most_clicks` has, for each bucket, a number
    /// that none of its links' counted clicks exceed.
    pub fn bounds(
        &self,
        Candidates { masks, .. }: &mut Candidates,
        by: SortBy,
        most_clicks: &[u64],
    ) -> io::Result<Vec<(usize, Bounds)>> {
        let mut all = Vec::new();
        if by != SortBy::TotalClicks {
            self.bounds.each(masks, |bucket, record, _| {
                all.extend(bounds::decode(record, by).map(|bounds| (bucket, bounds)));
            })?;
            return Ok(all);
        }
        self.states.each(masks, |bucket, record, _| {
            let counted = most_clicks.get(bucket).copied().unwrap_or(0);
            let most = counted.saturating_add(record.word(state::MOST_IMPORTED_CLICKS));
            let first_id = bucket as i64 * BUCKET_IDS;
            let lowest = Rank::of_number(0, first_id);
            let highest = Rank::of_number(most, first_id + BUCKET_IDS - 1);
            all.push((bucket, Bounds { lowest, highest }));
        })?;
        Ok(all)
    }

    pub fn link_set(&self, Candidates { mut masks, .. }: Candidates) -> io::Result<LinkSet> {
        let mut set = LinkSet::default();
        self.created_ms.each(&mut masks, |bucket, record, mask| {
            for id in ids_in(bucket, *mask) {
                let created_at_ms = record.word((id % BUCKET_IDS) as usize);
                set.push(LinkId { id, created_at_ms });
            }
        })?;
        Ok(set)
    }
}

fn states_record(links: &[Stored]) -> [u64; state::WORDS] {
    let mut record = [0; state::WORDS];
    for stored in links {
        let link = &stored.link;
        let is_blocked = link.suspended == Some(Status::Blocked);
        let is_timed = link.expires_at_ms.or(link.extras.starts_at_ms).is_some()
            || link.extras.max_clicks.is_some();
        for (at, holds) in [
            (state::LIVING, true),
            (state::RULE, link.key.is_rule()),
            (state::DISABLED, link.suspended.is_some() && !is_blocked),
            (state::BLOCKED, is_blocked),
            (state::TIMED, is_timed),
        ] {
            if holds {
                record[at] |= bit_of(stored);
            }
        }
        record[state::MOST_IMPORTED_CLICKS] = record[state::MOST_IMPORTED_CLICKS].max(link.clicks);
    }
    record
}
