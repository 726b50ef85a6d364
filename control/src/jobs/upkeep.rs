//! Purging expired links, and dropping old feed entries, answers, events, sessions and clicks.

use super::clock::TrustedTime;
use crate::{
    Error,
    analytics::Sink,
    links,
    publisher::Publisher,
    store::{Actor, EventRetention, Priority, Tx},
};
use carom_table::clicks::DAY_MS;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

const PERIOD: Duration = Duration::from_secs(60);
const TRUSTED_TIME: &str = "trusted time";
const HOUR_MS: u64 = 3_600_000;
/// A smaller gap comes with most restarts.
const GAP_WORTH_A_WARNING_MS: u64 = HOUR_MS;

#[derive(Clone, Copy)]
pub struct Retention {
    /// How long an expired link can still be read and extended.
    pub purge_after: Duration,
    pub feed: Duration,
    pub events: EventRetention,
}

pub async fn run(publisher: Arc<Publisher>, analytics: Arc<Sink>, retention: Retention) {
    let period = PERIOD
        .min(retention.purge_after)
        .min(retention.feed)
        .min(retention.events.age)
        .max(Duration::from_secs(1));
    loop {
        let began = Instant::now();
        tokio::time::sleep(period).await;
        if let Err(error) = upkeep(&publisher, &analytics, retention, period, began).await {
            tracing::warn!("upkeep has failed, and will be tried again: {error}");
        }
    }
}

async fn upkeep(
    publisher: &Publisher,
    analytics: &Sink,
    retention: Retention,
    period: Duration,
    since: Instant,
) -> Result<(), Error> {
    let turn = publisher.store.write(move |tx| {
        let is_our_turn = tx.take_turn("upkeep", period.as_millis() as u64)?;
        Ok((is_our_turn, trusted_time(tx, is_our_turn.then(|| since.elapsed()))?))
    });
    let ((is_our_turn, time), _) = turn.await?;
    let now_ms = time.now_ms.min(crate::now_ms());
    if is_our_turn {
        while publisher.change(Priority::Slice, move |tx| step(tx, retention, time)).await? > 0 {}
    }
    analytics.upkeep(now_ms).await
}

/// The control whose turn it is moves the time on, by what has `elapsed`.
fn trusted_time(tx: &Tx<'_>, elapsed: Option<Duration>) -> Result<TrustedTime, Error> {
    let old = match tx.setting(TRUSTED_TIME)? {
        Some(old) => old,
        None => TrustedTime::at(tx.oldest_entry_ms()?),
    };
    let Some(elapsed) = elapsed else { return Ok(old) };
    let new = old.advance(tx.now_ms, elapsed.as_millis() as u64);
    if let Some(gap_ms) = new.new_gap_ms().filter(|&gap_ms| gap_ms >= GAP_WORTH_A_WARNING_MS) {
        tracing::warn!(
            "the clock is {} hours ahead of where control left it; nothing is purged for that time until this has lasted as long, or a day",
            gap_ms / HOUR_MS
        );
    }
    tx.save_setting(TRUSTED_TIME, &new)?;
    Ok(new)
}

/// Gives the number of rows that it dealt with.
fn step(tx: &mut Tx<'_>, retention: Retention, time: TrustedTime) -> Result<usize, Error> {
    let now_ms = time.now_ms.min(tx.now_ms);
    let ago = |age: Duration| now_ms.saturating_sub(age.as_millis() as u64);
    let actor = Actor::job("upkeep");
    let mut purged = 0;
    for stored in tx.expired_links(ago(retention.purge_after))? {
        // What cannot be read may hold an `expired_url`. Once its row is sealed, it is passed over.
        if stored.unreadable_extras.is_some() {
            links::block(tx, &actor, &stored)?;
        } else {
            links::delete(tx, &actor, "purge", &stored)?;
        }
        purged += 1;
        if tx.is_full() {
            return Ok(purged);
        }
    }
    // An entry from a clock that was ahead would keep all later ones until its time had come.
    let future_ms = if time.has_just_gone_back() { u64::MAX } else { tx.now_ms + DAY_MS };
    let kept = ago(retention.feed)..future_ms;
    let mut dropped = tx.trim_feed(|position| !kept.contains(&position.at_ms))?;
    dropped += tx.trim_events(retention.events, now_ms)? + tx.end_expired_sessions(now_ms)?;
    while let forgotten @ 1.. = tx.forget_answers(now_ms)? {
        dropped += forgotten;
        if tx.is_full() {
            break;
        }
    }
    Ok(purged + dropped)
}
