//! Blocking the links whose destinations have come onto a list since they were made.

use super::web_url;
use crate::{
    Error,
    app::App,
    links,
    outbound::Backoff,
    store::{Actor, Filter, blocking},
};
use carom_table::Status;
use std::{os::unix::fs::MetadataExt, sync::Arc, time::Duration};

const CHECK_EVERY: Duration = Duration::from_millis(500);
const PAGE_LINKS: u32 = 2000;

/// Reloads the blocklists when a file changes. A scan follows, apart from this.
pub async fn watch_files(app: Arc<App>) {
    let stamps = || {
        let stamp = |found: std::fs::Metadata| {
            (found.ino(), found.len(), found.ctime(), found.ctime_nsec())
        };
        app.config
            .abuse
            .blocklists
            .iter()
            .map(|path| path.metadata().ok().map(stamp))
            .collect::<Vec<_>>()
    };
    let (changes, mut changed) = tokio::sync::watch::channel(());
    let scanning = app.clone();
    tokio::spawn(async move {
        let mut backoff = Backoff::new(CHECK_EVERY, Duration::from_secs(60));
        loop {
            let outcome = scan(&scanning, false).await;
            tokio::time::sleep(backoff.after("the scan for listed destinations", &outcome)).await;
            if outcome.is_ok() && changed.changed().await.is_err() {
                return;
            }
        }
    });
    let mut last = stamps();
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        if std::mem::replace(&mut last, stamps()) != last {
            let app = app.clone();
            match blocking(move || app.screen.reload_blocklists()).await {
                Ok(()) => changes.send_replace(()),
                Err(error) => tracing::warn!("{error}; the lists in use stay"),
            }
        }
    }
}

/// Asks Safe Browsing about every link, once in each period among all controls.
pub async fn periodically(app: Arc<App>) {
    let period = app.config.abuse.rescan_every;
    loop {
        tokio::time::sleep(period.min(Duration::from_secs(60))).await;
        if app.our_turn("rescan", period).await.unwrap_or(false) {
            scan(&app, true)
                .await
                .unwrap_or_else(|error| tracing::warn!("the re-scan has broken off: {error}"));
        }
    }
}

async fn scan(app: &Arc<App>, ask_safe_browsing: bool) -> Result<(), Error> {
    let mut after = Some(0);
    while let Some(cursor) = after {
        let reading = app.clone();
        let harmful;
        (after, harmful) = blocking(move || {
            let mut page = reading
                .store
                .read_here(|db| db.links_after(cursor, &Filter::default(), PAGE_LINKS))?;
            let last = page.last().map(|last| last.id);
            page.retain(|stored| !stored.sealed);
            let threats = reading.screen.threats(
                page.iter().filter(|_| ask_safe_browsing).map(|stored| &*stored.link.destination),
            )?;
            page.retain(|stored| {
                let destination = &stored.link.destination;
                threats.check(destination).is_err()
                    || web_url(destination).is_some_and(|url| reading.screen.is_listed(&url))
            });
            Ok((last, page))
        })
        .await?;
        if !harmful.is_empty() {
            tracing::warn!(links = harmful.len(), "blocking links whose destinations are listed");
            let actor = Actor { key_id: "rescan".into(), trace_id: None };
            app.change(move |_, tx| {
                for seen in harmful {
                    if let Some(mut stored) = tx
                        .link_by_id(seen.id)?
                        .filter(|now| now.link.destination == seen.link.destination)
                    {
                        (stored.link.suspended, stored.sealed) = (Some(Status::Blocked), true);
                        links::save(tx, &actor, "block", &mut stored)?;
                    }
                }
                Ok(())
            })
            .await?;
        }
    }
    Ok(())
}
