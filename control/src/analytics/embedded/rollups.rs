//! Reading the rollups back.

use super::{
    Embedded, Fault,
    blob::{decode, decode_tally},
};
use crate::{
    Error,
    analytics::{
        Counts, LinkId, MINUTE_MS, QUARTER_MS,
        report::{Asked, Report, Summing},
        tally::Tally,
    },
};
use carom_table::clicks::DAY_MS;
use rusqlite::params;
use std::ops::Range;

/// One dimension of an encoded tally, read without building its map.
type Values<'a> = Vec<(&'a str, u64)>;

fn add_tally(sum: &mut Tally, encoded: &[u8]) -> Result<(), Fault> {
    for (dimension, values) in decode_tally::<Values<'_>>(encoded)?.into_iter().enumerate() {
        for (value, clicks) in values {
            sum.add(dimension, value, clicks);
        }
    }
    Ok(())
}

/// With `into_total`, the range covers only a part of this day.
fn add_quarters(
    sum: &mut Summing,
    day_ms: u64,
    encoded: &[u8],
    into_total: bool,
) -> Result<(), Fault> {
    for (quarter, tally) in decode::<Vec<(u8, &[u8])>>(encoded)? {
        let at_ms = day_ms + u64::from(quarter) * QUARTER_MS;
        if at_ms + QUARTER_MS <= sum.range().start || at_ms >= sum.range().end {
            continue;
        }
        if into_total {
            add_tally(&mut sum.tally, tally)?;
        }
        if let Some(dimension) = sum.by_bucket {
            let values = &decode_tally::<Values<'_>>(tally)?[dimension as usize];
            values.iter().for_each(|&(value, clicks)| sum.add_to_group(at_ms, value, clicks));
        }
    }
    Ok(())
}

impl Embedded {
    pub fn report(
        &self,
        link: LinkId,
        imported_clicks: u64,
        asked: &Asked,
        now_ms: u64,
    ) -> Result<Report, Error> {
        let mut sum = Summing::new(imported_clicks, asked, now_ms)?;
        let range = sum.range();
        self.read(|db| {
            let sql = "SELECT day, uniques, scaled, minutes, tally, rowid FROM days
                WHERE link = ? AND created_at_ms = ? AND day BETWEEN ? AND ? ORDER BY day";
            let mut days = db.prepare_cached(sql)?;
            let mut rows = days.query(params![
                link.id,
                link.created_at_ms,
                range.start / DAY_MS,
                range.end.saturating_sub(1) / DAY_MS
            ])?;
            while let Some(row) = rows.next()? {
                let (day, uniques, scaled, minutes, tally, row_id) =
                    <(u64, u64, bool, Vec<u8>, Vec<u8>, i64)>::try_from(row)?;
                let day_ms = day * DAY_MS;
                let whole = range.start <= day_ms && day_ms + DAY_MS <= range.end;
                sum.report.unique_visitors += uniques;
                sum.report.scaled |= scaled;
                for (minute, counts) in decode::<Vec<(u16, [u64; 2])>>(&minutes)? {
                    sum.add_minute(day_ms + u64::from(minute) * MINUTE_MS, counts)?;
                }
                if whole {
                    add_tally(&mut sum.tally, &tally)?;
                }
                if !whole || (sum.by_bucket.is_some() && sum.bucket(day_ms + DAY_MS - 1).is_some())
                {
                    let mut quarters =
                        db.prepare_cached("SELECT quarters FROM days WHERE rowid = ?")?;
                    add_quarters(
                        &mut sum,
                        day_ms,
                        &quarters.query_row([row_id], |row| row.get::<_, Vec<u8>>(0))?,
                        !whole,
                    )?;
                }
            }
            Ok(())
        })?;
        Ok(sum.finish())
    }

    /// Each link's clicks since `first_day`.
    pub fn totals(&self, links: &[LinkId], first_day: u64) -> Result<Vec<u64>, Error> {
        self.read(|db| {
            let mut sum = db.prepare_cached(
                "SELECT total(clicks) FROM days WHERE link = ? AND created_at_ms = ? AND day >= ?",
            )?;
            let mut totals = Vec::with_capacity(links.len());
            for link in links {
                let values = params![link.id, link.created_at_ms, first_day];
                totals.push(sum.query_row(values, |row| row.get::<_, f64>(0))? as u64);
            }
            Ok(totals)
        })
    }

    /// Each link's clicks in these minutes since 1970.
    pub fn counts(&self, links: &[LinkId], minutes: Range<u64>) -> Result<Vec<Counts>, Error> {
        const DAY_MINUTES: u64 = DAY_MS / MINUTE_MS;
        self.read(|db| {
            let mut days = db.prepare_cached(
                "SELECT day, minutes FROM days
                 WHERE link = ? AND created_at_ms = ? AND day BETWEEN ? AND ?",
            )?;
            let mut all = vec![Counts::default(); links.len()];
            for (link, counts) in links.iter().zip(&mut all) {
                let (first, last) = (minutes.start / DAY_MINUTES, minutes.end / DAY_MINUTES);
                let mut rows = days.query(params![link.id, link.created_at_ms, first, last])?;
                while let Some(row) = rows.next()? {
                    let (day, encoded) = <(u64, Vec<u8>)>::try_from(row)?;
                    for (minute, [people, bots]) in decode::<Vec<(u16, [u64; 2])>>(&encoded)? {
                        if minutes.contains(&(day * DAY_MINUTES + u64::from(minute))) {
                            *counts += Counts { people, bots };
                        }
                    }
                }
            }
            Ok(all)
        })
    }

    pub fn last_days(&self, links: &[LinkId]) -> Result<Vec<Option<u64>>, Error> {
        self.read(|db| {
            let mut last = db
                .prepare_cached("SELECT max(day) FROM days WHERE link = ? AND created_at_ms = ?")?;
            let of = |link: &LinkId| {
                last.query_row(params![link.id, link.created_at_ms], |row| row.get(0))
            };
            Ok(links.iter().map(of).collect::<Result<_, _>>()?)
        })
    }

    /// A part of the ranking of all links by their clicks since `first_day`.
    pub fn most_clicked(
        &self,
        first_day: u64,
        ranks: Range<usize>,
    ) -> Result<Vec<(LinkId, u64)>, Error> {
        self.read(|db| {
            let mut select = db.prepare_cached(
                "SELECT link, created_at_ms, sum(clicks) AS total FROM days INDEXED BY days_by_day
                 WHERE day >= ? GROUP BY 1, 2 HAVING total > 0
                 ORDER BY total DESC, link LIMIT ? OFFSET ?",
            )?;
            let rows = select.query_map(params![first_day, ranks.len(), ranks.start], |row| {
                Ok((LinkId { id: row.get(0)?, created_at_ms: row.get(1)? }, row.get(2)?))
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// Whether there are more than `count` rollups of a link and a day since `first_day`.
    pub fn has_more_rollups(&self, first_day: u64, count: usize) -> Result<bool, Error> {
        self.read(|db| {
            let mut select =
                db.prepare_cached("SELECT 1 FROM days WHERE day >= ? LIMIT 1 OFFSET ?")?;
            Ok(select.exists(params![first_day, count])?)
        })
    }

    pub fn top_misses(&self, limit: u32) -> Result<Vec<(String, u64)>, Error> {
        self.read(|db| {
            Ok(db
                .prepare_cached("SELECT target, count FROM misses ORDER BY count DESC LIMIT ?")?
                .query_map([limit], |row| row.try_into())?
                .collect::<Result<_, _>>()?)
        })
    }
}
