//! What a stretch of load found.

use crate::links::Verdict;
use hdrhistogram::Histogram;
use std::time::Duration;

/// An hour.
const LATENCY_NS_MAX: u64 = 3_600_000_000_000;
/// The significant digits that the histogram keeps.
const LATENCY_DIGITS: u8 = 3;

#[derive(Clone)]
pub struct Report {
    pub right: u64,
    pub wrong: u64,
    /// Requests with no answer: the connection failed, or time ran out.
    pub failed: u64,
    pub first_fault: Option<String>,
    /// In an open loop, counted from when each request was due.
    pub latency_ns: Histogram<u64>,
    /// Each latency, in the order of the answers, if the run was asked to keep them.
    pub(crate) latencies: Option<Vec<Duration>>,
    pub elapsed: Duration,
    /// How much of `elapsed` the generator had nothing to do.
    pub idle: Duration,
}

impl Default for Report {
    fn default() -> Self {
        let latency_ns =
            Histogram::new_with_max(LATENCY_NS_MAX, LATENCY_DIGITS).expect("valid bounds");
        Self {
            right: 0,
            wrong: 0,
            failed: 0,
            first_fault: None,
            latency_ns,
            latencies: None,
            elapsed: Duration::ZERO,
            idle: Duration::ZERO,
        }
    }
}

impl Report {
    pub(crate) fn count_answer(&mut self, latency: Duration, verdict: Verdict) {
        self.latency_ns.saturating_record(latency.as_nanos() as u64);
        if let Some(latencies) = &mut self.latencies {
            latencies.push(latency);
        }
        match verdict {
            Verdict::Right => self.right += 1,
            Verdict::Wrong(fault) => {
                self.wrong += 1;
                self.first_fault.get_or_insert(fault);
            }
        }
    }

    pub(crate) fn count_failures(&mut self, requests: u64, cause: impl ToString) {
        self.failed += requests;
        self.first_fault.get_or_insert_with(|| cause.to_string());
    }

    /// Adds a later stretch.
    pub fn add(&mut self, other: &Self) {
        self.right += other.right;
        self.wrong += other.wrong;
        self.failed += other.failed;
        self.first_fault = self.first_fault.take().or_else(|| other.first_fault.clone());
        self.latency_ns += &other.latency_ns;
        self.elapsed += other.elapsed;
        self.idle += other.idle;
    }

    pub fn per_second(&self) -> f64 {
        (self.right + self.wrong) as f64 / self.elapsed.as_secs_f64()
    }

    pub fn latency_us(&self, percentile: f64) -> f64 {
        self.latency_ns.value_at_percentile(percentile) as f64 / 1000.0
    }

    /// The generator was hardly ever waiting, so the rate may be its limit and not the server's.
    pub fn saturated(&self) -> bool {
        self.idle < self.elapsed / 20
    }

    /// The first fault, with the count of all.
    pub fn faults(&self) -> Option<String> {
        self.first_fault.as_ref().map(|first| {
            format!("{} wrong and {} failed; the first: {first}", self.wrong, self.failed)
        })
    }
}
