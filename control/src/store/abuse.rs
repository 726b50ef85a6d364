//! Reports of abuse, and the domains that are taken down.

use super::{Db, Tx, params};
use crate::Error;
use carom_loader::dates::format_ms;
use carom_table::Takedowns;
use serde::Serialize;

pub struct Reported {
    pub link_id: i64,
    pub count: u64,
    pub reason: String,
    pub at_ms: u64,
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct Takedown {
    pub domain: String,
    pub reason: String,
    #[schema(format = DateTime)]
    pub at: String,
}

impl Db {
    /// The most reported first.
    pub fn reports(&self, limit: u32) -> Result<Vec<Reported>, Error> {
        self.all(
            "SELECT link_id, count, reason, at_ms FROM reports ORDER BY count DESC, at_ms LIMIT ?",
            params![limit],
            |row| {
                Ok(Reported {
                    link_id: row.get(0)?,
                    count: row.get(1)?,
                    reason: row.get(2)?,
                    at_ms: row.get(3)?,
                })
            },
        )
    }

    /// False if the link is not in the queue.
    pub fn close_report(&self, link_id: i64) -> Result<bool, Error> {
        Ok(self.run("DELETE FROM reports WHERE link_id = ?", params![link_id])? == 1)
    }

    pub fn takedowns(&self) -> Result<Vec<Takedown>, Error> {
        self.all("SELECT domain, reason, at_ms FROM takedowns ORDER BY domain", params![], |row| {
            Ok(Takedown { domain: row.get(0)?, reason: row.get(1)?, at: format_ms(row.get(2)?) })
        })
    }
}

impl Tx<'_> {
    /// The first reason stays, so that nobody can write over it.
    pub fn add_report(&self, link_id: i64, reason: &str) -> Result<(), Error> {
        if self.run("UPDATE reports SET count = count + 1 WHERE link_id = ?", params![link_id])?
            == 0
        {
            self.run(
                "INSERT INTO reports VALUES (?, 1, ?, ?)",
                params![link_id, reason, self.now_ms],
            )?;
        }
        Ok(())
    }

    /// With no reason, lifts the takedown. False if that changes nothing.
    pub fn set_takedown(&mut self, domain: &str, reason: Option<&str>) -> Result<bool, Error> {
        let changed = match reason {
            Some(reason) => self.run(
                "REPLACE INTO takedowns VALUES (?, ?, ?)",
                params![domain, reason, self.now_ms],
            )?,
            None => self.run("DELETE FROM takedowns WHERE domain = ?", params![domain])?,
        };
        Takedowns::with_record(domain, reason.is_some(), |record| record.encode(&mut self.records));
        Ok(changed > 0)
    }
}
