//! Adding one part of a day's packed clicks to an overview.

use super::{
    Fault, blob,
    packed::{FACETS, Head, Profile, ROW_BYTES, Row, WEIGHING_FACET},
};
use crate::analytics::{Counts, Dimension, MINUTE_MS, overview::Gathering};
use carom_table::clicks::DAY_MS;

/// What is counted for one profile.
#[derive(Clone, Copy, Default)]
struct Counter {
    /// Masks for what a click adds to people's and to bots' clicks. Both are 0 if it is not wanted.
    /// Joining a click's masks takes no branch, which a filter would make unpredictable.
    adds: [u32; 2],
    people: u64,
}

pub struct Scan<'a> {
    gathering: &'a mut Gathering,
    head: Head<'a>,
    counters: [Vec<Counter>; FACETS.len()],
    /// By the minute of the day.
    minutes: Vec<Counts>,
    day_ms: u64,
    now_ms: u64,
}

/// `wanted` has the place of the text that each of some dimensions has to have.
fn counter(facet: usize, profile: &Profile, wanted: &[(Dimension, u32)]) -> Counter {
    let fails = |(dimension, value): (&Dimension, u32)| {
        wanted.iter().any(|(asked, text)| asked == dimension && *text != value)
    };
    let adds = match (facet == WEIGHING_FACET, profile.is_bot) {
        _ if FACETS[facet].iter().zip(profile.values).any(fails) => [0, 0],
        (false, _) => [u32::MAX; 2],
        (true, false) => [profile.weight, 0],
        (true, true) => [0, profile.weight],
    };
    Counter { adds, people: 0 }
}

impl<'a> Scan<'a> {
    /// `None` if no click of the part can meet the conditions.
    pub fn new(
        head: &'a [u8],
        gathering: &'a mut Gathering,
        day: u64,
        now_ms: u64,
    ) -> Result<Option<Self>, Fault> {
        let (texts, profiles): Head<'a> = blob::decode(head)?;
        let place = |(dimension, value): &(Dimension, String)| {
            Some((*dimension, texts.iter().position(|text| text == value)? as u32))
        };
        let wanted: Option<Vec<_>> = gathering.conditions.iter().map(place).collect();
        Ok(wanted.map(|wanted| Self {
            gathering,
            counters: std::array::from_fn(|facet| {
                profiles[facet].iter().map(|profile| counter(facet, profile, &wanted)).collect()
            }),
            head: (texts, profiles),
            minutes: vec![Counts::default(); (DAY_MS / MINUTE_MS) as usize],
            day_ms: day * DAY_MS,
            now_ms,
        }))
    }

    /// Takes any number of whole rows.
    pub fn add(&mut self, rows: &[u8]) {
        let range = self.gathering.sum.range();
        let minute_of = |at_ms: u64| at_ms.saturating_sub(self.day_ms).div_ceil(MINUTE_MS);
        let wanted_minutes = minute_of(range.start)..minute_of(range.end);
        let Gathering { links, clicks_by_link, .. } = &mut *self.gathering;
        let [first, second, third] = self.counters.each_mut().map(Vec::as_mut_slice);
        let mut all_weights = 0;
        for Row { link, ms_of_day, profiles } in
            rows.as_chunks::<ROW_BYTES>().0.iter().map(Row::read)
        {
            let at_ms = self.day_ms + u64::from(ms_of_day);
            let Some(place) = links.place_of_click(link, at_ms, self.now_ms) else { continue };
            let minute = ms_of_day / MINUTE_MS as u32;
            if !wanted_minutes.contains(&minute.into()) {
                continue;
            }
            let [a, b, c] = profiles.map(usize::from);
            let counters = [&mut first[a], &mut second[b], &mut third[c]];
            let joined = |kind| counters.iter().fold(u32::MAX, |adds, it| adds & it.adds[kind]);
            let [people, bots]: [u32; 2] = std::array::from_fn(joined);
            for counter in counters {
                counter.people += u64::from(people);
            }
            self.minutes[minute as usize] += Counts { people: people.into(), bots: bots.into() };
            clicks_by_link[place] = clicks_by_link[place].saturating_add(people);
            all_weights |= people | bots;
        }
        self.gathering.sum.report.scaled |= all_weights > 1;
    }

    pub fn finish(self) -> Result<(), Fault> {
        let Self { gathering, head: (texts, profiles), .. } = self;
        for (minute, counts) in (0..).zip(self.minutes) {
            if counts.people > 0 || counts.bots > 0 {
                gathering.sum.add_minute(self.day_ms + minute * MINUTE_MS, counts)?;
            }
        }
        for ((dimensions, profiles), counters) in FACETS.iter().zip(profiles).zip(self.counters) {
            for (at, &dimension) in dimensions.iter().enumerate() {
                let mut by_text = vec![0; texts.len()];
                for (profile, counter) in profiles.iter().zip(&counters) {
                    by_text[profile.values[at] as usize] += counter.people;
                }
                let counted = texts.iter().zip(by_text);
                for (text, clicks) in
                    counted.filter(|(text, clicks)| *clicks > 0 && !text.is_empty())
                {
                    gathering.sum.tally.add(dimension as usize, text, clicks);
                }
            }
        }
        gathering.bound_memory();
        Ok(())
    }
}
