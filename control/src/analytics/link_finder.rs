//! Finding the links that the keys of clicks name.

use super::read_limit::LINKS_PER_READ;
use crate::{
    Error,
    store::{Living, Store},
};
use carom_link::Key;
use carom_table::clicks::{Batch, ClickedKey};
use std::{collections::HashMap, rc::Rc};

/// The link under a key, or `None` where it is gone.
pub(super) type Found = Option<Rc<Living>>;

/// Reads each link from the store once, however many batches, routes and variants name it. It does
/// not hear of later changes, so it serves one group of batches.
pub(super) struct LinkFinder<'a> {
    store: &'a Store,
    /// For each key, its place in `found`.
    places: HashMap<&'a [u8], usize>,
    found: Vec<Found>,
}

impl<'a> LinkFinder<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, places: HashMap::new(), found: Vec::new() }
    }

    /// In the order of the batch's keys.
    pub fn links_of(&mut self, batch: &'a Batch) -> Result<Vec<Found>, Error> {
        let mut places = Vec::with_capacity(batch.keys.len());
        let mut unread = Vec::new();
        // Taken out, so that an error cannot leave an unread link looking gone.
        let mut known = std::mem::take(&mut self.places);
        known.reserve(batch.keys.len());
        for key in &batch.keys {
            let key = ClickedKey::decode(key).key;
            places.push(*known.entry(key).or_insert_with(|| {
                unread.push((Key::from_bytes(key), self.found.len()));
                self.found.push(None);
                self.found.len() - 1
            }));
        }
        // In the order of SQLite's index, so that each of its pages is read once.
        unread.sort_by_cached_key(|(key, _)| start_of_stem(key));
        for some in unread.chunks(LINKS_PER_READ) {
            self.store.read_here(|db| {
                for (key, place) in some {
                    self.found[*place] = db.living(key)?.map(Rc::new);
                }
                Ok(())
            })?;
        }
        self.places = known;
        Ok(places.into_iter().map(|place| self.found[place].clone()).collect())
    }
}

/// The index starts with [`Key::stem`]. Its first 16 bytes sort much faster as a number.
fn start_of_stem(key: &Key) -> u128 {
    let mut start = [0; 16];
    for (byte, of_stem) in start.iter_mut().zip(key.stem()) {
        *byte = of_stem;
    }
    u128::from_be_bytes(start)
}
