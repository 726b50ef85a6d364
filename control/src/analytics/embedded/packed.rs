//! One day's raw clicks, or some of them, packed so that millions are summed in a moment.
//!
//! Clicks that agree in all but their link and their time share a profile. A question decides once
//! for each profile whether it is wanted, and then only counts.

use super::{Fault, blob};
use crate::analytics::{
    Dimension, Events, MINUTE_MS,
    events::Texts,
    labels::Labels,
    overview::Gathering,
    tally::{DIMENSIONS, VISITOR_DIMENSIONS},
};
use carom_table::clicks::DAY_MS;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// A link's id in five bytes, a profile's place in three, and the millisecond of the day in four.
const ROW_BYTES: usize = 12;
const LINK_BITS: u32 = 40;
/// It bounds the memory of packing, and keeps a profile's place within its three bytes.
const ROWS_ENOUGH: usize = 400_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Profile {
    /// By `Dimension`: places among the texts. The empty text stands for no route, or no variant.
    values: [u32; DIMENSIONS],
    weight: u32,
    is_bot: bool,
}

#[derive(Default)]
pub struct Packer {
    texts: Texts,
    profiles: HashMap<Profile, u32>,
    rows: Vec<(u64, u32)>,
}

/// It is the texts and the profiles in postcard's encoding, and then the rows.
pub struct Packed<'a>(pub &'a [u8]);

impl Packer {
    pub fn is_full(&self) -> bool {
        self.rows.len() >= ROWS_ENOUGH
    }

    /// Takes those of `events` that are of this UTC day.
    pub fn add(&mut self, events: &Events, day: u64) {
        let places: Vec<_> = events.texts.iter().map(|text| self.texts.place(text)).collect();
        let none = self.texts.place("");
        for event in events.events.iter().filter(|event| event.at_ms / DAY_MS == day) {
            let mut values = [none; DIMENSIONS];
            values[..VISITOR_DIMENSIONS]
                .copy_from_slice(&event.values.map(|at| places[at as usize]));
            for (dimension, label) in
                event.labels(&events.texts).into_iter().flat_map(Labels::values)
            {
                values[dimension as usize] = self.texts.place(label);
            }
            let profile = Profile { values, weight: event.weight, is_bot: event.bot };
            let next = self.profiles.len() as u32;
            let place = u64::from(*self.profiles.entry(profile).or_insert(next));
            self.rows
                .push((place << LINK_BITS | event.link.id as u64, (event.at_ms % DAY_MS) as u32));
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut profiles: Vec<_> = self.profiles.into_iter().collect();
        profiles.sort_unstable_by_key(|(_, place)| *place);
        let profiles: Vec<_> = profiles.into_iter().map(|(profile, _)| profile).collect();
        let mut bytes = blob::encode(&(self.texts.into_list(), profiles));
        // In the order of their links, a scan finds each of those in the cache.
        self.rows.sort_unstable_by_key(|(ids, _)| ids % (1 << LINK_BITS));
        for (ids, ms_of_day) in self.rows {
            bytes.extend(ids.to_le_bytes());
            bytes.extend(ms_of_day.to_le_bytes());
        }
        bytes
    }
}

/// What a profile's click adds, if it is wanted.
#[derive(Clone, Copy, Default)]
struct Counter {
    people: u32,
    bots: u32,
    clicks: u32,
}

impl Packed<'_> {
    pub fn add_to(self, gathering: &mut Gathering, day: u64, now_ms: u64) -> Result<(), Fault> {
        let mut rows = self.0;
        let (texts, profiles): (Vec<&str>, Vec<Profile>) = blob::take(&mut rows)?;
        let Some(mut counters) = counters(&texts, &profiles, &gathering.conditions) else {
            return Ok(());
        };
        let day_ms = day * DAY_MS;
        let range = gathering.sum.range();
        let mut minutes = vec![[0u64; 2]; (DAY_MS / MINUTE_MS) as usize];
        for row in rows.as_chunks::<ROW_BYTES>().0 {
            let (ids, time) = row.split_first_chunk().expect("a row has twelve bytes");
            let ids = u64::from_le_bytes(*ids);
            let Some((place, created_ms)) = gathering.links.find((ids % (1 << LINK_BITS)) as i64)
            else {
                continue;
            };
            let ms_of_day = u64::from(u32::from_le_bytes(time.try_into().expect("four are left")));
            let minute = ms_of_day / MINUTE_MS;
            // A click from before its link was made is that of an earlier link under the same code.
            let is_its_own = day_ms + ms_of_day >= created_ms || created_ms > now_ms;
            if is_its_own && range.contains(&(day_ms + minute * MINUTE_MS)) {
                let counter = &mut counters[(ids >> LINK_BITS) as usize];
                counter.clicks += 1;
                minutes[minute as usize][0] += u64::from(counter.people);
                minutes[minute as usize][1] += u64::from(counter.bots);
                let of_link = &mut gathering.clicks_by_link[place];
                *of_link = of_link.saturating_add(counter.people);
            }
        }
        for (minute, counts) in (0..).zip(minutes).filter(|(_, counts)| *counts != [0, 0]) {
            gathering.sum.add_minute(day_ms + minute * MINUTE_MS, counts)?;
        }
        tally(gathering, &texts, &profiles, &counters);
        Ok(())
    }
}

/// `None` if no click can meet the conditions.
fn counters(
    texts: &[&str],
    profiles: &[Profile],
    conditions: &[(Dimension, String)],
) -> Option<Vec<Counter>> {
    let place_of = |value: &String| texts.iter().position(|text| text == value);
    let wanted = conditions.iter().map(|(dimension, value)| Some((*dimension, place_of(value)?)));
    let wanted: Vec<_> = wanted.collect::<Option<_>>()?;
    let counter = |profile: &Profile| {
        let has = |&(dimension, place): &(Dimension, usize)| {
            profile.values[dimension as usize] as usize == place
        };
        match (wanted.iter().all(has), profile.is_bot) {
            (false, _) => Counter::default(),
            (true, false) => Counter { people: profile.weight, ..Counter::default() },
            (true, true) => Counter { bots: profile.weight, ..Counter::default() },
        }
    };
    Some(profiles.iter().map(counter).collect())
}

fn tally(gathering: &mut Gathering, texts: &[&str], profiles: &[Profile], counters: &[Counter]) {
    let mut by_text = vec![[0u64; DIMENSIONS]; texts.len()];
    for (profile, counter) in profiles.iter().zip(counters).filter(|(_, it)| it.clicks > 0) {
        gathering.sum.report.scaled |= counter.people.max(counter.bots) > 1;
        for (dimension, &place) in profile.values.iter().enumerate() {
            by_text[place as usize][dimension] +=
                u64::from(counter.clicks) * u64::from(counter.people);
        }
    }
    for (text, counts) in texts.iter().zip(by_text).filter(|(text, _)| !text.is_empty()) {
        for (dimension, clicks) in counts.into_iter().enumerate().filter(|(_, clicks)| *clicks > 0)
        {
            gathering.sum.tally.add(dimension, text, clicks);
        }
    }
    gathering.bound_memory();
}
