//! Readiness and Prometheus metrics.

use super::Shared;
use crate::{Error, analytics::embedded::FileHealth, mint::code};
use axum::{extract::State, http::Method};
use std::{
    collections::BTreeMap,
    fmt::Write,
    sync::{Mutex, atomic::Ordering::Relaxed},
};

/// Counts by labels, of which there is a bounded number.
#[derive(Default)]
pub struct Answers(Mutex<BTreeMap<String, u64>>);

impl Answers {
    pub fn count(&self, method: &Method, route: &str, status: u16) {
        let method = ["GET", "POST", "PUT", "PATCH", "DELETE"]
            .into_iter()
            .find(|known| method == known)
            .unwrap_or("other");
        let labels = format!("{{method=\"{method}\",route=\"{route}\",status=\"{status}\"}}");
        *self.0.lock().expect("no holder panics").entry(labels).or_default() += 1;
    }
}

pub async fn ready(State(app): Shared) -> Result<&'static str, Error> {
    app.store.read(|db| db.head()).await.map(|_| "ready\n")
}

pub async fn metrics(State(app): Shared) -> Result<String, Error> {
    let head = *app.store.head().borrow();
    // The other metrics matter most while the store is down.
    let named = app.config.acme.as_ref().map(|acme| acme.domains.clone()).unwrap_or_default();
    let stored = app.store.read(move |db| {
        let certificates =
            named.iter().map(|domain| db.certificate(domain)).collect::<Result<Vec<_>, _>>()?;
        let expiries =
            certificates.into_iter().filter_map(|it| Some(it.state.issued?.expires_at_ms));
        Ok((db.mark()?, expiries.min(), db.last_backup_ms()?))
    });
    let stored = stored.await.ok();
    let expiry_ms = stored.and_then(|(_, expiry_ms, _)| expiry_ms);
    let backup_ms = stored.and_then(|(_, _, backup_ms)| backup_ms);
    let engines: Vec<_> = app
        .publisher
        .engines
        .states(head.sequence)
        .into_iter()
        .filter(|engine| engine.connected)
        .collect();
    let mut text = String::from(
        "# HELP carom_api_requests_total Answers of the API.\n# TYPE carom_api_requests_total counter\n",
    );
    for (labels, count) in app.api.answers.0.lock().expect("no holder panics").iter() {
        let _ = writeln!(text, "carom_api_requests_total{labels} {count}");
    }
    for (name, help, value) in [
        (
            "keyspace_used_ratio",
            "Leased share of the 7-character codes; above 1, codes have 8.",
            stored
                .as_ref()
                .map_or(f64::NAN, |(mark, ..)| mark.next_id as f64 / code::SHORT_IDS as f64),
        ),
        (
            "leased_ids",
            "IDs that this control can mint with no new lease.",
            app.minter.held_ids() as f64,
        ),
        ("store_up", "Whether the store can be read.", u8::from(stored.is_some()).into()),
        (
            "lease_failing",
            "Whether the last try to lease IDs has failed.",
            u8::from(app.minter.is_failing()).into(),
        ),
        (
            "certificate_expiry_timestamp_seconds",
            "When the first certificate for a domain in --acme expires.",
            expiry_ms.map_or(f64::NAN, |at_ms| (at_ms / 1000) as f64),
        ),
        (
            "backup_timestamp_seconds",
            "When the last backup was archived or downloaded; 0 if there has been none.",
            backup_ms.map_or(f64::NAN, |at_ms| (at_ms / 1000) as f64),
        ),
        (
            "webhooks_failing",
            "Webhooks whose last attempt by this control has failed.",
            app.failing_webhooks.load(Relaxed) as f64,
        ),
        (
            "edges_failing",
            "Edges that this control's last attempt has not brought up to date.",
            app.failing_edges.load(Relaxed) as f64,
        ),
        ("feed_sequence", "The number of the last commit.", head.sequence as f64),
        ("engines_connected", "Engines that writes wait for.", engines.len() as f64),
        (
            "engine_lag_commits",
            "How far the slowest connected engine is behind.",
            engines.iter().map(|engine| engine.lag).max().unwrap_or(0) as f64,
        ),
    ] {
        let _ = writeln!(
            text,
            "# HELP carom_{name} {help}\n# TYPE carom_{name} gauge\ncarom_{name} {value}"
        );
    }
    write_click_files(&app.analytics.health(), &mut text);
    app.api.creating.write("create_seconds", "How long creating a link took.", &mut text);
    app.publisher.propagation.write(
        "propagation_seconds",
        "From a commit until every connected engine has confirmed it.",
        &mut text,
    );
    Ok(text)
}

fn write_click_files(files: &[FileHealth], text: &mut String) {
    const NAME: &str = "carom_click_file_damaged";
    let _ = writeln!(text, "# HELP {NAME} Whether a file of clicks is known to be unusable.");
    let _ = writeln!(text, "# TYPE {NAME} gauge");
    for FileHealth { file, is_damaged } in files {
        let _ = writeln!(text, "{NAME}{{file=\"{file}\"}} {}", u8::from(*is_damaged));
    }
}
