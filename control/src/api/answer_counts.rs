//! Counting the API's answers for Prometheus.

use axum::http::Method;
use std::{collections::BTreeMap, fmt::Write, sync::Mutex};

const NAME: &str = "carom_api_requests_total";
const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/// Counts by labels, of which there is a bounded number.
#[derive(Default)]
pub struct AnswerCounts(Mutex<BTreeMap<String, u64>>);

impl AnswerCounts {
    pub fn count(&self, method: &Method, route: &str, status: u16) {
        let method = METHODS.into_iter().find(|known| method == known).unwrap_or("other");
        let labels = format!("{{method=\"{method}\",route=\"{route}\",status=\"{status}\"}}");
        *self.0.lock().expect("no holder panics").entry(labels).or_default() += 1;
    }

    pub fn write(&self, text: &mut String) {
        let _ = writeln!(text, "# HELP {NAME} Answers of the API.\n# TYPE {NAME} counter");
        for (labels, count) in self.0.lock().expect("no holder panics").iter() {
            let _ = writeln!(text, "{NAME}{labels} {count}");
        }
    }
}
