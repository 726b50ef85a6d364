//! One webhook's way through the log: the next events, one attempt, and what follows from that.

use super::{BATCH_SIZE_MAX, Courier, call::Outcome};
use crate::{
    Error,
    events::{self, EventView, Page, Subscription},
    links::Gate,
    store::{Delivery, Failing, Store, Webhook},
    threads::on_own_thread,
};
use carom_loader::dates::format_ms;
use serde::Serialize;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

const WAIT_MIN: Duration = Duration::from_secs(1);
const WAIT_MAX: Duration = Duration::from_secs(3600);
/// After so many reads that find nothing to send, other webhooks get their turn.
const EMPTY_READS_MAX: usize = 20;

#[derive(Serialize)]
struct Batch<'a> {
    r#type: &'static str,
    timestamp: String,
    events: &'a [EventView],
}

/// What a webhook needs after one turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    /// A turn once it has new events.
    Idle,
    Now,
    RetryAt(u64),
}

#[derive(Clone)]
pub struct Deliverer {
    pub store: Arc<Store>,
    pub gate: Arc<Gate>,
    pub courier: Courier,
}

impl Deliverer {
    /// Sends one message at most.
    pub async fn take_turn(&self, id: String) -> Result<Next, Error> {
        let found = self.store.read(move |db| db.webhook(&id)).await?;
        let Some(mut webhook) = found.filter(|webhook| webhook.settings.is_enabled) else {
            return Ok(Next::Idle);
        };
        if let Some(at_ms) = retry_at_ms(&webhook) {
            return Ok(Next::RetryAt(at_ms));
        }
        let (page, has_passed_over) = self.next_page(&mut webhook).await?;
        let mut next = if page.has_more { Next::Now } else { Next::Idle };
        let mut delivery = None;
        if page.events.is_empty() {
            let was_failing = webhook.progress.failing.take().is_some();
            if !has_passed_over && !was_failing {
                return Ok(next);
            }
        } else {
            delivery = Some(self.attempt(&mut webhook, page).await?);
            if let Some(failing) = &webhook.progress.failing {
                next = Next::RetryAt(failing.retry_at_ms);
            }
        }
        self.store.write(move |tx| tx.save_progress(webhook, delivery.as_ref())).await?;
        Ok(next)
    }

    /// Moves the cursor past what the webhook does not want, and says whether that is worth saving.
    async fn next_page(&self, webhook: &mut Webhook) -> Result<(Page, bool), Error> {
        let Webhook { settings, progress, .. } = &*webhook;
        let subscription = Subscription {
            owner: webhook.scope().map(Into::into),
            types: settings.types.clone(),
            within: None,
        };
        let repeated = progress.failing.as_ref().map(|failing| failing.events);
        let limit = repeated.unwrap_or(u32::MAX).min(settings.batch_size) as usize;
        let mut looked_at = if repeated.is_some() { BATCH_SIZE_MAX as usize } else { limit };
        let start = progress.cursor;
        let replays = progress.replays;
        let progress = &mut webhook.progress;
        let mut reads = 0;
        loop {
            reads += 1;
            let subscription = subscription.clone();
            let gate = self.gate.clone();
            let after = progress.cursor;
            let page = self
                .store
                .read(move |db| subscription.read(db, &gate, after, looked_at, limit))
                .await?;
            // A replay from the start asks only for what is kept.
            if page.has_missed && (start > 0 || replays == 0) {
                progress.missed_at_ms = Some(crate::now_ms());
            }
            if page.events.is_empty() {
                progress.cursor = page.cursor;
            }
            if !page.events.is_empty() || !page.has_more || reads == EMPTY_READS_MAX {
                return Ok((page, progress.cursor != start));
            }
            looked_at = BATCH_SIZE_MAX as usize;
        }
    }

    async fn attempt(&self, webhook: &mut Webhook, page: Page) -> Result<Delivery, Error> {
        let began = Instant::now();
        let at = format_ms(crate::now_ms());
        let count = page.events.len() as u32;
        let (first, last) = (page.first_number, page.last_number);
        let own = [webhook.settings.created_at_ms, webhook.progress.replays];
        let message_id = events::id_of("msg", &[own, [first, last]].concat());
        let courier = self.courier.clone();
        let settings = webhook.settings.clone();
        let id = message_id.clone();
        let timestamp = at.clone();
        let outcome = on_own_thread(move || {
            let body = match &page.events[..] {
                [event] if settings.batch_size == 1 => serde_json::to_vec(event),
                events => serde_json::to_vec(&Batch { r#type: "batch", timestamp, events }),
            };
            courier.post(&settings, &id, &body.expect("plain fields, written to memory"))
        });
        let outcome = outcome.await?;
        let delivery = Delivery {
            message_id,
            at,
            duration_ms: began.elapsed().as_millis() as u64,
            events: count,
            cursor: (first - 1).to_string(),
            status: outcome.status,
            error: outcome.error.clone(),
        };
        if outcome.error.is_some() {
            note_failure(webhook, count, outcome);
        } else {
            webhook.progress.cursor = page.cursor;
            webhook.progress.failing = None;
        }
        Ok(delivery)
    }
}

/// `None` once it is due. A time that is far off comes from a clock that was wrong.
fn retry_at_ms(webhook: &Webhook) -> Option<u64> {
    let now_ms = crate::now_ms();
    let at_ms = webhook.progress.failing.as_ref()?.retry_at_ms;
    (now_ms + 1..=now_ms + WAIT_MAX.as_millis() as u64).contains(&at_ms).then_some(at_ms)
}

/// The wait is a quarter of the outage so far, so an endpoint that is back is found soon.
fn wait(failing_for: Duration, retry_after: Option<Duration>) -> Duration {
    (failing_for / 4).max(retry_after.unwrap_or_default()).clamp(WAIT_MIN, WAIT_MAX)
}

fn note_failure(webhook: &mut Webhook, mut events: u32, outcome: Outcome) {
    let now_ms = crate::now_ms();
    let error = outcome.error.unwrap_or_default();
    let since_ms = match &webhook.progress.failing {
        Some(failing) => failing.since_ms,
        None => {
            tracing::warn!("the webhook {} of {:?} is failing: {error}", webhook.id, webhook.owner);
            now_ms
        }
    };
    match outcome.status {
        Some(410) => webhook.settings.is_enabled = false,
        // A batch of one would change the body's form, so the setting stops at two.
        Some(413) if events > 1 => {
            events /= 2;
            webhook.settings.batch_size = events.max(2);
        }
        _ => {}
    }
    let wait = wait(Duration::from_millis(now_ms.saturating_sub(since_ms)), outcome.retry_after);
    let retry_at_ms = now_ms + wait.as_millis() as u64;
    webhook.progress.failing = Some(Failing { since_ms, retry_at_ms, events, error });
}

#[test]
fn the_wait_grows_with_the_outage_and_heeds_retry_after() {
    let seconds = |failing_s, asked_s: Option<u64>| {
        wait(Duration::from_secs(failing_s), asked_s.map(Duration::from_secs)).as_secs()
    };
    assert_eq!([0, 60, 86_400].map(|failing_s| seconds(failing_s, None)), [1, 15, 3600]);
    assert_eq!(
        [seconds(60, Some(5)), seconds(60, Some(90)), seconds(0, Some(9999))],
        [15, 90, 3600]
    );
}
