//! The tables, as a list of migrations. `user_version` counts those that have run.

use super::Db;
use crate::{Error, mint::lease::Mark};
use rusqlite::params;

/// "CARM"
const APPLICATION_ID: i32 = 0x4341_524d;

/// A released migration never changes; a new one goes at the end.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

impl Db {
    /// Whether the file is a store at all, as opposed to new or some other program's.
    pub(super) fn is_store(&self) -> Result<bool, Error> {
        Ok(self.0.pragma_query_value(None, "application_id", |row| row.get::<_, i32>(0))?
            == APPLICATION_ID)
    }

    pub(super) fn migrate(&self) -> Result<(), Error> {
        let done: usize = self.0.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let known = MIGRATIONS.len();
        let newer = || {
            Error::Refused(format!(
                "it has format version {done}, newer than version {known}, which this carom reads; upgrade carom"
            ))
        };
        let missing = MIGRATIONS.get(done..).ok_or_else(newer)?;
        if missing.is_empty() {
            return Ok(());
        }
        let transaction = self.0.unchecked_transaction()?;
        missing.iter().try_for_each(|migration| self.0.execute_batch(migration))?;
        if done == 0 {
            let Mark { next_id, allowance, at_ms } = Mark::first(crate::now_ms());
            self.run(
                "INSERT INTO lease VALUES (?, ?, ?, ?)",
                params![crate::random::<16>(), next_id, allowance, at_ms],
            )?;
            self.begin_epoch(0)?;
            self.0.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        self.0.pragma_update(None, "user_version", known)?;
        Ok(transaction.commit()?)
    }
}
