//! Summing the clicks of a set of links, from whichever of rollups and raw clicks is quicker.

use super::{
    Embedded, Fault,
    catalog::{self, Listed},
    lock,
    packed::{Packer, Part},
    packed_days::PackedDays,
    packed_scan::Scan,
    rollups::{self, DAY_COLUMNS},
    staging,
};
use crate::{
    Error,
    analytics::{Events, LinkId, overview::Gathering},
};
use carom_table::clicks::DAY_MS;
use rusqlite::{Connection, params};
use std::{collections::BTreeSet, ops::RangeInclusive};

/// The rollups and the files of so many links are looked up link by link.
const FEW_LINKS_MAX: usize = 2000;
/// Reading a Parquet file takes about as long as scanning so many packed clicks' bytes.
const PACKED_BYTES_PER_FILE: usize = 4 << 20;
/// A day is packed for a few links too, if at least one in so many of its files holds their clicks.
const FILES_PER_OWN_MAX: usize = 4;
const ROLLUPS_PER_READ: usize = 20_000;

/// Where some raw clicks are at one moment.
struct Sources {
    /// By day.
    files: Vec<Listed>,
    /// The ids of the few links' files.
    their_files: Option<BTreeSet<i64>>,
    staged: Events,
}

impl Gathering {
    /// Many links queue for the packed clicks. Fewer cost only what their own clicks do.
    pub fn has_many_links(&self) -> bool {
        self.links.len() > FEW_LINKS_MAX
    }
}

impl Embedded {
    /// Raw clicks are to be kept from `first_kept_day` on. Gives the day from which they are.
    pub(in crate::analytics) fn gather(
        &self,
        gathering: &mut Gathering,
        first_kept_day: u64,
        now_ms: u64,
    ) -> Result<u64, Error> {
        let first_raw_day = first_kept_day.max(self.completeness.first_day());
        let (first, last) = gathering.sum.days().into_inner();
        let mut raw_from = first_raw_day;
        // Without conditions rollups can answer too. They are quicker for a few links, and are all
        // that is left of the days before the raw clicks.
        if gathering.conditions.is_empty() {
            if !gathering.has_many_links() {
                self.add_own_rollups(gathering)?;
                return Ok(first_raw_day);
            }
            // The first release has not noted which raw clicks it dropped.
            raw_from = raw_from.max(self.read(Listed::first_day)?.unwrap_or(u64::MAX));
            self.add_rollups(gathering, first, last.saturating_add(1).min(raw_from))?;
        }
        if first.max(raw_from) <= last {
            self.add_raw_clicks(gathering, first.max(raw_from)..=last, now_ms)?;
        }
        Ok(first_raw_day)
    }

    fn add_own_rollups(&self, gathering: &mut Gathering) -> Result<(), Error> {
        for link in Vec::from_iter(gathering.links.links()) {
            let clicks = self.read(|db| rollups::add_link(db, link, &mut gathering.sum))?;
            gathering.add_to_link(link, clicks);
            gathering.bound_memory();
        }
        Ok(())
    }

    /// Goes through everyone's rollups from the day `first` until the day `end`.
    fn add_rollups(&self, gathering: &mut Gathering, first: u64, end: u64) -> Result<(), Error> {
        let sql = format!(
            "SELECT {DAY_COLUMNS}, link, created_at_ms FROM days INDEXED BY days_by_day
             WHERE day = (SELECT min(day) FROM days WHERE day >= ?1 AND day < ?2) AND rowid > ?3
             ORDER BY rowid LIMIT ?4"
        );
        let mut day = first;
        let mut after_row = 0i64;
        loop {
            let started_within_day = after_row > 0;
            let mut count = 0;
            self.read(|db| {
                let mut select = db.prepare_cached(&sql)?;
                let mut rows = select.query(params![day, end, after_row, ROLLUPS_PER_READ])?;
                while let Some(row) = rows.next()? {
                    day = row.get(0)?;
                    after_row = row.get(5)?;
                    count += 1;
                    let link = LinkId { id: row.get(6)?, created_at_ms: row.get(7)? };
                    if gathering.links.find(link.id).is_some_and(|(_, at)| at == link.created_at_ms)
                    {
                        let clicks = rollups::add_day(db, row, &mut gathering.sum)?;
                        gathering.add_to_link(link, clicks);
                        gathering.bound_memory();
                    }
                }
                Ok(())
            })?;
            match count {
                0 if !started_within_day => return Ok(()),
                ROLLUPS_PER_READ => {}
                _ => {
                    day += 1;
                    after_row = 0;
                }
            }
        }
    }

