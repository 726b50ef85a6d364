//! One core's view of the links.

use crate::{Record, Snapshot, shapes::Shapes};
use std::sync::Arc;

/// A snapshot that all cores share. A clone is independent of its original.
pub struct Table<B> {
    snapshot: Arc<Snapshot<B>>,
    pub(crate) shapes: Shapes,
}

impl<B> Clone for Table<B> {
    fn clone(&self) -> Self {
        Self { snapshot: self.snapshot.clone(), shapes: self.shapes.clone() }
    }
}

impl<B: AsRef<[u8]>> Table<B> {
    pub fn new(snapshot: Arc<Snapshot<B>>) -> Self {
        Self { shapes: snapshot.shapes().clone(), snapshot }
    }

    #[inline(always)]
    pub fn snapshot(&self) -> &Arc<Snapshot<B>> {
        &self.snapshot
    }

    /// The record under exactly this key, whose hash is `hash`.
    #[inline(always)]
    pub(crate) fn get_hashed(
        &self,
        hash: u64,
        key: &[u8],
    ) -> Result<Option<Record<'_>>, crate::snapshot::Damage> {
        self.snapshot.get_hashed(hash, key)
    }
}
