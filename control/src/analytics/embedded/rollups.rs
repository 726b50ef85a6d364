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
use rusqlite::{Connection, Row, params};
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
            for &(value, clicks) in values {
                sum.add_to_group(at_ms, value, clicks);
            }
        }
    }
    Ok(())
}

/// The columns of `days` that [`add_day`] reads.
pub(super) const DAY_COLUMNS: &str = "day, uniques, scaled, minutes, tally, rowid";

/// Adds one link's rollup of one day, and gives how many of people's clicks that were.
pub(super) fn add_day(db: &Connection, row: &Row<'_>, sum: &mut Summing) -> Result<u64, Fault> {
    let blob = |at| Ok::<_, rusqlite::Error>(row.get_ref(at)?.as_blob()?);
    let range = sum.range();
    let day_ms = row.get::<_, u64>(0)? * DAY_MS;
    let is_whole = range.start <= day_ms && day_ms + DAY_MS <= range.end;
    let clicks_before = sum.report.total_clicks;
    sum.report.unique_visitors += row.get::<_, u64>(1)?;
    sum.report.scaled |= row.get::<_, bool>(2)?;
    for (minute, counts) in decode::<Vec<(u16, Counts)>>(blob(3)?)? {
        sum.add_minute(day_ms + u64::from(minute) * MINUTE_MS, counts)?;
    }
    if is_whole {
        add_tally(&mut sum.tally, blob(4)?)?;
    }
    if !is_whole || (sum.by_bucket.is_some() && sum.bucket(day_ms + DAY_MS - 1).is_some()) {
        let mut select = db.prepare_cached("SELECT quarters FROM days WHERE rowid = ?")?;
        let quarters: Vec<u8> = select.query_row([row.get::<_, i64>(5)?], |row| row.get(0))?;
        add_quarters(sum, day_ms, &quarters, !is_whole)?;
    }
    Ok(sum.report.total_clicks - clicks_before)
}

/// The same for all of a link's days in the range.
pub(super) fn add_link(db: &Connection, link: LinkId, sum: &mut Summing) -> Result<u64, Fault> {
    let mut days = db.prepare_cached(&format!(
        "SELECT {DAY_COLUMNS} FROM days
         WHERE link = ? AND created_at_ms = ? AND day BETWEEN ? AND ? ORDER BY day"
    ))?;
    let (first, last) = sum.days().into_inner();
    let mut rows = days.query(params![link.id, link.created_at_ms, first, last])?;
    let mut clicks = 0;
    while let Some(row) = rows.next()? {
        clicks += add_day(db, row, sum)?;
    }
    Ok(clicks)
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
        self.read(|db| add_link(db, link, &mut sum))?;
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
                    for (minute, of_minute) in decode::<Vec<(u16, Counts)>>(&encoded)? {
                        if minutes.contains(&(day * DAY_MINUTES + u64::from(minute))) {
                            *counts += of_minute;
                        }
                    }
                }
            }
            Ok(all)
        })
    }

    /// The highest id of a link that has clicks, or 0. It waits for those that are being counted.
    pub fn last_link_id(&self) -> Result<i64, Error> {
        self.write(|db| {
            Ok(db.query_row("SELECT coalesce(max(link), 0) FROM days", [], |row| row.get(0))?)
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
