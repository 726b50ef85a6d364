//! The first and the last rank of a bucket's links in each order, so that a sorted list reads only
//! the buckets that can reach its page.

use super::column::Record;
use crate::{
    search::{Rank, SortBy},
    store::Stored,
};

const ORDERS: [SortBy; 6] = [
    SortBy::CreatedAt,
    SortBy::UpdatedAt,
    SortBy::ExpiresAt,
    SortBy::ShortCode,
    SortBy::LongUrl,
    SortBy::Title,
];
/// A rank is its link's id, its key's length, and the start of its key.
const RANK_BYTES: usize = 80;
const KEY_AT: usize = 9;
const KEY_BYTES_MAX: usize = RANK_BYTES - KEY_AT;
pub const WORDS: usize = ORDERS.len() * 2 * RANK_BYTES / 8;

/// No link of the bucket ranks outside these.
pub struct Bounds {
    pub lowest: Rank,
    pub highest: Rank,
}

pub fn encode(links: &[Stored]) -> Vec<u8> {
    let mut record = Vec::with_capacity(WORDS * 8);
    for by in ORDERS {
        let ranks: Vec<_> = links.iter().map(|stored| by.rank(stored, 0)).collect();
        for rank in [ranks.iter().min(), ranks.iter().max()] {
            let end = record.len() + RANK_BYTES;
            if let Some(Rank { key, id }) = rank {
                record.extend(id.to_ne_bytes());
                record.push(key.len().min(KEY_BYTES_MAX + 1) as u8);
                record.extend(key);
            }
            record.resize(end, 0);
        }
    }
    record
}

/// `None` for an order that does not follow from the links alone.
pub fn decode(record: Record<'_>, by: SortBy) -> Option<Bounds> {
    let start = ORDERS.iter().position(|order| *order == by)? * 2 * RANK_BYTES;
    // A key that was cut gets an ending that puts it beyond every key with its start.
    let rank = |bytes: &[u8], ending: &[u8]| {
        let length = usize::from(bytes[KEY_AT - 1]);
        let mut key = bytes[KEY_AT..][..length.min(KEY_BYTES_MAX)].to_vec();
        key.extend(if length > KEY_BYTES_MAX { ending } else { &[] });
        Rank { key, id: Record(bytes).word(0) as i64 }
    };
    let (lowest, highest) = record.0[start..].split_at(RANK_BYTES);
    Some(Bounds { lowest: rank(lowest, &[]), highest: rank(highest, &[u8::MAX]) })
}
