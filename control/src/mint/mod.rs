//! Minting codes from leased blocks of IDs.

pub mod code;
pub mod etcd;
pub mod lease;

use crate::{Error, store::Store};
use etcd::Etcd;
use lease::Leased;
use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

const BLOCK_IDS: u64 = 10_000;
/// The next block is fetched when this few are left: at 80% use.
const LOW_IDS: u64 = BLOCK_IDS / 5;

/// After a failure, requests do not each wait for the timeout.
const REST: Duration = Duration::from_millis(500);

/// IDs, with the key that was the store's when they were leased.
type Block = (Range<u64>, [u8; 16]);

pub struct Minter {
    store: Arc<Store>,
    etcd: Option<Arc<Etcd>>,
    blocks: Mutex<VecDeque<Block>>,
    leasing: Arc<tokio::sync::Mutex<()>>,
    /// Of the last try to lease.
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
        self.blocks().iter().map(|(ids, _)| ids.end - ids.start).sum()
    }

    pub fn is_failing(&self) -> bool {
        self.failure.lock().expect("no holder panics").is_some()
    }

    /// A code from the IDs that are held, if there are any.
    pub fn try_next(&self) -> Option<String> {
        let mut blocks = self.blocks();
        let (id, key) = blocks.front_mut().and_then(|(ids, key)| Some((ids.next()?, *key)))?;
        blocks.pop_front_if(|(ids, _)| ids.is_empty());
        drop(blocks);
        Some(code::code(id, &key))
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
            tokio::spawn(async move { (minter.lease_if_low().await, leasing) });
        }
        Ok(codes)
    }

    async fn lease(&self) -> Result<(Leased, [u8; 16]), Error> {
        if let Some((error, _)) = self
            .failure
            .lock()
            .expect("no holder panics")
            .clone()
            .filter(|(_, at)| at.elapsed() < REST)
        {
            return Err(error);
        }
        let leased = match &self.etcd {
            Some(etcd) => etcd.lease(&self.store, BLOCK_IDS).await,
            None => self
                .store
                .write(|tx| Ok((lease::lease(tx, BLOCK_IDS, tx.now_ms)?, tx.code_key()?)))
                .await
                .map(|(leased, _)| leased),
        };
        let leased =
            leased.map_err(|cause| Error::Unavailable(format!("no codes can be leased: {cause}")));
        *self.failure.lock().expect("no holder panics") =
            leased.as_ref().err().map(|error| (error.clone(), Instant::now()));
        leased
    }

    async fn lease_if_low(&self) -> Result<(), Error> {
        while self.held_ids() <= LOW_IDS {
            match self.lease().await? {
                (Leased::Block(ids), key) => self.blocks().push_back((ids, key)),
                (Leased::TryAgainInMs(wait_ms), _) if wait_ms < 1000 => {
                    tokio::time::sleep(Duration::from_millis(wait_ms)).await
                }
                _ => {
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
