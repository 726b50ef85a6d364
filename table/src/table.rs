//! One core's view of the links.

use crate::{
    Error, Record, Snapshot, Status,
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
}

impl<B> Clone for Table<B> {
    fn clone(&self) -> Self {
        Self {
            snapshot: self.snapshot.clone(),
            overlay: self.overlay.clone(),
            shapes: self.shapes.clone(),
        }
    }
}

impl<B: AsRef<[u8]>> Table<B> {
    pub fn new(snapshot: Arc<Snapshot<B>>) -> Self {
        Self { shapes: snapshot.shapes().clone(), overlay: Overlay::default(), snapshot }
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
