//! The newest raw clicks of some links, in bounded memory.

use super::Events;
use serde::Serialize;
use std::ops::Range;

/// One click. It holds no address and no user agent, since carom keeps neither.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, utoipa::ToSchema)]
pub struct Visit {
    #[serde(skip)]
    pub at_ms: u64,
    /// The same number for one visitor throughout a UTC day, and another on the next.
    #[schema(format = Int64)]
    pub visitor: u32,
    /// A known bot has made it.
    pub bot: bool,
    /// How many clicks it stands for. It is above 1 where an engine has had to sample.
    #[schema(format = Int64)]
    pub weight: u32,
    /// Two letters of ISO 3166, or `(unknown)`.
    pub country: String,
    /// Its name in English, or `(unknown)`.
    pub city: String,
    /// The referrer's host, or `(direct)`.
    pub referrer: String,
    /// Such as `Firefox`.
    pub browser: String,
    /// Such as `iOS`.
    pub os: String,
    /// Such as `Desktop`.
    pub device: String,
    /// For a link with routes: the name or the position of the one that was taken, or `default`.
    pub route: Option<String>,
    /// Within a split: the name or the position of the variant.
    pub variant: Option<String>,
}

/// Collects the first so many visits of a range, counted from its end.
pub struct Newest {
    /// Its start moves up as older visits lose their chance.
    pub(super) range_ms: Range<u64>,
    pub(super) with_bots: bool,
    pub(super) count: usize,
    visits: Vec<Visit>,
}

impl Newest {
    pub fn new(range_ms: Range<u64>, with_bots: bool, count: usize) -> Self {
        Self { range_ms, with_bots, count, visits: Vec::new() }
    }

    pub(super) fn add(&mut self, events: &Events) {
        let clicks = events.clicks();
        let wanted =
            clicks.filter(|it| self.range_ms.contains(&it.at_ms) && (self.with_bots || !it.bot));
        self.visits.extend(wanted.map(|click| Visit {
            at_ms: click.at_ms,
            visitor: click.visitor,
            bot: click.bot,
            weight: click.weight,
            country: click.country.into(),
            city: click.city.into(),
            referrer: click.referrer.into(),
            browser: click.browser.into(),
            os: click.os.into(),
            device: click.device.into(),
            route: click.route.map(Into::into),
            variant: click.variant.map(Into::into),
        }));
        // Those of one millisecond need an order too, since a page may end among them.
        self.visits.sort_by(|a, b| b.cmp(a));
        self.visits.truncate(self.count);
        if let Some(last) = self.visits.last().filter(|_| self.visits.len() == self.count) {
            self.range_ms.start = last.at_ms;
        }
    }

    pub(super) fn finish(self) -> Vec<Visit> {
        self.visits
    }
}
