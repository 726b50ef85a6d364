//! The lease row.

use super::{Db, params};
use crate::{Error, mint::lease::Mark};

impl Db {
    pub fn mark(&self) -> Result<Mark, Error> {
        self.only("SELECT next_id, allowance, at_ms FROM lease", |row| {
            Ok(Mark { next_id: row.get(0)?, allowance: row.get(1)?, at_ms: row.get(2)? })
        })
    }

    /// False if the mark is no longer `old`.
    pub fn swap_mark(&self, old: Mark, new: Mark) -> Result<bool, Error> {
        let sql = "UPDATE lease SET next_id = ?, allowance = ?, at_ms = ? WHERE next_id = ?";
        Ok(self.run(sql, params![new.next_id, new.allowance, new.at_ms, old.next_id])? == 1)
    }

    /// The key of the permutation from IDs to codes.
    pub fn code_key(&self) -> Result<[u8; 16], Error> {
        self.only("SELECT code_key FROM lease", |row| row.get(0))
    }
}
