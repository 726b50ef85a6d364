//! Telling a webhook which short URLs have changed, so that it can purge them from a CDN.
//!
//! It follows the feed from a position in the store, and so hears of each change at least once.

use crate::{
    Error,
    links::PublicUrl,
    outbound::{self, Backoff},
    store::{Entry, Position, Store},
    threads::blocking,
};
use carom_link::Key;
use carom_table::Record;
use std::{collections::BTreeSet, sync::Arc, time::Duration};

const SETTING: &str = "purged up to";
const EVERY: Duration = Duration::from_millis(250);
const READ_BYTES: usize = 1 << 20;
const URLS_PER_CALL_MAX: usize = 100;

#[derive(Clone)]
pub struct Webhook {
    pub url: String,
    pub agent: ureq::Agent,
    pub public_url: PublicUrl,
}

pub async fn run(store: Arc<Store>, webhook: Webhook) {
    let mut backoff = Backoff::new(EVERY, Duration::from_secs(60));
    loop {
        let outcome = catch_up(&store, &webhook).await;
        tokio::time::sleep(EVERY + backoff.after("the purge webhook", &outcome)).await;
    }
}

async fn catch_up(store: &Store, webhook: &Webhook) -> Result<(), Error> {
    let (done, head) = store.read(|db| Ok((db.setting::<String>(SETTING)?, db.head()?))).await?;
    let done = done.as_deref().and_then(Position::parse);
    if done == Some(head) || !store.our_turn("purge", EVERY).await? {
        return Ok(());
    }
    let mut stale = Stale::default();
    let mut reached = head;
    match store.read(move |db| db.feed_after(done.unwrap_or(head), READ_BYTES)).await {
        Ok((entries, _)) => {
            for entry in entries {
                stale.add(&entry, store, &webhook.public_url).await?;
                reached = entry.position;
            }
        }
        Err(Error::FeedLost) => stale.everything = true,
        Err(error) => return Err(error),
    }
    let webhook = webhook.clone();
    blocking(move || webhook.purge(stale)).await?;
    store.write(move |tx| tx.save_setting(SETTING, &reached.to_string())).await.map(drop)
}

/// What a CDN has to drop from its cache.
#[derive(Default)]
struct Stale {
    urls: BTreeSet<String>,
    everything: bool,
}

impl Stale {
    async fn add(
        &mut self,
        entry: &Entry,
        store: &Store,
        public_url: &PublicUrl,
    ) -> Result<(), Error> {
        let mut records = &entry.records[..];
        while let Some(record) = Record::take(&mut records) {
            let key = Key::from_bytes(record.key);
            // Nobody can list the URLs that a rule or a takedown bears on.
            if key.is_rule() || key.is_fallback() {
                self.everything = true;
                continue;
            }
            let (lower_case, ignores_case) = key.clone().unfolded();
            self.urls.insert(public_url.short_url(&lower_case));
            // The feed has such a key only in lower case, and the store has it as it was written.
            if ignores_case && let Some(stored) = store.read(move |db| db.link(&key)).await? {
                self.urls.insert(public_url.short_url(&stored.link.key));
            }
        }
        Ok(())
    }
}

impl Webhook {
    /// Blocks.
    fn purge(&self, Stale { urls, everything }: Stale) -> Result<(), Error> {
        let call = |urls: &[String]| {
            let body = serde_json::json!({"urls": urls, "everything": everything}).to_string();
            let answer = self.agent.post(&self.url).content_type("application/json").send(body);
            outbound::body(answer).map(drop).map_err(Error::Unavailable)
        };
        if everything {
            return call(&[]);
        }
        Vec::from_iter(urls).chunks(URLS_PER_CALL_MAX).try_for_each(call)
    }
}
