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
mod tag_counts;

pub use bounds::Bounds;
pub use candidates::{Candidates, ids_in};
pub use columns::Columns;

use crate::{
    Error,
    store::{BUCKET_IDS, Position, Store},
    threads::blocking,
};
use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};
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
        let store = self.store.clone();
        let directory = self.directory.clone();
        blocking(move || {
            match held.as_mut().map(|state| state.catch_up(&store)) {
                Some(Ok(())) => {}
                None | Some(Err(Error::FeedLost)) => {
                    // Dropped first, so that a build that fails leaves no outdated index.
                    *held = None;
                    *held = Some(State::build(&store, Columns::new(&directory)?)?);
                }
                // Its position has not moved, so the next try writes the same buckets again.
                Some(Err(error)) => return Err(error),
            }
            ask(&held.as_ref().expect("it has just been made").columns, &store)
        })
        .await
    }

    /// Does nothing until the index is first asked.
    pub async fn keep_up(self: Arc<Self>) {
        loop {
            tokio::time::sleep(KEEP_UP_EVERY).await;
            let is_in_use = self.state.lock().await.is_some();
            if is_in_use && let Err(error) = self.ask(|_, _| Ok(())).await {
                tracing::warn!("the index for searches cannot keep up: {error}");
            }
        }
    }
}

impl State {
    fn build(store: &Store, columns: Columns) -> Result<Self, Error> {
        let began = Instant::now();
        let (position, last_id) = store.read_here(|db| Ok((db.head()?, db.last_link_id()?)))?;
        let mut state = Self { columns, position };
        state.read_again(store, 0..=last_id / BUCKET_IDS)?;
        tracing::info!(took = ?began.elapsed(), "indexed the links for searches");
        Ok(state)
    }

    fn catch_up(&mut self, store: &Store) -> Result<(), Error> {
        let head = store.read_here(|db| db.head())?;
        let mut changed = BTreeSet::new();
        let mut position = self.position;
        while position != head {
            let (buckets, reached) = store.read_here(|db| db.changed_buckets(position))?;
            changed.extend(buckets);
            position = reached;
            if reached.sequence >= head.sequence {
                break;
            }
        }
        // A restore can leave a gap among the ids, and a column has none.
        let last = changed.last().copied().unwrap_or(-1);
        changed.extend(self.columns.buckets as i64..=last);
        self.read_again(store, changed)?;
        self.position = position;
        Ok(())
    }

    fn read_again(
        &mut self,
        store: &Store,
        buckets: impl IntoIterator<Item = i64>,
    ) -> Result<(), Error> {
        for bucket in buckets.into_iter().map(|bucket| bucket as usize) {
            let mut ids: Vec<_> = ids_in(bucket, u64::MAX).collect();
            let mut living = Vec::new();
            while !ids.is_empty() {
                let (found, covered) = store.read_here(|db| db.links_with_ids(&ids))?;
                living.extend(found.into_iter().filter(|stored| !stored.is_deleted()));
                ids.drain(..covered);
            }
            self.columns.write(bucket, &living)?;
        }
        Ok(())
    }
}
