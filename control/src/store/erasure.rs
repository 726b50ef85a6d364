//! Removing the traces that a link leaves outside its own row.

use super::{Store, Stored, Tx, params};
use crate::Error;

impl Tx<'_> {
    /// Clears the destinations in the audit trail, and the answers kept for Idempotency-Keys.
    pub fn forget_all_about(&self, links: &[Stored]) -> Result<(), Error> {
        for stored in links {
            self.close_report(stored.id)?;
            self.run(
                "UPDATE audit SET detail = '' WHERE link_id = ?1 AND last_link_id = ?1",
                params![stored.id],
            )?;
        }
        // A kept answer is the link as JSON, and this much of it never changes.
        let (member, value) = match links {
            [] => return Ok(()),
            [one] => (
                "created_at",
                carom_loader::dates::format_ms(one.link.created_at_ms.unwrap_or_default()),
            ),
            [first, ..] => ("owner", first.owner().into()),
        };
        let text = format!("\"{member}\":{}", serde_json::Value::from(value));
        self.run("DELETE FROM idempotency WHERE instr(answer, ?)", params![text.as_bytes()])
            .map(drop)
    }
}

impl Store {
    /// Empties the feed and the write-ahead log. The new epoch has every engine replace its files.
    pub async fn scrub(&self) -> Result<(), Error> {
        self.alone(|db| {
            db.transaction(true, || db.begin_epoch(db.head()?.sequence + 1))?;
            if db.sqlite().is_none() {
                return Ok(());
            }
            match db.only("PRAGMA wal_checkpoint(TRUNCATE)", |row| row.get(0))? {
                false => Ok(()),
                true => Err(Error::Unavailable(
                    "a long read holds the store's log, so the erasure is not complete; repeat it"
                        .into(),
                )),
            }
        })
        .await
    }
}
