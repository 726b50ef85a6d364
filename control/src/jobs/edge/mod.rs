//! Keeping a CDN's copy of the plain links in step with the store.
//!
//! The feed says only which entries to look at. Their values are always read from the store as it is
//! now, so any round can be repeated, and long scans can take turns with the feed.

mod entries;
mod namespace;
mod progress;

pub use namespace::Edge;

use crate::{Error, outbound::Backoff, store::Store, threads::blocking};
use carom_table::{Takedowns, clicks::DAY_MS};
use entries::{Entry, Surroundings};
use namespace::{Namespace, Write};
use progress::{KEYS_PER_READ, Progress};
use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

/// A key may be written once a second.
const BETWEEN_ROUNDS: Duration = Duration::from_secs(1);
const RETRY_MAX: Duration = Duration::from_secs(30);
/// Longer than a call can take. Two controls' writes could otherwise overtake each other.
const LEASE_MS: u64 = 45_000;

/// `failing` counts the edges whose last round has failed.
pub fn start(
    edges: &[Edge],
    store: &Arc<Store>,
    agent: &ureq::Agent,
    public_host: &str,
    failing: &Arc<AtomicUsize>,
) {
    for edge in edges {
        let sharers = edges.iter().filter(|other| other.token == edge.token).count() as u32;
        let pause = namespace::CALL_EVERY * sharers;
        let feeder = Feeder {
            namespace: Namespace { edge: edge.clone(), agent: agent.clone(), pause },
            store: store.clone(),
            public_host: public_host.into(),
            holder: u64::from_le_bytes(crate::random()),
            is_in_doubt: true,
        };
        tokio::spawn(feeder.run(failing.clone()));
    }
}

struct Feeder {
    namespace: Namespace,
    store: Arc<Store>,
    public_host: String,
    /// Tells this control from others.
    holder: u64,
    /// A call may have been cut off, and may yet take effect after a later one.
    is_in_doubt: bool,
}

impl Feeder {
    async fn run(mut self, failing: Arc<AtomicUsize>) {
        let job = format!("feeding the edge {}", self.namespace.edge.name);
        let mut backoff = Backoff::new(BETWEEN_ROUNDS, RETRY_MAX);
        let mut wait = BETWEEN_ROUNDS;
        let mut has_failed = false;
        loop {
            tokio::time::sleep(wait).await;
            let was_in_doubt = self.is_in_doubt;
            let outcome = self.round().await;
            self.is_in_doubt |= outcome.is_err();
            // The round that ends a doubt may make no call. The audit that follows shows whether
            // the edge can be reached.
            if was_in_doubt && !self.is_in_doubt {
                wait = BETWEEN_ROUNDS;
                continue;
            }
            if outcome.is_err() && !has_failed {
                failing.fetch_add(1, Relaxed);
            } else if outcome.is_ok() && has_failed {
                failing.fetch_sub(1, Relaxed);
                tracing::info!("{job} works again");
            }
            has_failed = outcome.is_err();
            wait = backoff.after(&job, &outcome).max(BETWEEN_ROUNDS);
        }
    }

    /// Takes or renews the lease on this edge. False if another control has it.
    async fn hold_lease(&self) -> Result<bool, Error> {
        if !self.store.is_shared() {
            return Ok(true);
        }
        let job = format!("edge lease {}", self.namespace.edge.name);
        let holder = self.holder;
        Ok(self.store.write(move |tx| tx.lease_job(&job, holder, LEASE_MS)).await?.0)
    }

    async fn round(&mut self) -> Result<(), Error> {
        if !self.hold_lease().await? {
            self.is_in_doubt = true;
            return Ok(());
        }
        let setting = format!("edge {}", self.namespace.edge.name);
        let name = setting.clone();
        let saved: Progress =
            self.store.read(move |db| db.setting(&name)).await?.unwrap_or_default();
        let mut progress = saved.clone();
        let listed = self.audit_a_page(&mut progress).await?;
        let store = self.store.clone();
        let public_host = self.public_host.clone();
        let planned =
            blocking(move || Ok((plan(&store, &mut progress, public_host, listed)?, progress)));
        let (writes, progress) = planned.await?;
        for write in writes {
            if !self.hold_lease().await? {
                return Err(Error::Unavailable("another control has taken it over".into()));
            }
            self.namespace.write(write).await?;
        }
        if progress != saved {
            self.store.write(move |tx| tx.save_setting(&setting, &progress)).await?;
        }
        self.is_in_doubt = false;
        Ok(())
    }

    /// Gives the names and digests of the next page, if an audit is due or under way.
    async fn audit_a_page(&self, progress: &mut Progress) -> Result<Vec<(String, String)>, Error> {
        if self.is_in_doubt {
            // An audit that is under way goes on first, or failures could keep it from its end.
            progress.audit_due_ms = 0;
            return Ok(Vec::new());
        }
        if progress.audit.is_none() && progress.audit_due_ms <= crate::now_ms() {
            progress.audit = Some(String::new());
            progress.audit_due_ms = crate::now_ms() + DAY_MS;
        }
        let Some(cursor) = &progress.audit else { return Ok(Vec::new()) };
        let listing = match self.namespace.list(cursor).await {
            // The cursor has lapsed if it fails again, while the first page can be had.
            Err(_) if !cursor.is_empty() => {
                let first = self.namespace.list("").await?;
                self.namespace.list(cursor).await.unwrap_or(first)
            }
            listing => listing?,
        };
        progress.audit = listing.next_cursor;
        Ok(listing.pairs)
    }
}

/// Blocks. Advances `progress`, and gives the calls that bring the edge there. Of the `listed`
/// entries, only those that are wrong are written.
fn plan(
    store: &Store,
    progress: &mut Progress,
    public_host: String,
    listed: Vec<(String, String)>,
) -> Result<Vec<Write>, Error> {
    let ours = listed.into_iter().filter_map(|(name, digest)| Some((Entry::named(&name)?, digest)));
    let mut due: BTreeMap<_, _> = ours.map(|(entry, digest)| (entry, Some(digest))).collect();
    due.extend(progress.advance(store, &public_host)?.into_iter().map(|entry| (entry, None)));
    if due.is_empty() {
        return Ok(Vec::new());
    }
    let mut takedowns = Takedowns::default();
    for takedown in store.read_here(|db| db.takedowns())? {
        takedowns.insert(takedown.domain.as_bytes());
    }
    let surroundings = Surroundings { public_host, takedowns };
    let mut removed = Vec::new();
    let mut pairs = Vec::new();
    for some in Vec::from_iter(due).chunks(KEYS_PER_READ) {
        store.read_here(|db| {
            for (entry, digest) in some {
                match surroundings.pair(db, entry)? {
                    None => removed.push(entry.name()),
                    Some(pair) if Some(&pair.digest) != digest.as_ref() => pairs.push(pair),
                    Some(_) => {}
                }
            }
            Ok(())
        })?;
    }
    Ok(Write::all(removed, pairs))
}
