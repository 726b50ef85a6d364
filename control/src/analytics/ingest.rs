//! Counting batches, each exactly once.

use super::{Analytics, LinkId, classify::Classifier, day, embedded::Writer, raw};
use crate::Error;
use carom_table::clicks::{Batch, DAY_MS};
use rusqlite::{Connection, params};

const MISSES_KEPT: u32 = 5000;

impl Analytics {
    /// `resolve` gives the link under each key, or `None` where it is gone. It runs while no
    /// erasure can, so a late click does not bring an erased link's rows back.
    pub fn ingest(
        &self,
        batches: &[Batch],
        now_ms: u64,
        keep_raw: bool,
        resolve: impl Fn(&[Vec<u8>]) -> Result<Vec<Option<LinkId>>, Error>,
    ) -> Result<(), Error> {
        let Writer { db, agents } = &mut *self.writer();
        let transaction = db.unchecked_transaction()?;
        let mut classifier = Classifier::default();
        for batch in batches {
            let advance = "INSERT INTO shippers VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET number = ?2, day = ?3 WHERE number < ?2";
            if db.prepare_cached(advance)?.execute(params![
                batch.shipper as i64,
                batch.number as i64,
                now_ms / DAY_MS
            ])? == 0
            {
                continue;
            }
            count_misses(db, batch, now_ms)?;
            let links = resolve(&batch.keys)?;
            classifier.add(batch, &links, agents, now_ms);
        }
        let mut all = classifier.finish();
        all.events.sort_unstable_by_key(|event| (event.link, event.at_ms));
        for of_one_day in
            all.events.chunk_by(|a, b| a.link == b.link && a.at_ms / DAY_MS == b.at_ms / DAY_MS)
        {
            day::add(db, of_one_day, &all.texts)?;
        }
        if keep_raw && !all.events.is_empty() {
            raw::stage(db, &all, now_ms)?;
        }
        transaction.commit()?;
        raw::write_staged(db, &self.events, 0)
    }
}

/// The rarest are dropped, so a flood of distinct paths cannot push out the frequent ones.
fn count_misses(db: &Connection, batch: &Batch, now_ms: u64) -> Result<(), Error> {
    let mut add = db.prepare_cached("INSERT INTO misses VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?2, day = ?3")?;
    for (target, count) in &batch.misses {
        add.execute(params![
            target,
            i64::from(*count) * i64::from(batch.weight.min(1 << 20)),
            now_ms / DAY_MS
        ])?;
    }
    if !batch.misses.is_empty() {
        db.execute("DELETE FROM misses WHERE target IN (SELECT target FROM misses ORDER BY count DESC, day DESC, random() LIMIT -1 OFFSET ?)", [MISSES_KEPT])?;
    }
    Ok(())
}
