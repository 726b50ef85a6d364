//! Keeping clicks that are on their way from bringing an erased link's rows back.
//!
//! A message carries the epoch in which its link was looked up. An erasure begins a new epoch
//! before it deletes, and an insert looks at the epoch afterwards, so one of them removes the rows.

use super::Message;
use crate::{
    Error,
    analytics::{LinkId, read_limit::LINKS_PER_READ},
    store::Store,
};
use std::collections::BTreeSet;

const SETTING: &str = "click erasures";

/// It changes with each erasure and each restore.
pub fn epoch(store: &Store) -> Result<u32, Error> {
    store.read_here(|db| {
        let erasures = db.setting::<u32>(SETTING)?.unwrap_or(0);
        Ok(db.head()?.epoch ^ erasures.rotate_left(16))
    })
}

pub async fn begin_epoch(store: &Store) -> Result<(), Error> {
    let written = store.write(|tx| {
        tx.save_setting(SETTING, &tx.setting::<u32>(SETTING)?.unwrap_or(0).wrapping_add(1))
    });
    written.await.map(drop)
}

/// Among the links of the messages from an earlier epoch, those that the store has no more.
pub fn gone_since(messages: &[Message], store: &Store) -> Result<Vec<LinkId>, Error> {
    let epoch = epoch(store)?;
    let outdated = messages.iter().filter(|message| message.epoch != epoch);
    let links: BTreeSet<_> = outdated.filter_map(|message| message.link).collect();
    gone_among(Vec::from_iter(links), store)
}

pub fn gone_among(links: Vec<LinkId>, store: &Store) -> Result<Vec<LinkId>, Error> {
    let mut gone = Vec::new();
    for links in links.chunks(LINKS_PER_READ) {
        store.read_here(|db| {
            for &link in links {
                let stored = db.link_by_id(link.id)?;
                if stored.is_none_or(|stored| stored.is_deleted() || link != (&stored).into()) {
                    gone.push(link);
                }
            }
            Ok(())
        })?;
    }
    Ok(gone)
}
