//! Readiness and Prometheus metrics.

use super::{App, Shared};
use crate::{Error, analytics::embedded::FileHealth, mint::code};
use axum::extract::State;
use std::{fmt::Write, sync::atomic::Ordering::Relaxed};

pub async fn ready(State(app): Shared) -> Result<&'static str, Error> {
    app.store.read(|db| db.head()).await.map(|_| "ready\n")
}

/// What the metrics need from the store.
#[derive(Clone, Copy)]
struct FromStore {
    next_id: u64,
    first_certificate_expiry_ms: Option<u64>,
    last_backup_ms: Option<u64>,
}

async fn read_store(app: &App) -> Result<FromStore, Error> {
    let named = app.config.acme.as_ref().map(|acme| acme.domains.clone()).unwrap_or_default();
    let read = app.store.read(move |db| {
        let mut expiries_ms = Vec::new();
        for domain in &named {
            if let Some(issued) = db.certificate(domain)?.state.issued {
                expiries_ms.push(issued.expires_at_ms);
            }
        }
        Ok(FromStore {
            next_id: db.mark()?.next_id,
            first_certificate_expiry_ms: expiries_ms.into_iter().min(),
            last_backup_ms: db.last_backup_ms()?,
        })
    });
    read.await
}

pub async fn metrics(State(app): Shared) -> Result<String, Error> {
    let sequence = app.store.head().borrow().sequence;
    // The other metrics matter most while the store is down.
    let stored = read_store(&app).await.ok();
    let mut text = String::new();
    app.api.answers.write(&mut text);
    write_gauges(&app, stored, sequence, &mut text);
    write_click_files(&app.analytics.health(), &mut text);
    app.api.creating.write("create_seconds", "How long creating a link took.", &mut text);
    app.publisher.propagation.write(
        "propagation_seconds",
        "From a commit until every connected engine has confirmed it.",
        &mut text,
    );
    Ok(text)
}

/// A value that is not known is NaN.
fn write_gauges(app: &App, stored: Option<FromStore>, sequence: u64, text: &mut String) {
    let mut gauge = |name: &str, help: &str, value: f64| {
        let _ = writeln!(text, "# HELP carom_{name} {help}\n# TYPE carom_{name} gauge");
        let _ = writeln!(text, "carom_{name} {value}");
    };
    let seconds = |at_ms: Option<u64>| at_ms.map_or(f64::NAN, |at_ms| (at_ms / 1000) as f64);
    gauge(
        "keyspace_used_ratio",
        "Leased share of the 7-character codes; above 1, codes have 8.",
        stored.map_or(f64::NAN, |stored| stored.next_id as f64 / code::SHORT_IDS as f64),
    );
    gauge(
        "leased_ids",
        "IDs that this control can mint with no new lease.",
        app.minter.held_ids() as f64,
    );
    gauge("store_up", "Whether the store can be read.", u8::from(stored.is_some()).into());
    gauge(
        "lease_failing",
        "Whether the last try to lease IDs has failed.",
        u8::from(app.minter.is_failing()).into(),
    );
    gauge(
        "certificate_expiry_timestamp_seconds",
        "When the first certificate for a domain in --acme expires.",
        seconds(stored.and_then(|stored| stored.first_certificate_expiry_ms)),
    );
    gauge(
        "backup_timestamp_seconds",
        "When the last backup was archived or downloaded; 0 if there has been none.",
        seconds(stored.and_then(|stored| stored.last_backup_ms)),
    );
    gauge(
        "webhooks_failing",
        "Webhooks whose last attempt by this control has failed.",
        app.failing_webhooks.load(Relaxed) as f64,
    );
    gauge(
        "edges_failing",
        "Edges that this control's last attempt has not brought up to date.",
        app.failing_edges.load(Relaxed) as f64,
    );

    let mut engines = app.publisher.engines.states(sequence);
    engines.retain(|engine| engine.connected);
    let lag = engines.iter().map(|engine| engine.lag).max().unwrap_or(0);
    gauge("feed_sequence", "The number of the last commit.", sequence as f64);
    gauge("engines_connected", "Engines that writes wait for.", engines.len() as f64);
    gauge("engine_lag_commits", "How far the slowest connected engine is behind.", lag as f64);
}

fn write_click_files(files: &[FileHealth], text: &mut String) {
    const NAME: &str = "carom_click_file_damaged";
    let _ = writeln!(text, "# HELP {NAME} Whether a file of clicks is known to be unusable.");
    let _ = writeln!(text, "# TYPE {NAME} gauge");
    for FileHealth { file, is_damaged } in files {
        let _ = writeln!(text, "{NAME}{{file=\"{file}\"}} {}", u8::from(*is_damaged));
    }
}
