//! Summing the clicks of a set of links, from whichever of rollups and raw clicks is quicker.

use super::{
    Embedded, Fault, catalog,
    catalog::Listed,
    lock,
    packed::{Packed, Packer},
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
/// So many files are read as they are, which spares packing everyone else's clicks.
const FEW_FILES_MAX: usize = 16;
const ROLLUPS_PER_READ: usize = 20_000;

/// Where some raw clicks are at one moment.
struct Sources {
    /// By day. For a few links, these are the days on which they have a file.
    files: Vec<Listed>,
    /// The ids of the few links' files.
    their_files: Option<BTreeSet<i64>>,
    staged: Events,
}

impl Gathering {
    /// If not, it has to wait for its turn at the packed clicks.
    pub fn needs_only_rollups(&self) -> bool {
        self.conditions.is_empty() && self.links.len() <= FEW_LINKS_MAX
    }
}

impl Embedded {
    /// Raw clicks are kept from `first_raw_day` on.
    pub(in crate::analytics) fn gather(
        &self,
        gathering: &mut Gathering,
        first_raw_day: u64,
        now_ms: u64,
    ) -> Result<(), Error> {
        if gathering.needs_only_rollups() {
            for link in Vec::from_iter(gathering.links.links()) {
                let clicks = self.read(|db| rollups::add_link(db, link, &mut gathering.sum))?;
                gathering.add_to_link(link, clicks);
                gathering.bound_memory();
            }
            return Ok(());
        }
        let (first, last) = gathering.sum.days().into_inner();
        let mut raw_from = first_raw_day;
        if gathering.conditions.is_empty() {
            // Raw clicks may have been kept for less long than they are to be.
            raw_from = raw_from.max(self.read(Listed::first_day)?.unwrap_or(u64::MAX));
            self.add_rollups(gathering, first, last.saturating_add(1).min(raw_from))?;
        }
        if raw_from > last {
            return Ok(());
        }
        self.add_raw_clicks(gathering, first.max(raw_from)..=last, now_ms)
    }

    /// Goes through everyone's rollups from the day `first` until the day `end`.
    fn add_rollups(&self, gathering: &mut Gathering, first: u64, end: u64) -> Result<(), Error> {
        let sql = format!(
            "SELECT {DAY_COLUMNS}, link, created_at_ms FROM days INDEXED BY days_by_day
             WHERE day = (SELECT min(day) FROM days WHERE day >= ?1 AND day < ?2) AND rowid > ?3
             ORDER BY rowid LIMIT ?4"
        );
        let (mut day, mut after_row) = (first, 0i64);
        loop {
            let (mut count, started_within_day) = (0, after_row > 0);
            self.read(|db| {
                let mut select = db.prepare_cached(&sql)?;
                let mut rows = select.query(params![day, end, after_row, ROLLUPS_PER_READ])?;
                while let Some(row) = rows.next()? {
                    (day, after_row, count) = (row.get(0)?, row.get(5)?, count + 1);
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
                _ => (day, after_row) = (day + 1, 0),
            }
        }
    }

    fn add_raw_clicks(
        &self,
        gathering: &mut Gathering,
        days: RangeInclusive<u64>,
        now_ms: u64,
    ) -> Result<(), Error> {
        let mut packed = lock(&self.packed_days);
        let Sources { files, their_files, mut staged } =
            self.read(|db| find(db, gathering, &days))?;
        if let Some(ids) = their_files.filter(|ids| ids.len() <= FEW_FILES_MAX) {
            for id in ids {
                staged.append(self.read_file(id)?);
            }
        } else {
            for of_day in files.chunk_by(|a, b| a.name.day == b.name.day) {
                let day = of_day[0].name.day;
                packed.update(self, day, of_day)?;
                packed.add_to(gathering, day, now_ms).map_err(|it| self.damage.explain(it))?;
            }
        }
        let staged_days = BTreeSet::from_iter(staged.events.iter().map(|it| it.at_ms / DAY_MS));
        for &day in staged_days.range(days) {
            let mut packer = Packer::default();
            packer.add(&staged, day);
            let added = Packed(&packer.finish()).add_to(gathering, day, now_ms);
            added.map_err(|fault| self.damage.explain(fault))?;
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

/// In one transaction, so that no click is missed or counted twice as it moves to a file.
fn find(
    db: &Connection,
    gathering: &Gathering,
    days: &RangeInclusive<u64>,
) -> Result<Sources, Fault> {
    let mut files = Listed::of_days(db, days.clone())?;
    let (mut their_files, staged_ids) = if gathering.links.len() <= FEW_LINKS_MAX {
        let links: Vec<_> = gathering.links.links().map(|link| link.id).collect();
        let mut ids = BTreeSet::new();
        for &link in &links {
            catalog::files_of(db, link, &mut ids)?;
        }
        (Some(ids), Vec::from_iter(staging::ids_of(db, &links)?))
    } else {
        (None, staging::ids(db)?)
    };
    if let Some(ids) = &mut their_files {
        // A file that is not indexed yet could hold any link's clicks.
        let theirs = files.iter().filter(|file| file.checksum.is_none() || ids.contains(&file.id));
        let (in_range, their_days): (BTreeSet<_>, BTreeSet<_>) =
            theirs.map(|file| (file.id, file.name.day)).unzip();
        *ids = in_range;
        files.retain(|file| their_days.contains(&file.name.day));
    }
    let mut staged = Events::default();
    for id in staged_ids {
        staged.append(staging::read(db, id)?);
    }
    Ok(Sources { files, their_files, staged })
}
