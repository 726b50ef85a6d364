//! Minting codes from leased blocks of IDs.

pub mod code;
pub mod lease;

use crate::{Error, store::Store};
use lease::Leased;
use std::{
    collections::VecDeque,
    ops::Range,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

const BLOCK_IDS: u64 = 10_000;
/// The next block is fetched when this few are left: at 80% use.
const LOW_IDS: u64 = BLOCK_IDS / 5;

/// IDs, with the key that was the store's when they were leased.
type Block = (Range<u64>, [u8; 16]);

pub struct Minter {
    store: Arc<Store>,
    blocks: Mutex<VecDeque<Block>>,
    leasing: Arc<tokio::sync::Mutex<()>>,
    failing: AtomicBool,
}

impl Minter {
    pub fn new(store: Arc<Store>) -> Arc<Self> {
        Arc::new(Self {
            store,
            blocks: Mutex::default(),
            leasing: Arc::default(),
            failing: AtomicBool::default(),
        })
    }

    fn blocks(&self) -> MutexGuard<'_, VecDeque<Block>> {
        self.blocks.lock().expect("no holder panics")
    }

    pub fn held_ids(&self) -> u64 {
        self.blocks().iter().map(|(ids, _)| ids.end - ids.start).sum()
    }

    pub fn is_failing(&self) -> bool {
        self.failing.load(Relaxed)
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

    async fn lease_if_low(&self) -> Result<(), Error> {
        while self.held_ids() <= LOW_IDS {
            let leased = self
                .store
                .write(|tx| Ok((lease::lease(tx, BLOCK_IDS, tx.now_ms)?, tx.code_key()?)))
                .await;
            self.failing.store(leased.is_err(), Relaxed);
            match leased
                .map_err(|cause| Error::Unavailable(format!("no codes can be leased: {cause}")))?
                .0
            {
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
