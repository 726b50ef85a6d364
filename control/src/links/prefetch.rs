//! Fetching the next links of a queue into the cache while the writer stores one.

use carom_link::Draft;
use carom_table::prefetch_all;
use std::{collections::VecDeque, slice};

/// Starts to fetch the second item, and the destination of the first. Another thread has made the
/// queue long before, so the writer would otherwise wait for memory twice for each link.
pub fn next_links<T>(queue: &VecDeque<T>, link_of: impl Fn(&T) -> Option<&Draft>) {
    if let Some(after_next) = queue.get(1) {
        prefetch_all(slice::from_ref(after_next));
    }
    if let Some(next) = queue.front().and_then(link_of) {
        prefetch_all(next.destination.as_bytes());
    }
}
