//! The codes of one request, handed out so that its commits stay small.
//!
//! Random codes enter the store's index at random places, so each slice of a long request would
//! write nearly a page for every link. Here they come in bands that lie close together in that
//! index. The order of the bands is random, and so is the order within each.

use super::Minter;
use crate::{Error, threads::blocking};
use carom_link::key::stem_of;
use std::{collections::VecDeque, sync::Arc};

/// A slice holds several bands, so it shares few pages with the next.
const BAND_CODES: usize = 1000;
/// A failure to lease loses the codes of one step.
const MINTED_AT_ONCE: usize = 500;

pub struct Stock {
    pub minter: Arc<Minter>,
    codes: VecDeque<String>,
}

impl Stock {
    /// It mints each code when that is taken.
    pub fn empty(minter: &Arc<Minter>) -> Self {
        Self { minter: minter.clone(), codes: VecDeque::new() }
    }

    /// If not all codes can be had, [`Stock::take`] tries again for the rest, and says why it fails.
    pub async fn of(minter: &Arc<Minter>, count: usize) -> Result<Self, Error> {
        let mut minted = Vec::with_capacity(count);
        while minted.len() < count
            && let Ok(more) = minter.mint(MINTED_AT_ONCE.min(count - minted.len())).await
        {
            minted.extend(more);
        }
        let codes = blocking(move || Ok(in_bands(minted))).await?;
        Ok(Self { minter: minter.clone(), codes })
    }

    pub async fn take(&mut self, count: usize) -> Result<Vec<String>, Error> {
        let stocked = count.min(self.codes.len());
        let fresh = self.minter.mint(count - stocked).await?;
        Ok(self.codes.drain(..stocked).chain(fresh).collect())
    }
}

/// The order in which codes were minted is random, so sorting by it shuffles them.
fn in_bands(mut minted: Vec<String>) -> VecDeque<String> {
    let mut places: Vec<usize> = (0..minted.len()).collect();
    places.sort_by_cached_key(|&place| stem_start(&minted[place]));
    let mut bands: Vec<_> = places.chunks_mut(BAND_CODES).collect();
    for band in &mut bands {
        band.sort_unstable();
    }
    bands.sort_unstable_by_key(|band| band[0]);
    bands.into_iter().flatten().map(|place| std::mem::take(&mut minted[*place])).collect()
}

/// Two characters are enough to sort codes into bands, and are quick to compare.
fn stem_start(code: &str) -> [u8; 2] {
    *stem_of(code.as_bytes()).first_chunk().expect("a code has 7 characters or more")
}
