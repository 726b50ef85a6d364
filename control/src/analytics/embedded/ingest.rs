//! Counting batches, each exactly once.

use super::{Embedded, Fault, day::DayWriter, lock, staging};
use crate::{
    Error,
    analytics::{Events, LinkId, classify::Classifier, events::Event},
};
use carom_table::clicks::{Batch, DAY_MS};
use rusqlite::{Connection, params};

const MISSES_KEPT: u32 = 5000;
/// Keeps the sums of misses far from overflowing, whatever weight a batch claims.
const MISS_WEIGHT_MAX: u32 = 1 << 20;

/// What counting needs of the store.
pub trait Links<'a> {
    /// The link under each of the batch's keys, or `None` where it is gone.
    fn resolve(&mut self, batch: &'a Batch) -> Result<Vec<Option<LinkId>>, Error>;

    /// Hears of the clicks of all resolved batches, in their order, before they are committed.
    fn announce(&mut self, clicks: &Events) -> Result<(), Error>;
}

impl Embedded {
    /// `links` is called while no step of an erasure can run, so a late click does not bring an
    /// erased link's rows back.
    pub fn ingest<'a>(
        &self,
        batches: &'a [Batch],
        now_ms: u64,
        keep_raw: bool,
        links: &mut impl Links<'a>,
    ) -> Result<(), Error> {
        self.write(|db| {
            let transaction = db.unchecked_transaction()?;
            let mut classifier = Classifier::default();
            for batch in batches {
                if advance_shipper(db, batch, now_ms)? {
                    count_misses(db, batch, now_ms)?;
                    classifier.add(batch, &links.resolve(batch)?, &mut lock(&self.agents), now_ms);
                }
            }
            let mut all = classifier.finish();
            links.announce(&all)?;
            all.events.sort_unstable_by_key(|event| (event.link, event.at_ms));
            let link_and_day = |event: &Event| (event.link, event.at_ms / DAY_MS);
            let mut days = DayWriter::new(db)?;
            for of_one_day in all.events.chunk_by(|a, b| link_and_day(a) == link_and_day(b)) {
                days.add(of_one_day, &all.texts)?;
            }
            if keep_raw {
                staging::add(db, &all, now_ms)?;
            } else if let Some(at_ms) = all.events.iter().map(|event| event.at_ms).max() {
                self.completeness.note_missing(at_ms / DAY_MS)?;
            }
            lock(&self.ceilings).count(&all);
            transaction.commit()?;
            drop(all);
            while staging::is_full(db)? {
                staging::write_out(db, &self.files)?;
            }
            Ok(())
        })
    }
}

/// False if the batch was counted before.
fn advance_shipper(db: &Connection, batch: &Batch, now_ms: u64) -> Result<bool, Fault> {
    let mut advance = db.prepare_cached(
        "INSERT INTO shippers VALUES (?1, ?2, ?3)
         ON CONFLICT DO UPDATE SET number = ?2, day = ?3 WHERE number < ?2",
    )?;
    Ok(advance.execute(params![batch.shipper as i64, batch.number as i64, now_ms / DAY_MS])? > 0)
}

/// The rarest are dropped, so a flood of distinct paths cannot push out the frequent ones.
fn count_misses(db: &Connection, batch: &Batch, now_ms: u64) -> Result<(), Fault> {
    let mut add = db.prepare_cached("INSERT INTO misses VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?2, day = ?3")?;
    for (target, count) in &batch.misses {
        add.execute(params![
            target,
            i64::from(*count) * i64::from(batch.weight.min(MISS_WEIGHT_MAX)),
            now_ms / DAY_MS
        ])?;
    }
    if !batch.misses.is_empty() {
        db.execute("DELETE FROM misses WHERE target IN (SELECT target FROM misses ORDER BY count DESC, day DESC, random() LIMIT -1 OFFSET ?)", [MISSES_KEPT])?;
    }
    Ok(())
}
