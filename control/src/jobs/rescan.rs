//! Blocking the links whose destinations have come onto a list since they were made.

use crate::{
    Error,
    abuse::Screen,
    links::{self, Harmful},
    outbound::Backoff,
    publisher::Publisher,
    store::{Cursor, Filter, Page},
    threads::blocking,
};
use std::{os::unix::fs::MetadataExt, path::PathBuf, sync::Arc, time::Duration};

const CHECK_EVERY: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Scanner {
    pub publisher: Arc<Publisher>,
    pub screen: Arc<Screen>,
}

impl Scanner {
    /// Reloads the blocklists when a file changes. Another task scans the links at the start, and
    /// after each reload.
    pub async fn watch_files(self, paths: Vec<PathBuf>) {
        let stamps = || {
            let stamp = |found: std::fs::Metadata| {
                (found.ino(), found.len(), found.ctime(), found.ctime_nsec())
            };
            paths.iter().map(|path| path.metadata().ok().map(stamp)).collect::<Vec<_>>()
        };
        let (changes, mut changed) = tokio::sync::watch::channel(());
        let scanner = self.clone();
        tokio::spawn(async move {
            loop {
                scanner.scan().await;
                if changed.changed().await.is_err() {
                    return;
                }
            }
        });
        let mut last = stamps();
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            let current = stamps();
            if current != last {
                last = current;
                let screen = self.screen.clone();
                match blocking(move || screen.reload_blocklists()).await {
                    Ok(()) => changes.send_replace(()),
                    Err(error) => tracing::warn!("{error}; the lists in use stay"),
                }
            }
        }
    }

    /// A page that fails is tried until it succeeds.
    async fn scan(&self) {
        let mut backoff = Backoff::new(CHECK_EVERY, Duration::from_secs(600));
        let mut next = Some(Cursor::OLDEST);
        while let Some(cursor) = next {
            let scanned = self.scan_page(cursor).await;
            let wait = backoff.after("the scan for harmful destinations", &scanned);
            next = scanned.unwrap_or(next);
            tokio::time::sleep(wait).await;
        }
    }

    /// Gives the next page's cursor.
    async fn scan_page(&self, cursor: Cursor) -> Result<Option<Cursor>, Error> {
        let Page { links, next } = self.publisher.store.links(&Filter::default(), cursor).await?;
        let screen = self.screen.clone();
        let harmful = blocking(move || {
            let open = links.iter().filter(|stored| !stored.sealed);
            let is_listed = |url: &str| screen.is_on_blocklist(url);
            Ok(open.filter_map(|stored| Harmful::find(stored, is_listed)).collect())
        });
        self.block(harmful.await?).await?;
        Ok(next)
    }

    pub async fn block(&self, harmful: Vec<Harmful>) -> Result<(), Error> {
        if !harmful.is_empty() {
            tracing::warn!(links = harmful.len(), "blocking links whose destinations are listed");
            links::block_all(&self.publisher, "rescan", &harmful).await?;
        }
        Ok(())
    }
}
