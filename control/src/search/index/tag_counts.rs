//! How many links have each tag, as far as the index knows. It has their hashes, and not their names.

use super::Candidates;
use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, RandomState},
};

pub struct TagCounts {
    pub(super) hasher: RandomState,
    pub(super) by_hash: HashMap<u64, Counted>,
    /// The links that it has not counted, since their buckets have too many tags.
    pub rest: Candidates,
}

pub(super) struct Counted {
    pub links: u64,
    /// One of them.
    pub link_id: i64,
}

impl TagCounts {
    pub fn len(&self) -> usize {
        self.by_hash.len()
    }

    /// Links that have all the tags among them, by their ids.
    pub fn examples(&self) -> Vec<i64> {
        BTreeSet::from_iter(self.by_hash.values().map(|counted| counted.link_id))
            .into_iter()
            .collect()
    }

    pub fn links_with(&self, tag: &str) -> Option<u64> {
        self.by_hash.get(&self.hasher.hash_one(tag)).map(|counted| counted.links)
    }
}
