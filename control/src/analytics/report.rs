//! A link's report, in the caller's time zone.

use super::{Counts, Dimension, MINUTE_MS, Period, period::Bounds, tally::Tally};
use crate::Error;
use carom_table::clicks::DAY_MS;
use jiff::{Timestamp, ToSpan, ZonedDateTime, tz::TimeZone};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    ops::{Range, RangeInclusive},
};
use utoipa::ToSchema;

const BUCKETS_MAX: usize = 20_000;
const VALUES_MAX: usize = 100;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Granularity {
    Minute,
    Hour,
    #[default]
    Day,
}

#[derive(Clone, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Asked {
    /// An RFC 3339 time, or a date in `tz`. Without it, totals are of all time and the series is
    /// of the last hour, 48 hours or 30 days.
    pub from: Option<String>,
    /// A time, which is not included, or a date, which is. Now, by default.
    pub to: Option<String>,
    /// The length of each bucket of the series; a day by default.
    #[param(inline)]
    pub granularity: Option<Granularity>,
    /// Breaks each hour or day of the series down, and fills `groups`.
    #[param(inline)]
    pub group_by: Option<Dimension>,
    /// An IANA name such as `Asia/Kolkata`, or an offset. UTC by default.
    pub tz: Option<String>,
}

type Distribution = BTreeMap<String, u64>;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Bucket {
    /// When it starts, in `tz`.
    #[schema(format = DateTime)]
    pub time: String,
    /// People's clicks.
    pub clicks: u64,
    /// Bots' clicks.
    pub bot_clicks: u64,
    /// People's clicks by the values of `group_by`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<BTreeMap<String, u64>>)]
    pub groups: Option<Distribution>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DailyClicks {
    /// In `tz`.
    pub date: String,
    /// People's clicks.
    pub clicks: u64,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// Without bots, HEAD requests and prefetches. Of all time, it includes `imported_clicks`.
    pub total_clicks: u64,
    /// Those that the link had when it was imported.
    pub imported_clicks: u64,
    /// The sum over the UTC days that the range touches. Sampling does not scale it.
    pub unique_visitors: u64,
    /// The clicks of known bots, which count in nothing else.
    pub bot_clicks: u64,
    /// Some counts are a sample's, scaled up.
    pub scaled: bool,
    /// The length of each bucket.
    pub granularity: Granularity,
    /// The buckets of the range, in order of time.
    pub series: Vec<Bucket>,
    /// The days in `tz` that have clicks.
    pub daily_clicks: Vec<DailyClicks>,
    /// Clicks by the values of `group_by`.
    pub groups: Option<BTreeMap<String, u64>>,
    /// Clicks by country.
    pub country_distribution: BTreeMap<String, u64>,
    /// Clicks by city.
    pub city_distribution: BTreeMap<String, u64>,
    /// Clicks by the referrer's host.
    pub referrer_distribution: BTreeMap<String, u64>,
    /// Clicks by browser.
    pub browser_distribution: BTreeMap<String, u64>,
    /// Clicks by operating system.
    pub os_distribution: BTreeMap<String, u64>,
    /// Clicks by the kind of device.
    pub device_distribution: BTreeMap<String, u64>,
    /// By a route's name, its position from 1, or `default`. It leaves out the clicks from while
    /// the link had no routes.
    pub route_distribution: BTreeMap<String, u64>,
    /// The clicks that a split took, by `ROUTE/VARIANT`.
    pub variant_distribution: BTreeMap<String, u64>,
}

fn add_counts(sums: &mut Distribution, more: Distribution) {
    for (value, clicks) in more {
        *sums.entry(value).or_default() += clicks;
    }
}

impl Report {
    /// Adds another region's answer to the same question.
    pub(super) fn add(&mut self, other: Self) {
        self.total_clicks += other.total_clicks;
        self.unique_visitors += other.unique_visitors;
        self.bot_clicks += other.bot_clicks;
        self.scaled |= other.scaled;
        for (bucket, more) in self.series.iter_mut().zip(other.series) {
            bucket.clicks += more.clicks;
            bucket.bot_clicks += more.bot_clicks;
            if let Some((groups, more)) = bucket.groups.as_mut().zip(more.groups) {
                add_counts(groups, more);
            }
        }
        let mut days = Distribution::new();
        for day in self.daily_clicks.drain(..).chain(other.daily_clicks) {
            *days.entry(day.date).or_default() += day.clicks;
        }
        self.daily_clicks
            .extend(days.into_iter().map(|(date, clicks)| DailyClicks { date, clicks }));
        if let Some((groups, more)) = self.groups.as_mut().zip(other.groups) {
            add_counts(groups, more);
        }
        add_counts(&mut self.country_distribution, other.country_distribution);
        add_counts(&mut self.city_distribution, other.city_distribution);
        add_counts(&mut self.referrer_distribution, other.referrer_distribution);
        add_counts(&mut self.browser_distribution, other.browser_distribution);
        add_counts(&mut self.os_distribution, other.os_distribution);
        add_counts(&mut self.device_distribution, other.device_distribution);
        add_counts(&mut self.route_distribution, other.route_distribution);
        add_counts(&mut self.variant_distribution, other.variant_distribution);
    }
}

fn ms(time: &ZonedDateTime) -> u64 {
    time.timestamp().as_millisecond().max(0) as u64
}

fn at(unix_ms: u64, zone: &TimeZone) -> Result<ZonedDateTime, jiff::Error> {
    Ok(Timestamp::from_millisecond(unix_ms as i64)?.to_zoned_datetime(zone.clone()))
}

impl From<jiff::Error> for Error {
    fn from(cause: jiff::Error) -> Self {
        Self::Refused(format!("a time is out of range: {cause}"))
    }
}

/// The range that was asked for, cut into buckets.
struct Frame {
    zone: TimeZone,
    range: Range<u64>,
    starts: Vec<ZonedDateTime>,
}

impl Asked {
    fn frame(&self, now_ms: u64) -> Result<Frame, Error> {
        let period = Period { from: self.from.clone(), to: self.to.clone(), tz: self.tz.clone() };
        let Bounds { zone, from_ms, to_ms } = period.bounds()?;
        let (step, shown) = match self.granularity.unwrap_or_default() {
            Granularity::Minute => (1.minute(), 59.minutes()),
            Granularity::Hour => (1.hour(), 47.hours()),
            Granularity::Day => (1.day(), 29.days()),
        };
        let end_ms = to_ms.unwrap_or(now_ms + 1);
        let first = match from_ms {
            Some(from_ms) => at(from_ms, &zone)?,
            None => at(end_ms.saturating_sub(1), &zone)?.checked_sub(shown)?,
        };
        let mut start = self.floor(first)?;
        let mut starts = Vec::new();
        while ms(&start) < end_ms {
            let next = self.floor(start.checked_add(step)?)?;
            // Where clocks change by half an hour, an hour can floor back to the one before.
            let next = if next > start { next } else { start.checked_add(step)? };
            starts.push(std::mem::replace(&mut start, next));
            if starts.len() > BUCKETS_MAX {
                return Err(Error::Refused(format!(
                    "the range has over {BUCKETS_MAX} buckets; shorten it, or choose a coarser granularity"
                )));
            }
        }
        let first_minute_ms = from_ms.unwrap_or(0) / MINUTE_MS * MINUTE_MS;
        // With no end given, it also takes the clicks that an engine's clock has dated ahead of ours.
        let range = first_minute_ms..to_ms.unwrap_or(now_ms + 2 * DAY_MS);
        Ok(Frame { zone, range, starts })
    }

    fn floor(&self, time: ZonedDateTime) -> Result<ZonedDateTime, jiff::Error> {
        let into_minute = time.second().seconds().nanoseconds(time.subsec_nanosecond());
        match self.granularity.unwrap_or_default() {
            Granularity::Minute => time.checked_sub(into_minute),
            Granularity::Hour => time.checked_sub(into_minute.minutes(time.minute())),
            Granularity::Day => time.start_of_day(),
        }
    }
}

/// A report in the making. `daily_clicks` is right only if a sink feeds it in order of time.
pub(super) struct Summing {
    frame: Frame,
    starts_ms: Vec<u64>,
    /// The dimension that each bucket is broken down by.
    pub by_bucket: Option<Dimension>,
    group_by: Option<Dimension>,
    pub report: Report,
    pub tally: Tally,
    /// When the last of `daily_clicks` ends.
    day_end_ms: u64,
}

impl Summing {
    pub fn new(imported_clicks: u64, asked: &Asked, now_ms: u64) -> Result<Self, Error> {
        let frame = asked.frame(now_ms)?;
        let granularity = asked.granularity.unwrap_or_default();
        let by_bucket = asked.group_by.filter(|_| granularity != Granularity::Minute);
        let bucket = |start: &ZonedDateTime| Bucket {
            time: start.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            clicks: 0,
            bot_clicks: 0,
            groups: by_bucket.map(|_| BTreeMap::new()),
        };
        let imported_clicks = if frame.range.start == 0 { imported_clicks } else { 0 };
        let report = Report {
            total_clicks: imported_clicks,
            imported_clicks,
            granularity,
            series: frame.starts.iter().map(bucket).collect(),
            ..Report::default()
        };
        let starts_ms = frame.starts.iter().map(ms).collect();
        Ok(Self {
            frame,
            starts_ms,
            by_bucket,
            group_by: asked.group_by,
            report,
            tally: Tally::default(),
            day_end_ms: 0,
        })
    }

    pub fn range(&self) -> Range<u64> {
        self.frame.range.clone()
    }

    /// The minutes since 1970 that the range touches.
    pub fn minutes(&self) -> Range<u64> {
        self.frame.range.start / MINUTE_MS..self.frame.range.end.div_ceil(MINUTE_MS)
    }

    /// The UTC days that the range touches.
    pub fn days(&self) -> RangeInclusive<u64> {
        self.frame.range.start / DAY_MS..=self.frame.range.end.saturating_sub(1) / DAY_MS
    }

    pub fn bucket(&mut self, at_ms: u64) -> Option<&mut Bucket> {
        let started = self.starts_ms.partition_point(|&start_ms| start_ms <= at_ms);
        self.report.series.get_mut(started.checked_sub(1)?)
    }

    pub fn add_minute(&mut self, at_ms: u64, counts: Counts) -> Result<(), Error> {
        let Counts { people, bots } = counts;
        if !self.frame.range.contains(&at_ms) {
            return Ok(());
        }
        self.report.total_clicks += people;
        self.report.bot_clicks += bots;
        if let Some(bucket) = self.bucket(at_ms) {
            bucket.clicks += people;
            bucket.bot_clicks += bots;
        }
        if people > 0 && at_ms >= self.day_end_ms {
            let time = at(at_ms, &self.frame.zone)?;
            self.day_end_ms = ms(&time.start_of_day()?.checked_add(1.day())?.start_of_day()?);
            self.report.daily_clicks.push(DailyClicks { date: time.date().to_string(), clicks: 0 });
        }
        if let Some(day) = self.report.daily_clicks.last_mut() {
            day.clicks += people;
        }
        Ok(())
    }

    /// `value` is of the dimension `by_bucket`.
    pub fn add_to_group(&mut self, at_ms: u64, value: &str, clicks: u64) {
        if let Some(groups) = self.bucket(at_ms).and_then(|bucket| bucket.groups.as_mut()) {
            *groups.entry(value.into()).or_default() += clicks;
        }
    }

    pub fn finish(mut self) -> Report {
        self.tally.trim(VALUES_MAX);
        let groups = self.group_by.map(|dimension| self.tally.0[dimension as usize].clone());
        let [
            country_distribution,
            city_distribution,
            referrer_distribution,
            browser_distribution,
            os_distribution,
            device_distribution,
            route_distribution,
            variant_distribution,
        ] = self.tally.0;
        Report {
            groups,
            country_distribution,
            city_distribution,
            referrer_distribution,
            browser_distribution,
            os_distribution,
            device_distribution,
            route_distribution,
            variant_distribution,
            ..self.report
        }
    }
}
