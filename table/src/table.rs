//! One core's view of the links.

use crate::{
    Error, Record, Rules, Snapshot, Status,
    feed::Changes,
    overlay::Overlay,
    shapes::Shapes,
    snapshot::{Damage, Written},
};
use std::{ops::Range, path::Path, sync::Arc};

/// A snapshot that all cores share, under an overlay of its own. A clone is independent.
pub struct Table<B> {
    snapshot: Arc<Snapshot<B>>,
    overlay: Overlay,
    pub(crate) shapes: Shapes,
    /// Shared too, and replaced whole.
    pub rules: Arc<Rules>,
}

impl<B> Clone for Table<B> {
    fn clone(&self) -> Self {
        Self {
            snapshot: self.snapshot.clone(),
            overlay: self.overlay.clone(),
            shapes: self.shapes.clone(),
            rules: self.rules.clone(),
        }
    }
}

impl<B: AsRef<[u8]>> Table<B> {
    pub fn new(snapshot: Arc<Snapshot<B>>) -> Self {
        let mut table = Self {
            shapes: snapshot.shapes().clone(),
            overlay: Overlay::default(),
            rules: Arc::default(),
            snapshot,
        };
        table.compile_rules();
        table
    }

    #[inline(always)]
    pub fn snapshot(&self) -> &Arc<Snapshot<B>> {
        &self.snapshot
    }

    /// Applies some of `changes`, so that a reactor can take a large batch a little at a time.
    pub fn apply(&mut self, changes: &Arc<Changes>, records: Range<usize>) {
        for number in records {
            let key = changes.record(number).key;
            self.shapes.add(key);
            self.overlay.insert(self.snapshot.hash(key), changes, number);
        }
    }

    /// Brings `rules` up to date with what was applied. Too slow for a reactor.
    pub fn compile_rules(&mut self) {
        let unchanged = |record: &Record<'_>| {
            self.overlay.get(self.snapshot.hash(record.key), record.key).is_none()
        };
        let changed = self
            .overlay
            .records()
            .map(|(_, record)| record)
            .filter(|record| crate::key::is_marked(record.key));
        let mut rules = Rules::default();
        self.snapshot
            .rule_records()
            .filter(unchanged)
            .chain(changed)
            .for_each(|record| rules.insert(&record));
        self.rules = Arc::new(rules);
    }

    /// Writes a snapshot with the overlay folded in.
    pub fn compact(&self, path: &Path, position: &str) -> Result<Written, Error> {
        self.snapshot.merge(self.overlay.records().collect(), path, position)
    }

    /// The record under exactly this key, whose hash is `hash`.
    #[inline(always)]
    pub(crate) fn get_hashed(&self, hash: u64, key: &[u8]) -> Result<Option<Record<'_>>, Damage> {
        match self.overlay.get(hash, key) {
            Some(changed) => Ok(Some(changed).filter(|record| record.status != Status::Removed)),
            None => self.snapshot.get_hashed(hash, key),
        }
    }
}
