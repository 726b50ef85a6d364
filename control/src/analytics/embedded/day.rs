//! One link's rollup for one UTC day.
//!
//! Counts are by the minute and tallies by the quarter of an hour. Every time zone's days and
//! hours start on a quarter, so reports are exact in all of them.

use super::{
    Fault,
    blob::{decode, decode_tally, encode, encode_tally},
    sketch::Sketch,
};
use crate::analytics::{Counts, LinkId, MINUTE_MS, QUARTER_MS, events::Event, tally::Tally};
use carom_table::clicks::DAY_MS;
use rusqlite::{CachedStatement, Connection, OptionalExtension, params};
use std::collections::BTreeMap;

const DAY_VALUES_MAX: usize = 100;
const QUARTER_VALUES_MAX: usize = 25;

#[derive(Default)]
struct Day<'a> {
    scaled: bool,
    /// By the minute of the day.
    minutes: BTreeMap<u16, Counts>,
    tally: Tally<&'a str>,
    /// Encoded tallies, of which a batch changes one or two.
    quarters: BTreeMap<u8, Vec<u8>>,
    visitors: Sketch,
}

/// Holds its statements, since finding one in the connection's cache hashes all of its text.
pub struct DayWriter<'db> {
    select: CachedStatement<'db>,
    update: CachedStatement<'db>,
    insert: CachedStatement<'db>,
}

impl<'db> DayWriter<'db> {
    pub fn new(db: &'db Connection) -> Result<Self, Fault> {
        Ok(Self {
            select: db.prepare_cached(
                "SELECT rowid, scaled, minutes, tally, quarters, visitors FROM days
                 WHERE link = ? AND created_at_ms = ? AND day = ?",
            )?,
            update: db.prepare_cached(
                "UPDATE OR FAIL days SET (clicks, uniques, scaled, minutes, tally, quarters, visitors)
                 = (?4, ?5, ?6, ?7, ?8, ?9, ?10) WHERE rowid = ?1",
            )?,
            insert: db
                .prepare_cached("INSERT OR FAIL INTO days VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?,
        })
    }

    /// `events` are of one link and one day, in order of time.
    pub fn add(&mut self, events: &[Event], texts: &[String]) -> Result<(), Fault> {
        let LinkId { id, created_at_ms } = events[0].link;
        let number = events[0].at_ms / DAY_MS;
        let stored = self
            .select
            .query_row(params![id, created_at_ms, number], |row| {
                <(i64, bool, Vec<u8>, Vec<u8>, Vec<u8>, Vec<u8>)>::try_from(row)
            })
            .optional()?;
        // The first value names the row for an update, and the link for an insert.
        let (write, first_value, mut day) = match &stored {
            Some((row_id, scaled, minutes, tally, quarters, visitors)) => {
                let day = Day {
                    scaled: *scaled,
                    minutes: decode(minutes)?,
                    tally: Tally(decode_tally(tally)?),
                    quarters: decode(quarters)?,
                    visitors: decode(visitors)?,
                };
                (&mut self.update, *row_id, day)
            }
            None => (&mut self.insert, id, Day::default()),
        };
        day.count(events, texts)?;
        let clicks: u64 = day.minutes.values().map(|counts| counts.people).sum();
        write.execute(params![
            first_value,
            created_at_ms,
            number,
            clicks,
            day.visitors.count(),
            day.scaled,
            encode(&day.minutes),
            encode_tally(&day.tally),
            encode(&day.quarters),
            encode(&day.visitors)
        ])?;
        Ok(())
    }
}

impl<'a> Day<'a> {
    fn count(&mut self, events: &[Event], texts: &'a [String]) -> Result<(), Fault> {
        for event in events {
            let minute = (event.at_ms % DAY_MS / MINUTE_MS) as u16;
            let counts = self.minutes.entry(minute).or_default();
            if event.bot {
                counts.bots += u64::from(event.weight);
            } else {
                counts.people += u64::from(event.weight);
            }
            self.scaled |= event.weight > 1;
        }
        self.visitors.extend(events.iter().filter(|event| !event.bot).map(|event| event.visitor));
        for within in events.chunk_by(|a, b| a.at_ms / QUARTER_MS == b.at_ms / QUARTER_MS) {
            let encoded =
                self.quarters.entry((within[0].at_ms % DAY_MS / QUARTER_MS) as u8).or_default();
            let mut quarter =
                if encoded.is_empty() { Tally::default() } else { Tally(decode_tally(encoded)?) };
            for event in within.iter().filter(|event| !event.bot) {
                add_to_tally(&mut quarter, event, texts);
                add_to_tally(&mut self.tally, event, texts);
            }
            quarter.trim(QUARTER_VALUES_MAX);
            *encoded = encode_tally(&quarter);
        }
        self.tally.trim(DAY_VALUES_MAX);
        Ok(())
    }
}

fn add_to_tally<'a>(tally: &mut Tally<&'a str>, event: &Event, texts: &'a [String]) {
    let clicks = event.weight.into();
    for (dimension, &place) in event.values.iter().enumerate() {
        tally.add(dimension, &texts[place as usize], clicks);
    }
    if let Some(labels) = event.labels(texts) {
        for (dimension, value) in labels.values() {
            tally.add(dimension as usize, value, clicks);
        }
    }
}