    fn add_raw_clicks(
        &self,
        gathering: &mut Gathering,
        days: RangeInclusive<u64>,
        now_ms: u64,
    ) -> Result<(), Error> {
        // A few links do without the packed clicks, and never wait for them.
        let mut packed = match gathering.has_many_links() {
            true => Some(lock(&self.packed_days)),
            false => self.packed_days.try_lock().ok(),
        };
        let Sources { files, their_files, staged } = self.read(|db| find(db, gathering, &days))?;
        let is_theirs = |file: &&Listed| {
            // A file that is not indexed yet could hold any link's clicks.
            file.checksum.is_none() || their_files.as_ref().is_none_or(|ids| ids.contains(&file.id))
        };
        for of_day in files.chunk_by(|a, b| a.name.day == b.name.day) {
            let day = of_day[0].name.day;
            let theirs: Vec<_> = of_day.iter().filter(is_theirs).collect();
            let is_worth_it = |packed: &PackedDays| {
                theirs.len() * FILES_PER_OWN_MAX >= of_day.len()
                    || packed
                        .bytes_of(day, of_day)
                        .is_some_and(|bytes| bytes <= theirs.len() * PACKED_BYTES_PER_FILE)
            };
            if let Some(packed) = packed.as_mut().filter(|packed| is_worth_it(packed)) {
                packed.update(self, day, of_day)?;
                packed.add_to(gathering, day, now_ms).map_err(|it| self.damage.explain(it))?;
            } else {
                for file in theirs {
                    self.add_events(gathering, &self.read_file(file.id)?, day..=day, now_ms)?;
                }
            }
        }
        self.add_events(gathering, &staged, days, now_ms)
    }

    fn add_events(
        &self,
        gathering: &mut Gathering,
        all: &Events,
        days: RangeInclusive<u64>,
        now_ms: u64,
    ) -> Result<(), Error> {
        let theirs =
            all.select(all.events.iter().filter(|it| gathering.links.find(it.link.id).is_some()));
        for &day in
            BTreeSet::from_iter(theirs.events.iter().map(|it| it.at_ms / DAY_MS)).range(days)
        {
            let mut packer = Packer::default();
            for part in packer.add(&theirs, day).into_iter().chain(packer.finish()) {
                add_part(gathering, &part, day, now_ms).map_err(|it| self.damage.explain(it))?;
            }
        }
        Ok(())
    }

    /// Packs the raw clicks of these days ahead of the first question.
    pub fn pack(&self, days: RangeInclusive<u64>) -> Result<(), Error> {
        let mut packed = lock(&self.packed_days);
        let files = self.read(|db| Listed::of_days(db, days))?;
        for of_day in files.chunk_by(|a, b| a.name.day == b.name.day) {
            packed.update(self, of_day[0].name.day, of_day)?;
        }
        Ok(())
    }

    pub fn drop_outdated_packs(&self) {
        lock(&self.packed_days).drop_outdated(self);
    }
}

fn add_part(gathering: &mut Gathering, part: &Part, day: u64, now_ms: u64) -> Result<(), Fault> {
    let Some(mut scan) = Scan::new(&part.head, gathering, day, now_ms)? else { return Ok(()) };
    scan.add(&part.rows);
    scan.finish()
}

/// In one transaction, so that no click is missed or counted twice as it moves to a file.
fn find(
    db: &Connection,
    gathering: &Gathering,
    days: &RangeInclusive<u64>,
) -> Result<Sources, Fault> {
    let files = Listed::of_days(db, days.clone())?;
    let (their_files, staged_ids) = if !gathering.has_many_links() {
        let links: Vec<_> = gathering.links.links().map(|link| link.id).collect();
        let mut ids = BTreeSet::new();
        for &link in &links {
            catalog::files_of(db, link, &mut ids)?;
        }
        (Some(ids), Vec::from_iter(staging::ids_of(db, &links)?))
    } else {
        (None, staging::ids(db)?)
    };
    let mut staged = Events::default();
    for id in staged_ids {
        staged.append(staging::read(db, id)?);
    }
    Ok(Sources { files, their_files, staged })
}
