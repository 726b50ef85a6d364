//! The stretch of time that a caller asks about.

use crate::Error;
use jiff::{Timestamp, ToSpan, civil::DateTime, fmt::temporal::DateTimeParser, tz::TimeZone};
use std::ops::Range;

#[derive(Default, serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Period {
    /// An RFC 3339 time, or a date in `tz`. All time, by default.
    pub from: Option<String>,
    /// A time, which is not included, or a date, which is.
    pub to: Option<String>,
    /// An IANA name such as `Asia/Kolkata`, or an offset. UTC by default.
    pub tz: Option<String>,
}

pub(super) struct Bounds {
    pub zone: TimeZone,
    pub from_ms: Option<u64>,
    pub to_ms: Option<u64>,
}

/// In a query string, an offset's plus sign arrives as a space.
fn given(text: &Option<String>) -> Option<String> {
    text.as_ref().filter(|text| !text.is_empty()).map(|text| text.replace(' ', "+"))
}

/// A date stands for the start of the day that is `days_later`.
fn instant_ms(text: &str, zone: &TimeZone, days_later: i64) -> Result<u64, Error> {
    let days_later = if text.len() <= "2031-01-31".len() { days_later } else { 0 };
    let local = || text.parse::<DateTime>()?.checked_add(days_later.days());
    match text.parse::<Timestamp>().or_else(|_| zone.to_timestamp(local()?)) {
        Ok(instant) => Ok(instant.as_millisecond().max(0) as u64),
        Err(_) => Err(Error::Refused(format!("{text:?} is not an RFC 3339 time or a date"))),
    }
}

impl Period {
    pub const ALL_TIME: Range<u64> = 0..i64::MAX as u64;

    pub(super) fn bounds(&self) -> Result<Bounds, Error> {
        let zone = match given(&self.tz) {
            None => TimeZone::UTC,
            Some(name) => DateTimeParser::new().parse_time_zone(name).map_err(|_| {
                Error::Refused("tz is not a time zone such as Europe/Paris or +05:30".into())
            })?,
        };
        let from_ms = given(&self.from).map(|text| instant_ms(&text, &zone, 0)).transpose()?;
        let to_ms = given(&self.to).map(|text| instant_ms(&text, &zone, 1)).transpose()?;
        if from_ms.zip(to_ms).is_some_and(|(from, to)| from > to) {
            return Err(Error::Refused("from is after to".into()));
        }
        Ok(Bounds { zone, from_ms, to_ms })
    }

    pub fn range_ms(&self) -> Result<Range<u64>, Error> {
        let Bounds { from_ms, to_ms, .. } = self.bounds()?;
        Ok(from_ms.unwrap_or(Self::ALL_TIME.start)..to_ms.unwrap_or(Self::ALL_TIME.end))
    }
}
