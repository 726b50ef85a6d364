//! One day's raw clicks, or some of them, packed so that millions are summed in a moment.
//!
//! What is known of a visitor falls into three facets: where they are, where they come from, and
//! the rest. Each takes few different values in a day, called profiles, so a click is a link, a time
//! and three small numbers. A question decides once for each profile whether it is wanted.

use super::blob;
use crate::analytics::{
    Dimension::{self, Browser, City, Country, Device, Os, Referrer, Route, Variant},
    Events,
    events::{Event, Texts},
    labels::Labels,
    tally::{DIMENSIONS, VISITOR_DIMENSIONS},
};
use carom_table::clicks::DAY_MS;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

pub const FACETS: [&[Dimension]; 3] =
    [&[Country, City], &[Referrer], &[Browser, Os, Device, Route, Variant]];
/// The facet whose profiles also hold a click's weight, and whether a bot has made it.
pub const WEIGHING_FACET: usize = 2;
pub const ROW_BYTES: usize = 14;
/// A row's first word has the millisecond of the day in so many low bits, and the link's id above.
const TIME_BITS: u32 = 27;
/// A part ends at about this many rows, which bounds the memory of packing.
const ROWS_ENOUGH: usize = 400_000;
/// A part takes so many clicks at a time, if each could bring a new profile.
const STEP_CLICKS: usize = 16_384;
const PROFILES_MAX: usize = 1 << u16::BITS;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Profile {
    /// For each of its facet's dimensions, a place among the texts. The empty text stands for no
    /// route, or no variant.
    pub values: [u32; 5],
    pub weight: u32,
    pub is_bot: bool,
}

/// The texts, and each facet's profiles.
pub type Head<'a> = (Vec<&'a str>, [Vec<Profile>; FACETS.len()]);

#[derive(Clone, Copy)]
pub struct Row {
    pub link: i64,
    pub ms_of_day: u32,
    pub profiles: [u16; FACETS.len()],
}

impl Row {
    fn write(self, bytes: &mut Vec<u8>) {
        bytes.extend(((self.link as u64) << TIME_BITS | u64::from(self.ms_of_day)).to_le_bytes());
        bytes.extend(self.profiles.iter().flat_map(|place| place.to_le_bytes()));
    }

    #[inline]
    pub fn read(bytes: &[u8; ROW_BYTES]) -> Self {
        let word = u64::from_le_bytes(*bytes.first_chunk().expect("a row starts with a word"));
        Self {
            link: (word >> TIME_BITS) as i64,
            ms_of_day: (word % (1 << TIME_BITS)) as u32,
            profiles: [8, 10, 12].map(|at| u16::from_le_bytes([bytes[at], bytes[at + 1]])),
        }
    }
}

pub struct Part {
    /// A `Head` in postcard's encoding.
    pub head: Vec<u8>,
    pub rows: Vec<u8>,
}

#[derive(Default)]
pub struct Packer {
    texts: Texts,
    profiles: [HashMap<Profile, u16>; FACETS.len()],
    rows: Vec<Row>,
}

impl Packer {
    /// Takes those of `events` that are of this UTC day, and gives the parts that they fill.
    pub fn add(&mut self, events: &Events, day: u64) -> Vec<Part> {
        let mut full = Vec::new();
        for some in events.events.chunks(STEP_CLICKS) {
            let is_full = self.rows.len() >= ROWS_ENOUGH
                || self.profiles.iter().any(|known| known.len() + some.len() > PROFILES_MAX);
            if is_full {
                full.extend(std::mem::take(self).finish());
            }
            let mut places = vec![None; events.texts.len()];
            for event in some.iter().filter(|event| event.at_ms / DAY_MS == day) {
                self.add_click(event, &events.texts, &mut places);
            }
        }
        full
    }

    /// `places` remembers where each of `texts` is among its own.
    fn add_click(&mut self, event: &Event, texts: &[String], places: &mut [Option<u32>]) {
        // Every part's first text is the empty one.
        if self.rows.is_empty() {
            self.texts.place("");
        }
        let mut values = [0; DIMENSIONS];
        values[..VISITOR_DIMENSIONS].copy_from_slice(&event.values.map(|at| {
            *places[at as usize].get_or_insert_with(|| self.texts.place(&texts[at as usize]))
        }));
        for (dimension, label) in event.labels(texts).into_iter().flat_map(Labels::values) {
            values[dimension as usize] = self.texts.place(label);
        }
        let profiles = std::array::from_fn(|facet| {
            let mut profile = Profile::default();
            for (value, &dimension) in profile.values.iter_mut().zip(FACETS[facet]) {
                *value = values[dimension as usize];
            }
            if facet == WEIGHING_FACET {
                profile.weight = event.weight;
                profile.is_bot = event.bot;
            }
            let next = self.profiles[facet].len() as u16;
            *self.profiles[facet].entry(profile).or_insert(next)
        });
        let ms_of_day = (event.at_ms % DAY_MS) as u32;
        self.rows.push(Row { link: event.link.id, ms_of_day, profiles });
    }

    /// Gives the last part, if it has any clicks.
    pub fn finish(mut self) -> Option<Part> {
        let profiles = self.profiles.map(|places| {
            let mut list = vec![Profile::default(); places.len()];
            for (profile, place) in places {
                list[usize::from(place)] = profile;
            }
            list
        });
        // In the order of their links, a scan finds each of those in the cache.
        self.rows.sort_unstable_by_key(|row| row.link);
        let mut rows = Vec::with_capacity(self.rows.len() * ROW_BYTES);
        for row in self.rows {
            row.write(&mut rows);
        }
        let head = blob::encode(&(self.texts.into_list(), profiles));
        (!rows.is_empty()).then_some(Part { head, rows })
    }
}

#[test]
fn more_referrers_than_one_part_can_number_stay_with_their_clicks() {
    let count = 2 * PROFILES_MAX as u32;
    let event = |number: u32| Event {
        link: crate::analytics::LinkId { id: (1 << 35) + i64::from(number), created_at_ms: 0 },
        at_ms: DAY_MS - 1,
        bot: false,
        weight: 1,
        visitor: 0,
        values: [0, 0, number, 0, 0, 0],
        labels: None,
    };
    let texts = (0..count).map(|number| number.to_string()).collect();
    let mut packer = Packer::default();
    let mut parts = packer.add(&Events { texts, events: (0..count).map(event).collect() }, 0);
    parts.extend(packer.finish());
    let mut found = 0;
    for part in parts {
        let (texts, [_, referrers, _]): Head<'_> = postcard::from_bytes(&part.head).unwrap();
        for row in part.rows.as_chunks().0.iter().map(Row::read) {
            let referrer = texts[referrers[usize::from(row.profiles[1])].values[0] as usize];
            assert_eq!(referrer, (row.link - (1 << 35)).to_string());
            assert_eq!(u64::from(row.ms_of_day), DAY_MS - 1);
            found += 1;
        }
    }
    assert_eq!(found, count);
}
