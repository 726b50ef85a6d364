//! Reports of abuse, and the domains that are taken down.

use super::{Db, Tx, tables, value::params};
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
    /// Links to it and to its subdomains answer 451.
    pub domain: String,
    /// As the admin gave it.
    pub reason: String,
    /// When it was taken down.
    #[schema(format = DateTime)]
    pub at: String,
}

impl Db {
    /// The most reported first.
    pub fn reports(&self, limit: u32) -> Result<Vec<Reported>, Error> {
        self.all(self.sql.most_reported, params![limit], |row| {
            Ok(Reported {
                link_id: row.take()?,
                count: row.take()?,
                reason: row.take()?,
                at_ms: row.take()?,
            })
        })
    }

    /// False if the link is not in the queue.
    pub fn close_report(&self, link_id: i64) -> Result<bool, Error> {
        Ok(self.run(self.sql.close_report, params![link_id])? == 1)
    }

    pub fn takedowns(&self) -> Result<Vec<Takedown>, Error> {
        self.whole(&tables::TAKEDOWNS, |row| {
            Ok(Takedown { domain: row.take()?, reason: row.take()?, at: format_ms(row.take()?) })
        })
    }
}

impl Tx<'_> {
    /// The first reason stays, so that nobody can write over it.
    pub fn add_report(&self, link_id: i64, reason: &str) -> Result<(), Error> {
        if self.run(self.sql.count_report, params![link_id])? == 0 {
            self.insert(&tables::REPORTS, params![link_id, 1u8, reason, self.now_ms])?;
        }
        Ok(())
    }

    /// With no reason, lifts the takedown. False if that changes nothing.
    pub fn set_takedown(&mut self, domain: &str, reason: Option<&str>) -> Result<bool, Error> {
        let changed = match reason {
            Some(reason) => {
                self.run(self.sql.save_takedown, params![domain, reason, self.now_ms])?
            }
            None => self.run(self.sql.lift_takedown, params![domain])?,
        };
        Takedowns::with_record(domain, reason.is_some(), |record| self.records.push(record));
        Ok(changed > 0)
    }
}
