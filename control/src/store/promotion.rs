//! Noticing that MySQL's history has been cut short, as when a replica that lagged is promoted.

use super::{Db, Position, params};
use crate::Error;

impl Db {
    fn server_id(&self) -> Result<u64, Error> {
        self.only("SELECT @@server_id", |row| row.get(0))
    }

    pub(super) fn note_server(&self) -> Result<(), Error> {
        self.run("UPDATE carom SET server_id = ?", params![self.server_id()?]).map(drop)
    }

    /// Begins a transaction for writing. It first treats another server, or
    /// a feed that ends before `seen`, as a restore: no code is issued twice, and engines start afresh.
    pub(super) fn begin_after(&self, seen: Position) -> Result<(), Error> {
        self.begin(true)?;
        let Some(reconnected) =
            self.mysql().map(|mut mysql| std::mem::take(&mut mysql.reconnected))
        else {
            return Ok(());
        };
        let is_same_server = !reconnected
            || self.only("SELECT server_id FROM carom", |row| row.get::<u64>(0))?
                == self.server_id()?;
        // A new epoch goes on counting, so the sequence never falls by itself.
        let head = self.head()?;
        if is_same_server && head.sequence >= seen.sequence {
            return Ok(());
        }
        let mark = self.mark()?;
        self.swap_mark(mark, mark.beyond_all_until(crate::now_ms()))?;
        self.begin_epoch(head.sequence.max(seen.sequence) + 1)?;
        self.end(self.note_server())?;
        let as_of = carom_loader::dates::format_ms(head.at_ms);
        tracing::warn!(
            "MySQL is another server, or has gone back in time: any write, delete or takedown after {as_of} is gone"
        );
        self.begin_after(seen)
    }
}
