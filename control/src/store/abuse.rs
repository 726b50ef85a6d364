//! Reports of abuse, and the domains that are taken down.

use super::{Db, Tx, tables, value::params};
use crate::Error;
use carom_loader::dates::format_ms;
use carom_table::Takedowns;
use serde::{Deserialize, Serialize};

/// Later reports are only counted, unless the link has come to lead elsewhere.
const FIRST_NOTES_MAX: usize = 50;
/// Beyond these, such a report takes the place of the oldest but the first ones.
const NOTES_MAX: usize = 100;
const NOTES_BYTES_ENOUGH: usize = 256 << 10;

pub struct Reported {
    pub link_id: i64,
    pub count: u64,
    /// The first report's, even if that gave none.
    pub reason: String,
    pub at_ms: u64,
}

/// What one visitor, or several in the same words, have reported of a link.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReportNote {
    pub at_ms: u64,
    pub count: u64,
    pub reason: String,
    /// The URL that was reported.
    pub url: String,
    /// Where the link led at the time.
    pub destinations: Vec<String>,
}

impl ReportNote {
    fn repeats(&self, other: &Self) -> bool {
        (&self.reason, &self.destinations) == (&other.reason, &other.destinations)
    }

    pub fn bytes(&self) -> usize {
        self.reason.len()
            + self.url.len()
            + self.destinations.iter().map(String::len).sum::<usize>()
    }
}

fn notes_setting(link_id: i64) -> String {
    format!("reports of {link_id}")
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
        let was_open = self.run(self.sql.close_report, params![link_id])? == 1;
        if was_open {
            self.forget_setting(&notes_setting(link_id))?;
        }
        Ok(was_open)
    }

    /// The oldest first. Reports that the first release has taken have none.
    pub fn report_notes(&self, link_id: i64) -> Result<Vec<ReportNote>, Error> {
        Ok(self.setting(&notes_setting(link_id))?.unwrap_or_default())
    }

    pub fn takedowns(&self) -> Result<Vec<Takedown>, Error> {
        self.whole(&tables::TAKEDOWNS, |row| {
            Ok(Takedown { domain: row.take()?, reason: row.take()?, at: format_ms(row.take()?) })
        })
    }
}

impl Tx<'_> {
    /// The first reasons stay, so that nobody can write over them.
    pub fn add_report(&self, link_id: i64, note: ReportNote) -> Result<(), Error> {
        if self.run(self.sql.count_report, params![link_id])? == 0 {
            self.insert(&tables::REPORTS, params![link_id, 1u8, note.reason, self.now_ms])?;
        }
        let mut notes = self.report_notes(link_id)?;
        let bytes = |notes: &[ReportNote]| notes.iter().map(ReportNote::bytes).sum::<usize>();
        let has_room = notes.len() < FIRST_NOTES_MAX && bytes(&notes) < NOTES_BYTES_ENOUGH / 2;
        let has_moved = notes.iter().all(|earlier| earlier.destinations != note.destinations);
        match notes.iter().position(|earlier| earlier.repeats(&note)) {
            Some(at) => notes[at].count += 1,
            None if has_room || has_moved => notes.push(note),
            None => return Ok(()),
        }
        while notes.len() > NOTES_MAX || bytes(&notes) > NOTES_BYTES_ENOUGH {
            notes.remove(FIRST_NOTES_MAX.min(notes.len() / 2));
        }
        self.save_setting(&notes_setting(link_id), &notes)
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
