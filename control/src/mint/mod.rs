//! Minting codes from leased blocks of IDs.

pub mod code;
pub mod etcd;
pub mod lease;
mod stock;

pub use stock::Stock;

use crate::{Error, store::Store};
use etcd::Etcd;
use lease::{Keyed, Leased};
use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

const BLOCK_IDS: u64 = 10_000;
/// The next block is fetched when this few are left: at 80% use.
const LOW_IDS: u64 = BLOCK_IDS / 5;

/// No lease is tried for this long after a failure, so that requests do not each wait for a timeout.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);
/// A request fails rather than wait this long for the lease rate to allow another block.
const WAIT_MS_TOO_LONG: u64 = 1000;

struct Block {
    ids: Range<u64>,
    /// The store's key for codes when the IDs were leased.
    code_key: [u8; 16],
}

pub struct Minter {
    store: Arc<Store>,
    etcd: Option<Arc<Etcd>>,
    blocks: Mutex<VecDeque<Block>>,
    leasing: Arc<tokio::sync::Mutex<()>>,
    /// Why the last try to lease has failed, and when.
    failure: Mutex<Option<(Error, Instant)>>,
}

impl Minter {
    pub fn new(store: Arc<Store>, etcd: Option<Arc<Etcd>>) -> Arc<Self> {
        Arc::new(Self {
            store,
            etcd,
            blocks: Mutex::default(),
            leasing: Arc::default(),
            failure: Mutex::default(),
        })
    }

    fn blocks(&self) -> MutexGuard<'_, VecDeque<Block>> {
        self.blocks.lock().expect("no holder panics")
    }

    pub fn held_ids(&self) -> u64 {
        self.blocks().iter().map(|block| block.ids.end - block.ids.start).sum()
    }

    pub fn is_failing(&self) -> bool {
        self.failure.lock().expect("no holder panics").is_some()
    }

    /// A code from the IDs that are held, if there are any.
    pub fn try_next(&self) -> Option<String> {
        let mut blocks = self.blocks();
        let block = blocks.front_mut()?;
        let id = block.ids.next()?;
        let code_key = block.code_key;
        blocks.pop_front_if(|block| block.ids.is_empty());
        drop(blocks);
        Some(code::code(id, &code_key))
    }

    /// Waits for a lease only if the held IDs do not suffice.
    pub async fn mint(self: &Arc<Self>, count: usize) -> Result<Vec<String>, Error> {
        let mut codes = Vec::with_capacity(count);
        while codes.len() < count {
            match self.try_next() {
                Some(code) => codes.push(code),
                None => {
                    let _leasing = self.leasing.lock().await;
                    self.lease_if_low().await?;
                }
            }
        }
        if self.held_ids() <= LOW_IDS
            && let Ok(leasing) = self.leasing.clone().try_lock_owned()
        {
            let minter = self.clone();
            // If it fails, the request that finds no ID left tries again and reports it.
            tokio::spawn(async move {
                let _leasing = leasing;
                let _ = minter.lease_if_low().await;
            });
        }
        Ok(codes)
    }

    fn recent_failure(&self) -> Option<Error> {
        let (error, at) = self.failure.lock().expect("no holder panics").clone()?;
        (at.elapsed() < PAUSE_AFTER_FAILURE).then_some(error)
    }

    async fn lease_from_store(&self) -> Result<Keyed, Error> {
        let written = self.store.write(|tx| {
            let leased = lease::lease(tx, BLOCK_IDS, tx.now_ms)?;
            Ok(Keyed { leased, code_key: tx.code_key()? })
        });
        let (keyed, _) = written.await?;
        Ok(keyed)
    }

    async fn lease(&self) -> Result<Keyed, Error> {
        if let Some(error) = self.recent_failure() {
            return Err(error);
        }
        let leased = match &self.etcd {
            Some(etcd) => etcd.lease(&self.store, BLOCK_IDS).await,
            None => self.lease_from_store().await,
        };
        let leased =
            leased.map_err(|cause| Error::Unavailable(format!("no codes can be leased: {cause}")));
        *self.failure.lock().expect("no holder panics") =
            leased.as_ref().err().map(|error| (error.clone(), Instant::now()));
        leased
    }

    async fn lease_if_low(&self) -> Result<(), Error> {
        while self.held_ids() <= LOW_IDS {
            let Keyed { leased, code_key } = self.lease().await?;
            match leased {
                Leased::Block(ids) => self.blocks().push_back(Block { ids, code_key }),
                Leased::TryAgainInMs(wait_ms) if wait_ms < WAIT_MS_TOO_LONG => {
                    tokio::time::sleep(Duration::from_millis(wait_ms)).await
                }
                Leased::TryAgainInMs(_) => {
                    return Err(Error::Unavailable(
                        "no codes can be leased: the lease rate is used up".into(),
                    ));
                }
            }
        }
        Ok(())
    }

    /// For a restore, after which the store may have another key.
    pub async fn forget(&self) {
        let _leasing = self.leasing.lock().await;
        self.blocks().clear();
    }
}
