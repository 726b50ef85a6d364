//! The clicks of many links together, and of only some visitors.
//!
//! Rollups count each dimension by itself, so a question that names a value in one needs raw clicks.

use super::{
    Dimension, LinkId, LinkSet,
    report::{Asked, Report, Summing},
};
use crate::Error;
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, collections::BinaryHeap};

const TOP_LINKS: usize = 10;
/// While it is summed, a dimension is cut back to this many values whenever it has twice as many.
const VALUES_KEPT: usize = 5000;

/// A click has to have every value that is given. They are spelled as a report shows them.
#[derive(Clone, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Segment {
    /// Only clicks from this country, such as `DE`.
    country: Option<String>,
    /// Only clicks from this city.
    city: Option<String>,
    /// Only clicks with this referrer's host, or `(direct)`.
    referrer: Option<String>,
    /// Only clicks with this browser, such as `Firefox`.
    browser: Option<String>,
    /// Only clicks with this operating system, such as `iOS`.
    os: Option<String>,
    /// Only clicks with this kind of device, such as `Desktop`.
    device: Option<String>,
    /// Only clicks that took this route.
    route: Option<String>,
    /// Only clicks that took this variant, as `ROUTE/VARIANT`.
    variant: Option<String>,
}

impl Segment {
    fn conditions(self) -> Vec<(Dimension, String)> {
        let all = [
            (Dimension::Country, self.country),
            (Dimension::City, self.city),
            (Dimension::Referrer, self.referrer),
            (Dimension::Browser, self.browser),
            (Dimension::Os, self.os),
            (Dimension::Device, self.device),
            (Dimension::Route, self.route),
            (Dimension::Variant, self.variant),
        ];
        let given = all.into_iter().filter_map(|(dimension, value)| Some((dimension, value?)));
        given.filter(|(_, value)| !value.is_empty()).collect()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub asked: Asked,
    pub segment: Segment,
}

pub struct Overview {
    /// It has no imported clicks, no unique visitors and no days.
    pub report: Report,
    pub link_count: usize,
    /// The most clicked first.
    pub top_links: Vec<(LinkId, u64)>,
    /// It has no click from before this time, since it needed raw ones.
    pub known_from_ms: Option<u64>,
}

/// An overview in the making. A sink adds clicks to it in any order.
pub(super) struct Gathering {
    pub links: LinkSet,
    pub conditions: Vec<(Dimension, String)>,
    pub sum: Summing,
    /// People's, by their link's place.
    pub clicks_by_link: Vec<u32>,
}

impl Gathering {
    pub fn new(links: LinkSet, question: Question, now_ms: u64) -> Result<Self, Error> {
        Ok(Self {
            clicks_by_link: vec![0; links.len()],
            links,
            conditions: question.segment.conditions(),
            sum: Summing::new(0, &Asked { group_by: None, ..question.asked }, now_ms)?,
        })
    }

    pub fn add_to_link(&mut self, link: LinkId, clicks: u64) {
        if let Some((place, _)) = self.links.find(link.id) {
            let count = &mut self.clicks_by_link[place];
            *count = count.saturating_add(clicks.try_into().unwrap_or(u32::MAX));
        }
    }

    /// Visitors choose their referrers, so there may be any number of those.
    pub fn bound_memory(&mut self) {
        if self.sum.tally.0.iter().any(|values| values.len() > 2 * VALUES_KEPT) {
            self.sum.tally.trim(VALUES_KEPT);
        }
    }

    /// Raw clicks are kept from `first_raw_ms` on.
    pub fn finish(self, first_raw_ms: u64) -> Overview {
        let mut top = BinaryHeap::new();
        let mut least = 0;
        for (link, &clicks) in self.links.links().zip(&self.clicks_by_link) {
            if clicks > least {
                top.push((Reverse(clicks), link));
            }
            if top.len() > TOP_LINKS {
                least = top.pop().map_or(0, |(Reverse(clicks), _)| clicks);
            }
        }
        let top = top.into_sorted_vec().into_iter();
        let is_cut = !self.conditions.is_empty() && self.sum.range().start < first_raw_ms;
        Overview {
            link_count: self.links.len(),
            top_links: top.map(|(Reverse(clicks), link)| (link, clicks.into())).collect(),
            known_from_ms: is_cut.then_some(first_raw_ms),
            report: Report { unique_visitors: 0, daily_clicks: Vec::new(), ..self.sum.finish() },
        }
    }
}
