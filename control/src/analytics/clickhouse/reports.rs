//! Reading clicks back from ClickHouse.

use super::{ClickHouse, deletion::unless_erased, list};
use crate::{
    Error,
    analytics::{
        Counts, LinkId, MINUTE_MS, QUARTER_MS,
        report::{Asked, Report, Summing},
    },
};
use carom_table::clicks::DAY_MS;
use std::{collections::HashMap, ops::Range};

/// In `minutes_v1`, the `dimension` of the rows that count all of people's clicks. Lower ones are a
/// visitor's `Dimension`, and the next counts bots.
const PEOPLE: u8 = 6;

pub(super) fn with_ids_of(links: &[LinkId]) -> String {
    unless_erased(&format!("link IN ({})", list(links.iter().map(|link| link.id))))
}

impl ClickHouse {
    pub fn report(
        &self,
        link: LinkId,
        imported_clicks: u64,
        asked: &Asked,
        now_ms: u64,
    ) -> Result<Report, Error> {
        let mut sum = Summing::new(imported_clicks, asked, now_ms)?;
        let own =
            unless_erased(&format!("link = {} AND created = {}", link.id, link.created_at_ms));
        self.add_rollups(&mut sum, &own)?;
        let (first, last) = sum.days().into_inner();
        let uniques = self.rows::<(u64,)>(&format!(
            "SELECT uniqCombinedMerge(15)(sketch) FROM visitors_v1
             WHERE {own} AND day BETWEEN {first} AND {last} GROUP BY day"
        ))?;
        sum.report.unique_visitors = uniques.iter().map(|(count,)| count).sum();
        Ok(sum.finish())
    }

    /// `theirs` is a condition for some links.
    pub(super) fn add_rollups(&self, sum: &mut Summing, theirs: &str) -> Result<(), Error> {
        let Range { start, end } = sum.minutes();
        let wanted = format!("{theirs} AND minute >= {start} AND minute < {end}");
        let minutes = format!("minutes_v1 FINAL WHERE {wanted}");
        for (minute, dimension, clicks, weight) in self.rows::<(u64, u8, u64, u32)>(&format!(
            "SELECT minute, dimension, sum(clicks), max(weight) FROM {minutes} AND dimension >= {PEOPLE}
             GROUP BY 1, 2 ORDER BY 1"
        ))? {
            let counts = if dimension == PEOPLE {
                Counts { people: clicks, bots: 0 }
            } else {
                Counts { people: 0, bots: clicks }
            };
            sum.add_minute(minute * MINUTE_MS, counts)?;
            sum.report.scaled |= weight > 1;
        }
        for (dimension, value, clicks) in self.rows::<(usize, String, u64)>(&format!(
            "SELECT dimension, value, sum(clicks) FROM {minutes} AND dimension < {PEOPLE} GROUP BY 1, 2"
        ))? {
            sum.tally.add(dimension, &value, clicks);
        }
        self.report_labels(sum, &wanted)?;
        if let Some(dimension) = sum.by_bucket.filter(|dimension| dimension.is_of_visitor()) {
            let sql = format!(
                "SELECT intDiv(minute, 15), value, sum(clicks) FROM {minutes} AND dimension = {} GROUP BY 1, 2",
                dimension as u8
            );
            for (quarter, value, clicks) in self.rows::<(u64, String, u64)>(&sql)? {
                sum.add_to_group(quarter * QUARTER_MS, &value, clicks);
            }
        }
        Ok(())
    }

    /// `rest` continues the query from within its `WHERE`.
    fn sums_since(&self, first_day: u64, rest: &str) -> Result<Vec<(LinkId, u64)>, Error> {
        let rows = self.rows(&format!(
            "SELECT link, created, sum(clicks) FROM minutes_v1 FINAL
             WHERE dimension = {PEOPLE} AND minute >= {} {rest}",
            first_day * DAY_MS / MINUTE_MS
        ))?;
        let of_link = |(id, created_at_ms, clicks)| (LinkId { id, created_at_ms }, clicks);
        Ok(rows.into_iter().map(of_link).collect())
    }

    /// Each link's clicks since `first_day`.
    pub fn totals(&self, links: &[LinkId], first_day: u64) -> Result<Vec<u64>, Error> {
        let rest = format!("AND {} GROUP BY 1, 2", with_ids_of(links));
        let sums: HashMap<_, _> = self.sums_since(first_day, &rest)?.into_iter().collect();
        Ok(links.iter().map(|link| sums.get(link).copied().unwrap_or(0)).collect())
    }

    /// Each link's clicks in these minutes since 1970.
    pub fn counts(&self, links: &[LinkId], minutes: Range<u64>) -> Result<Vec<Counts>, Error> {
        let rows: Vec<(i64, u64, u64, u64)> = self.rows(&format!(
            "SELECT link, created, sumIf(clicks, dimension = {PEOPLE}), sumIf(clicks, dimension > {PEOPLE})
             FROM minutes_v1 FINAL
             WHERE dimension >= {PEOPLE} AND minute >= {} AND minute < {} AND {} GROUP BY 1, 2",
            minutes.start,
            minutes.end,
            with_ids_of(links)
        ))?;
        let of_link = |(id, created_at_ms, people, bots)| {
            (LinkId { id, created_at_ms }, Counts { people, bots })
        };
        let counts: HashMap<_, _> = rows.into_iter().map(of_link).collect();
        Ok(links.iter().map(|link| counts.get(link).copied().unwrap_or_default()).collect())
    }

    pub fn last_days(&self, links: &[LinkId]) -> Result<Vec<Option<u64>>, Error> {
        let rows: Vec<(i64, u64, u64)> = self.rows(&format!(
            "SELECT link, created, max(minute) FROM minutes_v1
             WHERE dimension >= {PEOPLE} AND {} GROUP BY 1, 2",
            with_ids_of(links)
        ))?;
        let of_link = |(id, created_at_ms, minute)| {
            (LinkId { id, created_at_ms }, minute * MINUTE_MS / DAY_MS)
        };
        let days: HashMap<_, u64> = rows.into_iter().map(of_link).collect();
        Ok(links.iter().map(|link| days.get(link).copied()).collect())
    }

    /// A part of the ranking of all links by their clicks since `first_day`.
    pub fn most_clicked(
        &self,
        first_day: u64,
        ranks: Range<usize>,
    ) -> Result<Vec<(LinkId, u64)>, Error> {
        let rest = format!(
            "AND {} GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT {} OFFSET {}",
            unless_erased("1"),
            ranks.len(),
            ranks.start
        );
        self.sums_since(first_day, &rest)
    }

    /// Whether there are more than `count` rollups of a link and a day since `first_day`.
    pub fn has_more_rollups(&self, first_day: u64, count: usize) -> Result<bool, Error> {
        let sql =
            format!("SELECT 1 FROM visitors_v1 WHERE day >= {first_day} LIMIT 1 OFFSET {count}");
        Ok(!self.rows::<(u8,)>(&sql)?.is_empty())
    }

    pub fn top_misses(&self, limit: u32) -> Result<Vec<(String, u64)>, Error> {
        self.rows(&format!("SELECT target, sum(count) FROM misses_v1 FINAL GROUP BY 1 ORDER BY 2 DESC LIMIT {limit}"))
    }
}
