//! Summing the clicks of a set of links in ClickHouse, some thousand links at a time.

use super::{ClickHouse, KEY, LINKS_PER_QUERY, exactly, reports::with_ids_of};
use crate::{
    Error,
    analytics::{Counts, Dimension, LinkId, MINUTE_MS, labels::Labels, overview::Gathering},
};

/// By `Dimension`.
const COLUMNS: [&str; 6] = ["country", "city", "referrer", "browser", "os", "device"];

/// Visitors and callers choose these texts, so none of their bytes stands in a query.
fn literal(text: &str) -> String {
    format!("unhex('{}')", String::from_iter(text.bytes().map(|byte| format!("{byte:02x}"))))
}

impl ClickHouse {
    pub(in crate::analytics) fn gather(&self, gathering: &mut Gathering) -> Result<(), Error> {
        let all: Vec<_> = gathering.links.links().collect();
        for links in all.chunks(LINKS_PER_QUERY) {
            let theirs = format!("{} AND {}", with_ids_of(links), exactly(links));
            if gathering.conditions.is_empty() {
                self.add_rollups(&mut gathering.sum, &theirs)?;
                let counts = self.counts(links, gathering.sum.minutes())?;
                for (&link, counts) in links.iter().zip(counts) {
                    gathering.add_to_link(link, counts.people);
                }
            } else {
                self.add_raw_clicks(gathering, &theirs)?;
            }
            gathering.bound_memory();
        }
        Ok(())
    }

    fn add_raw_clicks(&self, gathering: &mut Gathering, theirs: &str) -> Result<(), Error> {
        let minutes = gathering.sum.minutes();
        let (from_ms, to_ms) = (minutes.start * MINUTE_MS, minutes.end * MINUTE_MS);
        let within = format!("{theirs} AND at_ms >= {from_ms} AND at_ms < {to_ms}");
        let mut wanted = within.clone();
        for (dimension, value) in &gathering.conditions {
            let value = literal(value);
            let labelled = |label| {
                format!(
                    "({KEY}) IN (SELECT {KEY} FROM route_clicks_v1 WHERE {within} AND {label} = {value})"
                )
            };
            let condition = match dimension {
                Dimension::Route => labelled("route"),
                Dimension::Variant => labelled("concat(route, '/', variant)"),
                _ => format!("{} = {value}", COLUMNS[*dimension as usize]),
            };
            wanted = format!("{wanted} AND {condition}");
        }
        let clicks = format!("clicks_v1 FINAL WHERE {wanted}");
        let sum = &mut gathering.sum;
        for (minute, people, bots, weight) in self.rows::<(u64, u64, u64, u32)>(&format!(
            "SELECT intDiv(at_ms, {MINUTE_MS}), sumIf(weight, bot = 0), sumIf(weight, bot = 1), max(weight)
             FROM {clicks} GROUP BY 1"
        ))? {
            sum.add_minute(minute * MINUTE_MS, Counts { people, bots })?;
            sum.report.scaled |= weight > 1;
        }
        for (dimension, value, count) in self.rows::<(usize, String, u64)>(&format!(
            "SELECT dimension, value, sum(weight) FROM (SELECT * FROM {clicks} AND bot = 0)
             ARRAY JOIN [0, 1, 2, 3, 4, 5] AS dimension, [{}] AS value GROUP BY 1, 2",
            COLUMNS.join(", ")
        ))? {
            sum.tally.add(dimension, &value, count);
        }
        for (route, variant, count) in self.rows::<(String, String, u64)>(&format!(
            "SELECT route, variant, sum(weight) FROM route_clicks_v1 FINAL
             WHERE {within} AND bot = 0 AND ({KEY}) IN (SELECT {KEY} FROM {clicks}) GROUP BY 1, 2"
        ))? {
            for (dimension, value) in Labels(&Labels::join(&route, &variant)).values() {
                sum.tally.add(dimension as usize, value, count);
            }
        }
        let by_link =
            format!("SELECT link, created, sum(weight) FROM {clicks} AND bot = 0 GROUP BY 1, 2");
        for (id, created_at_ms, count) in self.rows(&by_link)? {
            gathering.add_to_link(LinkId { id, created_at_ms }, count);
        }
        Ok(())
    }
}
