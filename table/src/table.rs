//! One core's view of the links.

use crate::{
    Cache, Error, Record, Rules, Snapshot, Stall, Status, Takedowns,
    feed::Changes,
    key,
    overlay::Overlay,
    shapes::{Kinds, Shapes},
    snapshot::{Block, Damage},
};
use std::{
    io::{Seek, Write},
    ops::Range,
    sync::Arc,
};

/// A snapshot that all cores share, under an overlay of its own. A clone is independent.
pub struct Table<B> {
    snapshot: Arc<Snapshot<B>>,
    overlay: Overlay,
    pub(crate) shapes: Shapes,
    has_extensions: bool,
    /// Shared too, and replaced whole.
    pub rules: Arc<Rules>,
    /// Apart from the rules, so that a takedown never waits for those to be compiled.
    pub takedowns: Arc<Takedowns>,
    /// For a snapshot that is read from disk. A clone has none.
    pub cache: Cache,
}

impl<B> Clone for Table<B> {
    fn clone(&self) -> Self {
        Self {
            snapshot: self.snapshot.clone(),
            overlay: self.overlay.clone(),
            shapes: self.shapes.clone(),
            has_extensions: self.has_extensions,
            rules: self.rules.clone(),
            takedowns: self.takedowns.clone(),
            cache: Cache::default(),
        }
    }
}

impl<B: AsRef<[u8]>> Table<B> {
    pub fn new(snapshot: Arc<Snapshot<B>>) -> Self {
        let mut takedowns = Takedowns::default();
        for record in snapshot.rule_records().filter(|record| Takedowns::is_key(record.key)) {
            takedowns.apply(&record);
        }
        let mut table = Self {
            shapes: snapshot.shapes().clone(),
            has_extensions: snapshot.may_have_extensions(),
            overlay: Overlay::default(),
            rules: Arc::default(),
            takedowns: Arc::new(takedowns),
            cache: Cache::default(),
            snapshot,
        };
        table.compile_rules();
        table
    }

    /// False only if every host gets the same answers.
    pub fn may_have_domains(&self) -> bool {
        let is_named = |rule: Record<'_>| !key::Fields::of(rule.key).domain.is_empty();
        self.shapes.has_domains() || self.snapshot().rule_records().any(is_named)
    }

    pub fn may_have_queries(&self) -> bool {
        self.shapes.query_names().iter().any(|&bits| bits != 0)
    }

    #[inline(always)]
    pub fn snapshot(&self) -> &Arc<Snapshot<B>> {
        &self.snapshot
    }

    /// If not, no answer depends on a request's headers or body.
    #[inline(always)]
    pub fn may_have_extensions(&self) -> bool {
        self.has_extensions
    }

    /// Applies some of `changes`, so that a reactor can take a large batch a little at a time.
    /// The rules and the takedowns stay as they are.
    pub fn apply(&mut self, changes: &Arc<Changes>, records: Range<usize>) {
        for number in records {
            let record = changes.record(number);
            self.shapes.add(record.key);
            self.has_extensions |= record.is_extended();
            let hash = self.snapshot.hash(record.key);
            self.cache.remove(hash);
            self.overlay.insert(hash, changes, number);
        }
    }

    /// Applies whole batches, with their rules and takedowns. Too slow for a reactor.
    pub fn extend(&mut self, batches: &[Arc<Changes>]) {
        let mut rules_changed = false;
        for changes in batches {
            self.apply(changes, changes.all());
            for record in changes.records() {
                if Takedowns::is_key(record.key) {
                    Arc::make_mut(&mut self.takedowns).apply(&record);
                } else {
                    rules_changed |= key::is_marked(record.key);
                }
            }
        }
        if rules_changed {
            self.compile_rules();
        }
    }

    /// Moves onto the result of a compaction. `later` is what has been applied since that began.
    pub fn rebase(&mut self, snapshot: Arc<Snapshot<B>>, later: &[Arc<Changes>]) {
        self.shapes = snapshot.shapes().clone();
        self.has_extensions = snapshot.may_have_extensions();
        self.snapshot = snapshot;
        self.overlay = Overlay::default();
        for changes in later {
            self.apply(changes, changes.all());
        }
    }

