//! Reading the embedded sink's rollups back.

use super::{
    Analytics, LinkId,
    day::{MINUTE_MS, QUARTER_MS},
    decode,
    report::{Asked, Report, Summing},
    tally::DIMENSIONS,
};
use crate::Error;
use carom_table::clicks::DAY_MS;
use rusqlite::params;

/// With `into_total`, the range covers only a part of this day.
fn add_quarters(
    sum: &mut Summing,
    day_ms: u64,
    encoded: &[u8],
    into_total: bool,
) -> Result<(), Error> {
    for (quarter, tally) in decode::<Vec<(u8, &[u8])>>(encoded)? {
        let at_ms = day_ms + u64::from(quarter) * QUARTER_MS;
        if at_ms + QUARTER_MS <= sum.range().start || at_ms >= sum.range().end {
            continue;
        }
        if into_total {
            sum.tally.add_encoded(tally)?;
        }
        if let Some(dimension) = sum.by_bucket {
            let values = &decode::<[Vec<(&str, u64)>; DIMENSIONS]>(tally)?[dimension as usize];
            values.iter().for_each(|&(value, clicks)| sum.add_to_group(at_ms, value, clicks));
        }
    }
    Ok(())
}

impl Analytics {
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
                    sum.tally.add_encoded(&tally)?;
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

    /// Offers the links with clicks since `first_day`, most clicked first, until `take` has enough.
    pub fn top_links(
        &self,
        first_day: u64,
        mut take: impl FnMut(LinkId, u64) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        self.read(|db| {
            let mut top = db.prepare_cached("SELECT link, created_at_ms, sum(clicks) AS total FROM days WHERE day >= ? GROUP BY 1, 2 HAVING total > 0 ORDER BY total DESC")?;
            let mut rows = top.query([first_day])?;
            while let Some(row) = rows.next()? && take(LinkId { id: row.get(0)?, created_at_ms: row.get(1)? }, row.get(2)?)? {}
            Ok(())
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
