//! Asking Safe Browsing about the stored links again, within a daily budget of calls.

use super::rescan::Scanner;
use crate::{
    Error,
    abuse::{Failure, Screen},
    links::Harmful,
    outbound::Backoff,
    store::{Cursor, Filter, Page, Stored},
    threads::blocking,
};
use carom_table::clicks::DAY_MS;
use serde::{Deserialize, Serialize};
use std::time::Duration;

const SETTING: &str = "rescan";
/// A page that fails this often is left to the next scan.
const TRIES_MAX: u32 = 8;

/// It is stored, so that all controls share one budget and a restart does not renew it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Progress {
    /// The ID of the last link that was asked about.
    after: i64,
    /// The calls that were made on `day`, which counts UTC days since 1970.
    calls: u32,
    day: u64,
}

enum Step {
    /// There are more links.
    Continue,
    /// The last link is done, and the first is next.
    Wrapped,
    /// No more calls may be made.
    Stop(Failure),
}

/// Scans once in each period among all controls.
pub async fn periodically(scanner: Scanner, period: Duration, calls_per_day: u32) {
    let store = &scanner.publisher.store;
    loop {
        tokio::time::sleep(period.min(Duration::from_secs(60))).await;
        if store.our_turn("rescan", period).await.unwrap_or(false) {
            match store.read(|db| db.setting(SETTING)).await.map(Option::unwrap_or_default) {
                Ok(progress) => Scan { scanner: &scanner, calls_per_day, progress }.run().await,
                Err(cause) => tracing::warn!("the scan for threats cannot start: {cause}"),
            }
        }
    }
}

struct Scan<'a> {
    scanner: &'a Scanner,
    calls_per_day: u32,
    progress: Progress,
}

impl Scan<'_> {
    /// Goes round all links once, from where the last scan stopped.
    async fn run(mut self) {
        let start = self.progress.after;
        let mut backoff = Backoff::new(Duration::from_millis(500), Duration::from_secs(600));
        let mut failures = 0;
        let mut has_wrapped = false;
        while !has_wrapped || self.progress.after < start {
            let is_last_try = failures % TRIES_MAX == TRIES_MAX - 1;
            let outcome = self.step(is_last_try).await;
            failures = if outcome.is_ok() { 0 } else { failures + 1 };
            match &outcome {
                Ok(Step::Wrapped) if has_wrapped => return,
                Ok(Step::Wrapped) => has_wrapped = true,
                Ok(Step::Stop(failure)) => {
                    return tracing::warn!(
                        "the scan for threats has stopped, and the next one goes on from there; \
                         see --rescan-calls-per-day: {failure}"
                    );
                }
                Ok(Step::Continue) | Err(_) => {}
            }
            tokio::time::sleep(backoff.after("the scan for threats", &outcome)).await;
        }
    }

    /// Asks about one page of links, and blocks those that are listed.
    async fn step(&mut self, is_last_try: bool) -> Result<Step, Error> {
        let today = crate::now_ms() / DAY_MS;
        if self.progress.day != today {
            self.progress = Progress { day: today, calls: 0, ..self.progress };
        }
        let store = &self.scanner.publisher.store;
        let cursor = Cursor::After(self.progress.after);
        let Page { links, next } = store.links(&Filter::default(), cursor).await?;
        let screen = self.scanner.screen.clone();
        let calls_max = self.calls_per_day.saturating_sub(self.progress.calls);
        let found = blocking(move || Ok(Findings::ask(&screen, links, calls_max))).await?;
        self.progress.calls += found.calls;
        self.scanner.block(found.harmful).await?;
        let gives_up = is_last_try && matches!(found.failure, Some(Failure::Down(_)));
        let next = match found.first_unasked {
            Some(id) if !gives_up => Some(Cursor::After(id - 1)),
            _ => next,
        };
        self.progress.after = if let Some(Cursor::After(id)) = next { id } else { 0 };
        let progress = self.progress;
        store.write(move |tx| tx.save_setting(SETTING, &progress)).await?;
        match found.failure {
            Some(spent @ (Failure::BudgetSpent | Failure::OverQuota(_))) => Ok(Step::Stop(spent)),
            _ if next.is_none() => Ok(Step::Wrapped),
            Some(down @ Failure::Down(_)) => Err(Error::Unavailable(down.to_string())),
            _ => Ok(Step::Continue),
        }
    }
}

/// What asking about one page has shown.
struct Findings {
    harmful: Vec<Harmful>,
    /// A link's ID.
    first_unasked: Option<i64>,
    calls: u32,
    failure: Option<Failure>,
}

impl Findings {
    fn ask(screen: &Screen, mut links: Vec<Stored>, calls_max: u32) -> Self {
        links.retain(|stored| !stored.sealed);
        let mut ids = Vec::new();
        let mut urls = Vec::new();
        for stored in &links {
            urls.extend(stored.link.urls());
            ids.resize(urls.len(), stored.id);
        }
        let answers = screen.ask(&Vec::from_iter(urls.iter().map(|url| &**url)), calls_max);
        let first_unasked = ids.get(answers.settled).copied();
        let is_harmful = |url: &str| answers.threats.contains(url) || screen.is_on_blocklist(url);
        let harmful = links.iter().filter_map(|stored| Harmful::find(stored, is_harmful)).collect();
        Self { harmful, first_unasked, calls: answers.calls, failure: answers.failure }
    }
}
