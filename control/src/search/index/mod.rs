//! An index of the links, for searching, filtering and sorting a great many of them.
//!
//! It sums each bucket of 64 ids up, and so tells which few are worth reading from the store. It is
//! made when it is first asked, and learns from the feed which buckets have changed since. No write
//! waits for it, it works on any store, and it has no stored format.

mod bounds;
mod candidates;
mod column;
mod columns;
mod grams;

pub use bounds::Bounds;
pub use candidates::{Candidates, ids_in};
pub use columns::Columns;

use crate::{
    Error,
    store::{BUCKET_IDS, Position, Store},
    threads::blocking,
};
use std::{collections::BTreeSet, path::PathBuf, sync::Arc, time::Duration};
use tokio::sync::Mutex;

/// So the next question finds little to catch up on, and an erased link leaves no trace for long.
const KEEP_UP_EVERY: Duration = Duration::from_secs(5);

pub struct Index {
    store: Arc<Store>,
    directory: PathBuf,
    state: Arc<Mutex<Option<State>>>,
}

struct State {
    columns: Columns,
    /// It has every change up to here.
    position: Position,
}

impl Index {
    pub fn new(store: Arc<Store>, directory: PathBuf) -> Self {
        Self { store, directory, state: Arc::default() }
    }

    /// Runs `ask`, which may block, once the index has every change that was made before the call.
    pub async fn ask<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&Columns, &Store) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let mut held = self.state.clone().lock_owned().await;
        let (store, directory) = (self.store.clone(), self.directory.clone());
        blocking(move || {
            // It stays away if this fails, so no question gets a half-written one.
            let state = match held.take().map(|state| state.catch_up(&store)) {
                None | Some(Err(Error::FeedLost)) => {
                    State::build(&store, Columns::new(&directory)?)?
                }
                Some(caught_up) => caught_up?,
            };
            ask(&held.insert(state).columns, &store)
        })
        .await
    }

    /// Does nothing until the index is first asked.
    pub async fn keep_up(self: Arc<Self>) {
        loop {
            tokio::time::sleep(KEEP_UP_EVERY).await;
            let is_in_use = self.state.lock().await.is_some();
            if is_in_use && let Err(error) = self.ask(|_, _| Ok(())).await {
                tracing::warn!(
                    "the index for searches is dropped until it is next needed: {error}"
                );
            }
        }
    }
}

impl State {
    fn build(store: &Store, columns: Columns) -> Result<Self, Error> {
        let (position, last_id) = store.read_here(|db| Ok((db.head()?, db.last_link_id()?)))?;
        let mut state = Self { columns, position };
        state.read_again(store, 0..=last_id / BUCKET_IDS)?;
        Ok(state)
    }

    fn catch_up(mut self, store: &Store) -> Result<Self, Error> {
        let head = store.read_here(|db| db.head())?;
        let mut changed = BTreeSet::new();
        while self.position != head {
            let (buckets, reached) = store.read_here(|db| db.changed_buckets(self.position))?;
            changed.extend(buckets);
            self.position = reached;
            if reached.sequence >= head.sequence {
                break;
            }
        }
        // Ids have no gaps, but a column must have none whatever the store holds.
        let last = changed.last().copied().unwrap_or(-1);
        changed.extend(self.columns.buckets as i64..=last);
        self.read_again(store, changed)?;
        Ok(self)
    }

    fn read_again(
        &mut self,
        store: &Store,
        buckets: impl IntoIterator<Item = i64>,
    ) -> Result<(), Error> {
        for bucket in buckets.into_iter().map(|bucket| bucket as usize) {
            self.columns.write(bucket, &columns::read_bucket(store, bucket, u64::MAX)?)?;
        }
        Ok(())
    }
}
