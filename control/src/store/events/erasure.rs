//! Taking erased links' clicks out of the events, at a cost that grows only with their owner's.

use crate::{
    Error,
    store::{Db, EventRow, Store, Tx, What, event_format, value::params},
};
use std::{collections::HashSet, sync::Arc};

/// The setting that changes with each erasure.
const ERASURES: &str = "event erasures";
const ROWS_PER_READ: usize = 50;

/// What becomes of some of an owner's rows.
struct Rewrites {
    /// Each row's offset, and its new content.
    changed: Vec<(u64, EventRow)>,
    /// The last offset that was looked at, unless all are done.
    next: Option<u64>,
}

impl Db {
    /// Whoever looks links up for their clicks reads this first, and stores those only if it is still
    /// the same. No click then arrives behind the erasure of its link.
    pub fn event_erasures(&self) -> Result<u64, Error> {
        Ok(self.setting(ERASURES)?.unwrap_or(0))
    }

    /// Looks at the owner's next rows.
    fn without_clicks(
        &self,
        owner: &str,
        after: u64,
        links: Option<&HashSet<i64>>,
    ) -> Result<Rewrites, Error> {
        let rows = self.event_rows(Some(owner), after, ROWS_PER_READ)?;
        let mut changed = Vec::new();
        for row in &rows {
            let events = event_format::decode(row.offset, &row.body)?;
            let kept = events.iter().filter(|(_, event)| {
                let is_click = matches!(event.what, What::Clicked(_));
                links.is_some_and(|links| !(is_click && links.contains(&event.link_id)))
            });
            let kept: Vec<_> = kept.map(|(later, event)| (*later, event)).collect();
            if kept.len() < events.len() {
                let owner = if kept.is_empty() { "" } else { owner };
                changed.push((row.offset, EventRow::new(owner, &kept)));
            }
        }
        Ok(Rewrites { changed, next: rows.get(ROWS_PER_READ - 1).map(|last| last.offset) })
    }
}

impl Store {
    /// Removes the clicks of these links, which are deleted, or without them all of the owner's events.
    pub async fn erase_events(&self, owner: &str, links: Option<&[i64]>) -> Result<(), Error> {
        let links = Arc::new(links.map(|ids| HashSet::from_iter(ids.iter().copied())));
        self.slice(|tx| tx.save_setting(ERASURES, &(tx.event_erasures()? + 1))).await?;
        let mut next = Some(0);
        while let Some(after) = next {
            let owner = owner.to_owned();
            let links = links.clone();
            let find = move |db: &Db| db.without_clicks(&owner, after, links.as_ref().as_ref());
            let found = self.read(find.clone()).await?;
            next = found.next;
            if !found.changed.is_empty() {
                // Found again in the transaction, or two erasures could undo each other.
                next = self.slice(move |tx| rewrite(tx, find(tx)?)).await?;
            }
        }
        Ok(())
    }
}

fn rewrite(tx: &Tx<'_>, Rewrites { changed, next }: Rewrites) -> Result<Option<u64>, Error> {
    for (offset, EventRow { owner, count, body }) in changed {
        tx.run(tx.sql.rewrite_events, params![owner, count, body[..], offset])?;
    }
    Ok(next)
}