    fn compile_rules(&mut self) {
        let unchanged = |record: &Record<'_>| {
            self.overlay.get(self.snapshot.hash(record.key), record.key).is_none()
        };
        let changed = self
            .overlay
            .records()
            .map(|(_, record)| record)
            .filter(|record| key::is_marked(record.key));
        let records = self.snapshot.rule_records().filter(unchanged).chain(changed);
        self.rules = Arc::new(Rules::compile(records, &self.rules));
    }

    /// Writes a snapshot with the overlay folded in, to an empty file.
    pub fn compact(&self, file: impl Write + Seek, position: &str) -> Result<(), Error> {
        self.snapshot.merge(self.overlay.records().collect(), file, position)
    }

    /// Takes over the cache of the table that this one replaces. Its entries stay only with
    /// `same_links`, as after a compaction.
    pub fn succeed(&mut self, old: &mut Self, same_links: bool) {
        self.cache = std::mem::take(&mut old.cache);
        if !same_links {
            self.cache.clear();
        }
    }

    /// Takes the bytes of a block that has been read. That of an earlier snapshot is passed over.
    pub fn learn(&mut self, block: &Block, bytes: &[u8]) -> Result<(), Damage> {
        if !self.snapshot.cold.as_ref().is_some_and(|cold| cold.is_source_of(block)) {
            return Ok(());
        }
        if xxhash_rust::xxh3::xxh3_64(bytes) as u32 != block.checksum {
            return Err(Damage);
        }
        let is_current = |record: &Record<'_>| {
            self.snapshot.hash(record.key) == block.hash
                && self.overlay.get(block.hash, record.key).is_none()
        };
        let stored = Record::all(bytes).flatten().map(|(record, _)| record).filter(is_current);
        // With what changed during the read, so that the entry still holds after a compaction.
        let changed =
            self.overlay.with_hash(block.hash).filter(|record| record.status != Status::Removed);
        let mut records = Vec::new();
        for record in stored.chain(changed) {
            record.encode(&mut records);
        }
        if self.cache.put(block.hash, &records) { Ok(()) } else { Err(Damage) }
    }

    /// Keys with no domain do not answer on a host that has an owner.
    #[inline(always)]
    pub(crate) fn kinds(&self, host: &[u8]) -> Kinds {
        let kinds = self.shapes.kinds(host);
        if self.rules.is_owned(host) { Kinds { any_host: 0, ..kinds } } else { kinds }
    }

    #[inline(always)]
    pub(crate) fn is_cold(&self) -> bool {
        self.snapshot.cold.is_some()
    }

    /// The record under exactly this key, whose hash is `hash`.
    #[inline(always)]
    pub(crate) fn get_hashed(&self, hash: u64, key: &[u8]) -> Result<Option<Record<'_>>, Stall> {
        match self.overlay.get(hash, key) {
            Some(changed) => Ok(Some(changed).filter(|record| record.status != Status::Removed)),
            // Decoded here, since a record that comes back from a call has to lie in memory.
            None if self.is_cold() => {
                Ok(self.get_cached(hash, key)?.and_then(|mut bytes| Record::take(&mut bytes)))
            }
            None => self.snapshot.get_hashed(hash, key).map_err(|Damage| Stall::Damaged),
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch_bucket(&self, hash: u64) {
        if !self.is_cold() {
            self.snapshot.prefetch_bucket(hash);
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch_record(&self, hash: u64) {
        if !self.is_cold() {
            self.snapshot.prefetch_record(hash);
        }
    }

    /// Gives the record's encoding.
    #[inline(never)]
    fn get_cached(&self, hash: u64, key: &[u8]) -> Result<Option<&[u8]>, Stall> {
        match self.cache.get(hash) {
            Some(records) => Ok(Record::all(records)
                .flatten()
                .find(|(record, _)| record.key == key)
                .map(|(_, encoded)| encoded)),
            None if self.snapshot.cold.as_ref().is_some_and(|cold| cold.may_hold(hash)) => {
                Err(Stall::OnDisk(hash))
            }
            None => Ok(None),
        }
    }
}
