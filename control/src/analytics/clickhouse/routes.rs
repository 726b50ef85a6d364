//! Clicks by route and variant. They have tables of their own, to which a plain link adds nothing.

use super::{ClickHouse, Message, list};
use crate::{
    Error,
    analytics::{MINUTE_MS, QUARTER_MS, labels::Labels, report::Summing},
};
use std::fmt::Write;

/// How many columns `route_clicks_v1` and `clicks_v1` have in common, at their start.
const SHARED_COLUMNS: usize = 9;

impl ClickHouse {
    /// `times` is a condition on `at_ms` that holds for the whole minutes of all these clicks.
    pub(super) fn insert_labels(&self, messages: &[Message], times: &str) -> Result<(), Error> {
        let mut rows = String::new();
        let mut links = Vec::new();
        for message in messages {
            let (Some(link), Some(labels)) = (message.link, &message.labels) else { continue };
            let route = Labels(labels).route();
            let variant = Labels(labels).variant().unwrap_or_default();
            for row in message.rows.lines() {
                rows.extend(row.split_inclusive('\t').take(SHARED_COLUMNS));
                let _ = writeln!(rows, "{route}\t{variant}");
            }
            links.push(link.id);
        }
        if links.is_empty() {
            return Ok(());
        }
        self.run(&format!("INSERT INTO route_clicks_v1 FORMAT TabSeparated\n{rows}"))?;
        self.run(&format!(
            "INSERT INTO route_minutes_v1
             SELECT link, created, intDiv(at_ms, {MINUTE_MS}) AS minute, route, variant, sum(weight)
             FROM route_clicks_v1 FINAL WHERE link IN ({}) AND {times} AND NOT bot
             GROUP BY link, created, minute, route, variant",
            list(links)
        ))
    }

    /// `wanted` is a condition for some links' minutes.
    pub(super) fn report_labels(&self, sum: &mut Summing, wanted: &str) -> Result<(), Error> {
        let is_by_quarter = sum.by_bucket.is_some_and(|dimension| !dimension.is_of_visitor());
        let quarter = if is_by_quarter { "intDiv(minute, 15)" } else { "0" };
        let rows = self.rows::<(u64, String, String, u64)>(&format!(
            "SELECT {quarter} AS quarter, route, variant, sum(clicks) FROM route_minutes_v1 FINAL
             WHERE {wanted} GROUP BY quarter, route, variant"
        ))?;
        for (quarter, route, variant, clicks) in rows {
            for (dimension, value) in Labels(&Labels::join(&route, &variant)).values() {
                sum.tally.add(dimension as usize, value, clicks);
                if sum.by_bucket == Some(dimension) {
                    sum.add_to_group(quarter * QUARTER_MS, value, clicks);
                }
            }
        }
        Ok(())
    }
}
