//! The links that an index could not rule out.

use crate::store::{BUCKET_IDS, Cursor};

pub struct Candidates {
    /// For each bucket, one bit for each of its ids.
    pub masks: Vec<u64>,
    /// They are just the links that were asked for.
    pub is_exact: bool,
}

const _: () = assert!(BUCKET_IDS == u64::BITS as i64);

/// From the lowest to the highest.
pub fn ids_in(bucket: usize, mask: u64) -> impl DoubleEndedIterator<Item = i64> {
    let places = (0..if mask == 0 { 0 } else { BUCKET_IDS }).filter(move |at| mask >> at & 1 == 1);
    places.map(move |at| bucket as i64 * BUCKET_IDS + at)
}

impl Candidates {
    /// The next `count` ids, in the cursor's direction.
    pub fn page(&self, cursor: Cursor, count: usize) -> Vec<i64> {
        let bucket_of = |id: i64| (id.max(0) / BUCKET_IDS) as usize;
        let buckets = self.masks.iter().copied().enumerate();
        let ids = |(bucket, mask)| ids_in(bucket, mask);
        match cursor {
            Cursor::After(after) => {
                let later = buckets.skip(bucket_of(after)).flat_map(ids);
                later.filter(|id| *id > after).take(count).collect()
            }
            Cursor::Before(before) => {
                let earlier = buckets.take(bucket_of(before) + 1).flat_map(ids).rev();
                earlier.filter(|id| *id < before).take(count).collect()
            }
        }
    }
}
