//! Clicks by the value of each dimension, in bounded space.

use serde::{Deserialize, Serialize};
use std::{borrow::Borrow, collections::BTreeMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dimension {
    Country,
    City,
    #[serde(alias = "referer")]
    Referrer,
    Browser,
    Os,
    Device,
    Route,
    Variant,
}

impl Dimension {
    /// It describes the visitor, and not what the link chose.
    pub(super) fn is_of_visitor(self) -> bool {
        (self as usize) < VISITOR_DIMENSIONS
    }
}

pub const DIMENSIONS: usize = 8;
/// Every click has a value in the first so many. Only a link with routes has the others.
pub const VISITOR_DIMENSIONS: usize = Dimension::Route as usize;
/// Holds the clicks of the values that were too rare to keep.
pub const OTHER: &str = "(other)";
/// More than the routes that one link can have at a time.
const LABELS_MAX: usize = 128;

/// By `Dimension`. A `Value` is a text, owned or borrowed.
#[derive(Default)]
pub struct Tally<Value = String>(pub [BTreeMap<Value, u64>; DIMENSIONS]);

impl<'a, Value: Ord + Borrow<str> + From<&'a str>> Tally<Value> {
    pub fn add(&mut self, dimension: usize, value: &'a str, clicks: u64) {
        match self.0[dimension].get_mut(value) {
            Some(count) => *count += clicks,
            None => {
                self.0[dimension].insert(value.into(), clicks);
            }
        }
    }

    /// Keeps the most frequent values, and all countries. Routes and variants have a limit of
    /// their own, so that an experiment's counts are exact. The sums stay the same.
    pub fn trim(&mut self, values_max: usize) {
        for counts in &mut self.0[Dimension::Country as usize + 1..VISITOR_DIMENSIONS] {
            keep_most_frequent(counts, values_max);
        }
        for counts in &mut self.0[VISITOR_DIMENSIONS..] {
            keep_most_frequent(counts, LABELS_MAX);
        }
    }
}

fn keep_most_frequent<'a, Value>(counts: &mut BTreeMap<Value, u64>, values_max: usize)
where
    Value: Ord + Borrow<str> + From<&'a str>,
{
    if counts.len() <= values_max {
        return;
    }
    let mut other = counts.remove(OTHER).unwrap_or(0);
    let mut by_count: Vec<_> = std::mem::take(counts).into_iter().collect();
    by_count.sort_by_key(|(_, clicks)| std::cmp::Reverse(*clicks));
    other += by_count.drain(values_max - 1..).map(|(_, clicks)| clicks).sum::<u64>();
    *counts = by_count.into_iter().chain([(OTHER.into(), other)]).collect();
}
